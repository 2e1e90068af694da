"""Passage vectors, cached by content in a file of their own, which outlives any rebuild of the index."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmd.config.state import index_path
from kmd.errors import KmdError
from kmd.index import versions
from kmd.search.model import Model, Vectors
from kmd.search.passages import passages
from kmd.system.files import make_folder
from kmd.vault.page import Page

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page TEXT, offset INTEGER, text BLOB, vector BLOB
);
CREATE INDEX IF NOT EXISTS by_page ON passages (page);
CREATE INDEX IF NOT EXISTS by_text ON passages (text);
"""  # `page` and `text` are digests
_STORED = np.float16
_ASIDE = 0.85  # the share of its cosine that a passage keeps in a page about other things


class Likeness(NamedTuple):
    similarity: float  # the mean of two cosines: the best passage's, and the whole page's
    offset: int  # of that passage, in the body's lines


class _Matrix(NamedTuple):
    spans: dict[str, slice]  # each page's rows, by its digest
    offsets: list[int]
    passages: Vectors
    lengths: Vectors  # of the sum of each page's vectors
    starts: NDArray[np.intp]


def embed_missing(
    root: str, db: sqlite3.Connection, model: Model, progress: Callable[[str, int, int], None]
) -> int:
    """Embed the published pages that have no vectors, and count them. An interruption loses one page."""
    digests = _digests(db)
    with _opened(_path(root, model)) as cache:
        cached = {page for (page,) in cache.execute("SELECT DISTINCT page FROM passages")}
        missing = [page_id for page_id, digest in digests.items() if digest not in cached]
        for done, page_id in enumerate(missing):
            progress("Embedding pages", done, len(missing))
            # No read stays open while the model works, so the page may have been replaced.
            if row := db.execute(
                "SELECT outline, details, body FROM versions WHERE id = ?", (page_id,)
            ).fetchone():
                _embed(cache, model, digests[page_id], versions.read_page(*row))
        # Some old versions stay, so that switching branches costs nothing.
        if len(unused := cached - set(digests.values())) > len(digests):
            with cache:
                cache.executemany("DELETE FROM passages WHERE page = ?", [(page,) for page in unused])
    return len(missing)


def nearest(
    root: str, db: sqlite3.Connection, model: Model, query: str, among: Collection[int] | None, most: int
) -> tuple[dict[int, Likeness], set[int]]:
    """The pages most like the query, best first, and those that have no vectors yet."""
    digests = _digests(db)
    if among is not None:
        digests = {page: digests[page] for page in among}
    path = _path(root, model)
    with _opened(path) as cache:
        version = cache.execute("SELECT count(*), max(id) FROM passages").fetchone()
    if not version[0]:
        return {}, set(digests)
    matrix = _matrix(path, version)
    cosines = matrix.passages @ model.embed(query)
    whole = np.add.reduceat(cosines, matrix.starts) / matrix.lengths
    peaks = np.maximum.reduceat(cosines, matrix.starts)
    by_digest = dict(zip(matrix.spans, np.maximum((peaks + whole) / 2, peaks * _ASIDE), strict=True))
    similar = {page: float(by_digest[digest]) for page, digest in digests.items() if digest in by_digest}
    best = {}
    for page in sorted(similar, key=similar.__getitem__, reverse=True)[:most]:
        span = matrix.spans[digests[page]]
        best[page] = Likeness(similar[page], matrix.offsets[span.start + int(cosines[span].argmax())])
    return best, digests.keys() - similar.keys()


def _digests(db: sqlite3.Connection) -> dict[int, str]:
    return dict(db.execute("SELECT id, digest FROM pages"))


def _embed(cache: sqlite3.Connection, model: Model, digest: str, page: Page) -> None:
    rows = []
    for offset, passage in passages(page.title, page.summary, page.body):
        key = sha256(passage.encode(errors="ignore")).digest()[:16]
        known = cache.execute("SELECT vector FROM passages WHERE text = ?", (key,)).fetchone()
        vector = known[0] if known else model.embed(passage).astype(_STORED).tobytes()
        rows.append((digest, offset, key, vector))
    with cache:
        cache.execute("DELETE FROM passages WHERE page = ?", (digest,))  # another process may have won
        cache.executemany("INSERT INTO passages (page, offset, text, vector) VALUES (?, ?, ?, ?)", rows)


@lru_cache(maxsize=2)  # a server may search two vaults
def _matrix(path: str, _version: object) -> _Matrix:
    with _opened(path) as cache:
        rows = cache.execute("SELECT page, offset, vector FROM passages ORDER BY id").fetchall()
    vectors = (
        np.frombuffer(b"".join(row[2] for row in rows), _STORED).reshape(len(rows), -1).astype(np.float32)
    )
    starts = [n for n, row in enumerate(rows) if not n or row[0] != rows[n - 1][0]]
    spans = {
        rows[start][0]: slice(start, end) for start, end in zip(starts, [*starts[1:], len(rows)], strict=True)
    }
    lengths = np.array([np.linalg.norm(vectors[span].sum(axis=0)) for span in spans.values()])
    return _Matrix(spans, [row[1] for row in rows], vectors, lengths, np.array(starts))


def _path(root: str, model: Model) -> str:
    return os.path.join(os.path.dirname(index_path(root)), f"vectors-{model.stamp}.db")


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """A damaged cache is thrown away, and the caller told."""
    make_folder(os.path.dirname(path))
    if os.path.islink(path):
        os.unlink(path)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as cache:
            cache.executescript(_SCHEMA)
            yield cache
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            os.unlink(path)
        raise KmdError(f"cannot use the vectors in {path} ({error}); run `kmd sync`") from error
