"""Evaluate the triggers on a prompt or a tool call. The trace is what `--explain` prints."""

import time

from kmd.config.triggers import effective, read_trigger_file, unshared
from kmd.errors import KmdError
from kmd.harness.event import PRETOOL, PROMPT
from kmd.harness.reply import Reply
from kmd.hooks.judges import call_judges, standing_judges, with_own
from kmd.hooks.request import Request
from kmd.hooks.turns import DIRTY, may_hide_changes, note_event, turn
from kmd.lean_typing import Any
from kmd.triggers.matchers import HIT, Prompt, match_call, match_prompt, offences_of
from kmd.triggers.trigger import Trigger

Trace = dict[str, Any]
_TIMED_OUT = "timeout"
_CONDITIONS = {"changed", "unless", "when"}  # their table is loaded only for a trigger that has one


def evaluate(request: Request) -> Reply:
    """Evaluate the triggers where the agent stands and, for a call, those of whoever owns its files."""
    reply = Reply()
    reply.trace = {"event": request.event.name, "scope": None, "duplicates": [], "triggers": []}
    due: dict[object, tuple[Request, Trigger, Trace]] = {}
    others = call_judges(request) if request.event.name == PRETOOL else list(standing_judges(request))
    for judge in with_own(request, others):
        if request.event.name == PRETOOL:
            note_event(judge)
        for trigger, trace in _traced(judge, reply.trace, is_own=judge is request):
            key = (judge.root, trigger.id, trigger.message)
            if key not in due and is_due(judge, trigger, trace):
                due[key] = judge, trigger, trace
    gates = [each for each in due.values() if each[1].is_gate]
    _hold_up(gates, reply)
    # A reminder that the harness would drop is kept for the next call.
    hushed = not request.harness.context_with_denial and bool(reply.objections)

    lists = {"inject": reply.context, "warn": reply.warnings}
    for judge, trigger, trace in (each for each in due.values() if not each[1].is_gate):
        trace["dedup"] = "suppressed" if hushed else _dedup(judge, trigger)
        trace["fired"] = trace["dedup"] != "suppressed"
        if trace["fired"] and (text := wording(judge, trigger)) not in lists[trigger.enforce]:
            lists[trigger.enforce].append(text)
    if request.options.explain and request.event.name == PRETOOL and request.call.line:
        reply.trace |= _as_read(request)
    for trace in reply.trace["triggers"]:
        if trace["considered"]:
            trace.setdefault("fired", False)
    return reply


def _hold_up(gates: list[tuple[Request, Trigger, Trace]], reply: Reply) -> None:
    """Deny the call if a block hit. Otherwise leave it to the person, if a gate asks or could not tell."""
    blocks = [each for each in gates if each[1].blocks and each[2]["matcher"] == HIT]
    for judge, trigger, trace in blocks or gates:
        text = wording(judge, trigger)
        if trace["matcher"] == _TIMED_OUT:
            text = f'kmd could not tell in time whether this call breaks the rule "{trigger.id}": {text}'
        if not (blocks or judge.harness.can_ask):
            from kmd.hooks.asking import has_been_asked

            if has_been_asked(judge, trigger.name):
                trace["dedup"] = "answered"
                continue
        trace["dedup"], trace["fired"] = _dedup(judge, trigger), True
        if text not in (said := reply.objections if blocks or not judge.harness.can_ask else reply.questions):
            said.append(text)
        if said is reply.objections and trigger.id not in reply.rules:
            reply.rules.append(trigger.id)
            reply.notices.append(f'kmd: denied by the rule "{trigger.id}"')
    if reply.objections and not blocks:
        from kmd.hooks.asking import ASK_FIRST

        reply.objections.append(ASK_FIRST)


def wording(judge: Request, trigger: Trigger) -> str:
    """Return what a trigger says, with the page that explains it."""
    if "page" not in trigger.written:
        return trigger.message
    from kmd.hooks.explaining_page import page_path

    try:
        path = page_path(judge, trigger.written["page"])
    except Exception as error:  # the gate must still hold
        judge.warn(f'the page of trigger "{trigger.id}" is not found: {error}')
        path = None
    return f"{trigger.message} (See {path or trigger.written['page']})"


def _as_read(request: Request) -> Trace:
    call = request.call
    commands = [
        {"words": command.words, "folder": command.folder} for command in call.commands if command.words
    ]
    return {"commands": commands, "reads": call.read, "writes": call.written}


def triggers_of(judge: Request, *, is_own: bool) -> tuple[list[Trigger], list[str]]:
    """Return a judge's triggers, and the ids passed over as repeats."""
    triggers, repeats = effective(judge.config, judge.scope, _from_file(judge) if is_own else ())
    return triggers if judge.has_shared_triggers else unshared(judge.config, triggers), repeats


