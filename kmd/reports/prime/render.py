"""Render a scope's briefing as Markdown, within a budget."""

import re
from typing import Any

from kmd.code.drift import drift_summary
from kmd.config.settings import Config
from kmd.errors import KmdError
from kmd.reports.prime.budget import Section, fit
from kmd.text.terminal import clipped, counted
from kmd.vault.lifecycle import held_mark, is_held

DEFAULT_BUDGET = 2000

_IDENTITY, _BINDING, _PRIMER, _RELEVANT, _DECISIONS, _WORK, _REMEMBERED, _VOCABULARY, _REST = range(9)
_FOOTER = (
    "---\nBefore writing a page, read `wiki://authoring` (or run `kmd resource wiki://authoring`). "
    "After edits, `kmd validate` lists errors and `kmd sync` publishes."
)
_BYTES_PER_TOKEN = 4
_LARGER = "raise `budget`"
_SEARCH_MEMORIES = "`kmd prime --json` lists all"
_EPISODES = 2


def briefing(data: dict[str, Any], config: Config, budget: int = DEFAULT_BUDGET) -> str:
    if budget < 1:
        raise KmdError("budget must be a positive number of tokens")
    lines = _Lines(data)
    folder = f"projects/{data['scope']}"
    counts = " | ".join(f"{kind}: {count}" for kind, count in data["counts"].items())
    header = lines.header()
    sections = [
        Section("\n".join(header[:-1]), header[-1:], "run `kmd config`", _IDENTITY),
        Section("## Held", _held(data), "run `kmd validate`", _IDENTITY),
        Section(
            "## Primer" + lines.front_mark("primer"),
            _paragraphs(data["primer"]),
            f"open {folder}/primer.md",
            _PRIMER,
        ),
        Section(
            "## Active Decisions", lines.decisions(), "`search` with kind adr, status active", _DECISIONS
        ),
        Section("## Constraints", lines.memories("constraint"), _SEARCH_MEMORIES, _BINDING),
        Section("## Open Questions", lines.memories("question"), _SEARCH_MEMORIES, _BINDING),
        Section("## Beliefs", lines.memories("belief"), _SEARCH_MEMORIES, _REMEMBERED),
        Section("## Facts", lines.memories("fact"), "`search`", _REST),
        Section("## Last Episodes", lines.memories("episode")[:_EPISODES], _LARGER, _REMEMBERED),
        Section("## Drifted", lines.drifted(), "run `kmd reflect`", _REMEMBERED),
        Section("## Current Plan", lines.plan(), _LARGER, _WORK),
        Section("## Open Work", lines.work(), "`search` with kind story, status active", _WORK),
        Section("## Pages", [counts] if counts else [], _LARGER, _REST),
        Section("## Vocabulary", lines.vocabulary(config), lines.rest_of_vocabulary(), _VOCABULARY, 3),
        Section("## Tags", [", ".join(data["top_tags"])] if data["top_tags"] else [], _LARGER, _REST),
        Section("## Hubs", lines.hubs(), _LARGER, _REST),
        Section("## Recent", lines.recent(), _LARGER, _REST),
        Section(
            f'## Relevant (task: "{clipped(data["task"], 80)}")', lines.relevant(), "`search`", _RELEVANT
        ),
        Section("## Cross-scope", lines.cross_scope(), _LARGER, _REST),
    ]
    return "\n\n".join([*fit(sections, budget * _BYTES_PER_TOKEN - len(_FOOTER) - 1), _FOOTER])


