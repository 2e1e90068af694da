"""The live pages that may name something in the code."""

import json
import time

from kmd.index.schema import LIVE
from kmd.index.snapshot import Snapshot
from kmd.lean_typing import NamedTuple

_ABOUT_CODE = "(applies_to IS NOT NULL OR kind = 'instructions')"
_COLUMNS = f"id, path, scope, digest, {_ABOUT_CODE}"


class Claimant(NamedTuple):
    id: int
    path: str
    scope: str | None
    digest: str
    is_about_code: bool


def claimants(snapshot: Snapshot, scopes: list[str] | None, paths: list[str] | None) -> list[Claimant]:
    """List them, within some scopes or paths if those are given. The empty name stands for no scope."""
    tests = [LIVE, f"({_ABOUT_CODE} OR instr(body, '`') OR instr(body, '/') OR instr(body, ']('))"]
    if scopes is not None:
        tests.append("coalesce(scope, '') IN (SELECT value FROM json_each(:scopes))")
    if paths is not None:
        tests.append("path IN (SELECT value FROM json_each(:paths))")
    select = f"SELECT {_COLUMNS} FROM pages CROSS JOIN versions USING (id) WHERE {' AND '.join(tests)}"
    given = {"now": time.time(), "scopes": json.dumps(scopes), "paths": json.dumps(paths)}
    return list(map(Claimant._make, snapshot.db.execute(select, given)))


def mentioning(snapshot: Snapshot, texts: list[str] | None) -> list[tuple[Claimant, str]]:
    """List those about code, and the others that hold one of the texts. The first come with their bodies."""
    holds = (
        "EXISTS (SELECT 1 FROM json_each(:texts) WHERE instr(body, value))" if texts else int(texts is None)
    )
    select = f"""SELECT {_COLUMNS}, iif({_ABOUT_CODE}, body, '') FROM pages CROSS JOIN versions USING (id)
        WHERE {LIVE} AND ({_ABOUT_CODE} OR {holds})"""
    rows = snapshot.db.execute(select, {"now": time.time(), "texts": json.dumps(texts)})
    return [(Claimant(*row), body) for *row, body in rows]


def with_paths(snapshot: Snapshot, ids: list[int]) -> set[int]:
    """Return those of the pages that seem to have a path in a code span."""
    select = "SELECT id FROM versions WHERE id IN (SELECT value FROM json_each(?)) AND body GLOB '*`*/*`*'"
    return {id for (id,) in snapshot.db.execute(select, (json.dumps(ids),))}


def next_expiry(snapshot: Snapshot) -> float | None:
    """Return when the next page goes stale."""
    select = "SELECT min(stale_at) FROM pages WHERE stale_at > ?"
    moment: float | None = snapshot.db.execute(select, (time.time(),)).fetchone()[0]
    return moment
