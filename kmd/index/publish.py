"""The second step of a refresh: make checked pages the ones that are searched."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence

from kmd.index import fulltext, supersession, versions
from kmd.index.findings import Progress
from kmd.index.snapshot import Published
from kmd.lean_typing import Any
from kmd.system.history import of_other_branches
from kmd.system.parallel import parallel_map
from kmd.text.timestamps import instant
from kmd.vault import lifecycle, memory, paths
from kmd.vault.applies_to import applies_to
from kmd.vault.page import Page
from kmd.vault.resolve import Resolver

_BATCH_BYTES = 12 << 20

_Stored = tuple[int, str, versions.Row]


def publish(
    db: sqlite3.Connection, resolver: Resolver, held: Collection[str], progress: Progress
) -> Published:
    """Publish the pending pages. A held page stays pending, and so keeps the version last published."""
    query = """SELECT pending.path, version, checked.digest, generation, pages.id, pages.digest FROM pending
        LEFT JOIN checked ON checked.path = pending.path AND indexable
        LEFT JOIN pages ON pages.path = pending.path ORDER BY pages.id"""
    due = [row for row in db.execute(query) if row[0] not in held]
    changed = deleted = links_cleared = 0
    arriving: dict[int, str] = {}
    has_records = _has_records(db, due)
    for path, version, digest, generation, old_version, old_digest in due:
        old = _withdraw(db, old_version, path) if old_version not in (None, version) else None
        if version not in (None, old_version):
            arriving[version] = digest
            changed += digest != old_digest
            if old and digest != old_digest:
                _note_if_unadvanced(db, old, versions.load(db, version), generation)
        elif old:
            deleted += 1
            links_cleared += len({link.target for link in old.links})
    entries = (entry for rows in _stored(db, arriving) for entry in parallel_map(_entries, rows))
    for done, (values, texts) in enumerate(entries):
        db.execute(f"INSERT INTO pages VALUES ({', '.join('?' * len(values))})", values)
        fulltext.add(db, values[0], texts)
        progress("Indexing", done, len(arriving))
    if has_records or _has_records(db, due):
        supersession.settle(db, resolver)
    db.executemany("DELETE FROM pending WHERE path = ?", [row[:1] for row in due])
    return Published(changed, deleted, links_cleared)


def _has_records(db: sqlite3.Connection, due: list[Any]) -> bool:
    query = "SELECT 1 FROM pages WHERE kind = 'adr' AND path IN (SELECT value FROM json_each(?))"
    return db.execute(query, (json.dumps([row[0] for row in due]),)).fetchone() is not None


def withdraw_foreign(db: sqlite3.Connection, root: str, among: Collection[str]) -> None:
    """Withdraw the last valid version of each of these pages that is held, if another branch left it."""
    query = """SELECT path, pages.id, pages.digest, checked.digest FROM checked JOIN pages USING (path)
        WHERE path IN (SELECT path FROM findings WHERE severity = 'error')
        AND pages.digest != checked.digest"""
    held = {path: (version, (old, new)) for path, version, old, new in db.execute(query) if path in among}
    for path in of_other_branches(root, {path: texts for path, (_, texts) in held.items()}):
        _withdraw(db, held[path][0], path)


def _withdraw(db: sqlite3.Connection, version: int, path: str) -> Page:
    page = versions.load(db, version)
    fulltext.remove(db, version, page)
    db.execute("DELETE FROM pages WHERE id = ?", (version,))
    db.execute("DELETE FROM unadvanced WHERE path = ?", (path,))
    versions.discard_if_unused(db, version, path)
    return page


def _note_if_unadvanced(db: sqlite3.Connection, old: Page, new: Page, generation: int) -> None:
    if new.updated and new.updated == old.updated and not new.library and not _only_relinked(old, new):
        db.execute("INSERT INTO unadvanced VALUES (?, ?, ?)", (new.path, new.line_of("updated"), generation))


def _only_relinked(old: Page, new: Page) -> bool:
    """Whether two versions differ only in where their links lead, as after a move."""
    before, after = ([link.target for link in page.links] + page.texts("sources") for page in (old, new))
    return before != after and len(before) == len(after) and _without_links(old) == _without_links(new)


def _without_links(page: Page) -> tuple[bytes, dict[str, Any], list[str]]:
    from kmd.vault.markdown import scan

    keys = [link.field for link in page.links]
    fields = {key: value for key, value in page.fields.items() if key not in (*keys, "sources")}
    body = bytearray(page.body.encode())
    for link in scan(page.body).links:
        body[link.start : link.end] = bytes(link.end - link.start)
    # The parser gives no span for a reference link's definition.
    return re.sub(rb"\0+|\]:.*", b"", body), fields, keys


def _stored(db: sqlite3.Connection, digests: dict[int, str]) -> Iterator[list[_Stored]]:
    """Yield the versions' rows, in batches that bound the memory held."""
    batch: list[_Stored] = []
    size = 0
    for version in sorted(digests):
        row = versions.stored(db, version)
        batch.append((version, digests[version], row))
        size += sum(map(len, row))
        if size > _BATCH_BYTES:
            yield batch
            batch.clear()
            size = 0
    yield batch


def _entries(batch: Sequence[_Stored]) -> list[tuple[tuple[Any, ...], list[str]]]:
    pages = ((version, digest, versions.read_page(*row)) for version, digest, row in batch)
    return [(_row(version, digest, page), fulltext.columns(page)) for version, digest, page in pages]


def _row(version: int, digest: str, page: Page) -> tuple[Any, ...]:
    """Build the page's row in `pages`."""
    place = (page.scope, paths.topic_of(page.path))
    card = (page.status, page.summary, json.dumps(page.tags), page.updated)
    life = (instant(page.updated), lifecycle.stale_at(page), lifecycle.has_successor(page))
    globs = "\n".join(governed.lines) if (governed := applies_to(page)) else None
    recall = (lifecycle.is_retired(page), memory.memory_type(page), memory.confidence(page))
    ties = (supersession.names_another(page), globs)
    return (
        version,
        page.path,
        digest,
        page.library,
        page.title,
        page.kind,
        *place,
        *card,
        *life,
        *recall,
        *ties,
    )
