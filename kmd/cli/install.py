"""`kmd install` and `kmd uninstall`."""

import shutil
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import DryRun, project_folder, say, warn
from kmd.config.locate import Location, NoVaultError, locate
from kmd.edit.transaction import Plan, diff
from kmd.harness.registry import installable, installables
from kmd.setup.doctor import no_vault
from kmd.setup.install import Wiring
from kmd.setup.registrations import Registration, project_root
from kmd.text.terminal import counted, printable

HarnessArgument = Annotated[str, typer.Argument(metavar="|".join(installables()))]
UserFlag = Annotated[bool, typer.Option("--user", help="For all your projects, rather than this one.")]


def install(harness: HarnessArgument, user: UserFlag = False, dry_run: DryRun = False) -> None:
    """Give a coding agent kmd's hooks, MCP server and skills."""
    folder = project_folder()
    before = Registration(installable(harness), project_root(folder)).vault(folder)
    wiring = _apply_wiring(harness, user, dry_run, removing=False)
    if dry_run:
        return
    if not shutil.which("kmd"):
        warn("kmd is not on PATH, where the agent will look for it. Add its folder to PATH.")
    _check_vault(folder, before)
    say(f"{wiring.harness.next_step} `kmd doctor` checks the result.")


def uninstall(harness: HarnessArgument, user: UserFlag = False, dry_run: DryRun = False) -> None:
    """Remove what `install` added. No vault is touched."""
    wiring = _apply_wiring(harness, user, dry_run, removing=True)
    if wiring.project and Wiring(wiring.harness, None, removing=True).rewrites:
        say("It is still installed for all your projects; add --user to remove that.")


def _apply_wiring(name: str, user: bool, dry_run: bool, removing: bool) -> Wiring:
    project = project_root(project_folder())
    # In the home folder, a project's places would be the user's.
    is_users = user or project == Path.home().resolve()
    wiring = Wiring(installable(name), None if is_users else project, removing)
    if dry_run:
        _show_diff(wiring)
        _show_receipt(wiring, "would remove" if removing else "would add")
    else:
        wiring.apply()
        _show_receipt(wiring, "removed" if removing else "added")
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


def _check_vault(folder: str, before: Location | None) -> None:
    """Warn if kmd's entries, which name no vault, will find none, or not the one that was wired before."""
    try:
        root = locate(None, folder).root
    except NoVaultError:
        root = None
    if before and before.root != root:
        remedy = "Name it in them too" if root else "Give it to `kmd config set default_vault`"
        warn(f"Your own wiring names the vault {before.root}, which kmd's entries will not find. {remedy}.")
    elif not root:
        say(": ".join(no_vault(folder)))


def _show_diff(wiring: Wiring) -> None:
    """Print the settings' diff. Skills are only named, as their hundreds of lines would bury it."""
    skills = wiring.harness.paths(wiring.project)[-1]
    for change in wiring.rewrites:
        path = Path(change.path)
        base = wiring.project or path.anchor
        lines = diff(Plan([change._replace(path=path.relative_to(base).as_posix())]))
        for line in islice(lines, 2) if path.is_relative_to(skills) else lines:
            print(printable(line))


def _show_receipt(wiring: Wiring, verb: str) -> None:
    files = [Path(change.path) for change in wiring.rewrites]
    places = wiring.harness.paths(wiring.project)
    for part, path in zip(("hooks", "the server", "skills"), places, strict=True):
        if changed := [file.name for file in files if file.is_relative_to(path)]:
            what = counted(count, "skill") if (count := changed.count("SKILL.md")) else part
            say(f"{verb} {what}: {path}")
