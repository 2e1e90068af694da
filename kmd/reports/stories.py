"""Stories that are still to be done, and the backlog that waits for triage."""

import re
import time
from collections.abc import Iterator

from kmd.index import pages
from kmd.index.snapshot import Snapshot
from kmd.lean_typing import Any, NamedTuple
from kmd.text.timestamps import DAY, instant
from kmd.vault import lifecycle, paths
from kmd.vault.page import Page

READY_STATES = ("ready-for-agent", "ready-for-human")
STALE_AFTER_DAYS = 30


class Backlog(NamedTuple):
    stale_stories: dict[str, float]  # long ready for an agent and not begun, each with its `updated`
    draft_intents: list[str]


class Slice(NamedTuple):
    name: str
    needs_person: bool


def open_work(snapshot: Snapshot, scope: str | None) -> list[dict[str, Any]]:
    """List live stories with work left: ready ones, those under way first, then blocked, then the rest."""
    rows = pages.live_of_kind(snapshot, scope, "story")
    stories = (progress_of(snapshot, snapshot.page(row.id)) for row in rows)
    return sorted(filter(_is_open, stories), key=_urgency)


def progress_of(snapshot: Snapshot, story: Page) -> dict[str, Any]:
    slices = story.slices
    return {
        "path": story.path,
        "title": story.title,
        "triage_state": story.text("triage_state"),
        "blocked_by": [path for path in snapshot.referenced(story, "blocked_by") if _blocks(snapshot, path)],
        "slices": len(slices),
        "unticked": [task.text for task in slices if not task.done],
    }


def is_finished(snapshot: Snapshot, plan: str) -> bool:
    """Whether a plan has stories, and each is retired, will not be done, or has all its slices ticked."""
    has_stories = False
    for story in filter(None, map(snapshot.current_page, _possible_stories(snapshot, plan))):
        if story.kind == "story" and plan in snapshot.referenced(story, "parent"):
            has_stories = True
            is_ticked = bool(story.slices) and all(task.done for task in story.slices)
            if not is_ticked and story.text("triage_state") != "wontfix" and _blocks(snapshot, story.path):
                return False
    return has_stories


def is_done(story: dict[str, Any]) -> bool:
    return bool(story["slices"]) and not story["unticked"]


def is_ready(story: dict[str, Any]) -> bool:
    return story["triage_state"] in READY_STATES and not story["blocked_by"] and not is_done(story)


def read_slice(text: str) -> Slice:
    """Read `**Slice 2** · What it does · HITL · [[spec]]`, of which any part may be missing."""
    from kmd.vault.parse import without_wikilinks
    from kmd.vault.prose import without_comments

    text = without_wikilinks(without_comments(text))
    text = re.sub(r"(`[^`]*+`)|\*\*", lambda found: found[1] or "", text)
    unnumbered = re.sub(r"(?i)^slice \d+\b(?:\s*+[·:.)\u2013\u2014-](?!\S))?", "", text)
    parts = map(str.strip, unnumbered.split(" · "))
    name = next((part for part in parts if part.strip("`") not in ("", "AFK", "HITL")), text)
    return Slice(name, bool(re.search(r"\bHITL\b", text)))


def backlog(snapshot: Snapshot, scope: str) -> Backlog:
    """Find a scope's live pages that wait for triage, from the files as they are now."""
    now, intents = time.time(), f"projects/{scope}/intent/"
    stale = {
        page.path: updated
        for page in snapshot.current_pages(f"projects/{scope}/plan/")
        if (page.kind, page.status, page.text("triage_state")) == ("story", "active", "ready-for-agent")
        and lifecycle.is_live(page, now)
        and not any(task.done for task in page.slices)
        and (updated := instant(page.updated)) is not None
        and updated < now - STALE_AFTER_DAYS * DAY
    }
    drafts = [
        page.path
        for page in snapshot.current_pages(intents)
        if "/" not in page.path.removeprefix(intents)
        and page.text("status") == "draft"
        and lifecycle.is_live(page, now)
    ]
    return Backlog(stale, drafts)


def _possible_stories(snapshot: Snapshot, plan: str) -> Iterator[str]:
    """Yield the scope's live stories, which mostly settle it, and only then all that links to a plan."""
    yield from (row.path for row in pages.live_of_kind(snapshot, paths.scope_of(plan), "story"))
    yield from snapshot.backlinks(plan)


def _blocks(snapshot: Snapshot, path: str) -> bool:
    """Whether a blocker still counts: it is live, or has never been valid enough to tell."""
    row = pages.by_path(snapshot, path)
    return not row or bool(row.live)


def _is_open(story: dict[str, Any]) -> bool:
    state = story["triage_state"]
    if state == "wontfix" or is_done(story):
        return False
    return bool(state in READY_STATES or story["blocked_by"] or story["unticked"])


def _urgency(story: dict[str, Any]) -> tuple[int, bool]:
    rank = 1 if story["blocked_by"] else 0 if story["triage_state"] in READY_STATES else 2
    return rank, len(story["unticked"]) == story["slices"]
