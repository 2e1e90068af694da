"""prompt: evaluate the triggers, and where `recall:` is set, point to the pages that match strongly."""

from kmd.harness.reply import Reply
from kmd.hooks.evaluate import evaluate
from kmd.hooks.request import Request
from kmd.hooks.session import GOVERNS, PENDING_ORIENTATION, REFRESHED
from kmd.hooks.turns import note_event
from kmd.hooks.workplaces import of_session

_RECALLED = "recalled@"


def answer(request: Request) -> Reply:
    request.session.take(REFRESHED)
    for judge in {judge.root: judge for judge in of_session(request)}.values():
        note_event(judge)
    reply = evaluate(request)
    if "recall" in request.config.values:
        try:
            reply.context += _recalled(request)
        except Exception as error:  # the triggers must still answer
            request.warn(f"no page is pointed to: {error}")
    if saved := request.session.take(PENDING_ORIENTATION):
        reply.context.insert(0, saved)
    return reply


def _recalled(request: Request) -> list[str]:
    """Point to pages if the topic has changed, which it has when the best page is a new one."""
    from kmd.index.refresh import consult
    from kmd.search.recall import DEFAULT_BUDGET, HEADING, recall, within
    from kmd.system.paths import openable

    found = consult(
        request.config, lambda snapshot: recall(snapshot, request.event.text("prompt"), request.scope)
    )
    new = [
        each
        for each in found
        if not any(request.session.has(key + each.path) for key in (_RECALLED, GOVERNS))
    ]
    if not new or request.session.has(_RECALLED + found[0].path):
        return []
    lines = {each.path: f"- {openable(request.root, each.path, request.cwd)}: {each.card}" for each in new}
    fitted = within(lines, request.config.values["recall"].get("budget", DEFAULT_BUDGET))
    told = [path for path in fitted if request.session.claim(_RECALLED + path)]
    return [HEADING, *(fitted[path] for path in told)] if told else []
