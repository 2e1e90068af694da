"""Evaluate the triggers on a prompt or a tool call. The trace is what `--explain` prints."""

import time

from kmd.config.triggers import effective, read_trigger_file
from kmd.errors import KmdError
from kmd.harness.event import PRETOOL, PROMPT
from kmd.harness.reply import Reply
from kmd.hooks.judges import other_judges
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
    """Evaluate the triggers where the agent stands and, for a call, those of whoever owns its files."""
    reply = Reply()
    reply.trace = {"event": request.event.name, "scope": None, "duplicates": [], "triggers": []}
    due: dict[object, tuple[Request, Trigger, Trace]] = {}
    for judge in _judges(request):
        for trigger, trace in _traced(judge, reply.trace, is_own=judge is request):
            key = (judge.root, trigger.id, trigger.message)
            if key not in due and _is_due(judge, trigger, trace):
                due[key] = judge, trigger, trace
    # A reminder that the harness would drop is kept for the next call.
    hushed = not request.harness.context_with_denial and any(it.blocks for _, it, _ in due.values())

    lists = {"block": reply.objections, "inject": reply.context, "warn": reply.warnings}
    for judge, trigger, trace in due.values():
        trace["dedup"] = "suppressed" if hushed and not trigger.blocks else _dedup(judge, trigger)
        trace["fired"] = trace["dedup"] != "suppressed"
        if trace["fired"] and trigger.message not in lists[trigger.enforce]:
            lists[trigger.enforce].append(trigger.message)
    for trace in reply.trace["triggers"]:
        if trace["considered"]:
            trace.setdefault("fired", False)
    return reply


def _judges(request: Request) -> list[Request]:
    """List those with a config. Raises only if there is none at all."""
    others: list[Request] = []
    if request.event.name == PRETOOL:
        try:
            others += other_judges(request)
        except Exception as error:  # the gates where the agent stands must still answer
            request.warn(f"the owners of the call's files are not asked: {error}")
    try:
        request.config  # noqa: B018
    except KmdError:
        if others:
            return others
        raise
    return [request, *others]


def _traced(judge: Request, summary: Trace, *, is_own: bool) -> list[tuple[Trigger, Trace]]:
    """Match a judge's triggers, and add the traces to the summary."""
    triggers, repeats = effective(judge.config, judge.scope, _from_file(judge) if is_own else ())
    for id in repeats:
        judge.warn(f'more than one trigger is named "{id}"; only the first counts')
    if not judge.has_shared_triggers:
        shared = [trigger.written for trigger in effective(judge.config, None)[0]]
        triggers = [trigger for trigger in triggers if trigger.written not in shared]
    if judge.config_error and judge.event.name == PRETOOL:
        from kmd.hooks.invalid_config import fixes_config

        triggers = [] if fixes_config(judge) else triggers
    prompt, owner = (
        Prompt(judge.event.text("prompt")),
        {} if is_own else {"vault": judge.root, "scope": judge.scope},
    )
    traced = [(trigger, _match(judge, trigger, prompt) | owner) for trigger in triggers]
    summary["triggers"] += [trace for _, trace in traced]
    if is_own:
        summary |= {"scope": judge.scope, "duplicates": repeats}
    return traced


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
