"""`kmd mcp`."""

from typing import Annotated

import typer

from kmd.cli.common import VaultArgument
from kmd.errors import UsageError
from kmd.server.start import start, vault_and_project


def mcp(
    vault: VaultArgument = None,
    default_root: Annotated[str, typer.Option(help="The vault to serve where the project has none.")] = "",
) -> None:
    """Serve `prime`, `search` and the `wiki://` resources over stdio."""
    if vault and default_root:
        raise UsageError("name a vault or give --default-root, not both")
    start(*vault_and_project(vault, default_root))
