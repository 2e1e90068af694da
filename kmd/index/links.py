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
    path: str
    title: str
    total: int  # of links from published pages
    other_scopes: list[list[str]]  # the live pages of other scopes among those, each with its scope


def inbound(snapshot: Snapshot, scope: str | None) -> list[Inbound]:
    """List a scope's live pages that other pages link to, the most linked first."""
    snapshot.db.create_function("name_of", 1, name_of, deterministic=True)
    select = f"""SELECT page.path, page.title, count(*) AS total,
            json_group_array(json_array(origin.path, origin.scope))
            FILTER (WHERE origin.live AND origin.scope != :scope)
        FROM (SELECT id, path, title FROM pages WHERE scope IS :scope AND {LIVE}) AS page
        CROSS JOIN links ON name = name_of(page.path) AND target = page.path AND source != page.id
        CROSS JOIN (SELECT id, path, scope, {LIVE} AS live FROM pages) AS origin ON origin.id = source
        GROUP BY page.id ORDER BY total DESC, page.path"""
    rows = snapshot.db.execute(select, {"scope": scope, "now": time.time()})
    return [Inbound(path, title, total, json.loads(others)) for path, title, total, others in rows]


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
