"""The graph of links between pages."""

from collections import Counter, defaultdict
from typing import Any

from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.search.results import Query, search
from kmd.vault.page import Link, Page

Entry = dict[str, Any]

_MOST_RELATED = 8
_HUB = 30  # a page with more backlinks says little about two that link to it
_EDGES = (
    "SELECT checked.path, target FROM links JOIN checked ON version = source WHERE target NOT IN ('', path)"
)


def links_of(snapshot: Snapshot, path: str) -> dict[str, Any]:
    page = snapshot.current_page(path)
    outgoing = [
        {"path": found or link.target, "line": link.line, "reason": _reason(link, found)}
        for link, found in _resolved(snapshot, page)
        if found != path
    ]
    backlinks = [
        {"path": source, "line": link.line, "reason": _reason(link, found)}
        for source in snapshot.backlinks(path)
        for link, found in _resolved(snapshot, snapshot.current_page(source))
        if found == path != source
    ]
    linked = {path, *(str(entry["path"]) for entry in outgoing + backlinks)}
    related = _related(snapshot, page, linked) if page else []
    return {"path": path, "outgoing": outgoing, "backlinks": backlinks, "related": related}


def shortest_path(snapshot: Snapshot, start: str, end: str) -> list[Entry]:
    """Links are followed in either direction."""
    neighbours: dict[str, dict[str, str]] = defaultdict(dict)
    for source, target in snapshot.db.execute(_EDGES):
        neighbours[source][target] = "linked from the page above"
        neighbours[target].setdefault(source, "links to the page above")
    previous, queue = {start: start}, [start]
    for path in queue:
        fresh = sorted(other for other in neighbours[path] if other not in previous)
        previous.update(dict.fromkeys(fresh, path))
        queue += fresh
    if end not in previous:
        raise KmdError(f"no chain of links joins {start} and {end}")
    steps = []
    while end != start:
        steps.append({"path": end, "reason": neighbours[previous[end]][end]})
        end = previous[end]
    return [{"path": start, "reason": "start"}, *reversed(steps)]


def orphans(snapshot: Snapshot) -> list[str]:
    """Pages that no other page links to."""
    query = f"SELECT path FROM checked WHERE indexable AND path NOT IN (SELECT target FROM ({_EDGES}))"
    return sorted(path for (path,) in snapshot.db.execute(query))


def _resolved(snapshot: Snapshot, page: Page | None) -> list[tuple[Link, str | None]]:
    found = ((link, snapshot.resolver.resolve(page.path, link)) for link in page.links) if page else ()
    return [(link, each.path) for link, each in found if not each.unknown]


def _reason(link: Link, found: str | None) -> str:
    return (link.field or link.style) + ("" if found else ", dangling")


def _related(snapshot: Snapshot, page: Page, linked: set[str]) -> list[Entry]:
    reasons: dict[str, list[str]] = defaultdict(list)
    weights = Counter[str]()
    query = Query(f"{page.title} {page.summary}".replace('"', " ")[:500], "", "", 2 * _MOST_RELATED)
    for rank, hit in enumerate(search(snapshot, query)["results"]):
        reasons[hit["path"]].append("similar words")
        weights[hit["path"]] += 2 * _MOST_RELATED - rank
    for target in dict.fromkeys(found for _, found in _resolved(snapshot, page) if found):
        if target != page.path and len(sources := snapshot.backlinks(target)) <= _HUB:
            for source in sources:
                reasons[source].append(f"also links to {target}")
                weights[source] += _HUB // len(sources)
    related = []
    for path in [path for path, _ in weights.most_common() if path not in linked][:_MOST_RELATED]:
        other = snapshot.current_page(path)
        shared = [f"shares #{tag}" for tag in page.tags if other and tag in other.tags]
        related.append({"path": path, "reason": "; ".join(reasons[path][:3] + shared[:2])})
    return related
