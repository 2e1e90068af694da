"""Rules that prove a trigger before it is trusted."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from kmd.config.settings import Config
from kmd.config.triggers import ALL_SCOPES, LISTS, Place, declared
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, cited_rule, config_rule, quoted, tree_rule
from kmd.shell.commands import is_assignment
from kmd.text import words
from kmd.text.globs import Globs
from kmd.text.spelling import suggest
from kmd.triggers import examples, regexes, runs
from kmd.triggers.conditions import CONDITIONS, page_globs
from kmd.triggers.matchers import COMMAND, GLOB, HIT, MATCHERS, MESSAGE, REGEX, WORDS
from kmd.triggers.trigger import Trigger, listed
from kmd.vault.lifecycle import is_retired
from kmd.vault.page import Page

_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u2060\ufeff]"
_REGEX_SYNTAX = r"\\[bsSdw.]|\w\.[*+]|\.\+| \.\* |^!?\^|\$$|\(\?|\||\][*+]|\)[*+?]"
_INSTEAD = {
    "stop": "a stop rule reads `changed: [src], unless: {ran: make test}`, and a call needs `on: pretool`",
    "prompt": "a prompt has `keywords` and `intent`, and a call needs `on: pretool`",
    "pretool": "remove it, or use `on: prompt`",
}


@config_rule("trigger-example", ERROR)
def example_holds(config: Config) -> Problems:
    """A trigger does not match one of its `fires` examples, or matches one of its `passes`.

    A gate that misses lets the call through in silence, and one that matches too much stops honest work.

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: force, on: pretool, enforce: block, reason: No., command: 'git push --force',
               examples: {fires: [git push -f]}}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: force, on: pretool, enforce: block, reason: No., command: 'git push (--force|-f)',
               examples: {fires: [git push -f], passes: [git push]}}
    """
    for place, trigger in declared(config):
        for expectation, cases in trigger.written.get("examples", {}).items():
            for position, example in enumerate(cases):
                if problem := _disproof(trigger, example, should_fire=expectation == "fires"):
                    line = config.line_of(*place, "examples", expectation, position)
                    yield Problem(line, f'trigger "{trigger.id}" {problem}', "fix the matcher or the example")


@config_rule("trigger-never-fires", WARNING)
def can_fire(config: Config) -> Problems:
    """A trigger, or a part of it, can have no effect.

    It is listed under a scope that does not exist, has a key that its event ignores, blocks a prompt, has a
    `when` that is only text, has globs that only exclude, has a `runs` that is really a regex or a shell
    line, has a no-break space in a pattern or glob, or has a JavaScript regex that Python cannot match in the
    same way.

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: release, on: pretool, enforce: inject, text: Check., tool: Bash, keywords: [release]}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: release, on: prompt, enforce: inject, text: Check., keywords: [release]}
    """
    for key in LISTS:
        for scope in config.values.get(key, {}):
            if scope not in config.scopes and scope != ALL_SCOPES:
                message = f"no scope is named {quoted(scope)}, so its triggers never fire"
                remedy = suggest(scope, [*config.scopes, ALL_SCOPES])
                yield Problem(config.line_of(key, scope), message, remedy)
    for place, trigger in declared(config):
        for key, problem, remedy in _dead_parts(config, place, trigger):
            yield Problem(config.line_of(*place, key), f'trigger "{trigger.id}": {problem}', remedy)


@tree_rule("trigger-vacuous", WARNING)
def has_pages_to_compare(config: Config, files: Collection[str]) -> Problems:
    """A `than` glob of a trigger's `when` matches no page. With nothing to compare, the trigger is silent.

    Given `notes/a.md`:

        ---
        title: A
        tags: [cache]
        updated: 2026-01-02
        ---

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: retro, on: pretool, enforce: block, reason: Retro first., command: git tag,
               when: {name: newer-than, fresh: [notes/retro-*.md], than: [note/*.md]}}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: retro, on: pretool, enforce: block, reason: Retro first., command: git tag,
               when: {name: newer-than, fresh: [notes/retro-*.md], than: [notes/*.md]}}
    """
    for place, trigger in declared(config):
        when = trigger.written.get("when")
        for glob in when["than"] if isinstance(when, dict) else ():
            wanted = page_globs([glob])
            if wanted and not any(file.endswith(".md") and file in wanted for file in files):
                message = f'trigger "{trigger.id}": no page matches {quoted(glob)}'
                yield Problem(config.line_of(*place, "when"), message, "write the glob from the vault's root")


@cited_rule("trigger-page", WARNING)
def page_is_live(config: Config, page_named: Callable[[str], Page | None]) -> Problems:
    """The `page` that explains a trigger is gone or retired. The rule may have outlived its reason.

    Given `notes/logging.md`:

        ---
        title: Logging
        tags: [cache]
        updated: 2026-01-02
        ---

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: debug, on: pretool, enforce: block, reason: Use the logger., adds: debugger, page: logs}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: debug, on: pretool, enforce: block, reason: Use the logger., adds: debugger, page: logging}
    """
    for place, trigger in declared(config):
        name = trigger.written.get("page")
        if name and (not (page := page_named(name)) or is_retired(page)):
            problem = f"its page {page.path} is retired" if page else f"no page is named {quoted(name)}"
            remedy = "name the page that explains it now, or remove the trigger"
            line, others = config.line_of(*place, "page"), (page.path,) if page else ()
            yield Problem(line, f'trigger "{trigger.id}": {problem}', remedy, others=others)


def _disproof(trigger: Trigger, example: str | dict[str, Any], *, should_fire: bool) -> str | None:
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


def _dead_parts(config: Config, place: Place, trigger: Trigger) -> Iterator[tuple[str, str, str]]:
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
