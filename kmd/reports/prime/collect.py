"""Gather what an agent should know about a scope before it starts. `briefing.py` words it."""

import re
import time
from typing import Any

from kmd.code.drift import drift
from kmd.index.pages import memories
from kmd.index.snapshot import Snapshot
from kmd.reports.stories import open_work
from kmd.search import common
from kmd.search.results import MAX_LIMIT, Query, search
from kmd.vault import memory, paths
from kmd.vault.page import Page

Data = dict[str, Any]

_RELEVANT = 3
_FRESH = "coalesce(page.stale_at > :now, 1)"
_INBOUND = f"""FROM pages AS page
    CROSS JOIN links ON name = name_of(page.path) AND target = page.path AND source != page.id
    CROSS JOIN pages AS origin ON origin.id = source
    WHERE page.scope IS :scope AND {_FRESH}"""


def prime(snapshot: Snapshot, scope: str | None, task: str = "", folder: str | None = None) -> Data:
    """`folder` is where the work goes on, which chooses the worktree in which drift is judged."""
    common.check_length("task", task)
    snapshot.db.create_function("name_of", 1, paths.name_of, deterministic=True)
    index, primer, glossary = (_front_page(snapshot, scope, name) for name in ("index", "primer", "glossary"))
    survey = drift(snapshot, folder, {scope, None})
    plans = _active(snapshot, scope, "plan")
    return {
        "scope": scope,
        "vault_root": snapshot.config.root,
        "title": index and (index.title or None),
        "methodology": index and (index.text("methodology") or None),
        "phase": index and _number(index.text("phase")),
        "summary": index.summary if index else "",
        "primer": _prose(re.sub(r"\A\s*# .*", "", primer.body)) if primer else "",
        "glossary": _language(glossary) if glossary else "",
        "counts": _counts(snapshot, scope),
        "active_adrs": _active(snapshot, scope, "adr"),
        "current_plan": {key: plans[0][key] for key in ("path", "slug", "title")} if plans else None,
        "memories": memories(snapshot, scope),
        "drifted": [
            {"path": path, "commits": found.total, "matches_nothing": found.matches_nothing}
            for path, found in survey.drifted.items()
        ],
        "drift_unknown": list(dict.fromkeys(survey.unknown.values())),
        "open_work": open_work(snapshot, scope),
        "top_tags": _top_tags(snapshot, scope),
        "hub_pages": _hubs(snapshot, scope),
        "recent": _recent(snapshot, scope),
        "task": task,
        "relevant": _relevant(snapshot, scope, task) if task.strip() else [],
        "cross_scope": _cross_scope(snapshot, scope),
        "held": common.held(snapshot),
        "outdated": [path for path in snapshot.held if snapshot.is_outdated(path)],
    }


def _front_page(snapshot: Snapshot, scope: str | None, name: str) -> Page | None:
    """A primer is never published, and the other two are read even if they lack a kind."""
    if scope is None:
        return None
    path = f"projects/{scope}/{name}.md"
    is_held = name != "primer" and (path in snapshot.held or snapshot.is_outdated(path))
    page = snapshot.published_page(path) if is_held else snapshot.current_page(path)
    return page if page and not memory.is_stale(page, time.time()) else None


def _rows(snapshot: Snapshot, query: str, scope: str | None, **others: str) -> list[Any]:
    return snapshot.db.execute(query, {"scope": scope, "now": time.time(), **others}).fetchall()


def _number(text: str) -> float | None:
    if not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
        return None
    return float(text) if "." in text else int(text)


def _prose(text: str) -> str:
    """Comments, such as a template's guidance, are for whoever edits the page."""
    if "<!--" in text or "%%" in text:
        from kmd.vault.markdown import without_comments

        text = without_comments(text)
    return text.strip()


def _language(glossary: Page) -> str:
    section = re.search(r"^## Language.*\n((?s:.*?))(?=^## |\Z)", glossary.body, re.MULTILINE)
    return _prose(section[1]) if section else ""


def _counts(snapshot: Snapshot, scope: str | None) -> dict[str, int]:
    query = "SELECT kind, count(*) FROM pages WHERE scope IS ? GROUP BY kind ORDER BY kind"
    return dict(snapshot.db.execute(query, (scope,)))


def _active(snapshot: Snapshot, scope: str | None, kind: str) -> list[Data]:
    query = f"""SELECT path, title, summary FROM pages AS page
        WHERE scope IS :scope AND kind = :kind AND status = 'active' AND {_FRESH}
        ORDER BY updated_at DESC, path"""
    return [
        {"path": path, "slug": paths.slug_of(path), "title": title, "summary": summary or None}
        for path, title, summary in _rows(snapshot, query, scope, kind=kind)
    ]


def _top_tags(snapshot: Snapshot, scope: str | None) -> list[str]:
    query = """SELECT min(value) AS tag FROM pages, json_each(tags) WHERE scope IS ?
        GROUP BY lower(value) ORDER BY count(*) DESC, tag LIMIT 10"""
    return [tag for (tag,) in snapshot.db.execute(query, (scope,))]


def _hubs(snapshot: Snapshot, scope: str | None) -> list[Data]:
    query = f"""SELECT page.path, page.title, count(*) AS inbound {_INBOUND}
        GROUP BY page.id ORDER BY inbound DESC, page.path LIMIT 5"""
    rows = _rows(snapshot, query, scope)
    return [{"path": path, "title": title, "inbound": inbound} for path, title, inbound in rows]


def _cross_scope(snapshot: Snapshot, scope: str | None) -> list[Data]:
    query = f"""SELECT origin.scope, origin.path, page.path {_INBOUND} AND origin.scope != page.scope
        AND coalesce(origin.stale_at > :now, 1) ORDER BY origin.path, page.path LIMIT 10"""
    rows = _rows(snapshot, query, scope) if scope else []
    return [{"from_scope": other, "from_path": source, "to_path": target} for other, source, target in rows]


def _recent(snapshot: Snapshot, scope: str | None) -> list[Data]:
    """By the pages' own timestamps, since a fresh clone gives every file the same time."""
    query = f"""SELECT path, date(updated_at, 'unixepoch') FROM pages AS page
        WHERE scope IS :scope AND updated_at IS NOT NULL AND {_FRESH}
        ORDER BY updated_at DESC, path LIMIT 5"""
    recent = []
    for path, date in _rows(snapshot, query, scope):
        page = snapshot.published_page(path)
        is_new = page and page.text("created") == page.updated
        recent.append({"path": path, "operation": "created" if is_new else "updated", "date": date})
    return recent


def _relevant(snapshot: Snapshot, scope: str | None, task: str) -> list[Data]:
    for limit in (_RELEVANT, MAX_LIMIT):
        found = search(snapshot, Query(task, scope, limit=limit, with_unscoped=True))["results"]
        if (hits := [hit for hit in found if not hit.get("stale")][:_RELEVANT]) == found:
            break
    keys = ("path", "title", "summary", "status", "superseded_by", "score")
    return [{key: hit.get(key) for key in keys} for hit in hits]
