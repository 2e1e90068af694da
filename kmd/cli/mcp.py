"""`kmd mcp`."""

import gc
import os
from typing import Annotated

import typer

from kmd.cli.common import VaultArgument
from kmd.config.locate import locate, project_vault
from kmd.config.settings import load_config
from kmd.errors import UsageError


def mcp(
    vault: VaultArgument = None,
    default_root: Annotated[str, typer.Option(help="The vault to serve where the project has none.")] = "",
) -> None:
    """Serve `prime`, `search` and the `wiki://` resources over stdio."""
    if vault and default_root:
        raise UsageError("name a vault or give --default-root, not both")
    # Some harnesses pass a placeholder such as ${CLAUDE_PROJECT_DIR} on unexpanded.
    signals = [os.environ.get("KMD_PROJECT_DIR", ""), os.environ.get("CLAUDE_PROJECT_DIR", ""), os.getcwd()]
    folders = list(filter(os.path.isdir, signals))
    project = next((folder for folder in folders if vault or project_vault(folder)), folders[0])
    root = locate(vault, project, default_root).root
    load_config(root)

    from kmd.server.app import serve

    gc.freeze()
    gc.enable()
    serve(root, project)
