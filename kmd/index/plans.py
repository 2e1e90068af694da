"""Keep current the findings that compare a plan with its stories."""

import sqlite3
from collections.abc import Iterable

from kmd.config.settings import Config
from kmd.index import versions
from kmd.index.findings import PLAN, add_findings
from kmd.index.snapshot import resolver
from kmd.rules.engine import check_plan
from kmd.rules.rule import Plan
from kmd.vault import paths
from kmd.vault.page import Page

_UNDER = "path >= :folder AND path < :folder || char(0x10ffff)"
_OF_KIND = f"""SELECT outline, details, body FROM checked JOIN versions ON id = version
    WHERE {_UNDER} AND json_extract(outline, '$[4]') = :kind"""


def recheck(db: sqlite3.Connection, config: Config, changed: Iterable[str]) -> None:
    """Recheck the plans of each scope in whose `plan/` folder something changed."""
    for folder in {f"projects/{paths.scope_of(path)}/plan/" for path in changed if "/plan/" in path}:
        db.execute(
            f"DELETE FROM findings WHERE {_UNDER} AND stage = :stage", {"folder": folder, "stage": PLAN}
        )
        if not (plans := _pages(db, folder, "plan")):
            continue
        stories, resolve = {it.path: it for it in _pages(db, folder, "story")}, resolver(db, config).resolve
        children: dict[str | None, list[Page]] = {}
        for story in stories.values():
            for link in story.references("parent"):
                children.setdefault(resolve(story.path, link).path, []).append(story)
        for page in plans:
            targets = ((link.line, resolve(page.path, link).path) for link in page.links if not link.field)
            named = [(line, stories[path]) for line, path in targets if path in stories]
            add_findings(db, PLAN, check_plan(Plan(page, children.get(page.path, []), named), config))


def _pages(db: sqlite3.Connection, folder: str, kind: str) -> list[Page]:
    rows = db.execute(_OF_KIND, {"folder": folder, "kind": kind})
    return [page for row in rows if not (page := versions.read_page(*row)).library]
