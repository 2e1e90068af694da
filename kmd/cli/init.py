"""`kmd init`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import ask_yes_no, find_config, say, warn
from kmd.config import starter
from kmd.config.settings import CONFIG_FILE, DOMAINS, Config
from kmd.config.state import project_kmd_folder
from kmd.edit.default_vault import set_default_vault
from kmd.edit.init import (
    adopt,
    adopt_into,
    adopter,
    apply_delta,
    differing_templates,
    local_base,
    offer,
    scaffold,
    scaffold_local,
)
from kmd.edit.survey import Survey, survey
from kmd.edit.unignore import caught, unignore
from kmd.errors import KmdError, UsageError
from kmd.system.checkout import is_repository
from kmd.system.ignored import ignored_by
from kmd.system.paths import openable
from kmd.text.terminal import counted

_CONTENTS = f"vault.yaml, {len(starter.TEMPLATES)} templates, {'/, '.join(DOMAINS)}/"
_CURRENT = "vault current with the starter"


def init(
    folder: Annotated[str | None, typer.Argument(metavar="DIR", help="Where the vault goes.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    set_default: Annotated[
        bool, typer.Option("--set-default", help="Make it this machine's default.")
    ] = False,
    local: Annotated[bool, typer.Option("--local", help="Put it in this repository, as `vault/`.")] = False,
    in_place: Annotated[bool, typer.Option("--adopt", help="Take in a folder of Markdown as it is.")] = False,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="List what the starter has and a vault lacks.")
    ] = False,
    apply: Annotated[bool, typer.Option("--apply", help="With `--upgrade`, add it.")] = False,
) -> None:
    """Make a vault, or add what the starter has and a vault lacks."""
    if upgrade:
        return _upgrade(find_config(folder), apply)
    if apply:
        raise UsageError("--apply goes with --upgrade")
    if local and (folder or set_default or in_place):
        raise UsageError("--local takes no folder, --set-default or --adopt")
    if local:
        return _local(yes)
    root = Path(folder or ".").expanduser().resolve()
    if in_place and (host := adopter(root)):
        is_new = not (host / CONFIG_FILE).exists()
        listed = ", ".join(adopt_into(host, root)) or "nothing new"
        if is_new:
            say(f"made a vault in {host}: {_CONTENTS}")
        say(f"adopted {root}, listing {listed} under `library` in {host / CONFIG_FILE}")
        root, steps = host, "run `kmd search <question>`"
    elif in_place:
        file = root / CONFIG_FILE
        say(f"adopted {root}, listing {counted(len(adopt(root)), 'glob')} under `library` in {file}")
        steps = "run `kmd sync` there, then `kmd search <question>`"
    else:
        if not (folder or yes):
            _confirm(f"Make a vault in {root}?", default=False)
        scaffold(root)
        say(f"made a vault in {root}: {_CONTENTS}")
        steps = f"add a scope to {openable(str(root), CONFIG_FILE)}, write pages, and run `kmd sync`"
    _name_ignored(root)
    may_ask = not (yes or in_place) and sys.stdin.isatty()
    if set_default or (may_ask and ask_yes_no("Make it this machine's default?", True)):
        say(f"default_vault: {set_default_vault(str(root))}")
    elif not in_place:
        steps = f"make it the default with `kmd config set default_vault <path>`; then {steps}"
    return say(f"next: {steps}")


def _local(yes: bool) -> None:
    base = local_base(Path.cwd().resolve())
    if not yes:
        _confirm(f"Make a vault in {base / 'vault'}?", default=True)
    found = (
        survey(str(base), str(base / "vault")) if is_repository(str(base)) else Survey(str(base), [], [], {})
    )
    scope = scaffold_local(base, found.globs("../"))
    say(f'made a vault in {base / "vault"}: {_CONTENTS}, and the scope "{scope}"')
    say(*found.report())
    shown = partial(openable, str(base / "vault"))
    if found.found or found.left_out:
        say(f"  `library` in {shown(CONFIG_FILE)} decides what is read in place. What git ignores never is.")
    _name_ignored(base / "vault")
    index, primer = (shown(f"projects/{scope}/{name}.md") for name in ("index", "primer"))
    say(f"next: write the `summary` in {index}, and the work in hand in {primer}")
    say(f"then: run `kmd prime` and `kmd install`, and commit {shown('./')} and {shown('../.kmd/')}")


def _confirm(question: str, default: bool) -> None:
    if not sys.stdin.isatty():
        raise UsageError("usage: kmd init <dir>, or add -y, as there is no terminal to ask on")
    if not ask_yes_no(question, default):
        raise KmdError("nothing was made")


def _upgrade(config: Config, apply: bool) -> None:
    root, delta = Path(config.root), starter.delta(config)
    labelled = zip(("kind", "status", "methodology", "template"), delta, strict=True)
    items = [f"{label}: {name}" for label, names in labelled for name in names]
    templates = f"{config.root}/templates"
    differs = [f"  differs: {openable(templates, name)} (kept)" for name in differing_templates(config)]
    found, globs = offer(config)
    ignored = unignore(root, config.scopes) if apply else caught(root, config.scopes)
    items += [
        f"un-ignore: {openable(config.root, place)} (ignored by {line})" for place, line in ignored.items()
    ]
    if apply:
        apply_delta(config, delta, globs)
        items += [f"library: {glob}" for glob in globs]
        applied = [f"  applied {item}" for item in items]
        say(*([*applied, *differs, _CURRENT] if items else [_CURRENT, *differs]))
        return _name_ignored(root)
    lacks = ", ".join(
        filter(None, [delta.summary(), counted(len(ignored), "ignored path") if ignored else ""])
    )
    say(f"vault behind the starter: {lacks}" if items else _CURRENT, *(f"  {item}" for item in items))
    say(*differs, *found.report())
    if items or globs:
        say("run `kmd init --upgrade --apply` to add these")
    if items:
        raise typer.Exit(1)
    return None


def _name_ignored(root: Path) -> None:
    """Say so if git ignores what cannot be freed from inside the vault."""
    wanted = {f"{root}/{CONFIG_FILE}": root}
    if marker := project_kmd_folder(str(root)):
        wanted[f"{marker}/.gitignore"] = Path(marker)
    for path, line in ignored_by(wanted).items():
        warn(f"git ignores {wanted[path]} ({line}), so it will not reach your team")
