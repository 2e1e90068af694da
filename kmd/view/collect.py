"""Gather what the view shows. It reads the files as they are now, so a held page shows its faults."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from kmd.code.drift import drift
from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.triggers import ALL_SCOPES, LISTS
from kmd.edit import fix
from kmd.errors import KmdError
from kmd.hooks.firings import live_triggers
from kmd.index.links import edges_between_pages
from kmd.index.pages import expired
from kmd.index.snapshot import Snapshot
from kmd.reports.stories import READY_STATES, backlog, open_work, progress_of
from kmd.rules.engine import RULES
from kmd.system.ignored import ignored_test
from kmd.text.timestamps import instant
from kmd.vault import lifecycle, memory, paths
from kmd.vault.page import REFERENCE_FIELDS, Page


class ViewContents(NamedTuple):
    pages: list[Page]
    files: list[str]  # all that a link could reach
    data: dict[str, Any]  # what the script reads


def collect(snapshot: Snapshot, scope: str | None, here: str | None = None) -> ViewContents:
    """Gather the view of one scope, or else of the whole vault. `here` is the working directory."""
    files = snapshot.files()
    private = _private(snapshot, files)
    wanted = [page for page in snapshot.current_pages() if scope in (None, page.scope)]
    pages = [page for page in wanted if page.path not in private]
    included, folder = {page.path for page in pages}, f"projects/{scope}/" if scope else ""

    def is_shown(path: str) -> bool:
        return path in included or (path.startswith(folder) and path not in private)

    scopes = [scope] if scope else list(snapshot.config.scopes)
    decisions = [page for page in pages if page.kind == "adr" or memory.memory_type(page) == "decision"]
    data: dict[str, Any] = {
        "scope": scope,
        "scopes": scopes,
        "ignored": len(wanted) - len(pages),
        "pages": _cards(snapshot, pages, private),
        "health": _findings(snapshot, scope, is_shown, private) | _upkeep(snapshot, scope, is_shown, here),
        "decisions": [_decision(snapshot, page) for page in decisions],
        "stories": _stories(snapshot, [page for page in pages if page.kind == "story"]),
        "intents": [_intent(snapshot, page) for page in pages if page.kind == "intent"],
        "gates": live_triggers(snapshot.config, [scope] if scope else [*scopes, None]),
    }
    for entry in (*data["decisions"], *data["stories"], *data["intents"]):
        for key in entry.keys() & REFERENCE_FIELDS:
            entry[key] = [path for path in entry[key] if path not in private]
    return ViewContents(pages, [path for path in files if path not in private], data)


def _private(snapshot: Snapshot, files: list[str]) -> set[str]:
    """Return the files that git ignores. The view is made to be shared, and they are not."""
    try:
        is_ignored = ignored_test(snapshot.config.root, filter(paths.is_outside, files))
    except OSError as error:
        raise KmdError(
            f"git cannot say which pages it ignores ({error}), so none is shown; fix git"
        ) from None
    return set(filter(is_ignored, {*files, *(finding.path for finding in snapshot.findings())}))


def _cards(snapshot: Snapshot, pages: list[Page], private: set[str]) -> list[dict[str, Any]]:
    """Describe each page. `links` holds positions in this list, and `beyond` counts linked pages outside."""
    positions = {page.path: position for position, page in enumerate(pages)}
    links, beyond = defaultdict(list), defaultdict(set)
    for source, target in edges_between_pages(snapshot):
        if source in positions and target in positions:
            links[source].append(positions[target])
        elif source not in private and target not in private:
            beyond[source].add(target)
            beyond[target].add(source)
    return [
        {
            "path": page.path,
            "scope": page.scope or "",
            "title": page.title or _fallback_title(page.path),
            "kind": page.kind or ("primer" if paths.is_primer(page.path) else "no kind"),
            "status": page.status if page.text("status") else "",
            "marks": _marks(snapshot, page),
            "summary": page.summary,
            "tags": page.tags,
            "aliases": page.aliases,
            "updated": instant(page.updated),
            "links": sorted(links[page.path]),
            "beyond": len(beyond[page.path]),
        }
        for page in pages
    ]


def _marks(snapshot: Snapshot, page: Page) -> str:
    """Return the words that follow a page's title wherever it is named."""
    states = {
        "retired": lifecycle.is_retired(page),
        "stale": lifecycle.is_stale(page, time.time()),
        "held": snapshot.is_held(page.path),
    }
    return ", ".join(name for name, holds in states.items() if holds)


