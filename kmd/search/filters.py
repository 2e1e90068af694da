"""A search's arguments, and the pages that its filters let through."""

import json
import time
from functools import cache
from typing import NamedTuple

from kmd.config.scope import check_scope
from kmd.config.settings import Config
from kmd.errors import CodedError, KmdError
from kmd.index import pages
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
    semantic: bool = False  # where the vault has that switched on; never in a hook, as it loads a model
    here: str = ""  # the real folder from which each `file` opens; with none they are absolute

    @property
    def is_filtered(self) -> bool:
        return any((self.scope, self.kind, self.status, self.tag, self.since))


def allowed(snapshot: Snapshot, query: Query) -> list[int] | None:
    """List the ids of the pages that pass the filters, or return None if there is no filter."""
    if not query.is_filtered:
        return None
    config, equal = snapshot.config, {}
    if query.scope:
        check_scope(config, query.scope)
        equal["scope"] = query.scope
    if query.kind:
        equal["kind"] = _known(snapshot, "kind", "kinds", query.kind, config.kinds)
    if query.status:
        equal["status"] = _known(snapshot, "status", "statuses", query.status, config.statuses)
    rows = pages.filtered(
        snapshot, equal, query.with_unscoped, _since(query.since), with_tags=bool(query.tag)
    )
    ids = _tagged(rows, query.tag, config) if query.tag else [id for id, _ in rows]
    return [id for id, _ in newest_first(snapshot, ids, query)] if query.since else ids


def newest_first(snapshot: Snapshot, ids: list[int], query: Query) -> list[tuple[int, float]]:
    """Pair each page with when it last changed. Undated ones that are too old for the query are dropped."""
    rows = pages.update_times(snapshot, ids)
    undated = [path for _, path, moment in rows if moment is None]
    changed = last_changed(snapshot.config.root, undated, _since(query.since))
    moments = ((id, changed.get(path, moment)) for id, path, moment in rows)
    return sorted(((id, moment) for id, moment in moments if moment is not None), key=lambda each: -each[1])


def _known(snapshot: Snapshot, column: str, plural: str, value: str, declared: list[str]) -> str:
    """Check a filter's value. Library pages bring words of their own, which count like vault.yaml's."""
    if value not in declared and value not in (used := pages.values_in_use(snapshot, column)):
        message = f'"{value}" is no {column} here; valid {plural}: {", ".join(sorted({*declared, *used}))}'
        raise CodedError(f"UNKNOWN_{column.upper()}", message)
    return value


def _tagged(rows: list[tuple[int, str]], tag: str, config: Config) -> list[int]:
    """Keep the pages with a tag. As in Obsidian, case does not matter, and `a` covers `a/b`."""
    canonical = {alias.casefold(): config.canonical_tag(alias).casefold() for alias in config.tag_aliases}

    def path(name: str) -> str:
        name = name.strip().removeprefix("#").casefold()
        return f"{canonical.get(name, name)}/"

    wanted = path(tag)
    has_it = cache(lambda tags: any(path(name).startswith(wanted) for name in json.loads(tags)))
    return [id for id, tags in rows if has_it(tags)]


def _since(since: str | None) -> float | None:
    """Read `since` as an instant. Days begin at 00:00 UTC, as they do in pages."""
    if not since:
        return None
    text, now = since.strip().lower(), time.time()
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
