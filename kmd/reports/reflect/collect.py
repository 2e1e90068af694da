"""Gather what in a vault needs upkeep."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from kmd.code.drift import drift, unmatched
from kmd.config.settings import Config
from kmd.config.templates import template_text, templates
from kmd.config.triggers import declared
from kmd.errors import KmdError
from kmd.index import pages
from kmd.index.links import orphans
from kmd.index.snapshot import Snapshot
from kmd.search import duplicates
from kmd.system.paths import path_from
from kmd.text.timestamps import DAY, instant, stamp
from kmd.triggers.trigger import Trigger
from kmd.vault import instructions, memory, paths
from kmd.vault.applies_to import applies_to
from kmd.vault.page import Page

CONFIDENT = 0.8
OLD_AFTER_DAYS = 30

_PAGES_FOR_PHRASES = 1500  # shared among the scopes, the newest first
_FEWEST_FOR_PHRASES = 30
_CHARACTERS_FOR_PHRASES = 6000  # of a page


def reflect(
    snapshot: Snapshot, folder: str | None, has_fired: Callable[[Trigger], bool], here: str
) -> dict[str, Any]:
    """Gather the upkeep report. `folder` is where the work goes on, and each `file` opens from `here`."""
    live = live_pages(snapshot)
    drifts = drift(snapshot, folder)
    sections: dict[str, list[dict[str, Any]]] = {
        "expired": [
            {"path": row.path, "stale_after": stamp(max(row.stale_at or 0, 0)), "memory": row.memory}
            for row in pages.expired(snapshot)
        ],
        "drifted": [{"path": path, **found._asdict()} for path, found in drifts.drifted.items()],
        "drift_unknown": [{"path": path, "reason": reason} for path, reason in drifts.unknown.items()],
        "unmatched": [{"path": path} for path in unmatched(snapshot, drifts, folder)],
        "duplicates": _duplicates(snapshot, live),
        "contradictions": [{"paths": pair} for pair in _pairs(snapshot, live, "contradicts")],
        "confident_beliefs": [
            {"path": page.path, "title": page.title, "confidence": confidence}
            for page in _memories(live, memory.BELIEF)
            if (confidence := memory.confidence(page) or 0) >= CONFIDENT
        ],
        "old_questions": [
            {"path": page.path, "title": page.title, "days": days}
            for page in _memories(live, memory.QUESTION)
            if (asked := instant(page.text("created")) or instant(page.updated))
            and (days := int((time.time() - asked) // DAY)) >= OLD_AFTER_DAYS
        ],
        "orphans": _orphans(snapshot, live),
    }
    file = partial(path_from, here, snapshot.config.root)
    for item in chain.from_iterable(sections.values()):
        item |= {"files": [*map(file, item["paths"])]} if "paths" in item else {"file": file(item["path"])}
        if any(map(snapshot.is_held, item.get("paths") or [item["path"]])):
            item["held"] = True
    return {
        **sections,
        "idle_triggers": _idle_triggers(snapshot, has_fired),
        **_vocabulary(snapshot, live),
        "held": snapshot.held_summary(here),
    }


def live_pages(snapshot: Snapshot) -> dict[str, Page]:
    """Load the live pages by path, newest first."""
    return {row.path: snapshot.page(row.id) for row in pages.live(snapshot)}


def _duplicates(snapshot: Snapshot, live: dict[str, Page]) -> list[dict[str, Any]]:
    sketches = [duplicates.sketch(duplicates.statement(page)) for page in live.values()]
    groups = duplicates.near_duplicates(
        list(live), sketches, lambda first, second: duplicates.are_of_a_series(live[first], live[second])
    )
    found: list[dict[str, Any]] = []
    for group, similarity in groups:
        is_exact = len({duplicates.exact_key(live[path]) for path in group}) == 1
        found.append({"paths": group, "similarity": similarity, "exact": is_exact})
    grouped = {path: number for number, (group, _) in enumerate(groups) for path in group}
    joined = (
        pair for pair in _pairs(snapshot, live, "same_as") if grouped.get(pair[0], -1) != grouped.get(pair[1])
    )
    return found + [{"paths": pair, "similarity": None, "exact": False} for pair in joined]


def _pairs(snapshot: Snapshot, live: dict[str, Page], field: str) -> list[list[str]]:
    """List the pairs of live pages of which one names the other in a field."""
    named = (
        (page.path, other)
        for page in live.values()
        if field in page.fields
        for other in snapshot.referenced(page, field)
    )
    return sorted(map(sorted, {frozenset(pair) for pair in named if pair[1] in live and pair[0] != pair[1]}))


def _memories(live: dict[str, Page], type: str) -> list[Page]:
    return [live[path] for path in sorted(live) if memory.memory_type(live[path]) == type]


def _orphans(snapshot: Snapshot, live: dict[str, Page]) -> list[dict[str, Any]]:
    """List the live orphans. A page that is found by its place, or by the code, needs no link."""
    return [
        {"path": path, "title": page.title}
        for path in orphans(snapshot)
        if (page := live.get(path))
        and page.kind not in ("project", "topic", "glossary", instructions.KIND)
        and not (page.library and (page.kind == "adr" or paths.is_record_template(path)))
        and not (page.library and paths.name_of(path) in ("readme", "contributing"))
        and not (memory.memory_type(page) or applies_to(page))
    ]


def _idle_triggers(snapshot: Snapshot, has_fired: Callable[[Trigger], bool]) -> list[dict[str, Any]]:
    """List the triggers that have never fired, each with the finding on its lines as the cause."""
    config = snapshot.config
    faults = {
        found.line: found.message for found in snapshot.findings() if found.rule == "trigger-never-fires"
    }
    triggers = [
        (place, trigger, sorted({config.line_of(*place, key) for key in trigger.written}))
        for place, trigger in declared(config)
    ]
    # Where triggers share a line, a finding on it could be about any of them.
    owners = Counter(line for _, _, lines in triggers for line in lines)
    return [
        {
            "id": trigger.id,
            "scope": scope,
            "cause": next((faults[line] for line in lines if line in faults and owners[line] == 1), None),
        }
        for (_, scope, _), trigger, lines in triggers
        if not has_fired(trigger)
    ]


def _vocabulary(snapshot: Snapshot, live: dict[str, Page]) -> dict[str, Any]:
    from kmd.reports.reflect.terms import missing_phrases, tag_variants

    by_scope: dict[str | None, list[Page]] = {}
    for page in live.values():
        by_scope.setdefault(page.scope, []).append(page)
    share = max(_PAGES_FOR_PHRASES // max(len(by_scope), 1), _FEWEST_FOR_PHRASES)
    glossaries = [
        page for page in live.values() if page.kind == "glossary" or paths.name_of(page.path) == "glossary"
    ]
    boilerplate = _boilerplate(snapshot.config)
    phrases = []
    for scope, own in sorted(by_scope.items(), key=lambda each: each[0] or ""):
        known = [page.body for page in glossaries if not scope or page.scope in (scope, None)]
        texts = [f"{page.summary}\n{page.body[:_CHARACTERS_FOR_PHRASES]}" for page in own[:share]]
        phrases += [{"scope": scope, **found} for found in missing_phrases(texts, [boilerplate, *known])]
    uses = Counter(tag for page in live.values() for tag in page.tags)
    return {"tag_variants": tag_variants(snapshot.config, uses), "missing_phrases": phrases}


def _boilerplate(config: Config) -> str:
    """Join the templates' texts, whose words every page of a kind shares."""
    texts = []
    for template in templates(config):
        with suppress(KmdError):
            texts.append(template_text(config, template.file))
    return "\n".join(texts)
