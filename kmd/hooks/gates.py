"""The walk over the triggers, for prompt and pretool. Its trace is what `--explain` prints."""

import time
from collections.abc import Callable

from kmd.config.triggers import effective, read_trigger_file
from kmd.errors import KmdError
from kmd.harness.event import PROMPT
from kmd.harness.reply import Reply
from kmd.hooks.request import Situation
from kmd.lean_typing import Any
from kmd.triggers.matchers import Prompt, match_call, match_prompt
from kmd.triggers.trigger import Trigger

Step = dict[str, Any]


def walk(at: Situation) -> tuple[Reply, dict[str, Any]]:
    triggers, repeats = effective(at.config, at.scope, _from_file(at))
    for id in repeats:
        at.warn(f'more than one trigger is named "{id}"; only the first counts')
    match = _prompt_matcher(at) if at.event.name == PROMPT else _call_matcher(at)
    steps = [match(trigger) for trigger in triggers]
    due = [
        (trigger, step) for trigger, step in zip(triggers, steps, strict=True) if _is_due(at, trigger, step)
    ]
    # Kiro passes on nothing but the reasons of a denial, so a reminder is kept for the next call.
    hushed = at.options.harness == "kiro" and any(trigger.blocks for trigger, _ in due)

    reply = Reply()
    classes = {"block": reply.objections, "inject": reply.context, "warn": reply.warnings}
    for trigger, step in due:
        is_block = trigger.blocks
        step["dedup"] = "suppressed" if hushed and not is_block else _dedup(at, trigger)
        step["fired"] = step["dedup"] != "suppressed"
        said, text = classes[trigger.enforce], trigger.message
        if step["fired"] and text not in said:
            said.append(text)
    for step in steps:
        if step["considered"]:
            step.setdefault("fired", False)
    return reply, {"event": at.event.name, "scope": at.scope, "duplicates": repeats, "triggers": steps}


def _from_file(at: Situation) -> list[Trigger]:
    try:
        return read_trigger_file(at.options.triggers, at.root) if at.options.triggers else []
    except KmdError as error:
        at.warn(f"--triggers is ignored: {error}")
        return []


def _prompt_matcher(at: Situation) -> Callable[[Trigger], Step]:
    prompt = Prompt(at.event.text("prompt"))

    def match(trigger: Trigger) -> Step:
        if trigger.on != "prompt" or trigger.blocks:
            return {"id": trigger.id, "considered": False}
        try:
            verdicts = match_prompt(trigger, prompt)
        except Exception as error:
            verdicts = {"keywords": _skip(at, trigger, error), "intent": "error"}
        return {"id": trigger.id, "considered": True, **verdicts, "matched": "hit" in verdicts.values()}

    return match


def _call_matcher(at: Situation) -> Callable[[Trigger], Step]:
    def match(trigger: Trigger) -> Step:
        if trigger.on != "pretool":
            return {"id": trigger.id, "considered": False}
        try:
            verdict = match_call(trigger, at.call)
        except Exception as error:
            verdict = _skip(at, trigger, error)
        return {"id": trigger.id, "enforce": trigger.enforce, "considered": True, "matcher": verdict}

    return match


def _skip(at: Situation, trigger: Trigger, error: Exception) -> str:
    """Whatever goes wrong with one trigger, the other gates must still answer."""
    at.warn(f'trigger "{trigger.id}" is skipped: {error}')
    return "error"


def _is_due(at: Situation, trigger: Trigger, step: Step) -> bool:
    if not (step.get("matched") or step.get("matcher") == "hit"):
        return False
    if "when" not in trigger.written:
        return True
    from kmd.hooks.freshness import verdict

    try:
        step["when"] = verdict(at.root, trigger.written["when"], keep=not at.is_probe)
    except (KmdError, OSError) as error:
        _skip(at, trigger, error)
        step["when"] = "unknown"
    return bool(step["when"] == "unmet")


def _dedup(at: Situation, trigger: Trigger) -> str:
    policy: Any = "exempt" if trigger.blocks else trigger.dedup
    if policy in ("exempt", "never"):
        # An event comes twice where both a plugin and the user's settings register kmd.
        occasion = None if at.is_probe else at.event.occasion
        is_first = not occasion or at.memory.claim(f"{trigger.id}@{occasion}", lasting=True)
        outcome = policy if is_first or policy == "exempt" else "suppressed"
    else:
        bucket = "" if policy == "session" else f"@{int(time.time() // (policy['minutes'] * 60))}"
        is_first = at.memory.claim(trigger.id + bucket)
        outcome = "fresh" if is_first else "suppressed"
    if is_first and not at.is_probe:
        from kmd.hooks.firings import record_firing

        try:
            record_firing(at.root, trigger.id)
        except OSError as error:
            at.warn(f"cannot record that a trigger fired ({error.strerror or error})")
    return str(outcome)
