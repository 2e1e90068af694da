"""Queries on the links between pages. `link_deps.py` keeps them current."""

import json
import time
from collections.abc import Iterable

from kmd.index.schema import LIVE
from kmd.index.snapshot import Snapshot
from kmd.lean_typing import NamedTuple
from kmd.vault.paths import name_of

_EDGES = (
    "SELECT checked.path, target FROM links JOIN checked ON version = source WHERE target NOT IN ('', path)"
)


class Inbound(NamedTuple):
    hubs: list[tuple[str, str, int]]  # path, title and number of links from published pages
    crossings: list[tuple[str, str, str]]  # a live page of another scope, its scope, and the page it links to


def inbound(snapshot: Snapshot, scope: str | None, most_hubs: int, most_crossings: int) -> Inbound:
    """Sum up the links to a scope's live pages: the most linked pages, and the first links from elsewhere."""
    snapshot.db.create_function("name_of", 1, name_of, deterministic=True)
    select = f"""WITH edges AS (
            SELECT page.path AS target, page.title, origin.path AS source, origin.scope, origin.live
            FROM (SELECT id, path, title FROM pages WHERE scope IS :scope AND {LIVE}) AS page
            CROSS JOIN links ON name = name_of(page.path) AND target = page.path AND source != page.id
            CROSS JOIN (SELECT id, path, scope, {LIVE} AS live FROM pages) AS origin ON origin.id = source)
        SELECT * FROM (SELECT 1, target, title, count(*) FROM edges GROUP BY 2 ORDER BY 4 DESC, 2 LIMIT :hubs)
        UNION ALL SELECT * FROM (SELECT 0, source, scope, target FROM edges
            WHERE live AND scope != :scope ORDER BY 2, 4 LIMIT :crossings)"""
    given = {"scope": scope, "now": time.time(), "hubs": most_hubs, "crossings": most_crossings}
    rows = snapshot.db.execute(select, given).fetchall()
    return Inbound([row[1:] for row in rows if row[0]], [row[1:] for row in rows if not row[0]])


def edges(snapshot: Snapshot) -> Iterable[tuple[str, str]]:
    """Yield the source and target of each current link to another file."""
    return snapshot.db.execute(_EDGES)


def edges_between_pages(snapshot: Snapshot) -> Iterable[tuple[str, str]]:
    """Yield the distinct edges between pages."""
    select = """SELECT DISTINCT origin.path, target FROM checked AS origin
        JOIN links ON source = origin.version JOIN checked AS reached ON reached.path = target
        WHERE origin.path != target"""
    return snapshot.db.execute(select)


def orphans(snapshot: Snapshot) -> list[str]:
    """List the pages that no other page links to."""
    select = f"SELECT path FROM checked WHERE indexable AND path NOT IN (SELECT target FROM ({_EDGES}))"
    return sorted(path for (path,) in snapshot.db.execute(select))


def may_link_to(snapshot: Snapshot, files: list[str]) -> list[str]:
    """List the pages with a link to one of these files' names, and the files whose links are not indexed."""
    select = """SELECT path FROM checked WHERE version IN
            (SELECT source FROM links WHERE name IN (SELECT value FROM json_each(?)))
        UNION SELECT path FROM files WHERE path NOT IN (SELECT path FROM checked WHERE indexable)"""
    return [path for (path,) in snapshot.db.execute(select, (json.dumps(list(set(map(name_of, files)))),))]


def may_cite(snapshot: Snapshot, key: str, prefix: str) -> list[str]:
    """List the pages that may have a path with this prefix under a frontmatter key. It reads every row."""
    select = """SELECT path FROM versions JOIN checked ON id = version
        WHERE instr(details, ?) AND instr(details, ?)"""
    return [path for (path,) in snapshot.db.execute(select, (json.dumps(prefix)[:-1], json.dumps(key)))]
