"""Gather what an agent should know about a scope before it starts."""

import re
import time
from functools import partial
from typing import Any

from kmd.code.drift import drift
from kmd.index import links, pages
from kmd.index.snapshot import Snapshot
from kmd.reports.stories import is_finished, open_work
from kmd.search.query import check_length
from kmd.search.results import Query, best_pages, successors
from kmd.system.paths import path_and_file, path_from, paths_from
from kmd.vault import lifecycle, memory, paths
from kmd.vault.page import Page

_RELEVANT = 3
_MOST_HUBS = _MOST_RECENT = 5
_MOST_TAGS = _MOST_CROSS_SCOPE = 10


def prime(snapshot: Snapshot, scope: str | None, task: str, folder: str | None, here: str) -> dict[str, Any]:
    """Gather a scope's briefing. `folder` chooses the worktree in which drift is judged.

    Each `file` opens from `here`.
    """
    check_length("task", task)
    index, primer, glossary = (_front_page(snapshot, scope, name) for name in ("index", "primer", "glossary"))
    drifts = drift(snapshot, folder, {scope, None})
    plan = next(
        (it for it in _active(snapshot, scope, "plan") if not is_finished(snapshot, it["path"])), None
    )
    adrs, memories = _active(snapshot, scope, "adr"), _memories(snapshot, scope)
    binding = {page["path"] for page in [*adrs, *memories["decision"], *memories["constraint"]]}
    matches = best_pages(snapshot, Query(task, scope, with_unscoped=True)) if task.strip() else {}
    inbound = links.inbound(snapshot, scope, _MOST_HUBS, _MOST_CROSS_SCOPE)
    near = [row.path for row in matches if row.path in binding]
    outdated = [path for path in snapshot.held if snapshot.is_outdated(path)]
    file = partial(path_from, here, snapshot.config.root)
    files = partial(paths_from, here, snapshot.config.root)

    def filed(page: dict[str, Any]) -> dict[str, Any]:
        return path_and_file(here, snapshot.config.root, page["path"]) | page

    return {
        "scope": scope,
        "vault_root": snapshot.config.root,
        "title": index and (index.title or None),
        "methodology": index and (index.text("methodology") or None),
        "phase": index and _number(index.text("phase")),
        "summary": index.summary if index else "",
        "primer": _without_title(primer) if primer else "",
        "glossary": _language(glossary) if glossary else "",
        "counts": pages.kind_counts(snapshot, scope),
        "active_adrs": [*map(filed, adrs)],
        "adrs_of_unknown_status": sum(
            it.status == "unknown" for it in pages.live_of_kind(snapshot, scope, "adr")
        ),
        "current_plan": plan and filed({key: plan[key] for key in ("path", "slug", "title")}),
        "memories": {type: [*map(filed, cards)] for type, cards in memories.items()},
        "drifted": [
            {
                **filed({"path": path}),
                "commits": found.total,
                "matches_nothing": found.matches_nothing,
                "evidence": found.evidence,
            }
            for path, found in drifts.drifted.items()
        ],
        "drift_unknown": list(dict.fromkeys(drifts.unknown.values())),
        "open_work": [
            filed(it) | {"blocked_by_files": files(it["blocked_by"])} for it in open_work(snapshot, scope)
        ],
        "top_tags": pages.top_tags(snapshot, scope, _MOST_TAGS),
        "hub_pages": [
            filed({"path": path, "title": title, "inbound": count}) for path, title, count in inbound.hubs
        ],
        "recent": [*map(filed, _recent(snapshot, scope))],
        "task": task,
        "relevant": _relevant(snapshot, matches, here),
        "near_task": near,
        "near_task_files": files(near),
        "cross_scope": [
            {
                "from_scope": other,
                "from_path": source,
                "from_file": file(source),
                "to_path": target,
                "to_file": file(target),
            }
            for source, other, target in inbound.crossings
        ],
        "held": snapshot.held_summary(here),
        "held_paths": snapshot.held,
        "held_files": files(snapshot.held),
        "outdated": outdated,
        "outdated_files": files(outdated),
    }


