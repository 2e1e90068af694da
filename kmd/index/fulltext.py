"""The words of the published pages, in FTS5."""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable

from kmd.index import versions
from kmd.lean_typing import NamedTuple
from kmd.text import words
from kmd.vault.page import Page

# A heading is in the body too, so its weight here is a bonus.
_WEIGHTS = {"title": 5, "aliases": 5, "summary": 3, "tags": 2, "headings": 0.5, "body": 1, "parts": 1}
_COLUMNS = ", ".join(_WEIGHTS)
_PLACES = ", ".join("?" * len(_WEIGHTS))

MAX_SCORE = 2.2  # BM25's k1 + 1, which no number of mentions quite reaches

SCHEMA = [
    f"CREATE VIRTUAL TABLE fulltext USING fts5({_COLUMNS}, content='', tokenize='{words.TOKENIZER}')",
    "CREATE VIRTUAL TABLE fulltext_terms USING fts5vocab(fulltext, row)",
    # This halves the time of a first sync, as fewer segments are written and merged.
    "INSERT INTO fulltext (fulltext, rank) VALUES ('hashsize', 16000000)",
]


class FullText(NamedTuple):
    """Queries on the table. `match` is an FTS5 expression, and `among` the ids to keep, if not all."""

    db: sqlite3.Connection

    def size(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM fulltext_docsize").fetchone()[0])

    def count(self, match: str) -> int:
        return int(self._select("count(*)", match, None).fetchone()[0])

    def matching(self, match: str, among: Collection[int] | None = None) -> list[int]:
        return [page for (page,) in self._select("rowid", match, among)]

    def matching_prominently(self, match: str, among: Collection[int] | None = None) -> list[int]:
        """List the pages that match in a title, alias, summary or heading."""
        return self.matching(f"{{title aliases summary headings}}: {match}", among)

    def scores(self, match: str, among: Collection[int] | None, matches: int, pages: int) -> dict[int, float]:
        """Score one phrase by BM25 less its IDF, which FTS5 makes nil for what half of a vault mentions."""
        their_idf = math.log((pages - matches + 0.5) / (matches + 0.5))
        scale = -(their_idf if their_idf > 0 else 1e-6)
        weights = ", ".join(map(str, _WEIGHTS.values()))
        wanted = f"rowid, bm25(fulltext, {weights}) / {scale!r}"
        return dict(self._select(wanted, match, among))

    def known_stems(self, stems: Iterable[str]) -> list[str]:
        """Keep the stems that some page holds, the commonest first."""
        select = """SELECT term FROM fulltext_terms WHERE term IN (SELECT value FROM json_each(?))
            ORDER BY doc DESC, term"""
        return [stem for (stem,) in self.db.execute(select, (json.dumps(list(stems)),))]

    def text(self, id: int) -> str:
        """Return all of a page's text that is searched."""
        return _whole_text(versions.load(self.db, id))

    def _select(self, wanted: str, match: str, among: Collection[int] | None) -> sqlite3.Cursor:
        select = f"SELECT {wanted} FROM fulltext WHERE fulltext MATCH ?"
        if among is None:
            return self.db.execute(select, (match,))
        # A byte for each id, since SQLite would index a list of thousands anew for every clue.
        marks = bytearray(max(among, default=0) + 1)
        for id in among:
            marks[id] = 1
        return self.db.execute(f"{select} AND substr(?, rowid + 1, 1) = x'01'", (match, marks))


def add(db: sqlite3.Connection, id: int, texts: list[str]) -> None:
    """Index a page's `columns`. Give ids in rising order, or FTS5 writes a segment for each."""
    db.execute(f"INSERT INTO fulltext (rowid, {_COLUMNS}) VALUES (?, {_PLACES})", (id, *texts))


def remove(db: sqlite3.Connection, id: int, page: Page) -> None:
    """Remove a page. `page` must be the version that was added, since the table keeps no content."""
    statement = f"INSERT INTO fulltext (fulltext, rowid, {_COLUMNS}) VALUES ('delete', ?, {_PLACES})"
    db.execute(statement, (id, *columns(page)))


def columns(page: Page) -> list[str]:
    aliases, tags = " ".join(page.aliases), " ".join(page.tags)
    headings = " ".join([heading.text for heading in page.headings])
    parts = words.camel_case_parts(_whole_text(page))
    texts = (page.title, aliases, page.summary, tags, headings, page.body, parts)
    return list(map(words.fold, texts))


def _whole_text(page: Page) -> str:
    return "\n".join((page.title, *page.aliases, page.summary, *page.tags, page.body))
