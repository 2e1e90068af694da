"""Fit an answer to what the harness can deliver, so that nothing is spent unheard, or said twice."""

import time
from collections.abc import Callable

from kmd.errors import KmdError
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP
from kmd.harness.reply import Reply, left_out
from kmd.hooks.request import Request
from kmd.system.cache import checksum

_SENT_BACK = "sent-back"


def deliver(request: Request, answer: Callable[[Request], Reply]) -> Reply:
    if request.is_probe:
        return answer(request)
    try:
        is_due = _is_due(request)
    except KmdError:  # no vault, which the answer reports
        return answer(request)
    reply = answer(request) if is_due else Reply()
    try:
        if request.event.name == STOP and reply.objections and request.harness.repeats_stop_reason:
            request.session.leave(_SENT_BACK, reply.objections[0])
        elif request.event.name != STOP:
            _carry(request, reply)
    except KmdError:  # another project's gates answered, and there is no session here
        pass
    return reply


def _is_due(request: Request) -> bool:
    event, harness = request.event, request.harness
    if harness.runs_others_hooks and event.name in (SESSION_START, PROMPT, PRETOOL) and not event.key:
        event.id = _count(request)
        if event.name == SESSION_START:
            return request.session.claim(f"started@{event.id}", lasting=True)
    if event.name == PROMPT and event.is_from_person and harness.repeats_stop_reason:
        reason = request.session.read(_SENT_BACK)
        event.is_from_person = not (reason and reason in event.text("prompt"))
    if event.name == STOP:
        if event.payload.get("stop_hook_active") is True and not event.text("agent_id"):
            request.session.take(_SENT_BACK)  # it has been repeated, so the same words are now the person's
        return not event.text("agent_id")  # the vault is for the agent that answers the person to leave valid
    return event.name != PROMPT or event.is_from_person


def _count(request: Request) -> str:
    """Make an id for an event that has none. Each registration counts alike, so they agree on it."""
    keys = ("agent_id", "source", "prompt", "tool_input")
    content = checksum([request.event.payload.get(key) for key in keys])
    # Two registrations of one kind are sent the same time.
    moment = str(request.event.payload.get("timestamp") or time.time_ns())
    return f"{content}-{request.session.tally(f'{request.options.harness}@{content}', moment)}"


def _carry(request: Request, reply: Reply) -> None:
    """Hold what the model would not hear now, and add what was held to an event at which it would."""
    event = request.event
    if not request.harness.hears(event):
        request.session.hold(reply.context + reply.warnings)
        return
    held = request.session.take_held() if event.name in request.harness.releases_held_at else []
    reply.context[:0] = held
    if event.name == POSTTOOL:  # findings that do not fit can be listed again, but a reminder cannot
        request.session.hold([line for line in left_out(reply.objections + reply.notes) if line in held])
    else:
        request.session.hold(left_out(reply.notes))
