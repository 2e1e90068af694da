"""`kmd links`."""

import os
from typing import Annotated, Any

import typer

from kmd.cli.common import JsonFlag, VaultOption, ask, find_config, print_json, say
from kmd.errors import UsageError
from kmd.index.links import orphans as find_orphans
from kmd.index.snapshot import Snapshot
from kmd.reports import graph as answers
from kmd.search.lookup import find
from kmd.system.paths import path_and_file


def links(
    page: Annotated[str, typer.Argument(help="A path or a bare name.")] = "",
    to: Annotated[str, typer.Option(metavar="PAGE", help="Show the shortest chain of links to it.")] = "",
    orphans: Annotated[bool, typer.Option("--orphans", help="List pages that nothing links to.")] = False,
    vault: VaultOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a page's links, its backlinks, and related pages that it does not link yet."""
    if orphans == bool(page) or (orphans and to):
        raise UsageError("give either a page or --orphans")

    def question(snapshot: Snapshot) -> dict[str, Any]:
        if orphans:
            return {"orphans": [path_and_file(here, config.root, path) for path in find_orphans(snapshot)]}
        if to:
            return {"steps": answers.shortest_path(snapshot, find(snapshot, page), find(snapshot, to), here)}
        return answers.links_of(snapshot, find(snapshot, page), here)

    config, here = find_config(vault), os.getcwd()
    answer = ask(config, question)
    if as_json:
        print_json(answer)
        return
    for heading, entries in answer.items():
        if isinstance(entries, list):
            say(f"{heading} ({len(entries)})")
            for entry in entries:
                line = f":{entry['line']}" if heading == "backlinks" else ""
                reason = f"  ({entry['reason']})" if "reason" in entry else ""
                say(f"  {entry.get('file', entry['path'])}{line}{reason}")
