"""Rules that prove a trigger before it is trusted."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from kmd.config.settings import Config
from kmd.config.triggers import ALL_SCOPES, LISTS, Place, declared
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, config_rule, quoted, tree_rule
from kmd.text import words
from kmd.text.globs import Globs
from kmd.text.spelling import suggest
from kmd.triggers import regexes
from kmd.triggers.call import Call
from kmd.triggers.conditions import page_globs
from kmd.triggers.matchers import GLOB, HIT, MATCHERS, REGEX, WORDS, Matcher, Prompt, match_call, match_prompt
from kmd.triggers.trigger import Trigger

# Examples run where no file is, so that they mean the same in every clone.
_NOWHERE = os.path.abspath("/kmd-example-project")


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
        for expectation, examples in trigger.written.get("examples", {}).items():
            for position, example in enumerate(examples):
                if problem := _disproof(trigger, example, should_fire=expectation == "fires"):
                    line = config.line_of(*place, "examples", expectation, position)
                    yield Problem(line, f'trigger "{trigger.id}" {problem}', "fix the matcher or the example")


@config_rule("trigger-never-fires", WARNING)
def can_fire(config: Config) -> Problems:
    """A trigger, or a part of it, can have no effect.

    It is listed under a scope that does not exist, has a key that its event ignores, blocks a prompt, has a
    `when` that is only text, has globs that only exclude, or has a JavaScript regex that Python cannot match
    in the same way.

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


def _disproof(trigger: Trigger, example: str | dict[str, Any], *, should_fire: bool) -> str | None:
    shown = quoted(example if isinstance(example, str) else f"{example['tool']} {example['input']}")
    if trigger.on == "prompt" and not isinstance(example, str):
        return f"is for prompts, but {shown} is a tool call"
    try:
        verdict = _verdict(trigger, example)
    except regexes.Unusable as error:
        return f"cannot judge {shown}: {error}"
    if (verdict == HIT) == should_fire:
        return None
    if should_fire:
        return f"should fire on {shown}, but does not ({verdict})"
    return f"should pass {shown}, but fires"


def _verdict(trigger: Trigger, example: Any) -> str:
    if trigger.on == "prompt":
        return HIT if HIT in match_prompt(trigger, Prompt(example)).values() else "miss"
    if isinstance(example, str):
        example = {"tool": "Bash", "input": {"command": example}}
    return match_call(trigger, Call(example["tool"], example["input"], _NOWHERE, lambda: [_NOWHERE]))


def _dead_parts(config: Config, place: Place, trigger: Trigger) -> Iterator[tuple[str, str, str]]:
    """Yield each key that can have no effect, with the problem and the remedy."""
    for matcher in MATCHERS:
        if matcher.event == trigger.on:
            yield from ((matcher.key, *fault) for fault in _dead_values(matcher, trigger.values(matcher.key)))
        elif matcher.key in trigger.written:
            yield matcher.key, f"`{matcher.key}` means nothing with `on: {trigger.on}`", "remove it"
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


def _dead_values(matcher: Matcher, values: Sequence[str]) -> Iterator[tuple[str, str]]:
    if matcher.takes == GLOB and values and not Globs(values):
        yield f"`{matcher.key}` only excludes files", "add a glob of those to match"
    for value in values:
        if matcher.takes == WORDS and not words.split(value):
            yield f"{quoted(value)} has no word in it", "use `intent` for punctuation"
        elif matcher.takes == REGEX and (reason := regexes.incompatibility(value)):
            yield f"it is off, since /{value}/ has no equal in Python: {reason}", "rewrite it"
