"""`kmd search`."""

from typing import Annotated

import typer

from kmd.answers import search as answers
from kmd.cli.common import VaultArgument, ask, find_config, print_json


def search(
    query: Annotated[str, typer.Argument(help="A question, or any words.")],
    vault: VaultArgument = None,
    scope: Annotated[str, typer.Option(help="Only this scope's pages.")] = "",
    kind: Annotated[str, typer.Option(help="Only pages of this kind.")] = "",
    limit: Annotated[int, typer.Option(help="From 1 to 50.")] = 5,
) -> None:
    """Find the pages that answer a question."""
    asked = answers.Query(query, scope, kind, limit)
    print_json(ask(find_config(vault), lambda snapshot: answers.search(snapshot, asked)))
