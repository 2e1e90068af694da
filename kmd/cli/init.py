"""`kmd init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import ask_yes_no, find_config, say
from kmd.config import starter
from kmd.config.settings import Config
from kmd.edit.default_vault import set_default_vault
from kmd.edit.init import adopt, apply_delta, differing_templates, local_base, scaffold, scaffold_local
from kmd.errors import KmdError, UsageError
from kmd.text.terminal import counted

_CONTENTS = f"vault.yaml, {len(starter.TEMPLATES)} templates, {'/, '.join(starter.DOMAINS)}/"
_CURRENT = "vault current with the starter"


def init(
    folder: Annotated[str | None, typer.Argument(metavar="DIR", help="Where the vault goes.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    set_default: Annotated[
        bool, typer.Option("--set-default", help="Make it this machine's default.")
    ] = False,
    local: Annotated[bool, typer.Option("--local", help="Put it in this repository, as `vault/`.")] = False,
    in_place: Annotated[
        bool, typer.Option("--adopt", help="Make a folder of Markdown a vault as it is.")
    ] = False,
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
    if in_place:
        say(f"adopted {root}, listing {counted(len(adopt(root)), 'glob')} under `library` in vault.yaml")
        steps = "run `kmd sync` there, then `kmd search <question>`"
    else:
        if not (folder or yes):
            _confirm(f"Make a vault in {root}?", default=False)
        scaffold(root)
        say(f"made a vault in {root}: {_CONTENTS}")
        steps = "add a scope to vault.yaml, write pages, and run `kmd sync`"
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
    scope = scaffold_local(base)
    say(f'made a vault in {base / "vault"}: {_CONTENTS}, and the scope "{scope}"')
    say(f"next: fill in vault/projects/{scope}/index.md, run `kmd prime`, and commit vault/ and .kmd/")


def _confirm(question: str, default: bool) -> None:
    if not sys.stdin.isatty():
        raise UsageError("usage: kmd init <dir>, or add -y, as there is no terminal to ask on")
    if not ask_yes_no(question, default):
        raise KmdError("nothing was made")


def _upgrade(config: Config, apply: bool) -> None:
    delta = starter.delta(config)
    labelled = zip(("kind", "status", "methodology", "template"), delta, strict=True)
    items = [f"{label}: {name}" for label, names in labelled for name in names]
    differs = [f"  differs: {name} (kept)" for name in differing_templates(config)]
    if not items:
        print(_CURRENT, *differs, sep="\n")
    elif apply:
        apply_delta(config, delta)
        print(*(f"  applied {item}" for item in items), *differs, _CURRENT, sep="\n")
    else:
        print(f"vault behind the starter: {delta.summary()}", *items, sep="\n  ")
        print(*differs, "run `kmd init --upgrade --apply` to add these", sep="\n")
        raise typer.Exit(1)