def _front_page(snapshot: Snapshot, scope: str | None, name: str) -> Page | None:
    """Load a scope's index, primer or glossary, if it is live.

    A primer is never published, and the other two are read even if they lack a kind.
    """
    if scope is None:
        return None
    path = f"projects/{scope}/{name}.md"
    is_held = name != "primer" and snapshot.is_held(path)
    page = snapshot.published_page(path) if is_held else snapshot.current_page(path)
    return page if page and lifecycle.is_live(page, time.time()) else None


def _number(text: str) -> float | None:
    if not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
        return None
    return float(text) if "." in text else int(text)


def _prose(text: str) -> str:
    """Strip comments, such as a template's guidance, which are for whoever edits the page."""
    if "<!--" in text or "%%" in text:
        from kmd.vault.prose import without_comments

        text = without_comments(text)
    return text.strip()


def _without_title(page: Page) -> str:
    """Return the body, less a top-level heading that opens it."""
    lines = page.body.split("\n")
    if page.headings and (first := page.headings[0]).level == 1:
        start = first.line - page.body_line
        if not "".join(lines[:start]).strip():
            lines = lines[_end_of(lines, start) :]
    return _prose("\n".join(lines))


def _language(glossary: Page) -> str:
    """Return the glossary's Language section."""
    lines = glossary.body.split("\n")
    sections = [heading for heading in glossary.headings if heading.level == 2]
    starts = [heading.line - glossary.body_line for heading in sections]
    for heading, start, end in zip(sections, starts, [*starts[1:], None], strict=False):
        if heading.text.startswith("Language"):
            return _prose("\n".join(lines[_end_of(lines, start) : end]))
    return ""


def _end_of(lines: list[str], heading: int) -> int:
    """Return the line after a heading, which takes two if it is underlined."""
    return heading + (1 if lines[heading].lstrip().startswith("#") else 2)


def _active(snapshot: Snapshot, scope: str | None, kind: str) -> list[dict[str, Any]]:
    return [
        {
            "path": row.path,
            "slug": paths.slug_of(row.path),
            "title": row.title,
            "summary": row.summary or None,
        }
        for row in pages.live_of_kind(snapshot, scope, kind)
        if row.status == "active"
    ]


def _memories(snapshot: Snapshot, scope: str | None) -> dict[str, list[dict[str, Any]]]:
    by_type: dict[str, list[dict[str, Any]]] = {name: [] for name in memory.MEMORY_TYPES}
    for row in pages.memories(snapshot, scope):
        if row.memory and row.live:
            card = {"path": row.path, "title": row.title, "summary": row.summary or None}
            by_type[row.memory].append(card | {"confidence": row.confidence})
    return by_type


def _recent(snapshot: Snapshot, scope: str | None) -> list[dict[str, Any]]:
    """List the latest edits by `updated`, since a fresh clone gives every file the same time."""
    recent = []
    for path, date in pages.recent(snapshot, scope, _MOST_RECENT).items():
        page = snapshot.published_page(path)
        is_new = page and page.text("created") == page.updated
        recent.append({"path": path, "operation": "created" if is_new else "updated", "date": date})
    return recent


def _relevant(snapshot: Snapshot, matches: dict[pages.PageRow, float], here: str) -> list[dict[str, Any]]:
    """Take the best matches. Stale pages are left out; retired ones stay, to warn and to name a successor."""
    return [
        {
            **path_and_file(here, snapshot.config.root, row.path),
            "title": row.title,
            "summary": row.summary or None,
            "status": row.status or None,
            **successors(snapshot, snapshot.page(row.id), here),
            "retired": bool(row.retired) or None,
            "score": round(matches[row], 4),
        }
        for row in [row for row in matches if not row.stale][:_RELEVANT]
    ]
