"""What is asked of a search, and which pages its filters let through."""

import json
import time
from functools import cache
from typing import NamedTuple

from kmd.config.scope import check_scope
from kmd.errors import CodedError, KmdError
from kmd.index.snapshot import Snapshot
from kmd.system.git import last_changed
from kmd.text.timestamps import DAY, instant, span

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Query(NamedTuple):
    text: str
    scope: str | None = None
    kind: str | None = None
    limit: int = 5
    with_unscoped: bool = False  # beside the scope's own pages, those that belong to no scope
    status: str | None = None
    tag: str | None = None
    since: str | None = None
    explain: bool = False
    by_meaning: bool = False  # where the vault has that switched on; never in a hook, as it loads a model

    @property
    def is_filtered(self) -> bool:
        return any((self.scope, self.kind, self.status, self.tag, self.since))


def allowed(snapshot: Snapshot, query: Query) -> list[int] | None:
    """The ids of the pages that pass; None if there is no filter."""
    if not query.is_filtered:
        return None
    tests: dict[str, object] = {}
    if query.scope:
        check_scope(snapshot.config, query.scope)
        tests["(scope = ? OR scope IS NULL)" if query.with_unscoped else "scope = ?"] = query.scope
    if query.kind:
        tests["kind = ?"] = _known(snapshot, "kind", "kinds", query.kind, snapshot.config.kinds)
    if query.status:
        tests["status = ?"] = _known(snapshot, "status", "statuses", query.status, snapshot.config.statuses)
    if (since := _since(query)) is not None:
        # A bare date may mean any time of that day.
        tests[f"coalesce(updated_at + (length(updated) = 10) * {DAY - 1} >= ?, 1)"] = since
    select = f"SELECT id, {'tags' if query.tag else 'NULL'} FROM pages WHERE {' AND '.join(tests) or 1}"
    rows = snapshot.db.execute(select, list(tests.values()))
    aliases = snapshot.config.tag_aliases
    ids = _tagged(rows.fetchall(), query.tag, aliases) if query.tag else [id for id, _ in rows]
    return ids if since is None else [id for id, _ in newest_first(snapshot, ids, query)]


def newest_first(snapshot: Snapshot, ids: list[int], query: Query) -> list[tuple[int, float]]:
    """Each page, with when it last changed; less the undated ones that are too old for the query."""
    select = "SELECT id, path, updated_at FROM pages WHERE id IN (SELECT value FROM json_each(?))"
    rows = snapshot.db.execute(f"{select} ORDER BY path", (json.dumps(ids),)).fetchall()
    undated = [path for _, path, moment in rows if moment is None]
    changed = last_changed(snapshot.config.root, undated, _since(query))
    moments = ((id, changed.get(path, moment)) for id, path, moment in rows)
    return sorted((each for each in moments if each[1] is not None), key=lambda each: -each[1])


def _since(query: Query) -> float | None:
    return _moment(query.since, time.time()) if query.since else None


def _known(snapshot: Snapshot, column: str, plural: str, value: str, declared: list[str]) -> str:
    """Library pages bring words of their own, which count as much as those in vault.yaml."""
    if value not in declared:
        used = {word for (word,) in snapshot.db.execute(f"SELECT DISTINCT {column} FROM pages") if word}
        if value not in used:
            valid = ", ".join(sorted({*declared, *used}))
            raise CodedError(
                f"UNKNOWN_{column.upper()}", f'"{value}" is no {column} here; valid {plural}: {valid}'
            )
    return value


def _tagged(rows: list[tuple[int, str]], tag: str, aliases: dict[str, str]) -> list[int]:
    """As in Obsidian, case does not matter, and `a` covers `a/b`."""
    canonical = {alias.casefold(): name.casefold() for alias, name in aliases.items()}

    def path(name: str) -> str:
        name = name.strip().removeprefix("#").casefold()
        return f"{canonical.get(name, name)}/"

    wanted = path(tag)
    has_it = cache(lambda tags: any(path(name).startswith(wanted) for name in json.loads(tags)))
    return [id for id, tags in rows if has_it(tags)]


def _moment(since: str, now: float) -> float:
    """Days begin at 00:00 UTC, as they do in pages."""
    text = since.strip().lower()
    if (seconds := span(text)) is not None:
        return now - seconds
    weekday = time.gmtime(now).tm_wday
    days_ago = {"today": 0, "yesterday": 1} | {day: (weekday - n) % 7 for n, day in enumerate(_WEEKDAYS)}
    if text in days_ago:
        return now - now % DAY - days_ago[text] * DAY
    if (moment := instant(text)) is None:
        forms = "a date or timestamp (2026-03-01), a span (36h, 7d, 2w), today, yesterday or a weekday"
        raise KmdError(f'since cannot be "{since}"; give {forms}')
    return moment
