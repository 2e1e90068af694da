"""The words of the published pages, in FTS5."""

import json
import math
import sqlite3
from collections.abc import Collection

from kmd.index import versions
from kmd.text import words
from kmd.vault.page import Page

# A heading is in the body too, so its weight here is a bonus.
_WEIGHTS = {"title": 5, "aliases": 5, "summary": 3, "tags": 2, "headings": 0.5, "body": 1, "parts": 1}
_COLUMNS = ", ".join(_WEIGHTS)
_PLACES = ", ".join("?" * len(_WEIGHTS))
_AMONG = "AND +rowid IN (SELECT value FROM json_each(?))"  # the plus keeps it one pass over the matches
_MOST_READ = 60

FULL_MARKS = 2.2  # BM25's k1 + 1, which no number of mentions quite reaches

SCHEMA = [
    f"CREATE VIRTUAL TABLE fulltext USING fts5({_COLUMNS}, content='', tokenize='{words.TOKENIZER}')",
    "CREATE VIRTUAL TABLE fulltext_terms USING fts5vocab(fulltext, row)",
    # This halves the time of a first sync, as fewer segments are written and merged.
    "INSERT INTO fulltext (fulltext, rank) VALUES ('hashsize', 16000000)",
]


def add(db: sqlite3.Connection, id: int, texts: list[str]) -> None:
    """Takes a page's `columns`. FTS5 writes a segment whenever an id is lower than the last."""
    db.execute(f"INSERT INTO fulltext (rowid, {_COLUMNS}) VALUES (?, {_PLACES})", (id, *texts))


def remove(db: sqlite3.Connection, id: int, page: Page) -> None:
    """`page` is the version that was added: a table without content has to be told what a row held."""
    statement = f"INSERT INTO fulltext (fulltext, rowid, {_COLUMNS}) VALUES ('delete', ?, {_PLACES})"
    db.execute(statement, (id, *columns(page)))


def whole_text(db: sqlite3.Connection, id: int) -> str:
    return _whole_text(versions.load(db, id))


def size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM fulltext_docsize").fetchone()[0])


def count(db: sqlite3.Connection, match: str) -> int:
    return int(db.execute("SELECT count(*) FROM fulltext WHERE fulltext MATCH ?", (match,)).fetchone()[0])


def holders(db: sqlite3.Connection, match: str, among: Collection[int] | None) -> list[int]:
    return [page for (page,) in _select(db, "rowid", match, among)]


def featuring(db: sqlite3.Connection, match: str, among: Collection[int] | None) -> list[int]:
    """The pages that give it a place of honour."""
    return holders(db, f"{{title aliases summary headings}}: {match}", among)


def marks(
    db: sqlite3.Connection, match: str, among: Collection[int] | None, matches: int, pages: int
) -> dict[int, float]:
    """BM25 for one phrase, less its IDF: FTS5's own is nil for whatever half of a small vault mentions."""
    their_idf = math.log((pages - matches + 0.5) / (matches + 0.5))
    scale = -(their_idf if their_idf > 0 else 1e-6)
    weights = ", ".join(map(str, _WEIGHTS.values()))
    wanted = f"rowid, bm25(fulltext, {weights}) / {scale!r}"
    if among is not None and matches * 4 < len(among):  # scoring them all costs less than sending the list
        return {page: mark for page, mark in _select(db, wanted, match, None) if page in among}
    return dict(_select(db, wanted, match, among))


def spelling_out(db: sqlite3.Connection, typed: str, pages: list[int]) -> list[int]:
    """Those of the first pages that hold these very characters, in either case."""
    return [page for page in pages[:_MOST_READ] if words.holds_as_typed(whole_text(db, page), typed)]


def _select(db: sqlite3.Connection, wanted: str, match: str, among: Collection[int] | None) -> sqlite3.Cursor:
    select = f"SELECT {wanted} FROM fulltext WHERE fulltext MATCH ?"
    if among is None:
        return db.execute(select, (match,))
    return db.execute(f"{select} {_AMONG}", (match, json.dumps(list(among))))


def columns(page: Page) -> list[str]:
    headings = " ".join([heading.text for heading in page.headings])
    parts = words.camel_case_parts(_whole_text(page))
    texts = (
        page.title,
        " ".join(page.aliases),
        page.summary,
        " ".join(page.tags),
        headings,
        page.body,
        parts,
    )
    return list(map(words.fold, texts))


def _whole_text(page: Page) -> str:
    return "\n".join((page.title, *page.aliases, page.summary, *page.tags, page.body))
