"""`kmd install` and `kmd uninstall`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import DryRun, ask_yes_no, project_folder, say, warn
from kmd.config.locate import Location, NoVaultError, locate
from kmd.errors import KmdError, UsageError
from kmd.harness.base import Installable
from kmd.harness.registry import installable, installables
from kmd.setup.doctor import no_vault
from kmd.setup.doctor.sharing import ignored_problems
from kmd.setup.install import HOOKS, SKILLS, Wiring
from kmd.setup.registrations import Registration, is_in_use, project_root
from kmd.setup.settings import difference, parse, rewritten
from kmd.system.paths import diff_names, openable
from kmd.text.terminal import counted, printable

_CHOICES = ", ".join(installables())
Harnesses = Annotated[
    list[str] | None,
    typer.Argument(metavar="HARNESS", help=f"Any of {_CHOICES}. With none, kmd finds them and asks."),
]
UserFlag = Annotated[bool, typer.Option("--user", help="For all your projects, rather than this one.")]
YesFlag = Annotated[
    bool, typer.Option("--yes", "-y", help="Take every harness that is found, without asking.")
]


def install(
    harnesses: Harnesses = None,
    user: UserFlag = False,
    no_skills: Annotated[
        bool, typer.Option("--no-skills", help="Add only the hooks and the server.")
    ] = False,
    yes: YesFlag = False,
    dry_run: DryRun = False,
) -> None:
    """Give coding agents kmd's hooks, MCP server and skills."""
    folder = project_folder()
    project = project_root(folder)
    chosen = [installable(name) for name in harnesses or ()] or _confirmed(
        [it for it in installables().values() if is_in_use(it, project)], "Install for", yes or dry_run
    )
    before = next(filter(None, (Registration(it, project).vault(folder) for it in chosen)), None)
    wiring = Wiring(chosen, _level(user), removing=False, skills=not no_skills)
    _carry_out(wiring, dry_run)
    if wiring.project:
        files = [*wiring.rewrites, *(path for it in chosen for path in it.paths(project)[:2])]
        for problem in ignored_problems(files, project):
            warn(": ".join(problem))
    if dry_run:
        return
    if not shutil.which("kmd"):
        warn("kmd is not on PATH, where the agent will look for it. Add its folder to PATH.")
    _check_vault(folder, before)
    for harness in {it.name: it for it in chosen}.values():
        say(harness.next_step)
    say("`kmd doctor` checks the result.")


def uninstall(
    harnesses: Harnesses = None, user: UserFlag = False, yes: YesFlag = False, dry_run: DryRun = False
) -> None:
    """Remove what `install` added. No vault is touched."""
    level = _level(user)
    chosen = [installable(name) for name in harnesses or ()] or _confirmed(
        [it for it in installables().values() if _has_our_hooks(it, level)], "Uninstall from", yes or dry_run
    )
    _carry_out(Wiring(chosen, level, removing=True), dry_run)
    if level and any(_has_our_hooks(it, None) for it in chosen):
        say("It is still installed for all your projects; add --user to remove that.")


def _level(user: bool) -> Path | None:
    project = project_root(project_folder())
    # In the home folder, a project's places would be the user's.
    return None if user or project == Path.home().resolve() else project


def _has_our_hooks(harness: Installable, level: Path | None) -> bool:
    return (HOOKS, harness.paths(level)[0]) in Wiring([harness], level, removing=True, skills=False).changed


def _confirmed(found: list[Installable], verb: str, yes: bool) -> list[Installable]:
    if not found:
        raise UsageError(f"found no harness; name any of {_CHOICES}")
    if yes:
        return found
    if not sys.stdin.isatty():
        names = ", ".join(it.name for it in found)
        raise UsageError(f"found {names}; name those to use, or add -y, as there is no terminal to ask on")
    if chosen := [it for it in found if ask_yes_no(f"{verb} {it.title}?", default=True)]:
        return chosen
    raise KmdError("nothing was changed")


def _carry_out(wiring: Wiring, dry_run: bool) -> None:
    if dry_run:
        _show_diff(wiring)
        _show_receipt(wiring, "would remove" if wiring.removing else "would add")
    else:
        wiring.apply()
        _show_receipt(wiring, "removed" if wiring.removing else "added")
    for note in wiring.notes:
        say(note)
    for path, reason, snippet in wiring.refusals:
        advice = f" {'Remove' if wiring.removing else 'Add'} this by hand:" if snippet else ""
        warn(f"left {path} as it is: {reason}.{advice}")
        print(snippet, end="")
    if wiring.refusals:
        raise typer.Exit(1)
    if not wiring.rewrites:
        say("nothing to change")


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
    """Print the settings that change, but no neighbour, which may be a key. Other files are only named."""
    settings = {path for part, path in wiring.changed if part != SKILLS and path.suffix != ".js"}
    for path, (old, new) in wiring.rewrites.items():
        was, now = diff_names(openable(str(path.parent), path.name), old is not None, new is not None)
        say(f"--- {was}", f"+++ {now}")
        for sign, one, other in (("-", old, new), ("+", new, old)) if path in settings else ():
            if part := difference(parse(path, one), parse(path, other)):
                for line in rewritten(path, None, part).decode().splitlines():
                    print(sign + printable(line))


def _show_receipt(wiring: Wiring, verb: str) -> None:
    for part, path in wiring.changed:
        count = sum(file.name == "SKILL.md" and file.is_relative_to(path) for file in wiring.rewrites)
        say(f"{verb} {counted(count, 'skill') if count else part}: {path}")