def _traced(judge: Request, summary: Trace, *, is_own: bool) -> list[tuple[Trigger, Trace]]:
    """Match a judge's triggers, and add the traces to the summary."""
    triggers, repeats = triggers_of(judge, is_own=is_own)
    for id in repeats:
        judge.warn(f'more than one trigger is named "{id}"; only the first counts')
    if judge.config_error and judge.event.name == PRETOOL:
        from kmd.hooks.invalid_config import fixes_config

        triggers = [] if fixes_config(judge) else triggers
    prompt, owner = (
        Prompt(judge.event.text("prompt")),
        {} if is_own else {"vault": judge.root, "scope": judge.scope},
    )
    traced = [(trigger, _match(judge, trigger, prompt) | owner) for trigger in triggers]
    summary["triggers"] += [trace for _, trace in traced]
    if "changes" in vars(judge.call):
        from kmd.hooks.unseen import note_earlier_text

        note_earlier_text(judge)
    if judge.event.name == PRETOOL and judge.call.line and not judge.is_probe:
        try:
            _note_dirty(judge, triggers)
        except Exception as error:  # the triggers must still answer
            judge.warn(f"what was uncommitted before this turn is not recorded: {error}")
    if is_own:
        summary |= {"scope": judge.scope, "duplicates": repeats}
    return traced


def _note_dirty(judge: Request, triggers: list[Trigger]) -> None:
    """Once in a turn, record the person's uncommitted work before a call could make it look the agent's."""
    # A stash gives new times to all that it restores.
    is_needed = "stash" in (judge.call.line or "") and any(
        it.judges_text or "changed" in it.written or "unless" in it.written for it in triggers
    )
    is_needed = is_needed or (any(it.judges_text for it in triggers) and may_hide_changes(judge))
    if is_needed and judge.session.claim(f"{DIRTY}{judge.scope}@{turn(judge)}", lasting=True):
        from kmd.hooks.unseen import note_dirty_text

        note_dirty_text(judge, triggers)


def _from_file(request: Request) -> list[Trigger]:
    try:
        return read_trigger_file(request.options.triggers, request.root) if request.options.triggers else []
    except KmdError as error:
        request.warn(f"--triggers is ignored: {error}")
        return []


def _match(request: Request, trigger: Trigger, prompt: Prompt) -> Trace:
    if trigger.on != request.event.name or (trigger.on == PROMPT and trigger.blocks):
        return {"id": trigger.id, "considered": False}
    if trigger.on == PROMPT:
        try:
            verdicts = match_prompt(trigger, prompt)
        except Exception as error:
            verdicts = {"keywords": _skip(request, trigger, error), "intent": "error"}
        return {"id": trigger.id, "considered": True, **verdicts, "matched": HIT in verdicts.values()}
    try:
        verdict = match_call(trigger, request.call)
        if verdict == HIT and trigger.judges_text and not trigger.blocks:
            from kmd.hooks.unseen import note_offences

            note_offences(request, trigger, offences_of(request.call, trigger))
    except Exception as error:
        if isinstance(error, TimeoutError) and trigger.is_gate:
            request.warn(f'trigger "{trigger.id}" cannot tell: {error}')
            verdict = _TIMED_OUT
        else:
            verdict = _skip(request, trigger, error)
    return {"id": trigger.id, "enforce": trigger.enforce, "considered": True, "matcher": verdict}


def _skip(request: Request, trigger: Trigger, error: Exception) -> str:
    """Report a trigger's fault. Whatever goes wrong with one, the others must still answer."""
    request.warn(f'trigger "{trigger.id}" is skipped: {error}')
    return "error"


def is_due(request: Request, trigger: Trigger, trace: Trace) -> bool:
    """Whether the trigger matched, and none of its conditions holds it back."""
    if not (trace.get("matched") or trace.get("matcher") in (HIT, _TIMED_OUT)):
        return False
    if _CONDITIONS.isdisjoint(trigger.written):
        return True
    from kmd.hooks.facts import Facts
    from kmd.triggers.conditions import UNMET, conditions_of

    for condition in conditions_of(trigger):
        try:
            trace[condition.key] = condition.test(trigger, Facts(request))
        except Exception as error:
            _skip(request, trigger, error)
            trace[condition.key] = "unknown"
        if trace[condition.key] != UNMET:
            return False
    return True


def _dedup(request: Request, trigger: Trigger) -> str:
    policy: Any = "exempt" if trigger.is_gate else trigger.dedup
    if policy in ("exempt", "never"):
        # An event comes twice where both a plugin and the user's settings register kmd.
        event_key = None if request.is_probe else request.event.key
        is_first = not event_key or request.session.claim(f"{trigger.name}@{event_key}", lasting=True)
        outcome = policy if is_first or policy == "exempt" else "suppressed"
    else:
        bucket = "" if policy == "session" else f"@{int(time.time() // (policy['minutes'] * 60))}"
        is_first = request.session.claim(trigger.name + bucket)
        outcome = "fresh" if is_first else "suppressed"
    if is_first and not request.is_probe:
        count_firing(request, trigger)
    return str(outcome)


def count_firing(request: Request, trigger: Trigger) -> None:
    from kmd.hooks.firings import record_firing

    try:
        record_firing(request.root, trigger)
    except OSError as error:
        request.warn(f"cannot record that a trigger fired ({error.strerror or error})")
