"""Passage vectors, cached in a file of their own, which outlives any rebuild of the index."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from kmd.config.state import index_path
from kmd.errors import KmdError
from kmd.system.files import make_folder

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page TEXT, offset INTEGER, text BLOB, vector BLOB
);
CREATE INDEX IF NOT EXISTS by_page ON passages (page);
CREATE INDEX IF NOT EXISTS by_text ON passages (text);
"""


class Passage(NamedTuple):
    page: str  # a key for the page's content
    offset: int
    text: bytes  # a digest
    vector: bytes


class VectorCache(NamedTuple):
    db: sqlite3.Connection

    def version(self) -> tuple[int, int | None]:
        """Return the number of passages and the latest id, which together change with every write."""
        return tuple(self.db.execute("SELECT count(*), max(id) FROM passages").fetchone())

    def pages(self) -> set[str]:
        return {page for (page,) in self.db.execute("SELECT DISTINCT page FROM passages")}

    def passages(self) -> list[Passage]:
        """List all passages, with those of one page together."""
        rows = self.db.execute("SELECT page, offset, text, vector FROM passages ORDER BY id")
        return list(map(Passage._make, rows))

    def vector_of(self, text: bytes) -> bytes | None:
        row = self.db.execute("SELECT vector FROM passages WHERE text = ?", (text,)).fetchone()
        return row[0] if row else None

    def replace(self, pages: Iterable[str], passages: Iterable[Passage] = ()) -> None:
        """Delete these pages' passages and add the given ones, in one transaction."""
        with self.db:
            self.db.executemany("DELETE FROM passages WHERE page = ?", [(page,) for page in pages])
            self.db.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", passages)


@contextmanager
def open_cache(root: str, model: str) -> Iterator[VectorCache]:
    """Open a vault's cache for one model. A damaged one is deleted, and KmdError raised."""
    path = os.path.join(os.path.dirname(index_path(root)), f"vectors-{model}.db")
    make_folder(os.path.dirname(path))
    if os.path.islink(path):
        os.unlink(path)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.executescript(_SCHEMA)
            yield VectorCache(db)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            os.unlink(path)
        raise KmdError(f"cannot use the vectors in {path} ({error}); run `kmd sync`") from error
