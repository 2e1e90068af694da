"""Run the rules."""

from collections.abc import Callable, Collection

from kmd.config.rule_ids import RULE_IDS
from kmd.config.settings import CONFIG_FILE, Config

# Importing a module of rules adds them to their groups.
from kmd.rules import (  # noqa: F401
    fields,
    files,
    links,
    memory,
    placement,
    plans,
    references,
    timestamps,
    triggers,
    vocabulary,
)
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Linked, Neighbours
from kmd.rules.rule import (
    Plan,
    Problem,
    cited_rule,
    clock_rule,
    config_rule,
    link_rule,
    page_rule,
    plan_rule,
    tree_rule,
)
from kmd.rules.secrets import SECRET
from kmd.vault import paths
from kmd.vault.page import Flaw, Page

_GROUPS = (
    files.FLAW_RULES,
    [SECRET],
    page_rule,
    link_rule,
    plan_rule,
    clock_rule,
    config_rule,
    cited_rule,
    tree_rule,
)
RULES = {rule.id: rule for group in _GROUPS for rule in group}
page_rule.sort(key=lambda rule: RULE_IDS.index(rule.id))  # whichever module was imported first


def is_managed(page: Page) -> bool:
    """Whether the vault's vocabulary and required keys apply."""
    return page.parsed and not page.library and not paths.is_primer(page.path)


def check_page(page: Page, config: Config) -> list[Finding]:
    findings = [finding for flaw in page.flaws for finding in report(page.path, flaw, config, page.library)]
    return findings + page_rule.run(page.path, config, page, config) if is_managed(page) else findings


def check_links(linked: Linked, vault: Neighbours, config: Config) -> list[Finding]:
    """Run the link rules on a page. Repeats of one link's problem within a line count once."""
    page = linked.page
    # Most links are plain and sound, and no rule need look at those.
    doubtful = [
        (link, found)
        for link, found in linked.links
        if link.field or link.fragment or found.rivals or found.miscased or not found.path
    ]
    findings = []
    for rule in link_rule if doubtful else ():
        if problems := list(rule.check(Linked(page, doubtful), vault)):
            findings += rule.findings(dict.fromkeys(problems), page.path, config, page.library)
    return findings


def check_plan(plan: Plan, config: Config) -> list[Finding]:
    return plan_rule.run(plan.page.path, config, plan)


def check_clock(page: Page, now: float, config: Config) -> list[Finding]:
    return clock_rule.run(page.path, config, page, now)


def clock_matters_until(page: Page) -> float:
    return timestamps.skewed_until(page) if is_managed(page) else 0


def check_config(config: Config) -> list[Finding]:
    return config_rule.run(CONFIG_FILE, config, config)


def check_cited(config: Config, page_named: Callable[[str], Page | None]) -> list[Finding]:
    return cited_rule.run(CONFIG_FILE, config, config, page_named)


def check_tree(config: Config, files: Collection[str]) -> list[Finding]:
    return tree_rule.run(CONFIG_FILE, config, config, files)


def report(path: str, flaw: Flaw, config: Config, library: bool = False) -> list[Finding]:
    """Turn a flaw into a finding, unless its rule is off."""
    return RULES[flaw.rule].findings([Problem(flaw.line, flaw.message)], path, config, library)
