"""`kmd install` and `kmd uninstall`."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import DryRun, project_folder, say, warn
from kmd.config.locate import NoVaultError, locate
from kmd.edit.install.harnesses import HARNESSES, harness_named, project_root
from kmd.edit.install.wiring import Wiring
from kmd.edit.plan import Plan, diff
from kmd.text.terminal import counted, printable

HarnessArgument = Annotated[str, typer.Argument(metavar="|".join(HARNESSES))]
UserFlag = Annotated[bool, typer.Option("--user", help="For all your projects, rather than this one.")]


def install(harness: HarnessArgument, user: UserFlag = False, dry_run: DryRun = False) -> None:
    """Give a coding agent kmd's hooks, MCP server and skills."""
    wiring = _rewire(harness, user, dry_run, removing=False)
    if dry_run:
        return
    if not shutil.which("kmd"):
        warn("kmd is not on PATH, where the agent will look for it. Add its folder to PATH.")
    try:
        locate(None, project_folder())
    except NoVaultError:
        say("There is no vault here yet: run `kmd init --local`.")
    say(f"{wiring.harness.next_step} `kmd doctor` checks the result.")


def uninstall(harness: HarnessArgument, user: UserFlag = False, dry_run: DryRun = False) -> None:
    """Remove what `install` added. No vault is touched."""
    _rewire(harness, user, dry_run, removing=True)


def _rewire(name: str, user: bool, dry_run: bool, removing: bool) -> Wiring:
    project = project_root(project_folder())
    # In the home folder, a project's places would be the user's.
    is_users = user or project == Path.home().resolve()
    wiring = Wiring(harness_named(name), None if is_users else project, removing)
    if dry_run:
        changes = [it._replace(path=it.path.removeprefix(f"{project}{os.sep}")) for it in wiring.rewrites]
        for line in diff(Plan(changes)):
            print(printable(line))
    else:
        wiring.apply()
        _show_receipt(wiring)
    for note in wiring.notes:
        say(note)
    for path, reason, snippet in wiring.refusals:
        advice = f" {'Remove' if removing else 'Add'} this by hand:" if snippet else ""
        warn(f"left {path} as it is: {reason}.{advice}")
        print(snippet, end="")
    if wiring.refusals:
        raise typer.Exit(1)
    if not wiring.rewrites:
        say("nothing to change")
    return wiring


def _show_receipt(wiring: Wiring) -> None:
    verb = "removed" if wiring.removing else "added"
    files = [Path(change.path) for change in wiring.rewrites]
    places = wiring.harness.places(wiring.project)
    for part, place in zip(("hooks", "the server", "skills"), places, strict=True):
        path = wiring.harness.path(place, wiring.project)
        if changed := [file.name for file in files if file.is_relative_to(path)]:
            what = counted(count, "skill") if (count := changed.count("SKILL.md")) else part
            say(f"{verb} {what}: {path}")
