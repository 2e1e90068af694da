"""Decisions, stories and intents, each with where it stands. The script only sorts and shows them."""

import time
from collections import defaultdict
from typing import Any

from kmd.index.snapshot import Snapshot
from kmd.reports.stories import is_done, is_ready, progress_of, read_slice
from kmd.text.timestamps import instant
from kmd.vault import lifecycle, memory
from kmd.vault.page import Page

Entries = list[dict[str, Any]]


def boards(snapshot: Snapshot, pages: list[Page], private: set[str]) -> dict[str, Entries]:
    decisions = [page for page in pages if page.is_decision or memory.memory_type(page) == "decision"]
    found = {
        "decisions": _decisions(snapshot, decisions),
        "stories": [_story(snapshot, page) for page in pages if page.kind == "story"],
        "intents": [_intent(snapshot, page) for page in pages if page.kind == "intent"],
    }
    for entry in (entry for entries in found.values() for entry in entries):
        for key, value in entry.items():
            if isinstance(value, list):
                entry[key] = [path for path in value if path not in private]
    return found


def _decisions(snapshot: Snapshot, pages: list[Page]) -> Entries:
    """Describe each decision. It replaces another only if that has retired the other."""
    successors = {page.path: snapshot.referenced(page, "superseded_by") for page in pages}
    predecessors = defaultdict(list)
    for older, paths in successors.items():
        for newer in paths:
            predecessors[newer].append(older)
    return [
        {
            "path": page.path,
            "scope": page.scope or "",
            "date": instant(page.text("created")) or instant(page.text("date")) or instant(page.updated),
            "standing": _standing(snapshot, page),
            "replaced_by": successors[page.path],
            "replaces": predecessors[page.path],
            "would_replace": [
                older
                for older in snapshot.referenced(page, "supersedes")
                if older in successors and page.path not in successors[older]
            ],
        }
        for page in pages
    ]


def _standing(snapshot: Snapshot, page: Page) -> str:
    if not lifecycle.is_live(page, time.time()):
        return "retired"
    if snapshot.is_held(page.path):
        return "held"
    if page.status == "draft":
        return "proposed"
    return "standing" if page.status == "active" or not page.is_decision else "unsettled"


def _story(snapshot: Snapshot, page: Page) -> dict[str, Any]:
    story = progress_of(snapshot, page)
    if not lifecycle.is_live(page, time.time()) or story["triage_state"] == "wontfix":
        state = "closed"
    elif snapshot.is_held(page.path):
        state = "held"
    elif is_done(story):
        state = "finished"
    else:
        state = "ready" if is_ready(story) else "blocked" if story["blocked_by"] else "waiting"
    left = story.pop("unticked")
    return story | {
        "scope": page.scope or "",
        "state": state,
        "ticked": story["slices"] - len(left),
        "next": read_slice(left[0])._asdict() if left else None,
        "category": page.text("category"),
    }


def _intent(snapshot: Snapshot, page: Page) -> dict[str, Any]:
    return {
        "path": page.path,
        "scope": page.scope or "",
        "closed": not lifecycle.is_live(page, time.time()),
        **{key: page.text(key) for key in ("sightings", "dismissed", "fixed_by")},
        **{key: snapshot.referenced(page, key) for key in ("promoted_to", "superseded_by")},
    }
