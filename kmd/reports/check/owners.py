"""Which triggers judge which of a diff's files. They are those that would judge an agent at the top."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kmd.config.locate import may_be_project, project_vault
from kmd.config.scope import code_root, owned_folder, scope_at
from kmd.config.settings import Config
from kmd.config.triggers import declared, effective, unshared
from kmd.system.paths import holds, relative
from kmd.triggers.trigger import ALL_SCOPES, Trigger


class Rule(NamedTuple):
    """A trigger, set in the checkout. Folders are from the top, and are empty or end in `/`."""

    trigger: Trigger
    start: str = ""  # where its globs start
    within: str = ""  # holds all that it sees
    is_former: bool = False  # the diff changes or removes it


def rules_for(
    config: Config, scope: str | None, top: str, paths: Sequence[str], load: Callable[[str], Config | None]
) -> list[Rule]:
    """List the scope's rules, then those of each package or project that owns one of the paths.

    `load` gives the config of another vault in the checkout, by its root.
    """
    rules = [Rule(trigger) for trigger in effective(config, scope)[0]]
    for owner, folder in _owners(config, top, paths, load):
        its_scope = scope_at(owner, folder)
        repo = owned_folder(owner, its_scope, folder) or folder
        within = f"{relative(repo, top)}/".removeprefix("./") if holds(top, repo) else ""
        triggers = effective(owner, its_scope)[0]
        own = unshared(owner, triggers)
        rules += [Rule(it, "", within) for it in (own if owner is config else triggers)]
        rules += [Rule(it, within, within) for it in own]
    return list({identity(rule): rule for rule in rules}.values())


def scopes_here(config: Config, scope: str | None, top: str, warn: Callable[[str], None]) -> set[str]:
    """Return the scopes whose triggers can apply in a checkout. Warns if only others have any."""
    inside = {it for it in config.scopes if (repo := code_root(config, it, top)) and holds(top, repo)}
    here = inside | {scope} if scope else inside
    if not here and (others := sorted({place[1] for place, _ in declared(config)} - {ALL_SCOPES})):
        warn(
            f"this checkout is in no scope's repo, so the triggers of {', '.join(others)} are not applied; "
            "set WIKI_SCOPE to choose one"
        )
    return here | {ALL_SCOPES}


def identity(rule: Rule) -> tuple[str, str, str]:
    return repr(rule.trigger.written), rule.start, rule.within


def _owners(
    config: Config, top: str, paths: Sequence[str], load: Callable[[str], Config | None]
) -> Iterator[tuple[Config, str]]:
    """Yield each folder at which the owner changes, and that owns a path, with its vault."""
    known: dict[str, tuple[Config, str]] = {top: (config, top)}
    repos: dict[str, set[str | None]] = {}

    def owner_of(folder: str) -> tuple[Config, str]:
        if folder not in known:
            known[folder] = vault, place = owner_of(os.path.dirname(folder))
            if vault.root not in repos:
                repos[vault.root] = {code_root(vault, scope, place) for scope in vault.scopes}
            if found := may_be_project(folder) and project_vault(folder):
                inner = vault if found.root == vault.root else load(found.root)
                if inner:
                    repos.pop(inner.root, None)
                    known[folder] = config if inner.root == config.root else inner, folder
            elif folder in repos[vault.root]:
                known[folder] = vault, folder
        return known[folder]

    folders = dict.fromkeys(path.rpartition("/")[0] for path in paths)
    owners = (owner_of(os.path.normpath(os.path.join(top, folder))) for folder in folders)
    yield from {place: (vault, place) for vault, place in owners}.values()
