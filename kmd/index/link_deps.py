"""Keep the link table and the findings about links current, rechecking only what a change can affect."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from kmd.config.settings import Config
from kmd.index import versions
from kmd.index.findings import LINKS, Progress, add_findings
from kmd.index.snapshot import resolver
from kmd.rules.engine import check_links
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Neighbours
from kmd.vault.page import CHAIN_FIELDS, Link, Outline
from kmd.vault.paths import name_of

# How much of its target a link's findings read: that it exists, its headings too, or all that it leads on to.
_EXISTENCE, _ANCHORS, _CHAIN = range(3)


class Checked(NamedTuple):
    reads: dict[tuple[str, str], int]  # one of those levels, by the name asked for and the path reached
    findings: list[Finding]


def affected(db: sqlite3.Connection, edited: set[str], renamed: Iterable[str]) -> set[str]:
    """Find the pages to recheck, given those whose text changed and the paths that came or went."""
    found = edited | _linking_to(db, renamed, _EXISTENCE) | _linking_to(db, edited, _ANCHORS)
    frontier = found
    while frontier := _linking_to(db, frontier, _CHAIN) - found:
        found |= frontier
    return found


def recheck(db: sqlite3.Connection, config: Config, pages: set[str], progress: Progress) -> None:
    def current(path: str) -> tuple[int, Outline] | None:
        query = "SELECT version, outline FROM checked JOIN versions ON id = version WHERE path = ?"
        row = db.execute(query, (path,)).fetchone()
        return (row[0], versions.read_outline(row[1])) if row else None

    vault = Neighbours(resolver(db, config), lambda path: found[1] if (found := current(path)) else None)
    for done, path in enumerate(sorted(pages)):
        if page := current(path):
            version, outline = page
            forget(db, path, version)
            store(db, version, check(outline, vault, config))
        progress("Checking links", done, len(pages))


def read_other_pages(links: list[Link]) -> bool:
    """Whether checking these links takes more than the names of the vault's files."""
    return any(link.fragment or link.field in CHAIN_FIELDS for link in links)


def check(page: Outline, vault: Neighbours, config: Config) -> Checked:
    linked = vault.linked(page)
    reads: dict[tuple[str, str], int] = {}
    for link, found in linked.links:
        if link.target:
            key = (name_of(link.target), found.path or "")
            level = _CHAIN if link.field in CHAIN_FIELDS else _ANCHORS if link.fragment else _EXISTENCE
            if level >= reads.get(key, _EXISTENCE):
                reads[key] = level
    return Checked(reads, check_links(linked, vault, config))


def store(db: sqlite3.Connection, version: int, checked: Checked) -> None:
    rows = [(version, name, target, level) for (name, target), level in checked.reads.items()]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
    add_findings(db, LINKS, checked.findings)


def forget(db: sqlite3.Connection, path: str, version: int) -> None:
    db.execute("DELETE FROM links WHERE source = ?", (version,))
    db.execute("DELETE FROM findings WHERE path = ? AND stage = ?", (path, LINKS))


def _linking_to(db: sqlite3.Connection, targets: Iterable[str], level: int) -> set[str]:
    query = "SELECT path FROM links CROSS JOIN checked ON version = source WHERE name = ? AND reads >= ?"
    return {path for name in set(map(name_of, targets)) for (path,) in db.execute(query, (name, level))}
