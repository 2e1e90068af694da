"""The `updated` of every page as it is now, and of the other files that a trigger's `when` names."""

import sqlite3

from kmd.text.globs import Globs, longest_literal


def record(db: sqlite3.Connection, path: str, updated_at: float | None) -> None:
    if updated_at is None:
        db.execute("DELETE FROM dates WHERE path = ?", (path,))
    else:
        db.execute("REPLACE INTO dates VALUES (?, ?)", (path, updated_at))


def latest(db: sqlite3.Connection, wanted: Globs) -> float | None:
    query = "SELECT path, updated_at FROM dates WHERE instr(path, ?) ORDER BY updated_at DESC"
    needles = set(map(longest_literal, wanted.included))
    firsts = (next((at for path, at in db.execute(query, (it,)) if path in wanted), None) for it in needles)
    return max((moment for moment in firsts if moment is not None), default=None)
