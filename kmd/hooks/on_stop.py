"""stop: send the agent back, once, while the vault has errors, or its work breaks a rule or is unrecorded."""

from kmd.config.triggers import declared
from kmd.harness.reply import Reply
from kmd.hooks.capture import reminder_to_record
from kmd.hooks.request import Request
from kmd.hooks.session import HEARD
from kmd.hooks.turns import STOPPED, WORKED
from kmd.hooks.workplaces import of_session
from kmd.system.paths import real

_HANDOFF_REASON = "The vault has errors. Fix them before you finish, so that the index can update"


def answer(request: Request) -> Reply:
    judges = of_session(request)
    is_again = request.event.payload.get("stop_hook_active") is True
    reply = Reply() if is_again else _objections(request, judges)
    if not (reply.objections or request.event.text("agent_id")):
        for judge in judges:
            judge.session.leave(STOPPED, "")
    return reply


def _objections(request: Request, judges: list[Request]) -> Reply:
    reply = Reply()
    for judge in judges:
        if judge is request or judge.session.keys(HEARD, lasting=True):
            reply.objections += _vault_errors(judge)
    if request.options.triggers or any(
        trigger.on == "stop" or trigger.judges_text
        for judge in judges
        for _, trigger in declared(judge.config)
    ):
        from kmd.hooks.stop_rules import judge_work

        judge_work(request, judges, reply)
    worked = {judge.root for judge in judges if judge.session.take(WORKED) is not None}
    for judge in judges:
        if judge.root in worked:
            from kmd.hooks.references import broken_by_work

            reply.objections += broken_by_work(judge)
        reply.objections += reminder_to_record(judge)
    return reply


def _vault_errors(request: Request) -> list[str]:
    if not request.scope or request.session.has("handoff-gate", lasting=True):
        return []
    from kmd.index.refresh import Step, consult

    errors = consult(request.config, lambda snapshot: snapshot.errors, Step.CHECK)
    if not (errors and request.session.claim("handoff-gate", lasting=True)):
        return []
    reason = request.wording("handoff-gate", "reason", _HANDOFF_REASON)
    return [f"{reason}:", *(error.shown(request.root, real(request.cwd)) for error in errors)]
