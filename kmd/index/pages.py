"""The live pages and memories that bear on a scope."""

import time
from typing import Any

from kmd.index.schema import LIVE
from kmd.index.snapshot import Snapshot
from kmd.vault.memory import MEMORY_TYPES


def memories(snapshot: Snapshot, scope: str | None) -> dict[str, list[dict[str, Any]]]:
    """By type, the scope's own and then those of no scope, each newest first."""
    select = f"""SELECT memory, path, title, summary, confidence FROM pages INDEXED BY memories
        WHERE memory IS NOT NULL AND (scope IS NULL OR scope = :scope) AND {LIVE}
        ORDER BY scope IS NULL, updated_at DESC, path"""
    found: dict[str, list[dict[str, Any]]] = {name: [] for name in MEMORY_TYPES}
    for memory, path, title, summary, confidence in snapshot.db.execute(
        select, {"scope": scope, "now": time.time()}
    ):
        found[memory].append(
            {"path": path, "title": title, "summary": summary or None, "confidence": confidence}
        )
    return found


def live_ids(snapshot: Snapshot, scope: str | None) -> list[int]:
    """Of the scope's pages and those of no scope. With no scope, of all."""
    select = f"SELECT id FROM pages WHERE {LIVE} AND (:scope IS NULL OR coalesce(scope = :scope, 1))"
    return [id for (id,) in snapshot.db.execute(select, {"now": time.time(), "scope": scope})]
