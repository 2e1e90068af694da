"""Record the finished calls that triggers wait for: the commands under `unless: ran`, and any shell call."""

from kmd.hooks.evaluate import triggers_of
from kmd.hooks.judges import project_judges
from kmd.hooks.request import Request
from kmd.hooks.turns import RAN_SHELL
from kmd.triggers.matchers import may_run


def note_shell_call(request: Request, *, is_own: bool) -> None:
    # A call that goes on in the background has not succeeded yet.
    has_ended = not any(map(request.call.fields.get, ("run_in_background", "is_background")))
    for judge in project_judges(request):
        for trigger in triggers_of(judge, is_own=is_own and judge is request)[0]:
            if trigger.judges_text:
                request.session.claim(RAN_SHELL, lasting=True)
            if has_ended and may_run(judge.call, trigger.awaited):
                from kmd.hooks.facts import run_key
                from kmd.triggers.order import counts_as_run

                if counts_as_run(trigger, judge.call) and not request.harness.has_failed(request.event):
                    judge.session.leave(run_key(trigger), "")
