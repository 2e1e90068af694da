"""Gather what the view shows. It reads the files as they are now, so a held page shows its faults."""

import time
from collections import defaultdict
from typing import Any, NamedTuple

from kmd.code.drift import drift, expired
from kmd.config.settings import CONFIG_FILE, Config
from kmd.edit.fix import plan
from kmd.hooks.live_triggers import live_triggers
from kmd.index.snapshot import Snapshot
from kmd.reports.stories import CLOSED_STATUSES, READY_STATES, open_work, progress_of, stale_stories
from kmd.rules.engine import RULES
from kmd.text.timestamps import instant
from kmd.vault import memory, paths
from kmd.vault.page import Page

Data = dict[str, Any]


class Survey(NamedTuple):
    pages: list[Page]
    files: list[str]  # all that a link could reach
    data: Data  # what the script reads


def survey(snapshot: Snapshot, scope: str | None, here: str | None = None) -> Survey:
    """Of one scope, or else of the whole vault. `here` is the working directory."""
    folder = f"projects/{scope}/" if scope else ""
    pages = list(snapshot.current_pages(folder))
    scopes = [scope] if scope else list(snapshot.config.scopes)
    data = {
        "scope": scope,
        "scopes": scopes,
        "pages": _cards(snapshot, pages, folder),
        "health": _findings(snapshot, scope, folder) | _upkeep(snapshot, scope, folder, here),
        "decisions": [_decision(snapshot, page) for page in pages if _is_decision(page)],
        "stories": _stories(snapshot, [page for page in pages if page.kind == "story"]),
        "intents": [_intent(snapshot, page) for page in pages if page.kind == "intent"],
        "gates": live_triggers(snapshot.config, [scope] if scope else [*scopes, None]),
    }
    return Survey(pages, [path for (path,) in snapshot.db.execute("SELECT path FROM files")], data)


def _cards(snapshot: Snapshot, pages: list[Page], folder: str) -> list[Data]:
    """`links` holds positions in this list, and `beyond` counts linked pages that are not in it."""
    positions = {page.path: position for position, page in enumerate(pages)}
    links, beyond = defaultdict(list), defaultdict(set)
    query = """SELECT DISTINCT origin.path, target FROM checked AS origin
        JOIN links ON source = origin.version JOIN checked AS reached ON reached.path = target
        WHERE origin.path != target
        AND :folder IN (substr(origin.path, 1, :size), substr(target, 1, :size))"""
    for source, target in snapshot.db.execute(query, {"folder": folder, "size": len(folder)}):
        if source in positions and target in positions:
            links[source].append(positions[target])
        else:
            beyond[source].add(target)
            beyond[target].add(source)
    return [
        {
            "path": page.path,
            "title": page.title or _stand_in_title(page.path),
            "kind": page.kind or ("primer" if paths.is_primer(page.path) else "no kind"),
            "status": page.status if page.text("status") else "",
            "summary": page.summary,
            "tags": page.tags,
            "aliases": page.aliases,
            "updated": instant(page.updated),
            "links": sorted(links[page.path]),
            "beyond": len(beyond[page.path]),
        }
        for page in pages
    ]


def _stand_in_title(path: str) -> str:
    is_of_a_scope = paths.is_primer(path) and paths.scope_of(path)
    return f"Primer for {paths.scope_of(path)}" if is_of_a_scope else paths.slug_of(path)


def _findings(snapshot: Snapshot, scope: str | None, folder: str) -> Data:
    foreign = _lines_of_other_scopes(snapshot.config, scope) if scope else set()
    findings = [
        finding
        for finding in snapshot.findings()
        if finding.path.startswith(folder) or (finding.path == CONFIG_FILE and finding.line not in foreign)
    ]
    held = (path for path in snapshot.held if path.startswith(folder))
    rules = dict.fromkeys(finding.rule for finding in findings)
    fixable = plan.fixable(snapshot, findings)
    return {
        "findings": [finding._asdict() | {"fixable": finding in fixable} for finding in findings],
        "manuals": {rule: _first_sentence(RULES[rule].manual) for rule in rules},
        "held": [{"path": path, "older": snapshot.is_outdated(path)} for path in held],
    }


def _lines_of_other_scopes(config: Config, scope: str) -> set[int]:
    """In `vault.yaml`. A finding on a trigger quotes it."""
    places = ((place.split("/"), line) for place, line in config.lines.items())
    return {
        line
        for (key, *inner), line in places
        if key in ("triggers", "triggers_extra") and inner and inner[0] not in (scope, "_all")
    }


def _first_sentence(manual: str) -> str:
    return " ".join(manual.split()).partition(". ")[0] + "."


def _upkeep(snapshot: Snapshot, scope: str | None, folder: str, here: str | None) -> Data:
    drifted, unknown = drift(snapshot, here, [scope] if scope else None)
    stale: list[Data] = [{"path": path, "since": instant(since)} for path, since in expired(snapshot).items()]
    for name in [scope] if scope else snapshot.config.scopes:
        stories = stale_stories(snapshot, name).items()
        stale += [{"path": path, "since": since, "story": True} for path, since in stories]
    return {
        "stale": [each for each in stale if each["path"].startswith(folder)],
        "drifted": [{"path": path, **found._asdict()} for path, found in drifted.items()],
        "unknown": [{"path": path, "reason": reason} for path, reason in unknown.items()],
    }


def _is_decision(page: Page) -> bool:
    return page.kind == "adr" or memory.memory_type(page) == "decision"


def _decision(snapshot: Snapshot, page: Page) -> Data:
    return {
        "path": page.path,
        "date": instant(page.text("created")) or instant(page.text("date")) or instant(page.updated),
        "retired": memory.is_retired(page) or memory.is_stale(page, time.time()),
        "supersedes": snapshot.referenced(page, "supersedes"),
        "superseded_by": snapshot.referenced(page, "superseded_by"),
    }


def _stories(snapshot: Snapshot, stories: list[Page]) -> list[Data]:
    """A story is ready only if `prime` would offer it."""
    ready = {
        story["path"]
        for scope in {paths.scope_of(page.path) for page in stories}
        for story in open_work(snapshot, scope)
        if story["triage_state"] in READY_STATES and not story["blocked_by"]
    }
    return [
        {
            **progress_of(snapshot, page),
            "ready": page.path in ready,
            "closed": page.status in CLOSED_STATUSES or page.text("triage_state") == "wontfix",
            "category": page.text("category"),
        }
        for page in stories
    ]


def _intent(snapshot: Snapshot, page: Page) -> Data:
    texts = {key: page.text(key) for key in ("sightings", "dismissed", "fixed_by")}
    references = {key: snapshot.referenced(page, key) for key in ("promoted_to", "superseded_by")}
    return {"path": page.path, "closed": page.status in CLOSED_STATUSES, **texts, **references}
