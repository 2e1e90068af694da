"""The second step of a refresh: make checked pages the ones that are searched."""

import json
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from kmd.index import fulltext, versions
from kmd.index.findings import Progress
from kmd.text.timestamps import instant
from kmd.vault import memory, paths
from kmd.vault.page import Page


class Published(NamedTuple):
    changed: int = 0
    deleted: int = 0
    links_cleared: int = 0


def publishable(db: sqlite3.Connection, held: Collection[str]) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM pending") if path not in held]


def publish(db: sqlite3.Connection, held: Collection[str], progress: Progress) -> Published:
    """A held page stays pending, and so stays at the version last published."""
    changed = deleted = links_cleared = 0
    due = publishable(db, held)
    query = """SELECT checked.version, checked.digest, generation, pages.id, pages.digest FROM (SELECT ?1)
        LEFT JOIN checked ON checked.path = ?1 AND indexable LEFT JOIN pages ON pages.path = ?1"""
    for done, path in enumerate(due):
        version, digest, generation, old_version, old_digest = db.execute(query, (path,)).fetchone()
        if version != old_version:
            old = _withdraw(db, old_version, path) if old_version else None
            if version:
                page = _add(db, version, digest)
                changed += digest != old_digest
                if old and digest != old_digest and page.updated == old.updated != "" and not page.library:
                    note = (path, page.line_of("updated"), generation)
                    db.execute("INSERT INTO unadvanced VALUES (?, ?, ?)", note)
            elif old:
                deleted += 1
                links_cleared += len({link.target for link in old.links})
        progress("Indexing", done, len(due))
    db.executemany("DELETE FROM pending WHERE path = ?", [(path,) for path in due])
    return Published(changed, deleted, links_cleared)


def _withdraw(db: sqlite3.Connection, version: int, path: str) -> Page:
    page = versions.load(db, version)
    fulltext.remove(db, version, page)
    db.execute("DELETE FROM pages WHERE id = ?", (version,))
    db.execute("DELETE FROM unadvanced WHERE path = ?", (path,))
    versions.discard_if_unused(db, version, path)
    return page


def _add(db: sqlite3.Connection, version: int, digest: str) -> Page:
    page = versions.load(db, version)
    place = (paths.scope_of(page.path), paths.topic_of(page.path))
    card = (page.status, page.summary, json.dumps(page.tags), page.updated)
    life = (instant(page.updated), instant(page.text("stale_after")), bool(page.references("superseded_by")))
    globs = "\n".join(memory.applies_to(page)) or None
    recall = (memory.is_retired(page), memory.memory_type(page), memory.confidence(page), globs)
    row = (version, page.path, digest, page.library, page.title, page.kind, *place, *card, *life, *recall)
    db.execute(f"INSERT INTO pages VALUES ({', '.join('?' * len(row))})", row)
    fulltext.add(db, version, page)
    return page
