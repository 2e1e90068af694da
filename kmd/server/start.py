"""Find what to serve, and only then load the SDK, which is nearly all of the server's start."""

import gc
import os

from kmd.config.locate import locate, project_vault
from kmd.config.settings import load_config


def vault_and_project(vault: str | None = None, default_root: str = "") -> tuple[str, str]:
    # Some harnesses pass a placeholder such as ${CLAUDE_PROJECT_DIR} on unexpanded.
    signals = [os.environ.get("KMD_PROJECT_DIR", ""), os.environ.get("CLAUDE_PROJECT_DIR", ""), os.getcwd()]
    folders = list(filter(os.path.isdir, signals))
    project = next((folder for folder in folders if vault or project_vault(folder)), folders[0])
    root = locate(vault, project, default_root).root
    load_config(root)
    return root, project


def start(root: str, project: str) -> None:
    from kmd.server.app import serve

    gc.freeze()
    gc.enable()
    serve(root, project)
