"""What is broken, held, stale or drifted. Each entry has a `scope`, which is None if it concerns them all."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from kmd.code.drift import drift, sentence
from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.triggers import ALL_SCOPES, LISTS
from kmd.edit import fix
from kmd.index.snapshot import Snapshot
from kmd.reports.stories import backlog
from kmd.rules.engine import RULES
from kmd.vault import lifecycle, paths
from kmd.vault.page import Page

Entries = list[dict[str, Any]]


def health(
    snapshot: Snapshot, pages: list[Page], scope: str | None, private: set[str], here: str | None
) -> dict[str, Any]:
    homes = {page.path: page.scope or "" for page in pages}

    def shown(entries: Entries) -> Entries:
        placed = (it | {"scope": homes.get(it["path"], paths.scope_of(it["path"]) or "")} for it in entries)
        return [it for it in placed if scope in (None, it["scope"]) and it["path"] not in private]

    findings = _findings(snapshot, scope, private, shown)
    rules = dict.fromkeys(finding["rule"] for finding in findings)
    drifted, unknown, _ = drift(snapshot, here, [scope] if scope else None)
    return {
        "findings": findings,
        "manuals": {rule: _first_sentence(RULES[rule].manual) for rule in rules},
        "held": shown([{"path": path, "older": snapshot.is_outdated(path)} for path in snapshot.held]),
        "stale": shown(_stale(snapshot, pages)),
        "drifted": shown(
            [
                {"path": path, **found._asdict(), "evidence": list(map(sentence, found.evidence))}
                for path, found in drifted.items()
            ]
        ),
        "unknown": shown([{"path": path, "reason": reason} for path, reason in unknown.items()]),
    }


def _findings(
    snapshot: Snapshot, scope: str | None, private: set[str], shown: Callable[[Entries], Entries]
) -> Entries:
    names = [paths.without_extension(path) for path in private if "/" in path.rstrip("/")]
    findings = [it for it in snapshot.findings() if not any(name in it.message for name in names)]
    fixable, owners = fix.fixable(snapshot, findings), _scopes_by_line(snapshot.config)
    entries = []
    for finding in findings:
        entry = {key: getattr(finding, key) for key in ("path", "line", "rule", "severity", "message")}
        entry["fixable"] = finding in fixable
        if finding.path != CONFIG_FILE:
            entries += shown([entry])
        elif not (scopes := owners[finding.line]):
            entries.append(entry | {"scope": None})
        elif scope is None or scopes == {scope}:
            entries.append(entry | {"scope": min(scopes) if len(scopes) == 1 else None})
    return entries


def _scopes_by_line(config: Config) -> defaultdict[int, set[str]]:
    """Find whose triggers are on each line of `vault.yaml`, since a finding on one quotes it."""
    scopes = defaultdict(set)
    for place, line in config.lines.items():
        key, *inner = place.split("/")
        if key in LISTS and inner and inner[0] != ALL_SCOPES:
            scopes[line].add(inner[0])
    return scopes


def _first_sentence(manual: str) -> str:
    return " ".join(manual.split()).partition(". ")[0] + "."


def _stale(snapshot: Snapshot, pages: list[Page]) -> Entries:
    now = time.time()
    stale: Entries = [
        {"path": page.path, "since": max(lifecycle.stale_at(page) or 0, 0)}
        for page in pages
        if lifecycle.is_stale(page, now) and not lifecycle.is_retired(page)
    ]
    for scope in sorted({page.scope for page in pages if page.scope and page.kind == "story"}):
        stories = backlog(snapshot, scope).stale_stories.items()
        stale += [{"path": path, "since": since, "story": True} for path, since in stories]
    return stale
