"""Store and load pages. The outline is kept apart, since links are rechecked from that alone."""

import json
import sqlite3
from collections.abc import Callable

from kmd.lean_typing import Any
from kmd.vault.page import NAME, Heading, Link, Outline, Page, Task

Row = tuple[str, str, str]

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_row(page: Page) -> Row:
    card = (page.title, page.status, page.summary, page.tags, page.aliases, page.updated)
    details = (*card, page.fields, page.lines, page.headings, page.tasks, page.body_line, page.scope)
    return _encode(page.outline), _encode((*details, page.supersession)), page.body


def read_outline(text: str) -> Outline:
    path, library, parsed, indexable, kind, links, anchors = json.loads(text)
    return Outline(path, library, parsed, indexable, kind, _drained(links, Link._make), anchors)


def read_page(outline_text: str, details: str, body: str) -> Page:
    path, library, parsed, _, kind, links, anchors = read_outline(outline_text)
    title, *card, headings, tasks, body_line, scope, supersession = json.loads(details)
    headings, tasks = _drained(headings, Heading._make), list(map(Task._make, tasks))
    rest: tuple[object, ...] = (
        links,
        headings,
        anchors,
        tasks,
        [],
        body_line,
        body,
        scope,
        list(map(Link._make, supersession)),
    )
    return Page._make((path, library, parsed, title, kind, *card, *rest))


def _drained(rows: list[Any], make: Callable[[Any], Any]) -> list[Any]:
    """Convert the rows, freeing each in turn, since a page can have millions."""
    rows.append(None)
    rows.reverse()
    return list(map(make, iter(rows.pop, None)))


def with_successors(db: sqlite3.Connection, page: Page) -> Page:
    """Add the records that supersede a page, but that it has no link to."""
    if not page.is_decision:
        return page
    rows = db.execute("SELECT new FROM supersessions WHERE old = ?", (page.path,))
    links = [Link(new, "", 0, NAME, "superseded_by") for (new,) in rows]
    return page._replace(status="superseded", supersession=page.supersession + links) if links else page


def stored(db: sqlite3.Connection, version: int) -> Row:
    row: Row = db.execute("SELECT outline, details, body FROM versions WHERE id = ?", (version,)).fetchone()
    return row


def load(db: sqlite3.Connection, version: int) -> Page:
    return read_page(*stored(db, version))


def discard_if_unused(db: sqlite3.Connection, version: int, path: str) -> None:
    db.execute(
        """DELETE FROM versions WHERE id = :id
        AND NOT EXISTS (SELECT 1 FROM pages WHERE id = :id)
        AND NOT EXISTS (SELECT 1 FROM checked WHERE path = :path AND version = :id)""",
        {"id": version, "path": path},
    )