class _Lines:
    """Builds the lines of each section."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self._held, self._outdated = set(data["held_paths"]), set(data["outdated"])
        self._drifted = {page["path"] for page in data["drifted"]}

    def header(self) -> list[str]:
        data = self._data
        heading = f"# {data['scope'] or 'Pages with no scope'}"
        if data["phase"] is not None:
            heading += f" — Phase {data['phase']}" + (
                f" ({data['methodology']})" if data["methodology"] else ""
            )
        lines = [heading, clipped(data["summary"], 400)] if data["summary"] else [heading]
        lines[-1] += self.front_mark("index")
        return [*lines, f"Vault root: `{data['vault_root']}`"]

    def decisions(self) -> list[str]:
        adrs = [self._item(adr["path"], adr["summary"] or adr["title"]) for adr in self._data["active_adrs"]]
        return adrs + self.memories("decision")

    def memories(self, type: str) -> list[str]:
        return [
            self._item(page["path"], _confidence(page) + (page["summary"] or page["title"]))
            for page in self._data["memories"][type]
        ]

    def drifted(self) -> list[str]:
        unknown = [f"Drift is unknown: {reason}." for reason in self._data["drift_unknown"]]
        return unknown + [
            f"- {self._marked(page['path'])}: {drift_summary(page['commits'], page['matches_nothing'])}"
            for page in self._data["drifted"]
        ]

    def plan(self) -> list[str]:
        plan = self._data["current_plan"]
        return [self._item(plan["path"], plan["title"]).removeprefix("- ")] if plan else []

    def work(self) -> list[str]:
        return [
            self._item(story["path"], f"{clipped(story['title'], 80)} ({self._state(story)})")
            for story in self._data["open_work"]
        ]

    def vocabulary(self, config: Config) -> list[str]:
        lists = {"kinds": config.kinds, "statuses": config.statuses, "tags": config.canonical_tags}
        glossary = _paragraphs(self._data["glossary"])
        first = [f"\n{glossary[0]}{self.front_mark('glossary')}"] if glossary else []
        return [*(f"{name}: {', '.join(words)}" for name, words in lists.items()), *first, *glossary[1:]]

    def rest_of_vocabulary(self) -> str:
        return (
            f"open projects/{self._data['scope']}/glossary.md"
            if self._data["glossary"]
            else "read `wiki://authoring`"
        )

    def hubs(self) -> list[str]:
        return [f"- {self._named(hub['path'])} ({hub['inbound']} inbound)" for hub in self._data["hub_pages"]]

    def recent(self) -> list[str]:
        return [
            f"- [{edit['date']}] {self._named(edit['path'])} {edit['operation']}"
            for edit in self._data["recent"]
        ]

    def relevant(self) -> list[str]:
        return [
            self._item(hit["path"], _retirement(hit) + (hit["summary"] or hit["title"]))
            for hit in self._data["relevant"]
        ]

    def cross_scope(self) -> list[str]:
        return [
            f"- {self._named(edge['from_path'])} → {self._named(edge['to_path'])}"
            for edge in self._data["cross_scope"]
        ]

    def _item(self, path: str, text: str) -> str:
        return f"- {self._named(path)}: {clipped(text, 380)}"

    def _named(self, path: str) -> str:
        return self._marked(path) + (" [drifted]" if path in self._drifted else "")

    def _marked(self, path: str) -> str:
        return path + self._held_mark(path)

    def front_mark(self, name: str) -> str:
        return self._held_mark(f"projects/{self._data['scope']}/{name}.md")

    def _held_mark(self, path: str) -> str:
        return held_mark(is_held(path, self._held), is_held(path, self._outdated)) if self._held else ""

    def _state(self, story: dict[str, Any]) -> str:
        parts = [story["triage_state"]] if story["triage_state"] else []
        if story["blocked_by"]:
            parts.append(f"blocked by {', '.join(map(self._marked, story['blocked_by']))}")
        if story["unticked"]:
            parts.append(f"{len(story['unticked'])} of {counted(story['slices'], 'slice')} left")
        if story["unticked"] and not story["blocked_by"]:
            parts.append(f"next: {clipped(story['unticked'][0], 110)}")
        return "; ".join(parts)


def _held(data: dict[str, Any]) -> list[str]:
    if not (held := data["held"]):
        return []
    pages = counted(held["count"], "page is", "pages are")
    return [
        f"{pages} held for errors, so missing or out of date here; `kmd validate` says why.",
        *(f"- {path}" for path in held["paths"]),
    ]


def _confidence(page: dict[str, Any]) -> str:
    return "" if page["confidence"] is None else f"(confidence {page['confidence']:g}) "


def _retirement(hit: dict[str, Any]) -> str:
    if hit["superseded_by"]:
        return f"(superseded by {hit['superseded_by']}) "
    return f"({hit['status']}) " if hit["retired"] else ""


def _paragraphs(text: str) -> list[str]:
    """Split text into lines, joining each heading and blank line to the next, so that no cut ends on one."""
    if re.fullmatch(r"(?:#+ .*+|\n)*+", text):  # a template that nobody has filled in
        return []
    return [found[0].removeprefix("\n") for found in re.finditer(r"\n?(?:(?:#+ .*)?\n)*+.+", text)]
