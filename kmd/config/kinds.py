"""The built-in kinds of page: where each lives, what it must say, and its template."""

import re

from kmd.config.settings import Config
from kmd.lean_typing import NamedTuple


class Kind(NamedTuple):
    signal: str  # what such a page is for
    where: str  # `{x}` stands for one or more characters within a path segment
    enforced: bool = False  # whether a page must lie there
    required: str = ""  # keys, with spaces between
    template: str = ""

    @property
    def glob(self) -> str:
        return re.sub(r"\{\w+\}", "*", self.where)


_SCOPED = "title kind scope status summary updated"

KINDS = {
    "project": Kind(
        "What a project is, and where it stands", "projects/{scope}/index.md", True,
        f"{_SCOPED} methodology phase repo", "project-index.md",
    ),
    "spec": Kind(
        "How a system behaves today", "projects/{scope}/spec/spec-{slug}.md", True,
        f"{_SCOPED} sources", "project-spec.md",
    ),
    "adr": Kind(
        "A decision, and the options that lost", "projects/{scope}/adr/adr-{slug}.md", True,
        "title kind scope status updated", "project-adr.md",
    ),
    "plan": Kind(
        "A stretch of work, listing its stories", "projects/{scope}/plan/plan-{slug}.md", True,
        _SCOPED, "project-plan.md",
    ),
    "story": Kind(
        "One need of a user, with scenarios and slices", "projects/{scope}/plan/{plan}/story-{slug}.md", True,
        "title kind scope status updated parent triage_state category blocked_by sources", "project-story.md",
    ),
    "ops": Kind(
        "Steps to run, deploy or repair something", "projects/{scope}/ops/ops-{slug}.md", True,
        _SCOPED, "project-ops.md",
    ),
    "topic": Kind(
        "The way into an area of research", "research/{topic}/index.md", True,
        "title kind status summary updated confidence", "research-index.md",
    ),
    "article": Kind(
        "Your own account of a subject", "research/{topic}/{slug}.md", False,
        "title kind status updated", "research-article.md",
    ),
    "src": Kind(
        "What an outside source says, with its citation", "research/{topic}/src-{slug}.md", True,
        "title kind topic status summary updated", "research-src.md",
    ),
    "note": Kind(
        "Anything worth keeping that fits no other kind", "notes/{slug}.md", False,
        "title updated", "note.md",
    ),
    "artifact": Kind(
        "A deployment's configuration, by version", "projects/{scope}/ops/{deployment}/{slug}.md",
    ),
    "prompt": Kind(
        "A model's prompt, by version", "projects/{scope}/ops/{deployment}/prompts/{role}/{slug}.md",
    ),
    "intent": Kind(
        "An idea or observation that nobody has triaged", "projects/{scope}/intent/intent-{slug}.md", True,
        f"{_SCOPED} origin sightings", "project-intent.md",
    ),
    "glossary": Kind(
        "The words that a project uses", "projects/{scope}/glossary.md", True,
        _SCOPED, "project-glossary.md",
    ),
}  # fmt: skip


def custom_kinds(config: Config) -> list[str]:
    return [name for name in config.described_kinds if name not in KINDS]
