"""`kmd view`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from kmd.cli.common import VaultArgument, ask, find_config, progress_bar, project_folder, say, warn
from kmd.config.scope import check_scope
from kmd.config.state import state_folder
from kmd.errors import UsageError
from kmd.system.cache import checksum
from kmd.system.files import replace_file, write_atomically
from kmd.text.terminal import counted


def view(
    vault: VaultArgument = None,
    scope: Annotated[
        str | None, typer.Option(help="Hold only this scope's pages.", show_default=False)
    ] = None,
    out: Annotated[
        str,
        typer.Option(metavar="FILE", help="The .html file to write. By default, one in the state folder."),
    ] = "",
    browse: Annotated[bool, typer.Option("--open/--no-open", help="On a terminal, open the file.")] = True,
) -> None:
    """Write one HTML file that shows the vault's health, decisions, work, links and gates."""
    from kmd.view.collect import collect
    from kmd.view.document import document

    # The file is replaced without asking, so a typo must not be able to name a page or a config.
    if out and (not out.lower().endswith((".html", ".htm")) or os.path.isdir(out)):
        raise UsageError(f'--out must name a file that ends in .html, and "{out}" does not')
    config = find_config(vault)
    if scope is not None:  # an unset shell variable must not put the whole vault into a file to share
        check_scope(config, scope)
    found = ask(config, lambda snapshot: collect(snapshot, scope, project_folder()))
    with progress_bar() as progress:
        content = document(config, found, progress)
    if out:
        path = Path(os.path.abspath(os.path.expanduser(out)))
        write_atomically(path, content)
    else:
        path = Path(state_folder(config.root), f"view-{checksum([config.root, scope or ''])}.html")
        replace_file(str(path), content)
    say(str(path))
    if private := found.data["ignored"]:
        warn(f"left out {counted(private, 'page')} that git ignores")
    if browse and sys.stdout.isatty() and _has_desktop():
        import webbrowser

        webbrowser.open(path.as_uri())


def _has_desktop() -> bool:
    """Whether a graphical browser can open. Python would otherwise start a text one, which runs no script."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
