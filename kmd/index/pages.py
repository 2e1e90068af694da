"""Queries on the published pages."""

import json
import sqlite3
import time
from collections.abc import Iterable

from kmd.index import versions
from kmd.index.schema import LIVE, STALE
from kmd.index.snapshot import Snapshot
from kmd.index.store import Store
from kmd.lean_typing import NamedTuple
from kmd.text.timestamps import DAY
from kmd.vault.page import Page

_NEWEST_FIRST = "ORDER BY updated_at DESC, path"
_OF_SCOPE_OR_NONE = "(scope = :scope OR scope IS NULL)"


class PageRow(NamedTuple):
    id: int
    path: str
    scope: str | None
    title: str
    summary: str
    status: str
    memory: str | None
    confidence: float | None
    stale_at: float | None
    has_successor: bool
    retired: bool
    stale: bool
    live: bool


_SELECT = f"SELECT {', '.join(PageRow._fields[:-2])}, {STALE}, {LIVE} FROM pages"
_WITH_IDS = "WHERE id IN (SELECT value FROM json_each(:ids))"


def by_id(snapshot: Snapshot, ids: Iterable[int]) -> dict[int, PageRow]:
    return {row.id: row for row in _rows(snapshot, _WITH_IDS, ids=json.dumps(list(ids)))}


def by_path(snapshot: Snapshot, path: str) -> PageRow | None:
    return next(iter(_rows(snapshot, "WHERE path = :path", path=path)), None)


def by_file_name(snapshot: Snapshot, name: str) -> list[PageRow]:
    return _rows(snapshot, "JOIN files USING (path) WHERE name = :name", name=name)


def live_titles(snapshot: Snapshot, ids: Iterable[int]) -> dict[int, str]:
    select = f"SELECT id, title FROM pages {_WITH_IDS} AND {LIVE}"
    return dict(_run(snapshot, select, ids=json.dumps(list(ids))))


def live(snapshot: Snapshot) -> list[PageRow]:
    """List the vault's live pages, newest first."""
    return _rows(snapshot, f"WHERE {LIVE} {_NEWEST_FIRST}")


def live_of_kind(snapshot: Snapshot, scope: str | None, kind: str) -> list[PageRow]:
    """List a scope's live pages of one kind, newest first."""
    clauses = f"WHERE scope IS :scope AND kind = :kind AND {LIVE} {_NEWEST_FIRST}"
    return _rows(snapshot, clauses, scope=scope, kind=kind)


def decision_records(snapshot: Snapshot) -> list[tuple[int, str, str | None]]:
    """List the id, path and scope of each record, live or not."""
    return _run(snapshot, "SELECT id, path, scope FROM pages WHERE kind = 'adr'").fetchall()


def decision_ids(snapshot: Snapshot) -> list[int]:
    """List the records and the remembered decisions, live or not."""
    return [id for (id,) in _run(snapshot, "SELECT id FROM pages WHERE kind = 'adr' OR memory = 'decision'")]


def live_ids(snapshot: Snapshot, scope: str | None) -> list[int]:
    """List the live pages of a scope and those of no scope. Given no scope, list all."""
    select = f"SELECT id FROM pages WHERE {LIVE} AND (:scope IS NULL OR {_OF_SCOPE_OR_NONE})"
    return [id for (id,) in _run(snapshot, select, scope=scope)]


def memories(snapshot: Snapshot, scope: str | None) -> list[PageRow]:
    """List a scope's memories, live or not, and then those of no scope, each newest first."""
    clauses = f"""INDEXED BY memories WHERE memory IS NOT NULL AND {_OF_SCOPE_OR_NONE}
        ORDER BY scope IS NULL, updated_at DESC, path"""
    return _rows(snapshot, clauses, scope=scope)


def expired(snapshot: Snapshot) -> list[PageRow]:
    """List the pages that are stale but not retired."""
    return _rows(snapshot, f"WHERE {STALE} AND NOT retired ORDER BY path")


def recent(snapshot: Snapshot, scope: str | None, limit: int) -> dict[str, str]:
    """Map a scope's newest live pages to the dates of their `updated`."""
    select = f"""SELECT path, date(updated_at, 'unixepoch') FROM pages
        WHERE scope IS :scope AND updated_at IS NOT NULL AND {LIVE} {_NEWEST_FIRST} LIMIT :limit"""
    return dict(_run(snapshot, select, scope=scope, limit=limit))


def filtered(
    snapshot: Snapshot, equal: dict[str, str], with_unscoped: bool, since: float | None, with_tags: bool
) -> list[tuple[int, str]]:
    """List the ids of the pages whose columns have the `equal` values, with their tags as JSON if asked.

    An undated page passes `since`.
    """
    tests = {column: f"{column} = :{column}" for column in equal}
    if with_unscoped and "scope" in equal:
        tests["scope"] = _OF_SCOPE_OR_NONE
    if since is not None:  # a bare date may mean any time of that day
        tests["since"] = f"coalesce(updated_at + (length(updated) = 10) * {DAY - 1} >= :since, 1)"
    where = " AND ".join(tests.values()) or "1"
    select = f"SELECT id, {'tags' if with_tags else 'NULL'} FROM pages WHERE {where}"
    return _run(snapshot, select, since=since, **equal).fetchall()


def update_times(snapshot: Snapshot, ids: list[int]) -> list[tuple[int, str, float | None]]:
    """List each page's id, path and `updated`, by path."""
    select = f"SELECT id, path, updated_at FROM pages {_WITH_IDS} ORDER BY path"
    return _run(snapshot, select, ids=json.dumps(ids)).fetchall()


def values_in_use(snapshot: Snapshot, column: str) -> set[str]:
    return {value for (value,) in _run(snapshot, f"SELECT DISTINCT {column} FROM pages") if value}


def kind_counts(snapshot: Snapshot, scope: str | None) -> dict[str, int]:
    select = "SELECT kind, count(*) FROM pages WHERE scope IS :scope GROUP BY kind ORDER BY kind"
    return dict(_run(snapshot, select, scope=scope))


def top_tags(snapshot: Snapshot, scope: str | None, limit: int) -> list[str]:
    select = """SELECT min(value) AS tag FROM pages, json_each(tags) WHERE scope IS :scope
        GROUP BY lower(value) ORDER BY count(*) DESC, tag LIMIT :limit"""
    return [tag for (tag,) in _run(snapshot, select, scope=scope, limit=limit)]


def digests(store: Store) -> dict[int, str]:
    return dict(store.db.execute("SELECT id, digest FROM pages"))


def load_if_stored(store: Store, id: int) -> Page | None:
    """Load a page outside any snapshot, where a refresh may have replaced it."""
    return versions.read_page(*row) if (row := versions.stored(store.db, id)) else None


def _rows(snapshot: Snapshot, clauses: str, **parameters: object) -> list[PageRow]:
    return list(map(PageRow._make, _run(snapshot, f"{_SELECT} {clauses}", **parameters)))


def _run(snapshot: Snapshot, select: str, **parameters: object) -> sqlite3.Cursor:
    return snapshot.db.execute(select, {"now": time.time(), **parameters})
