"""`kmd resource`."""

from typing import Annotated

import typer

from kmd.cli.common import VaultArgument, find_config
from kmd.reports.resources import read_resource
from kmd.text.terminal import printable


def resource(
    uri: Annotated[str, typer.Argument(help="`wiki://authoring`, `wiki://templates`, or a template's URI.")],
    vault: VaultArgument = None,
) -> None:
    """Print the authoring guide or a page template."""
    print(printable(read_resource(find_config(vault), uri)))
