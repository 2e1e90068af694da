"""Cached findings, and those that are worked out afresh each time."""

import sqlite3
import time
from collections.abc import Callable

from kmd.config.settings import Config
from kmd.index import versions
from kmd.rules.finding import Finding
from kmd.vault.walk import Tree

Progress = Callable[[str, int, int], None]

# Which group of rules gave a cached finding.
PAGE, LINKS, PLAN, CONFIG, TREE = "page", "links", "plan", "config", "tree"


def replace_findings(db: sqlite3.Connection, stage: str, findings: list[Finding]) -> None:
    db.execute("DELETE FROM findings WHERE stage = ?", (stage,))
    add_findings(db, stage, findings)


def add_findings(db: sqlite3.Connection, stage: str, findings: list[Finding]) -> None:
    if findings:
        rows = [(*finding, stage) for finding in findings]
        db.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def uncached_findings(db: sqlite3.Connection, config: Config, tree: Tree) -> list[Finding]:
    """Return the findings of the walk and of the clock, which are never cached."""
    now = time.time()
    early = db.execute("SELECT version FROM checked WHERE clock_matters_until > ?", (now,)).fetchall()
    if not early and not tree.flaws:
        return []
    from kmd.rules.engine import check_clock, report

    noticed = [finding for path, flaw in tree.flaws for finding in report(path, flaw, config)]
    return noticed + [found for (id,) in early for found in check_clock(versions.load(db, id), now, config)]


def date_warnings(db: sqlite3.Connection, generation: int) -> None:
    """Record the generation in which each warning first stood, whatever line it has moved to since."""
    warnings = "SELECT path, rule, message FROM findings WHERE severity = 'warning'"
    ended = f"SELECT path, rule, message FROM warned EXCEPT {warnings}"
    db.execute(f"DELETE FROM warned WHERE (path, rule, message) IN ({ended})")
    db.execute(f"INSERT OR IGNORE INTO warned SELECT *, ? FROM ({warnings})", (generation,))


def without_generated(root: str, findings: list[Finding]) -> list[Finding]:
    """Drop the findings on links to files that git ignores, which a site's build writes.

    No cached finding can say so, since no page changes when an ignore file does.
    """
    asked = {(found.path, found.lacking) for found in findings if found.lacking}
    if not asked:
        return findings
    from kmd.system.ignored import generated_among

    generated = generated_among(root, asked)
    return [found for found in findings if (found.path, found.lacking) not in generated]
