"""Which scope is in force, and where its code starts."""

import os
from collections.abc import Callable

from kmd.config.locate import project_vault
from kmd.config.settings import Config
from kmd.config.state import is_kmd_home, project_kmd_folder
from kmd.errors import CodedError
from kmd.system.checkout import checkout_root, in_main_checkout, main_checkout, worktrees
from kmd.system.files import DOT_KMD
from kmd.system.paths import ancestors, holds, real


def chosen_scope(
    config: Config, named: str | None, folder: str | None, warn: Callable[[str], None]
) -> str | None:
    """Return the scope in force: the one named, else `WIKI_SCOPE`, else the folder's.

    A named scope must exist. An unknown `WIKI_SCOPE` may be meant for another vault, and is ignored.
    """
    return named_scope(config, named, warn) or (scope_at(config, folder) if folder else None)


def named_scope(config: Config, named: str | None, warn: Callable[[str], None]) -> str | None:
    """Return the scope that the user chose, by argument or by `WIKI_SCOPE`."""
    if named:
        check_scope(config, named)
        return named
    forced = os.environ.get("WIKI_SCOPE")
    if forced and forced not in config.scopes:
        scopes = ", ".join(sorted(config.scopes)) or "none"
        warn(f'WIKI_SCOPE is ignored, as "{forced}" is no scope of this vault; valid scopes: {scopes}')
        return None
    return forced or None


def required_scope(config: Config, named: str | None, folder: str, warn: Callable[[str], None]) -> str | None:
    """Return the scope in force, else the vault's only one. None for a vault without scopes."""
    if scope := chosen_scope(config, named, folder, warn):
        return scope
    if len(config.scopes) > 1:
        raise _unknown_scope(config, f"no scope was given, and {folder} is in no scope's repo")
    return next(iter(config.scopes), None)


def hook_scope(
    config: Config, named: str | None, folder: str | None, warn: Callable[[str], None]
) -> str | None:
    """Return the scope in force for a hook. A mistyped name must not switch the folder's gates off.

    A name that only has a list of triggers counts, as the TypeScript kmd's registrations may give one.
    """
    forced = named or os.environ.get("WIKI_SCOPE")
    if forced != "_all" and any(
        forced in config.values.get(key, {}) for key in ("triggers", "triggers_extra")
    ):
        return forced
    try:
        return chosen_scope(config, named, folder, warn)
    except CodedError as error:
        warn(f"--scope is ignored, as {error.message}")
        return chosen_scope(config, None, folder, warn)


def check_scope(config: Config, scope: str) -> None:
    if scope not in config.scopes:
        raise _unknown_scope(config, f'the scope "{scope}" is not in vault.yaml')


def scope_at(config: Config, folder: str) -> str | None:
    """Return the scope with the deepest `repo` that holds the folder. A worktree counts as its repository."""
    folder = real(folder)
    project = _project_of(config, folder)
    repos = {name: repo for name in config.scopes if (repo := _repo(config, name, project))}
    holders = [name for name, repo in repos.items() if holds(repo, folder)]
    if (twin := in_main_checkout(folder)) and not any(
        holds(checkout_root(folder), repos[n]) for n in holders
    ):
        holders = [name for name, repo in repos.items() if holds(repo, twin)] or holders
    if holders:
        return max(holders, key=lambda name: len(repos[name]))
    # A `repo` elsewhere is the path of somebody else's clone. One inside the project is a deliberate limit.
    if project and len(config.scopes) == 1 and not any(holds(project, repo) for repo in repos.values()):
        return next(iter(config.scopes))
    return None


def is_in_project(config: Config, folder: str) -> bool:
    """Whether a folder lies in the project whose own vault this is."""
    return _project_of(config, real(folder)) is not None


def repo_of(config: Config, scope: str | None, folder: str | None = None) -> str | None:
    """Return the real path of a scope's `repo`. `folder` is where the work is going on, if that is known."""
    project = _project_of(config, real(folder)) if folder else None
    return _repo(config, scope or "", project)


def code_root(config: Config, scope: str | None, folder: str | None = None) -> str | None:
    """Return where the `applies_to` globs of a scope's pages start, in the worktree that holds `folder`.

    Pages of no scope are about the vault's project or, in a vault that serves many, the checkout at hand.
    """
    folder = real(folder) if folder else config.root
    project = _project_of(config, folder) or _project_of(config, config.root)
    root = _repo(config, scope, project) if scope else project
    if scope and project and len(config.scopes) == 1 and not (root and os.path.isdir(root)):
        root = project  # no `repo`, or the path of somebody else's clone
    checkout = checkout_root(folder)
    if not (scope or project):
        return checkout if folder != config.root else None
    if root and checkout and not holds(checkout, root) and holds(main := main_checkout(checkout), root):
        return checkout + root[len(main) :]
    return root


def owned_folder(config: Config, scope: str | None, folder: str) -> str | None:
    """Return the scope's code, if that holds the folder. As a file's owner, a scope sees no further."""
    repo = code_root(config, scope, folder) if scope else None
    return repo if holds(repo, real(folder)) else None


def project_roots(config: Config, scope: str | None, folder: str) -> list[str]:
    """Return where a trigger's globs start: the project's root first, then its other worktrees."""
    folder = real(folder)
    checkout, repo = checkout_root(folder), repo_of(config, scope, folder)
    project = _project_of(config, folder)
    if not checkout:
        return [repo or project or folder]
    # From inside a submodule, the enclosing project's files are still guarded.
    enclosing = [it for it in (repo, project) if it and holds(it, checkout) and checkout_root(it) == it]
    return list(dict.fromkeys([checkout, *enclosing, *worktrees(checkout)]))


def _project_of(config: Config, folder: str) -> str | None:
    """Return the folder, at or above this one, that makes the vault its project's own.

    A repository beside a folder named `vault` has no tie to it, unless a `.kmd` or a repository holds both.
    """
    for level in ancestors(folder):
        marker = os.path.join(level, DOT_KMD)
        if (os.path.isdir(marker) or os.path.join(level, "vault") == config.root) and not is_kmd_home(marker):
            found = project_vault(level)
            is_ours = found is not None and found.root == config.root
            return level if is_ours and (os.path.isdir(marker) or not _is_apart(level, folder)) else None
    return None


def _is_apart(level: str, folder: str) -> bool:
    """Whether a folder is in a repository of its own below `level`, and none holds them both."""
    checkout = checkout_root(folder)
    return bool(checkout and not holds(f"{level}{os.sep}vault", checkout) and not checkout_root(level))


def _repo(config: Config, scope: str, project: str | None) -> str | None:
    repo = os.path.expanduser(config.scopes.get(scope, {}).get("repo", ""))
    if repo and not os.path.isabs(repo):
        tier = project_kmd_folder(config.root)
        base = project or (os.path.dirname(tier) if tier else _project_of(config, config.root))
        repo = os.path.join(base, repo) if base else ""
    return real(repo) if repo and "\0" not in repo else None


def _unknown_scope(config: Config, problem: str) -> CodedError:
    # Skills read the list that ends the message.
    return CodedError("UNKNOWN_SCOPE", f"{problem}; valid scopes: {', '.join(sorted(config.scopes))}")
