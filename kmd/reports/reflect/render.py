"""Render the upkeep report: each section says what to do about its items."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from kmd.code.drift import sentence
from kmd.reports.reflect.collect import OLD_AFTER_DAYS
from kmd.text.terminal import clipped, counted, one_line

_MOST_ITEMS = 20
_MOST_EVIDENCE = 5
_MOST_IN_GROUP = 6


def reflection(data: dict[str, Any]) -> str:
    sections = []
    for heading, advice, items in _sections(data):
        if items:
            lines = [f"## {heading} ({len(items)})", advice, *(f"- {item}" for item in items[:_MOST_ITEMS])]
            if len(items) > _MOST_ITEMS:
                lines.append(f"(… {len(items) - _MOST_ITEMS} more: add `--json`)")
            sections.append("\n".join(lines))
    return "\n\n".join(sections) or "Nothing needs upkeep."


def _sections(data: dict[str, Any]) -> Iterator[tuple[str, str, list[str]]]:
    if held := data["held"]:
        advice = f"{counted(held['count'], 'page')} with errors may be out of date; see `kmd validate`."
        yield "Held", advice, list(map(one_line, held["files"]))
    advice = "Move `stale_after` on if the page still holds. `kmd reflect --apply` archives the memories."
    pages = [_item(it, f"{it['memory'] or 'page'}, since {it['stale_after'][:10]}") for it in data["expired"]]
    yield "Expired", advice, pages
    advice = (
        "Correct what is gone; outside the library, `kmd reflect --apply` follows moves."
        " Check the page against what changed, then set `updated` to now."
    )
    yield "Drifted", advice, list(map(_drifted, data["drifted"]))
    reasons = Counter(page["reason"] for page in data["drift_unknown"])
    unknown = [one_line(f"{counted(count, 'page')}: {reason}") for reason, count in reasons.items()]
    yield "Drift unknown", "Git cannot tell whether these have drifted.", unknown
    advice = "`applies_to` matches no file. Correct the globs, unless the code is still to come."
    yield "Unmatched", advice, [one_line(page["file"] + _held_mark(page)) for page in data["unmatched"]]
    advice = "`kmd mv <old> <new> --merge` folds one into another. `kmd reflect --apply` merges exact ones."
    yield "Duplicates", advice, list(map(_duplicates, data["duplicates"]))
    advice = "Both are live. Decide which holds, then `kmd supersede <old> <new>`."
    pairs = [one_line(" against ".join(pair["files"]) + _held_mark(pair)) for pair in data["contradictions"]]
    yield "Contradictions", advice, pairs
    beliefs = [_item(page, f"({page['confidence']:g}) {page['title']}") for page in data["confident_beliefs"]]
    yield "Beliefs to propose as facts", "Once one is confirmed, set `memory: fact`.", beliefs
    advice = f"Open for {OLD_AFTER_DAYS} days or more. Remember the answer, then set `status: archived`."
    questions = [_item(page, f"({page['days']} days) {page['title']}") for page in data["old_questions"]]
    yield "Old questions", advice, questions
    advice = "Nothing links to these. Link or archive them."
    yield "Orphans", advice, [_item(page, page["title"]) for page in data["orphans"]]
    advice = "None has fired on this machine. `kmd hook <event> --explain` shows why one does not."
    yield "Idle triggers", advice, list(map(_trigger, data["idle_triggers"]))
    aliases = [
        one_line(f"{json.dumps(alias, ensure_ascii=False)}: {json.dumps(each['tag'], ensure_ascii=False)}")
        for each in data["tag_variants"]
        for alias in each["aliases"]
    ]
    yield "Tag variants", "Add these under `tags.aliases` in vault.yaml, then `kmd validate --fix`.", aliases
    phrases = [
        one_line(f"{each['phrase']} ({counted(each['pages'], 'page')} of {each['scope'] or 'no scope'})")
        for each in sorted(data["missing_phrases"], key=lambda each: -each["pages"])
    ]
    yield "Phrases that the glossary lacks", "Define those that are terms of the project.", phrases


def _item(page: dict[str, Any], text: str) -> str:
    return one_line(f"{page['file']}{_held_mark(page)}: {clipped(text, 160)}")


def _held_mark(item: dict[str, Any]) -> str:
    return " [held]" if item.get("held") else ""


def _drifted(page: dict[str, Any]) -> str:
    lines = [one_line(sentence(each)) for each in page["evidence"][:_MOST_EVIDENCE]]
    if rest := page["evidence"][_MOST_EVIDENCE:]:
        lines.append(f"and {len(rest)} more")
    return one_line(page["file"] + _held_mark(page)) + ": " + "\n  ".join(lines)


def _duplicates(group: dict[str, Any]) -> str:
    files, similarity = group["files"], group["similarity"]
    degree = "exact" if group["exact"] else f"{similarity:.0%} alike" if similarity else "by `same_as`"
    rest = f", and {len(files) - _MOST_IN_GROUP} more" if len(files) > _MOST_IN_GROUP else ""
    return one_line(f"{', '.join(files[:_MOST_IN_GROUP])}{rest} ({degree}){_held_mark(group)}")


def _trigger(trigger: dict[str, Any]) -> str:
    cause = f": {trigger['cause']}" if trigger["cause"] else ""
    return one_line(f"{trigger['id']} ({trigger['scope']}){cause}")
