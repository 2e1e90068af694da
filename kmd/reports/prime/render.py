"""Render a scope's briefing as Markdown, within a budget."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from kmd.code.drift import drift_summary
from kmd.config.settings import Config
from kmd.errors import KmdError
from kmd.reports.prime.budget import Section, fit
from kmd.search.results import successors_text
from kmd.system.paths import path_from, real
from kmd.text.terminal import and_more, clipped, counted, one_line
from kmd.vault import instructions
from kmd.vault.lifecycle import held_mark, is_held

DEFAULT_BUDGET = 2000

_IDENTITY, _BINDING, _RELEVANT, _PRIMER, _DECISIONS, _WORK, _REMEMBERED, _VOCABULARY, _REST = range(9)
_FOOTER = (
    "---\nBefore writing a page, read `wiki://authoring` (or run `kmd resource wiki://authoring`). "
    "After edits, `kmd validate` lists errors and `kmd sync` publishes."
)
_BYTES_PER_TOKEN = 4
_LARGER = "raise `budget`"
_SEARCH_MEMORIES = "`kmd prime --json` lists all"
_EPISODES = 2
_MOST_BLOCKERS = 3
_EMPTY_SECTION = r"(?m)^## .*+\s*+(?=^## |\Z)"
_SMALL = 10  # pages in a scope that needs no overview
_LIBRARY_KINDS = ("doc", instructions.KIND)


def briefing(data: dict[str, Any], config: Config, folder: str, budget: int = DEFAULT_BUDGET) -> str:
    """Render a briefing whose paths open from `folder`."""
    if budget < 1:
        raise KmdError("budget must be a positive number of tokens")
    sections = _sections(data, config, partial(path_from, real(folder), config.root))
    return "\n\n".join([*fit(sections, budget * _BYTES_PER_TOKEN - len(_FOOTER) - 1), _FOOTER])


def _sections(data: dict[str, Any], config: Config, file: Callable[[str], str]) -> list[Section]:
    held, outdated = set(data["held_paths"]), set(data["outdated"])
    drifted = {page["path"] for page in data["drifted"]}
    folder = f"projects/{data['scope']}"

    def mark(path: str) -> str:
        return held_mark(is_held(path, held), is_held(path, outdated)) if held else ""

    def named(path: str) -> str:
        return file(path) + mark(path) + (" [drifted]" if path in drifted else "")

    def item(page: dict[str, Any], prefix: str = "") -> str:
        return f"- {named(page['path'])}: {clipped(prefix + (page.get('summary') or page['title']), 380)}"

    header = _header(data) + mark(f"{folder}/index.md")
    primer = _paragraphs(re.sub(_EMPTY_SECTION, "", data["primer"]).strip())
    primer_path = f"{folder}/primer.md"
    remembered = data["memories"]
    binding = {page["path"] for page in remembered["constraint"]}
    hits = {hit["path"]: hit for hit in data["relevant"] if hit["path"] not in binding}
    decided = {page["path"]: page for page in [*data["active_adrs"], *remembered["decision"]]}
    relevant = [
        item(
            hit,
            f"(active decision) {_confidence(decided[path])}" if path in decided else _retirement(hit),
        )
        for path, hit in hits.items()
    ]
    nearness = {path: place for place, path in enumerate(data["near_task"])}

    def items(pages: Iterable[dict[str, Any]]) -> list[str]:
        ordered = sorted(pages, key=lambda page: nearness.get(page["path"], len(nearness)))
        return [item(page, _confidence(page)) for page in ordered]

    memories = {type: items(pages) for type, pages in remembered.items()}
    decisions = items(page for path, page in decided.items() if path not in hits)
    if unknown := data["adrs_of_unknown_status"]:
        decisions.append(
            f"Records whose status is unknown: {unknown}. `search` with kind adr, status unknown."
        )
    drift = [f"Drift is unknown: {reason}." for reason in data["drift_unknown"]] + [
        f"- {file(page['path'])}{mark(page['path'])}: {clipped(drift_summary(page['evidence']), 380)}"
        for page in data["drifted"]
    ]
    plan = [item(data["current_plan"]).removeprefix("- ")] if data["current_plan"] else []
    work = [f"- {named(it['path'])}: {_progress(it, named)}" for it in data["open_work"]]
    counts = " | ".join(f"{kind}: {count}" for kind, count in data["counts"].items())
    vocabulary = _vocabulary(config, data["glossary"], mark(f"{folder}/glossary.md"))
    more_words = f"open {file(folder)}/glossary.md" if data["glossary"] else "read `wiki://authoring`"
    hubs = [f"- {named(hub['path'])} ({hub['inbound']} inbound)" for hub in data["hub_pages"]]
    tags, edits = ", ".join(data["top_tags"]), data["recent"]
    if tags == (data["scope"] or "").lower():  # only the tag that `init` gave the index
        tags = ""
    if sum(data["counts"].values()) <= _SMALL:
        tags, hubs = "", []
    if sum(count for kind, count in data["counts"].items() if kind not in _LIBRARY_KINDS) <= _SMALL:
        edits = [edit for edit in edits if edit["path"] not in _named_above(data)]
    recent = [f"- [{edit['date']}] {named(edit['path'])} {edit['operation']}" for edit in edits]
    crossing = [f"- {named(edge['from_path'])} → {named(edge['to_path'])}" for edge in data["cross_scope"]]
    return [
        Section(header, [f"Vault root: `{data['vault_root']}`"], "run `kmd config`", _IDENTITY),
        Section("## Held", _held(data), "run `kmd validate`", _IDENTITY),
        Section("## Constraints", memories["constraint"], _SEARCH_MEMORIES, _BINDING),
        Section(f'## Relevant (task: "{clipped(data["task"], 80)}")', relevant, "`search`", _RELEVANT),
        Section("## Active Decisions", decisions, "`search` with kind adr, status active", _DECISIONS),
        Section("## Primer" + mark(primer_path), primer, f"open {file(primer_path)}", _PRIMER),
        Section("## Open Questions", memories["question"], _SEARCH_MEMORIES, _BINDING),
        Section("## Beliefs", memories["belief"], _SEARCH_MEMORIES, _REMEMBERED),
        Section("## Facts", memories["fact"], "`search`", _REST),
        Section("## Last Episodes", memories["episode"][:_EPISODES], _LARGER, _REMEMBERED),
        Section("## Drifted", drift, "run `kmd reflect`", _REMEMBERED),
        Section("## Current Plan", plan, _LARGER, _WORK),
        Section("## Open Work", work, "`search` with kind story, status active", _WORK),
        Section("## Pages", [counts] if counts else [], _LARGER, _REST),
        Section("## Vocabulary", vocabulary, more_words, _VOCABULARY, 3),
        Section("## Tags", [tags] if tags else [], _LARGER, _REST),
        Section("## Hubs", hubs, _LARGER, _REST),
        Section("## Recent", recent, _LARGER, _REST),
        Section("## Cross-scope", crossing, _LARGER, _REST),
    ]


def _named_above(data: dict[str, Any]) -> set[str]:
    """Return the pages that the sections before Recent name, or are taken from."""
    lists = [data["active_adrs"], data["relevant"], data["open_work"], *data["memories"].values()]
    pages = [data["current_plan"], *(page for listed in lists for page in listed)]
    front = {f"projects/{data['scope']}/{name}.md" for name in ("index", "glossary")}
    return front.union(page["path"] for page in pages if page)


def _header(data: dict[str, Any]) -> str:
    heading = f"# {data['scope'] or 'Pages with no scope'}"
    if data["phase"] is not None:
        heading += f" — Phase {data['phase']}" + (f" ({data['methodology']})" if data["methodology"] else "")
    return f"{heading}\n{clipped(data['summary'], 400)}" if data["summary"] else heading


def _vocabulary(config: Config, language: str, mark: str) -> list[str]:
    lists = {"kinds": config.kinds, "statuses": config.statuses, "tags": config.canonical_tags}
    glossary = _paragraphs(language)
    first = [f"\n{glossary[0]}{mark}"] if glossary else []
    return [*(f"{name}: {', '.join(words)}" for name, words in lists.items() if words), *first, *glossary[1:]]


def _progress(story: dict[str, Any], named: Callable[[str], str]) -> str:
    parts = [clipped(story["triage_state"], 40)] if story["triage_state"] else []
    if blockers := story["blocked_by"]:
        listed = and_more([*map(named, blockers[:_MOST_BLOCKERS])], len(blockers))
        parts.append(one_line(f"blocked by {listed}"))
    if story["unticked"]:
        parts.append(f"{len(story['unticked'])} of {counted(story['slices'], 'slice')} left")
    if story["unticked"] and not story["blocked_by"]:
        parts.append(f"next: {clipped(story['unticked'][0], 110)}")
    return f"{clipped(story['title'], 80)} ({'; '.join(parts)})"


def _held(data: dict[str, Any]) -> list[str]:
    if not (held := data["held"]):
        return []
    pages = counted(held["count"], "page is", "pages are")
    return [
        f"{pages} held for errors, so missing or out of date here; `kmd validate` says why.",
        *(f"- {file}" for file in held["files"]),
    ]


def _confidence(page: dict[str, Any]) -> str:
    return "" if page.get("confidence") is None else f"(confidence {page['confidence']:g}) "


def _retirement(hit: dict[str, Any]) -> str:
    if hit["superseded_by"]:
        return f"(superseded by {successors_text(hit)}) "
    return f"({hit['status']}) " if hit["retired"] else ""


def _paragraphs(text: str) -> list[str]:
    """Split text into lines, joining each heading and blank line to the next, so that no cut ends on one."""
    if re.fullmatch(r"(?:#+ .*+|\n)*+", text):  # a template that nobody has filled in
        return []
    return [found[0].removeprefix("\n") for found in re.finditer(r"\n?(?:(?:#+ .*)?\n)*+.+", text)]
