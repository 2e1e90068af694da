"""`kmd check`."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from kmd.cli.common import (
    VaultArgument,
    annotation,
    find_vault,
    print_json,
    progress_bar,
    project_folder,
    say,
    warn,
)
from kmd.config.settings import load_config
from kmd.errors import KmdError, UsageError
from kmd.reports.check import render
from kmd.reports.check.collect import Report, collect
from kmd.reports.check.history import try_on_history
from kmd.rules.finding import ERROR, WARNING
from kmd.system.diffs import INDEX, Diff, branch_diff
from kmd.system.git import Checkout, Unknown
from kmd.system.paths import real

_MOST_ANNOTATIONS = 50  # of one rule. GitHub shows no more for a whole job.


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    MARKDOWN = "markdown"


def check(
    vault: VaultArgument = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare with this, instead of the default branch.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Judge what the next commit would hold.")] = False,
    history: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Try the triggers on each of the last N commits.")
    ] = None,
    trigger: Annotated[
        str | None, typer.Option(metavar="ID", help="With --history, try only this one.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    format: Annotated[
        Format, typer.Option(help="`github` annotates a workflow run; `markdown` suits a job summary.")
    ] = Format.TEXT,
) -> None:
    """Judge a diff by the triggers, and name the pages that govern it. Exits 1 if there is an error."""
    if (base is not None) + staged + (history is not None) > 1:
        raise UsageError("give one of --base, --staged and --history")
    if base == "":
        raise UsageError("--base is empty; name a branch or a commit")
    if trigger is not None and not history:
        raise UsageError("--trigger goes with --history")
    checkout, root = _checkout(), find_vault(vault).root
    try:
        if history:
            _try_on_history(checkout, root, history, trigger, format)
            return
        diff = Diff(checkout, checkout.head, INDEX) if staged else branch_diff(checkout, base)
        report = collect(diff, root, warn)
    except Unknown as error:
        raise KmdError(str(error)) from None
    _show(report, format)
    if any(it.severity == ERROR or (strict and it.severity == WARNING) for it in report.findings):
        raise typer.Exit(1)


def _checkout() -> Checkout:
    try:
        return Checkout(real(project_folder()), "this folder", needs_history=False)
    except Unknown as error:
        raise KmdError(f"{error}; run it in a clone of the repository, with git on the PATH") from None


def _show(report: Report, format: Format) -> None:
    if format is Format.JSON:
        print_json(render.as_data(report, os.getcwd()))
    elif format is Format.MARKDOWN:
        say(*render.as_markdown(report))
    elif format is Format.GITHUB:
        for it in render.first_of_each(report.findings, _MOST_ANNOTATIONS)[0]:
            file = it.path and os.path.join(report.top, it.path)
            print(annotation(file, it.line, it.rule, it.severity, it.message))
        for page in report.pages[:_MOST_ANNOTATIONS]:
            file = os.path.join(report.top, page.files[0])
            print(annotation(file, 1, "decision", "notice", render.governs(report, page)))
        say(f"check: {render.summary(report)}")
    else:
        say(*render.as_text(report, os.getcwd()))


def _try_on_history(checkout: Checkout, root: str, count: int, only: str | None, format: Format) -> None:
    if format is Format.GITHUB:
        raise UsageError("past commits have no lines to annotate; use another --format")
    with progress_bar() as progress:
        history = try_on_history(checkout, load_config(root), count, only, warn, progress)
    if format is Format.JSON:
        print_json(render.history_data(history, checkout.top, os.getcwd()))
    elif format is Format.MARKDOWN:
        say(*render.history_markdown(history))
    else:
        say(*render.history_text(history, checkout.top, os.getcwd()))
