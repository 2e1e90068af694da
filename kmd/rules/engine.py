"""Run the rules. They are grouped by what they read, which decides how long their findings can be cached."""

from collections.abc import Collection
from typing import Any

from kmd.config.settings import CONFIG_FILE, Config
from kmd.rules import fields, files, links, memory, placement, references, timestamps, triggers, vocabulary
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Linked, Neighbours
from kmd.rules.rule import Problem, Rule
from kmd.vault import paths
from kmd.vault.page import Flaw, Page

PAGE_RULES: list[Rule[[Page, Config]]] = [
    *fields.PAGE_RULES,
    *timestamps.PAGE_RULES,
    *placement.PAGE_RULES,
    *vocabulary.PAGE_RULES,
    *references.PAGE_RULES,
    *memory.PAGE_RULES,
]
LINK_RULES: list[Rule[[Linked, Neighbours]]] = [*links.LINK_RULES, *references.LINK_RULES]
CLOCK_RULES: list[Rule[[Page, float]]] = [*timestamps.CLOCK_RULES]
CONFIG_RULES: list[Rule[[Config]]] = [*triggers.CONFIG_RULES]
TREE_RULES: list[Rule[[Config, Collection[str]]]] = [*vocabulary.TREE_RULES, *triggers.TREE_RULES]

_GROUPS: list[list[Rule[Any]]] = [
    files.FLAW_RULES,
    PAGE_RULES,
    LINK_RULES,
    CLOCK_RULES,
    CONFIG_RULES,
    TREE_RULES,
]
RULES = {rule.id: rule for group in _GROUPS for rule in group}


def is_managed(page: Page) -> bool:
    """Whether the vault's vocabulary and required keys apply."""
    return page.parsed and not page.library and not paths.is_primer(page.path)


def check_page(page: Page, config: Config) -> list[Finding]:
    findings = [finding for flaw in page.flaws for finding in report(page.path, flaw, config, page.library)]
    if is_managed(page):
        for rule in PAGE_RULES:
            if problems := list(rule.check(page, config)):
                findings += rule.findings(problems, page.path, config.rules)
    return findings


def check_links(linked: Linked, vault: Neighbours, config: Config) -> list[Finding]:
    """Run the link rules on a page. Repeats of one link's problem within a line count once."""
    page = linked.page
    # Most links are plain and sound, and no rule need look at those.
    doubtful = [
        (link, found)
        for link, found in linked.links
        if link.field or link.fragment or found.rivals or not found.path
    ]
    findings = []
    for rule in LINK_RULES if doubtful else ():
        if problems := list(rule.check(Linked(page, doubtful), vault)):
            findings += rule.findings(dict.fromkeys(problems), page.path, config.rules, page.library)
    return findings


def check_clock(page: Page, now: float, config: Config) -> list[Finding]:
    return [
        found
        for rule in CLOCK_RULES
        for found in rule.findings(rule.check(page, now), page.path, config.rules)
    ]


def clock_matters_until(page: Page) -> float:
    return timestamps.skewed_until(page) if is_managed(page) else 0


def check_config(config: Config) -> list[Finding]:
    return [
        found
        for rule in CONFIG_RULES
        for found in rule.findings(rule.check(config), CONFIG_FILE, config.rules)
    ]


def check_tree(config: Config, files: Collection[str]) -> list[Finding]:
    problems = ((rule, rule.check(config, files)) for rule in TREE_RULES)
    return [found for rule, each in problems for found in rule.findings(each, CONFIG_FILE, config.rules)]


def report(path: str, flaw: Flaw, config: Config, library: bool = False) -> list[Finding]:
    """Turn a flaw into a finding, unless its rule is off."""
    problem = Problem(flaw.line, flaw.message)
    return RULES[flaw.rule].findings([problem], path, config.rules, library)
