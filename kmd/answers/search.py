"""Ranked pointers to pages."""

import re
from typing import Any, NamedTuple

from kmd.answers.common import check_length, check_scope, held
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot

MAX_LIMIT = 50


class Query(NamedTuple):
    text: str
    scope: str | None = None
    kind: str | None = None
    limit: int = 5
    with_unscoped: bool = False  # beside the scope's own pages, those that belong to no scope


def search(snapshot: Snapshot, query: Query) -> dict[str, Any]:
    check_length("query", query.text)
    if query.scope:
        check_scope(snapshot.config, query.scope)
    if not 1 <= query.limit <= MAX_LIMIT:
        raise KmdError(f"limit must be from 1 to {MAX_LIMIT}")
    words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query.text)) or '""'
    rows = snapshot.db.execute(
        """SELECT path, pages.title, kind, nullif(pages.summary, ''), scope, -bm25(words, 5, 3, 2, 1) AS score
        FROM words JOIN pages ON id = words.rowid
        WHERE words MATCH ?1 AND (?2 = '' OR scope = ?2 OR (?3 AND scope IS NULL)) AND ?4 IN ('', kind)
        ORDER BY score DESC, path LIMIT ?5""",
        (words, query.scope or "", query.with_unscoped, query.kind or "", query.limit),
    )
    keys = ("path", "title", "kind", "summary", "scope", "score")
    answer: dict[str, Any] = {"results": [dict(zip(keys, row, strict=True)) for row in rows]}
    return answer | ({"held": held(snapshot)} if snapshot.held else {})
