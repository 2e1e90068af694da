"""Find what is wrong with one trigger. This loads every matcher, so only a changed config imports it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kmd.config.settings import Config
from kmd.config.triggers import ALL_SCOPES, Place
from kmd.rules.rule import quoted
from kmd.shell.commands import is_assignment
from kmd.text import words
from kmd.text.globs import Globs
from kmd.triggers import examples, regexes, runs
from kmd.triggers.conditions import CONDITIONS
from kmd.triggers.matchers import COMMAND, GLOB, HIT, MATCHERS, MESSAGE, REGEX, WORDS
from kmd.triggers.trigger import Trigger, listed

_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u2060\ufeff]"
_REGEX_SYNTAX = r"\\[bsSdw.]|\w\.[*+]|\.\+| \.\* |^!?\^|\$$|\(\?|\||\][*+]|\)[*+?]"
_INSTEAD = {
    "stop": "a stop rule reads `changed: [src], unless: {ran: make test}`, and a call needs `on: pretool`",
    "prompt": "a prompt has `keywords` and `intent`, and a call needs `on: pretool`",
    "pretool": "remove it, or use `on: prompt`",
}


def disproof(trigger: Trigger, example: str | dict[str, Any], *, should_fire: bool) -> str | None:
    """Say how an example contradicts its trigger, if it does."""
    shown = quoted(
        example
        if isinstance(example, str)
        else ", ".join(f"{key}: {value}" for key, value in example.items())
    )
    if trigger.on == "prompt" and not isinstance(example, str):
        return f"is for prompts, but {shown} is a tool call"
    try:
        verdict = examples.verdict(trigger, example)
    except regexes.Unusable as error:
        return f"cannot judge {shown}: {error}"
    if (verdict == HIT) == should_fire:
        return None
    if should_fire:
        return f"should fire on {shown}, but does not ({verdict})"
    return f"should pass {shown}, but fires"


def dead_parts(config: Config, place: Place, trigger: Trigger) -> Iterator[tuple[str, str, str]]:
    """Yield each key that can have no effect, with the problem and the remedy."""
    events = {it.key: it.events for it in MATCHERS} | {it.key: it.events for it in CONDITIONS}
    for key in trigger.written:
        if trigger.on not in events.get(key, [trigger.on]):
            yield key, f"`{key}` means nothing with `on: {trigger.on}`", _INSTEAD[trigger.on]
    for key, takes, values in _patterns(trigger):
        if trigger.on in events[key]:
            yield from ((key, *fault) for fault in _dead_values(key, takes, values))
    if trigger.on == "prompt" and trigger.blocks:
        yield "enforce", "a prompt is never blocked", "use inject or warn, or gate the tool call"
    if isinstance(trigger.written.get("when"), str):
        remedy = "write {name: newer-than, fresh: [...], than: [...]}"
        yield "when", "a `when` that is text never holds", remedy
    key, scope, _ = place
    earlier = [*config.values.get("triggers", {}).get(scope, ()), *config.values[key].get(ALL_SCOPES, ())]
    is_repeat = any(other["id"] == trigger.id for other in earlier)
    if is_repeat and key == "triggers_extra" and scope != ALL_SCOPES:
        yield "id", "an earlier trigger for this scope has the same id, and wins", "rename one"


def _patterns(trigger: Trigger) -> Iterator[tuple[str, str, Sequence[str]]]:
    """Yield each list of patterns, with its key and what they are."""
    written = trigger.written
    yield from ((it.key, it.takes, trigger.values(it.key)) for it in MATCHERS if it.takes != MESSAGE)
    yield from (("message", REGEX, listed(value)) for value in written.get("message", {}).values())
    yield "changed", GLOB, trigger.values("changed")
    yield "unless", GLOB, listed(written.get("unless", {}).get("changed"))
    yield "unless", COMMAND, trigger.awaited
    if isinstance(when := written.get("when"), dict):
        yield from (("when", GLOB, when[key]) for key in ("fresh", "than"))


def _dead_values(key: str, takes: str, values: Sequence[str]) -> Iterator[tuple[str, str]]:
    if takes == GLOB and values and not Globs(values):
        yield (
            f"`{key}` only excludes {'branches' if key == 'branch' else 'files'}",
            "add a glob of those to match",
        )
    if takes == COMMAND and values and all(value[0] == "!" for value in values):
        yield f"`{key}` only excludes commands", 'add the one to match, as in [pytest, "!uv run pytest"]'
    for value in values:
        if takes != WORDS and (space := re.search(_ODD_SPACE, value)):
            yield (
                f"{quoted(value)} holds a no-break or invisible space (U+{ord(space[0]):04X})",
                "type it again",
            )
        elif takes == WORDS and not words.split(value):
            yield f"{quoted(value)} has no word in it", "use `intent` for punctuation"
        elif takes == REGEX and (reason := regexes.incompatibility(value)):
            yield f"it is off, since /{value}/ has no equal in Python: {reason}", "rewrite it"
        elif takes == COMMAND:
            yield from _not_a_command(value)


def _not_a_command(value: str) -> Iterator[tuple[str, str]]:
    try:
        spelt = runs.patterns(value.removeprefix("!"))
    except ValueError:
        yield f"{quoted(value)} has an open quote", "close it"
        return
    if not spelt or any(
        is_assignment(each[0]) or {*each} & {"&&", "||", ";", "|", ">", ">>"} for each in spelt
    ):
        yield (
            f"{quoted(value)} is not one command",
            "give a program and its words, as in [make lint, make test]",
        )
    elif re.search(_REGEX_SYNTAX, value):
        remedy = 'write words, as in "git push {--force,-f}", or give the regex to `command`'
        yield f"{quoted(value)} is a regex, not a command in words", remedy
    elif any(word.count("{") != word.count("}") for each in spelt for word in each):
        yield f"{quoted(value)} has an open brace", "inside [...] or {...}, YAML needs quotes around it"
