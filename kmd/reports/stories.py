"""Stories that are still to be done."""

import time
from typing import Any

from kmd.index import versions
from kmd.index.snapshot import Snapshot
from kmd.text.timestamps import DAY, instant
from kmd.vault.page import Page

CLOSED_STATUSES = ("archived", "superseded")
READY_STATES = ("ready-for-agent", "ready-for-human")
STALE_AFTER_DAYS = 30


def open_work(snapshot: Snapshot, scope: str | None) -> list[dict[str, Any]]:
    """Ready stories, those under way first; then blocked ones; then others with unticked slices."""
    query = """SELECT id FROM pages WHERE scope IS ? AND kind = 'story' AND status NOT IN (?, ?)
        AND coalesce(stale_at > ?, 1) ORDER BY updated_at DESC, path"""
    rows = snapshot.db.execute(query, (scope, *CLOSED_STATUSES, time.time())).fetchall()
    stories = (progress_of(snapshot, versions.load(snapshot.db, id)) for (id,) in rows)
    return sorted((story for story in stories if _is_open(story)), key=_urgency)


def progress_of(snapshot: Snapshot, story: Page) -> dict[str, Any]:
    slices = story.slices
    return {
        "path": story.path,
        "title": story.title,
        "triage_state": story.text("triage_state"),
        "blocked_by": [
            path for path in snapshot.referenced(story, "blocked_by") if not _is_closed(snapshot, path)
        ],
        "slices": len(slices),
        "unticked": [task.text for task in slices if not task.done],
    }


def stale_stories(snapshot: Snapshot, scope: str) -> dict[str, float]:
    """Those that have long been ready for an agent and are not begun, each with its last update."""
    cutoff = time.time() - STALE_AFTER_DAYS * DAY
    return {
        page.path: updated
        for page in snapshot.current_pages(f"projects/{scope}/plan/")
        if page.path.rpartition("/")[2].startswith("story-")
        and (page.text("triage_state"), page.text("status")) == ("ready-for-agent", "active")
        and "\n- [x]" not in f"\n{page.body}".lower()
        and (updated := instant(page.updated)) is not None
        and updated < cutoff
    }


def _is_closed(snapshot: Snapshot, path: str) -> bool:
    row = snapshot.db.execute("SELECT status FROM pages WHERE path = ?", (path,)).fetchone()
    return bool(row) and row[0] in CLOSED_STATUSES


def _is_open(story: dict[str, Any]) -> bool:
    state = story["triage_state"]
    return state != "wontfix" and bool(state in READY_STATES or story["blocked_by"] or story["unticked"])


def _urgency(story: dict[str, Any]) -> tuple[int, bool]:
    rank = 1 if story["blocked_by"] else 0 if story["triage_state"] in READY_STATES else 2
    return rank, len(story["unticked"]) == story["slices"]
