"""The graph of links between pages."""

import time
from collections import Counter, defaultdict
from functools import partial
from typing import Any

from kmd.errors import KmdError
from kmd.index.links import edges
from kmd.index.snapshot import Snapshot
from kmd.search.duplicates import similar_pages
from kmd.system.paths import path_and_file
from kmd.vault import lifecycle
from kmd.vault.page import Link, Page
from kmd.vault.resolve import Resolver

_MOST_RELATED = 8
_HUB = 30  # a page with more backlinks says little about two that link to it


def links_of(snapshot: Snapshot, path: str, here: str) -> dict[str, Any]:
    """List a page's links, backlinks and related pages. Each `file` opens from `here`."""
    page, named = snapshot.current_page(path), partial(path_and_file, here, snapshot.config.root)
    resolver = snapshot.resolver.knowing_generated([page] if page else [])
    resolved = _resolved(resolver, page)
    outgoing = [
        (named(found) if found else {"path": link.target})
        | {"line": link.line, "reason": _reason(link, found)}
        for link, found in resolved
        if found != path
    ]
    backlinks = [
        {**named(source), "line": link.line, "reason": _reason(link, found)}
        for source in snapshot.backlinks(path)
        for link, found in _resolved(resolver, snapshot.current_page(source))
        if found == path != source
    ]
    linked = {path, *(str(entry["path"]) for entry in outgoing + backlinks)}
    targets = [found for _, found in resolved if found and found != path]
    related = _related(snapshot, page, targets, linked, here) if page else []
    return {**named(path), "outgoing": outgoing, "backlinks": backlinks, "related": related}


def shortest_path(snapshot: Snapshot, start: str, end: str, here: str) -> list[dict[str, str]]:
    """Find the shortest chain of links between two pages, following them in either direction."""
    neighbours: dict[str, dict[str, str]] = defaultdict(dict)
    for source, target in edges(snapshot):
        neighbours[source][target] = "linked from the page above"
        neighbours[target].setdefault(source, "links to the page above")
    previous, queue = {start: start}, [start]
    for path in queue:
        fresh = sorted(other for other in neighbours[path] if other not in previous)
        previous.update(dict.fromkeys(fresh, path))
        queue += fresh
    named = partial(path_and_file, here, snapshot.config.root)
    if end not in previous:
        raise KmdError(f"no chain of links joins {named(start)['file']} and {named(end)['file']}")
    steps = []
    while end != start:
        steps.append({**named(end), "reason": neighbours[previous[end]][end]})
        end = previous[end]
    return [{**named(start), "reason": "start"}, *reversed(steps)]


def _resolved(resolver: Resolver, page: Page | None) -> list[tuple[Link, str | None]]:
    found = ((link, resolver.resolve(page.path, link)) for link in page.links) if page else ()
    return [(link, each.path) for link, each in found if not each.unknown]


def _reason(link: Link, found: str | None) -> str:
    return (link.field or link.style) + ("" if found else ", dangling")


def _related(
    snapshot: Snapshot, page: Page, targets: list[str], linked: set[str], here: str
) -> list[dict[str, str]]:
    reasons: dict[str, list[str]] = defaultdict(list)
    weights, named = Counter[str](), partial(path_and_file, here, snapshot.config.root)
    similar = similar_pages(snapshot, f"{page.title} {page.summary}"[:500], 2 * _MOST_RELATED)
    for rank, hit in enumerate(similar):
        reasons[hit.path].append("similar words")
        weights[hit.path] += 2 * _MOST_RELATED - rank
    for target, sources in snapshot.backlinks_of(targets).items():
        if len(sources) <= _HUB:
            for source in (source for source in sources if source not in linked):
                reasons[source].append(f"also links to {named(target)['file']}")
                weights[source] += _HUB // len(sources)
    related: list[dict[str, str]] = []
    for path in (path for path, _ in weights.most_common() if path not in linked):
        if (other := snapshot.current_page(path)) and lifecycle.is_live(other, time.time()):
            shared = [f"shares #{tag}" for tag in page.tags if tag in other.tags]
            held = ["held"] if snapshot.is_held(path) else []
            related.append({**named(path), "reason": "; ".join(reasons[path][:3] + shared[:2] + held)})
            if len(related) == _MOST_RELATED:
                break
    return related