def _fallback_title(path: str) -> str:
    is_of_a_scope = paths.is_primer(path) and paths.scope_of(path)
    return f"Primer for {paths.scope_of(path)}" if is_of_a_scope else paths.slug_of(path)


def _findings(
    snapshot: Snapshot, scope: str | None, is_shown: Callable[[str], bool], private: set[str]
) -> dict[str, Any]:
    foreign = _lines_of_other_scopes(snapshot.config, scope) if scope else set()
    names = [paths.without_extension(path) for path in private if "/" in path.rstrip("/")]
    findings = [
        finding
        for finding in snapshot.findings()
        if (finding.line not in foreign if finding.path == CONFIG_FILE else is_shown(finding.path))
        and not any(name in finding.message for name in names)
    ]
    held = filter(is_shown, snapshot.held)
    rules = dict.fromkeys(finding.rule for finding in findings)
    fixable = fix.fixable(snapshot, findings)
    return {
        "findings": [finding._asdict() | {"fixable": finding in fixable} for finding in findings],
        "manuals": {rule: _first_sentence(RULES[rule].manual) for rule in rules},
        "held": [{"path": path, "older": snapshot.is_outdated(path)} for path in held],
    }


def _lines_of_other_scopes(config: Config, scope: str) -> set[int]:
    """Find the lines of other scopes' triggers in `vault.yaml`, since a finding on one quotes it."""
    places = ((place.split("/"), line) for place, line in config.lines.items())
    return {
        line
        for (key, *inner), line in places
        if key in LISTS and inner and inner[0] not in (scope, ALL_SCOPES)
    }


def _first_sentence(manual: str) -> str:
    return " ".join(manual.split()).partition(". ")[0] + "."


def _upkeep(
    snapshot: Snapshot, scope: str | None, is_shown: Callable[[str], bool], here: str | None
) -> dict[str, Any]:
    drifted, unknown, _ = drift(snapshot, here, [scope] if scope else None)
    stale: list[dict[str, Any]] = [
        {"path": row.path, "since": max(row.stale_at or 0, 0)} for row in expired(snapshot)
    ]
    for name in [scope] if scope else snapshot.config.scopes:
        stories = backlog(snapshot, name).stale_stories.items()
        stale += [{"path": path, "since": since, "story": True} for path, since in stories]
    return {
        "stale": [each for each in stale if is_shown(each["path"])],
        "drifted": [{"path": path, **found._asdict()} for path, found in drifted.items() if is_shown(path)],
        "unknown": [{"path": path, "reason": reason} for path, reason in unknown.items() if is_shown(path)],
    }


def _decision(snapshot: Snapshot, page: Page) -> dict[str, Any]:
    return {
        "path": page.path,
        "date": instant(page.text("created")) or instant(page.text("date")) or instant(page.updated),
        "retired": not lifecycle.is_live(page, time.time()),
        "supersedes": snapshot.referenced(page, "supersedes"),
        "superseded_by": snapshot.referenced(page, "superseded_by"),
    }


def _stories(snapshot: Snapshot, stories: list[Page]) -> list[dict[str, Any]]:
    """Describe each story. One is ready only if `prime` would offer it."""
    ready = {
        story["path"]
        for scope in {page.scope for page in stories}
        for story in open_work(snapshot, scope)
        if story["triage_state"] in READY_STATES and not story["blocked_by"]
    }
    return [
        {
            **progress_of(snapshot, page),
            "ready": page.path in ready,
            "closed": not lifecycle.is_live(page, time.time()) or page.text("triage_state") == "wontfix",
            "category": page.text("category"),
        }
        for page in stories
    ]


def _intent(snapshot: Snapshot, page: Page) -> dict[str, Any]:
    texts = {key: page.text(key) for key in ("sightings", "dismissed", "fixed_by")}
    references = {key: snapshot.referenced(page, key) for key in ("promoted_to", "superseded_by")}
    return {"path": page.path, "closed": not lifecycle.is_live(page, time.time()), **texts, **references}
