"""`kmd prime`."""

import os
from typing import Annotated

import typer

from kmd.cli.common import JsonFlag, VaultArgument, ask, find_config, listed, print_json, project_folder, warn
from kmd.config.scope import named_scope, required_scope
from kmd.reports.prime import collect as answers
from kmd.reports.prime.render import DEFAULT_BUDGET, briefing
from kmd.text.terminal import printable


def prime(
    scope: Annotated[
        str, typer.Argument(help="By default, the scope of this repository.", show_default=False)
    ] = "",
    vault: VaultArgument = None,
    task: Annotated[str, typer.Option(help="What you are about to do. Adds the pages relevant to it.")] = "",
    file: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="List only the pages that govern this file.")
    ] = None,
    budget: Annotated[int, typer.Option(help="The briefing's size, in tokens.")] = DEFAULT_BUDGET,
    as_json: JsonFlag = False,
) -> None:
    """Brief an agent on a scope: where it stands, what was decided, and what is open."""
    config, here = find_config(vault), os.getcwd()
    if file:
        from kmd.reports.prime.for_files import file_briefing, governing_pages

        named = named_scope(config, scope, warn)
        data = ask(config, lambda snapshot: governing_pages(snapshot, [*listed(file)], named, here))
    else:
        chosen = required_scope(config, scope, project_folder(), warn)
        data = ask(config, lambda snapshot: answers.prime(snapshot, chosen, task, project_folder(), here))
    if as_json:
        print_json(data)
    else:
        print(printable(file_briefing(data) if file else briefing(data, config, here, budget)))
