"""`kmd prime`."""

from typing import Annotated

import typer

from kmd.answers import prime as answers
from kmd.answers.briefing import DEFAULT_BUDGET, briefing
from kmd.cli.common import JsonFlag, VaultArgument, ask, find_config, print_json, project_folder
from kmd.text.terminal import printable


def prime(
    scope: Annotated[
        str, typer.Argument(help="By default, the scope of this repository.", show_default=False)
    ] = "",
    vault: VaultArgument = None,
    task: Annotated[str, typer.Option(help="What you are about to do. Adds the pages relevant to it.")] = "",
    budget: Annotated[int, typer.Option(help="The briefing's size, in tokens.")] = DEFAULT_BUDGET,
    as_json: JsonFlag = False,
) -> None:
    """Brief an agent on a scope: where it stands, what was decided, and what is open."""
    config = find_config(vault)
    chosen = answers.choose_scope(config, scope, project_folder())
    data = ask(config, lambda snapshot: answers.prime(snapshot, chosen, task))
    if as_json:
        print_json(data)
    else:
        print(printable(briefing(data, config, budget)))
