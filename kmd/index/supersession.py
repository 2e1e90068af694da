"""Pair each superseded decision record with its successors, whichever end says so."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from kmd.index import versions
from kmd.vault import lifecycle, paths
from kmd.vault.page import NAME, OPPOSITES, Page
from kmd.vault.resolve import Resolver


def names_another(page: Page) -> bool:
    return page.is_decision and any(map(page.references, OPPOSITES))


def settle(db: sqlite3.Connection, resolver: Resolver) -> None:
    """Bring the pairs, and the rows of the records in them, up to date with the published pages."""
    before = {old for (old,) in db.execute("SELECT old FROM supersessions")}
    pairs = set(_pairs(db, resolver))
    db.execute("DELETE FROM supersessions")
    db.executemany("INSERT INTO supersessions VALUES (?, ?)", pairs)
    for path in before | {old for old, _ in pairs}:
        for (id,) in db.execute("SELECT id FROM pages WHERE path = ?", (path,)).fetchall():
            page = versions.with_successors(db, versions.load(db, id))
            values = (page.status, lifecycle.has_successor(page), lifecycle.is_retired(page), id)
            db.execute("UPDATE pages SET status = ?, has_successor = ?, retired = ? WHERE id = ?", values)


def _pairs(db: sqlite3.Connection, resolver: Resolver) -> Iterator[tuple[str, str]]:
    """Yield each old record with a new one, unless the old one has a link to it."""
    from kmd.vault.decisions import number_of

    rows = db.execute("SELECT path, id, names_another FROM pages WHERE kind = 'adr'").fetchall()
    records = {path for path, _, _ in rows}
    numbered = defaultdict(list)
    for path in records:
        numbered[paths.folder_of(path), number_of(paths.slug_of(path))].append(path)
    linked: set[tuple[str, str]] = set()
    claimed: set[tuple[str, str]] = set()
    for page in (versions.load(db, id) for _, id, is_naming in rows if is_naming):
        for link in (link for key in OPPOSITES for link in page.references(key)):
            reached = other = resolver.resolve(page.path, link).path
            if not other and link.style == NAME and (number := number_of(link.target)) is not None:
                namesakes = numbered[paths.folder_of(page.path), number]
                other = namesakes[0] if len(namesakes) == 1 else None
            if not other or other not in records or other == page.path:
                continue
            if link.field == "superseded_by":
                (linked if reached else claimed).add((page.path, other))
            elif lifecycle.can_supersede(page):
                claimed.add((other, page.path))
    yield from claimed - linked
