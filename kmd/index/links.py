"""Keep the link table and the findings about links current, rechecking only what a change can affect."""

import sqlite3
from collections.abc import Iterable

from kmd.config.settings import Config
from kmd.index import versions
from kmd.index.findings import LINKS, Progress, replace_findings
from kmd.index.snapshot import resolver
from kmd.rules.engine import check_links
from kmd.rules.neighbours import Linked, Neighbours
from kmd.vault.page import CHAIN_FIELDS
from kmd.vault.paths import name_of

# How much of its target a link's findings read: that it exists, its headings too, or all that it leads on to.
_EXISTENCE, _ANCHORS, _CHAIN = range(3)


def affected(db: sqlite3.Connection, edited: set[str], renamed: Iterable[str]) -> set[str]:
    """The pages to recheck, given those whose text changed and the paths that came or went."""
    found = edited | _linking_to(db, renamed, _EXISTENCE) | _linking_to(db, edited, _ANCHORS)
    frontier = found
    while frontier := _linking_to(db, frontier, _CHAIN) - found:
        found |= frontier
    return found


def recheck(db: sqlite3.Connection, config: Config, pages: set[str], progress: Progress) -> None:
    vault = Neighbours(resolver(db, config), lambda path: versions.current_outline(db, path))
    query = "SELECT version, outline FROM checked JOIN versions ON id = version WHERE path = ?"
    for done, path in enumerate(sorted(pages)):
        if row := db.execute(query, (path,)).fetchone():
            version, outline = row
            linked = vault.linked(versions.read_outline(outline))
            db.execute("DELETE FROM links WHERE source = ?", (version,))
            db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", _rows(version, linked))
            replace_findings(db, path, LINKS, check_links(linked, vault, config))
        progress("Checking links", done, len(pages))


def _rows(version: int, linked: Linked) -> list[tuple[int, str, str, int]]:
    reads: dict[tuple[str, str], int] = {}
    for link, found in linked.links:
        if link.target:
            key = (name_of(link.target), found.path or "")
            level = _CHAIN if link.field in CHAIN_FIELDS else _ANCHORS if link.fragment else _EXISTENCE
            if level >= reads.get(key, _EXISTENCE):
                reads[key] = level
    return [(version, name, target, level) for (name, target), level in reads.items()]


def _linking_to(db: sqlite3.Connection, targets: Iterable[str], level: int) -> set[str]:
    query = """SELECT json_extract(outline, '$[0]') FROM versions
        WHERE id IN (SELECT source FROM links WHERE name = ? AND reads >= ?)"""
    return {path for name in set(map(name_of, targets)) for (path,) in db.execute(query, (name, level))}
