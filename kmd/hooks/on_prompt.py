"""prompt: point to the pages that match strongly, where `recall:` is set."""

from kmd.hooks.on_pretool import GOVERNS
from kmd.hooks.request import Situation
from kmd.hooks.trail import note_pages
from kmd.index.refresh import consult
from kmd.search.recall import DEFAULT_BUDGET, HEADING, recall, within
from kmd.vault.one_liner import openable

_RECALLED = "recalled@"


def recall_on_prompt(at: Situation) -> list[str]:
    """The topic has changed when the best page is a new one. That needs no record of earlier prompts."""
    found = consult(at.config, lambda snapshot: recall(snapshot, at.event.text("prompt"), at.scope))
    new = [each for each in found if not any(at.memory.has(key + each.path) for key in (_RECALLED, GOVERNS))]
    if not new or at.memory.has(_RECALLED + found[0].path):
        return []
    lines = {each.path: f"- {openable(at.root, each.path, at.cwd)}: {each.card}" for each in new}
    fitted = within(lines, at.config.values["recall"].get("budget", DEFAULT_BUDGET))
    told = [path for path in fitted if at.memory.claim(_RECALLED + path)]
    note_pages(at, told)
    return [HEADING, *(fitted[path] for path in told)] if told else []
