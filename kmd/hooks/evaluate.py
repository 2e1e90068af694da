"""Evaluate the triggers on a prompt or a tool call. The trace is what `--explain` prints."""

import time

from kmd.config.triggers import effective, read_trigger_file
from kmd.errors import KmdError
from kmd.harness.event import PROMPT
from kmd.harness.reply import Reply
from kmd.hooks.request import Request
from kmd.lean_typing import TYPE_CHECKING, Any
from kmd.triggers.conditions import CONDITIONS, UNMET
from kmd.triggers.matchers import HIT, Prompt, match_call, match_prompt
from kmd.triggers.trigger import Trigger

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot
    from kmd.text.globs import Globs

Trace = dict[str, Any]


def evaluate(request: Request) -> Reply:
    triggers, repeats = effective(request.config, request.scope, _from_file(request))
    for id in repeats:
        request.warn(f'more than one trigger is named "{id}"; only the first counts')
    prompt = Prompt(request.event.text("prompt"))
    traced = [(trigger, _match(request, trigger, prompt)) for trigger in triggers]
    due = [(trigger, trace) for trigger, trace in traced if _is_due(request, trigger, trace)]
    # A reminder that the harness would drop is kept for the next call.
    hushed = not request.harness.context_with_denial and any(trigger.blocks for trigger, _ in due)

    reply = Reply()
    lists = {"block": reply.objections, "inject": reply.context, "warn": reply.warnings}
    for trigger, trace in due:
        trace["dedup"] = "suppressed" if hushed and not trigger.blocks else _dedup(request, trigger)
        trace["fired"] = trace["dedup"] != "suppressed"
        if trace["fired"] and trigger.message not in lists[trigger.enforce]:
            lists[trigger.enforce].append(trigger.message)
    traces = [it | {"fired": it.get("fired", False)} if it["considered"] else it for _, it in traced]
    reply.trace = {"event": request.event.name, "scope": request.scope}
    reply.trace |= {"duplicates": repeats, "triggers": traces}
    return reply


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
    except Exception as error:
        verdict = _skip(request, trigger, error)
    return {"id": trigger.id, "enforce": trigger.enforce, "considered": True, "matcher": verdict}


def _skip(request: Request, trigger: Trigger, error: Exception) -> str:
    """Report a trigger's fault. Whatever goes wrong with one, the others must still answer."""
    request.warn(f'trigger "{trigger.id}" is skipped: {error}')
    return "error"


def _is_due(request: Request, trigger: Trigger, trace: Trace) -> bool:
    """Whether the trigger matched, and none of its conditions holds it back."""
    if not (trace.get("matched") or trace.get("matcher") == HIT):
        return False
    for key, condition in CONDITIONS.items():
        if key in trigger.written:
            try:
                trace[key] = condition(trigger.written[key], _Facts(request))
            except Exception as error:
                _skip(request, trigger, error)
                trace[key] = "unknown"
            if trace[key] != UNMET:
                return False
    return True


class _Facts:
    """Answers what conditions ask."""

    def __init__(self, request: Request) -> None:
        self._request = request

    def last_updated(self, *lists: "Globs") -> list[float | None]:
        from kmd.index import dates
        from kmd.index.refresh import Step, consult

        def latest(snapshot: "Snapshot") -> list[float | None]:
            return [dates.latest(snapshot.db, globs) for globs in lists]

        # The call's other gates are answered with this one, and must not wait for the index's lock.
        return consult(self._request.config, latest, Step.CHECK, wait=False)


def _dedup(request: Request, trigger: Trigger) -> str:
    policy: Any = "exempt" if trigger.blocks else trigger.dedup
    if policy in ("exempt", "never"):
        # An event comes twice where both a plugin and the user's settings register kmd.
        event_key = None if request.is_probe else request.event.key
        is_first = not event_key or request.session.claim(f"{trigger.id}@{event_key}", lasting=True)
        outcome = policy if is_first or policy == "exempt" else "suppressed"
    else:
        bucket = "" if policy == "session" else f"@{int(time.time() // (policy['minutes'] * 60))}"
        is_first = request.session.claim(trigger.id + bucket)
        outcome = "fresh" if is_first else "suppressed"
    if is_first and not request.is_probe:
        from kmd.hooks.firings import record_firing

        try:
            record_firing(request.root, trigger.id)
        except OSError as error:
            request.warn(f"cannot record that a trigger fired ({error.strerror or error})")
    return str(outcome)
