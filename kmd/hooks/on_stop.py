"""stop: send the agent back, once, while the vault has errors, or its work breaks a rule or is unrecorded."""

from kmd.config.triggers import declared
from kmd.harness.reply import Reply
from kmd.hooks.capture import reminder_to_record
from kmd.hooks.request import Request
from kmd.hooks.turns import STOPPED, WORKED
from kmd.system.paths import real

_HANDOFF_REASON = "The vault has errors. Fix them before you finish, so that the index can update"


def answer(request: Request) -> Reply:
    reply = Reply() if request.event.payload.get("stop_hook_active") is True else _objections(request)
    if not (reply.objections or request.event.text("agent_id")):
        request.session.leave(STOPPED, "")
    return reply


def _objections(request: Request) -> Reply:
    reply = Reply()
    if request.scope and not request.session.has("handoff-gate", lasting=True):
        from kmd.index.refresh import Step, consult

        errors = consult(request.config, lambda snapshot: snapshot.errors, Step.CHECK)
        if errors and request.session.claim("handoff-gate", lasting=True):
            reply.objections = [
                request.wording("handoff-gate", "reason", _HANDOFF_REASON) + ":",
                *(error.shown(request.root, real(request.cwd)) for error in errors),
            ]
    if (
        any(trigger.on == "stop" or trigger.judges_text for _, trigger in declared(request.config))
        or request.options.triggers
    ):
        from kmd.hooks.stop_rules import judge_work

        judge_work(request, reply)
    if request.session.take(WORKED) is not None:
        from kmd.hooks.references import broken_by_work

        reply.objections += broken_by_work(request)
    reply.objections += reminder_to_record(request)
    return reply
