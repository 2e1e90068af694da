"""Embed pages, and find those nearest to a query."""

from collections.abc import Collection
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmd.index import pages
from kmd.index.findings import Progress
from kmd.index.store import Store
from kmd.index.vector_cache import Passage, VectorCache, open_cache
from kmd.search import passages
from kmd.search.model import Model, Vectors
from kmd.vault.page import Page

# Part of each page's key, so that a change to how pages are cut is seen.
_CUTTER = sha256(Path(passages.__file__).read_bytes()).hexdigest()[:8]
_STORED = np.float16
_ASIDE = 0.85  # the share of its cosine that a passage keeps in a page about other things


class Match(NamedTuple):
    similarity: float  # the mean of two cosines: the best passage's, and the whole page's
    offset: int  # of that passage, in the body's lines


class _Matrix(NamedTuple):
    spans: dict[str, slice]  # each page's rows, by its key
    offsets: list[int]
    passages: Vectors
    lengths: Vectors  # of the sum of each page's vectors
    starts: NDArray[np.intp]


def embed_missing(root: str, store: Store, model: Model, progress: Progress) -> int:
    """Embed the published pages that have no vectors, and count them. An interruption loses one page."""
    keys = _keys(store)
    with open_cache(root, model.stamp) as cache:
        cached = cache.pages()
        missing = [id for id, key in keys.items() if key not in cached]
        for done, id in enumerate(missing):
            progress("Embedding pages", done, len(missing))
            if page := pages.load_if_stored(store, id):  # no read stays open while the model works
                _embed(cache, model, keys[id], page)
        # Some old versions stay, so that switching branches costs nothing.
        if len(unused := cached - set(keys.values())) > len(keys):
            cache.replace(unused)
    return len(missing)


def nearest(
    root: str, store: Store, model: Model, query: str, among: Collection[int] | None, most: int
) -> tuple[dict[int, Match], set[int]]:
    """Find the pages most like the query, best first, and those that have no vectors yet."""
    keys = _keys(store)
    if among is not None:
        keys = {page: keys[page] for page in among}
    with open_cache(root, model.stamp) as cache:
        version = cache.version()
    if not version[0]:
        return {}, set(keys)
    matrix = _matrix(root, model.stamp, version)
    cosines = matrix.passages @ model.embed(query)
    whole = np.add.reduceat(cosines, matrix.starts) / matrix.lengths
    peaks = np.maximum.reduceat(cosines, matrix.starts)
    by_key = dict(zip(matrix.spans, np.maximum((peaks + whole) / 2, peaks * _ASIDE), strict=True))
    similar = {page: float(by_key[key]) for page, key in keys.items() if key in by_key}
    best = {}
    for page in sorted(similar, key=similar.__getitem__, reverse=True)[:most]:
        span = matrix.spans[keys[page]]
        best[page] = Match(similar[page], matrix.offsets[span.start + int(cosines[span].argmax())])
    return best, keys.keys() - similar.keys()


def _keys(store: Store) -> dict[int, str]:
    return {id: _CUTTER + digest for id, digest in pages.digests(store).items()}


def _embed(cache: VectorCache, model: Model, key: str, page: Page) -> None:
    rows = []
    for offset, passage in passages.passages(page.title, page.summary, page.body):
        digest = sha256(passage.encode(errors="ignore")).digest()[:16]
        vector = cache.vector_of(digest) or model.embed(passage).astype(_STORED).tobytes()
        rows.append(Passage(key, offset, digest, vector))
    cache.replace([key], rows)  # another process may have added the page meanwhile


@lru_cache(maxsize=2)  # a server may search two vaults
def _matrix(root: str, model: str, _version: object) -> _Matrix:
    with open_cache(root, model) as cache:
        rows = cache.passages()
    vectors = (
        np.frombuffer(b"".join(row.vector for row in rows), _STORED).reshape(len(rows), -1).astype(np.float32)
    )
    starts = [n for n, row in enumerate(rows) if not n or row.page != rows[n - 1].page]
    spans = {
        rows[start].page: slice(start, end)
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True)
    }
    lengths = np.array([np.linalg.norm(vectors[span].sum(axis=0)) for span in spans.values()])
    return _Matrix(spans, [row.offset for row in rows], vectors, lengths, np.array(starts))
