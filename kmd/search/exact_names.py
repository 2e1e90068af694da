"""The pages that a query names outright: by their title, file name or path."""

import json
import sqlite3
import time
from collections.abc import Collection

from kmd.index.schema import LIVE
from kmd.text import words
from kmd.vault import paths

_LONGEST = 300


def named_by(
    db: sqlite3.Connection, query: str, likely: Collection[int], among: Collection[int] | None
) -> list[int]:
    """Titles are read only of the `likely` pages. A file name is not in the full text, so is looked up."""
    if len(query) > _LONGEST or not words.split(query):
        return []
    typed = paths.folded(" ".join(query.encode(errors="ignore").decode().split()))
    filed = [id for id in _filed_as(db, typed) if among is None or id in among]
    return list(dict.fromkeys(_titled(db, typed, likely) + filed))


def _titled(db: sqlite3.Connection, typed: str, likely: Collection[int]) -> list[int]:
    select = f"SELECT id, title FROM pages WHERE id IN (SELECT value FROM json_each(:ids)) AND {LIVE}"
    rows = db.execute(select, {"ids": json.dumps(list(likely)), "now": time.time()})
    return [id for id, title in rows if paths.folded(title) == typed]


def _filed_as(db: sqlite3.Connection, typed: str) -> list[int]:
    """Plain words may be meant as a subject, so they name neither a retired page nor a scope's `index`."""
    is_plain = typed.replace(" ", "").isalnum()
    target = typed.removeprefix("[[").removesuffix("]]").removesuffix(".md")
    select = f"SELECT id, path, {LIVE} FROM files JOIN pages USING (path) WHERE name = :name"
    return [
        id
        for id, path, is_live in db.execute(select, {"name": paths.name_of(target), "now": time.time()})
        if f"/{paths.folded(path)}".endswith(f"/{target}.md")
        and (not is_plain or (is_live and typed != "index"))
    ]
