"""`kmd search`."""

import os
import sys
from functools import partial
from typing import Annotated

import typer

from kmd.cli.common import JsonFlag, VaultArgument, ask, find_config, print_json, project_folder
from kmd.code.drift import marked_search
from kmd.errors import KmdError, UsageError
from kmd.search import results as answers
from kmd.text.terminal import counted, one_line

_VERDICTS = {"none": "No page matches.", "weak": "These match only weakly: the answer may not be recorded."}


def search(
    query: Annotated[str, typer.Argument(help="A question, or any words. Optional with a filter.")] = "",
    vault: VaultArgument = None,
    scope: Annotated[str, typer.Option(help="Only this scope's pages.")] = "",
    kind: Annotated[str, typer.Option(help="Only pages of this kind.")] = "",
    status: Annotated[str, typer.Option(help="Only pages with this status.")] = "",
    tag: Annotated[str, typer.Option(help="Only pages with this tag.")] = "",
    since: Annotated[str, typer.Option(help="Only pages updated since: 2026-03-01, 7d, monday.")] = "",
    limit: Annotated[int, typer.Option(metavar="N", help="From 1 to 50.")] = 5,
    all_vaults: Annotated[bool, typer.Option("--all-vaults", help="Also search the default vault.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each hit scored as it did.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the pages that answer a question. With only filters, list the newest pages."""
    asked = answers.Query(
        query,
        scope,
        kind,
        limit,
        status=status,
        tag=tag,
        since=since,
        explain=explain,
        semantic=True,
        here=os.getcwd(),
    )
    if not query and not asked.is_filtered:
        raise UsageError("usage: kmd search <query> [<vault>] [options]; give a query or a filter")
    if vault and not os.path.exists(os.path.expanduser(vault)):
        raise KmdError(f'no vault is at "{vault}"; put a query of several words in quotes')
    config = find_config(vault)
    run = partial(marked_search, folder=project_folder())
    if all_vaults:
        from kmd.search.all_vaults import search_all

        answer = search_all(config.root, partial(ask, config), asked, run)
    else:
        answer = ask(config, lambda snapshot: run(snapshot, asked))
    if as_json or not sys.stdout.isatty():
        print_json(answer)
    else:
        _show(answer)


def _show(answer: answers.Results) -> None:
    for hit in answer["results"]:
        _show_hit(hit)
        print()
    remarks = [_VERDICTS.get(answer["match"]), *answer.get("notes", [])]
    if held := answer.get("held"):
        remarks.append(
            f"{counted(held['count'], 'page is', 'pages are')} held for errors; see `kmd validate`."
        )
    for remark in filter(None, remarks):
        _line(remark, "yellow")


def _show_hit(hit: answers.Hit) -> None:
    line = f":{hit['line']}" if hit["line"] else ""
    facts = [hit["kind"], hit["status"], (hit["updated"] or "")[:10], hit.get("stale") and "stale"]
    titles = dict.fromkeys(filter(None, (hit["title"], hit["heading"])))
    _line(" › ".join(titles), bold=True)
    _line(f"  {hit['file']}{line}  ({', '.join(filter(None, facts))})", "cyan")
    if hit["superseded_by"]:
        _line(f"  superseded by {answers.successors_text(hit)}", "yellow")
    if hit.get("drifted"):
        _line("  drifted: see `kmd reflect`", "yellow")
    if hit.get("held"):
        _line(f"  {'held' if hit['line'] else 'an older version'}: the file has errors", "yellow")
    if hit["excerpt"]:
        _line(f"  {hit['excerpt']}")
    if why := hit.get("explain"):
        for clue in why["clues"]:
            _line(f"  {clue['points']:8.3f}  {clue['kind']} {clue['text']}".rstrip())
        if why["lacks"]:
            _line(f"     lacks  {', '.join(why['lacks'])}")
        similarity = why.get("similarity")
        factors = {"standing": why["standing"], "strength": hit["strength"], "similarity": similarity}
        listed = ", ".join(f"{name} {value}" for name, value in factors.items() if value is not None)
        _line(f"  {hit['score']:8.3f}  score ({listed})")


def _line(text: str, colour: str | None = None, bold: bool = False) -> None:
    typer.secho(one_line(text), fg=colour, bold=bold)
