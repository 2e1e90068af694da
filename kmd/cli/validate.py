"""`kmd validate`."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from kmd.cli.common import DryRun, annotation, ask, find_vault, print_json, say, warn, workspace
from kmd.config.locate import enclosing_vault
from kmd.config.settings import CONFIG_FILE, load_config
from kmd.errors import KmdError, UsageError
from kmd.index.refresh import Step
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import Finding, errors_among
from kmd.system.paths import real, relative
from kmd.vault import paths
from kmd.vault.library import Library


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def validate(
    places: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="A vault, or pages or folders in one.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    format: Annotated[Format, typer.Option(help="`github` annotates a workflow run.")] = Format.TEXT,
    fix: Annotated[bool, typer.Option("--fix", help="Fix whatever has one right answer.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Check pages against the vault's rules. Exits 1 if there is an error."""
    located = [_locate(place) for place in places or () if place] or [(find_vault().root, ".")]
    root, *others = {root for root, _ in located}
    if others:
        raise KmdError("those paths are in different vaults; validate one vault at a time")
    config = load_config(root)

    def found(snapshot: Snapshot) -> list[Finding]:
        return [
            each for each in snapshot.findings() if any(_concerns(each.path, part) for _, part in located)
        ]

    if dry_run and not fix:
        raise UsageError("--dry-run goes with --fix")
    if fix:
        from kmd.cli.writing import run_edit
        from kmd.edit.fix import plan_fixes

        report = say if format is Format.TEXT else warn
        run_edit(config, lambda snapshot: plan_fixes(snapshot, found(snapshot)), dry_run, report)
        if dry_run:
            return
    findings, fixable = ask(config, lambda snapshot: _with_fixable(snapshot, found(snapshot)), Step.CHECK)
    _show(root, findings, fixable, format)
    if findings if strict else errors_among(findings):
        raise typer.Exit(1)


def _with_fixable(snapshot: Snapshot, findings: list[Finding]) -> tuple[list[Finding], set[Finding]]:
    if not findings:
        return [], set()
    from kmd.edit.fix import fixable

    return findings, fixable(snapshot, findings)


def _show(root: str, findings: list[Finding], fixable: set[Finding], format: Format) -> None:
    if format is Format.JSON:
        print_json(
            {
                "findings": [
                    each.as_data(root, os.getcwd()) | {"fixable": each in fixable} for each in findings
                ]
            }
        )
        return
    marked = [
        each._replace(message=f"{each.message} (fixable)") if each in fixable else each for each in findings
    ]
    if format is Format.GITHUB:
        for it in marked:
            print(annotation(os.path.join(root, it.path), *it.details(root, workspace())))
    else:
        print_findings(root, marked)
    print(f"validate: {len(findings)} finding(s)")


def print_findings(root: str, findings: list[Finding]) -> None:
    here = os.getcwd()
    sys.stderr.write("".join(f"{finding.shown(root, here)}\n" for finding in findings))


def _locate(place: str) -> tuple[str, str]:
    """Return the vault's root, and the place's path within it. `.` is all of it."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(place)))
    path = os.path.join(real(folder), name)
    if os.path.exists(os.path.join(path, CONFIG_FILE)):
        return real(path), "."
    if os.path.lexists(path) and (root := enclosing_vault(path)):
        return root, relative(path, root)
    try:
        root = find_vault().root
    except KmdError:
        return path, "."
    if not os.path.lexists(path) and os.path.lexists(inside := os.path.join(root, place)):
        return root, relative(inside, root)
    library, part = Library(load_config(root)), relative(path, root)
    if os.path.lexists(path) and (part in library or library.reaches(f"{part}/")):
        return root, part
    raise KmdError(f"{place} is neither a vault (it has no {CONFIG_FILE}) nor a page or folder of {root}")


def _concerns(path: str, part: str) -> bool:
    """Whether a finding's path falls in a part, ignoring case. An unreadable folder concerns all in it."""
    path, part = paths.folded(path), paths.folded(part)
    return (
        part in (".", path) or path.startswith(f"{part}/") or (path.endswith("/") and part.startswith(path))
    )
