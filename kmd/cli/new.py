"""`kmd new`."""

from typing import Annotated

import typer

from kmd.cli.common import DryRun, VaultOption, find_config, listed, project_folder, warn
from kmd.cli.writing import read_stdin, run_edit
from kmd.edit.filing import filing_scope, only_scope
from kmd.edit.new import Wanted, plan_new
from kmd.errors import UsageError


def new(
    kind: Annotated[str, typer.Argument(help="One of the vault's kinds, such as adr, story or note.")],
    title: Annotated[str, typer.Argument(help="Any text. The file is named after it.")],
    scope: Annotated[str, typer.Option(help="By default this folder's, though a note then has none.")] = "",
    topic: Annotated[str, typer.Option(help="The folder under research/.")] = "",
    parent: Annotated[str, typer.Option(help="A story's plan.")] = "",
    summary: Annotated[str, typer.Option(help="The conclusion, in one sentence.")] = "",
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help="May be repeated.")] = None,
    body: Annotated[str | None, typer.Option(help="The text, or `-` to read standard input.")] = None,
    folder: Annotated[str, typer.Option("--in", help="A folder, in place of the kind's own.")] = "",
    vault: VaultOption = None,
    dry_run: DryRun = False,
) -> None:
    """Create a valid page from the vault's template, and print its path."""
    try:
        text = read_stdin("16 MiB") if body == "-" else body
        wanted = Wanted(kind, title, scope, topic, parent, summary, listed(tag), text, folder)
        "".join([title, topic, folder, parent, summary, text or "", *wanted.tags]).encode()
    except UnicodeError:
        raise UsageError("the text is not UTF-8") from None
    config = find_config(vault)
    in_force = (
        filing_scope(config, scope, project_folder(), warn) or only_scope(config, project_folder()) or ""
    )
    run_edit(config, lambda snapshot: plan_new(snapshot, wanted, in_force), dry_run)
