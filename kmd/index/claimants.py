"""The live pages that may name something in the code."""

import json
import time

from kmd.index.schema import LIVE
from kmd.index.snapshot import Snapshot
from kmd.lean_typing import NamedTuple

_ABOUT_CODE = "(applies_to IS NOT NULL OR kind = 'instructions')"


class Claimant(NamedTuple):
    id: int
    path: str
    scope: str | None
    digest: str
    is_about_code: bool


def claimants(snapshot: Snapshot, scopes: list[str] | None, paths: list[str] | None) -> list[Claimant]:
    """List them, within some scopes or paths if those are given. The empty name stands for no scope."""
    tests = [LIVE]
    if scopes is not None:
        tests.append("coalesce(scope, '') IN (SELECT value FROM json_each(:scopes))")
    if paths is not None:
        tests.append("path IN (SELECT value FROM json_each(:paths))")
    return _select(snapshot, " AND ".join(tests), scopes=json.dumps(scopes), paths=json.dumps(paths))


def mentioning(snapshot: Snapshot, texts: list[str] | None) -> list[Claimant]:
    """List those that are about code, and the others whose body holds one of the texts."""
    if texts is None:
        return claimants(snapshot, None, None)
    holds = """EXISTS (SELECT 1 FROM versions, json_each(:texts) AS wanted
        WHERE versions.id = pages.id AND instr(body, wanted.value))"""
    return _select(snapshot, f"{LIVE} AND ({_ABOUT_CODE} OR {holds})", texts=json.dumps(texts))


def with_paths(snapshot: Snapshot, ids: list[int]) -> set[int]:
    """Return those of the pages that seem to have a path in a code span."""
    select = "SELECT id FROM versions WHERE id IN (SELECT value FROM json_each(?)) AND body GLOB '*`*/*`*'"
    return {id for (id,) in snapshot.db.execute(select, (json.dumps(ids),))}


def next_expiry(snapshot: Snapshot) -> float | None:
    """Return when the next page goes stale."""
    select = "SELECT min(stale_at) FROM pages WHERE stale_at > ?"
    moment: float | None = snapshot.db.execute(select, (time.time(),)).fetchone()[0]
    return moment


def _select(snapshot: Snapshot, test: str, **parameters: str) -> list[Claimant]:
    select = f"SELECT id, path, scope, digest, {_ABOUT_CODE} FROM pages WHERE {test}"
    return list(map(Claimant._make, snapshot.db.execute(select, {"now": time.time(), **parameters})))
