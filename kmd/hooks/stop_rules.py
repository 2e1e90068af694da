"""The triggers' part in stop: those with `on: stop`, and `adds` and `lacks` on what no call showed."""

from collections.abc import Iterator

from kmd.harness.reply import Reply
from kmd.hooks.evaluate import count_firing, is_due, triggers_of, wording
from kmd.hooks.judges import project_judges
from kmd.hooks.request import Request
from kmd.hooks.turns import RAN_SHELL, turn
from kmd.system.paths import openable
from kmd.triggers.matchers import match_call
from kmd.triggers.trigger import Trigger

_MOST_LINES = 10
# With one of these a trigger is about some calls only, and cannot be tried on the work as a whole.
_OF_A_CALL = {"tool", "args_match", "command", "runs", "reads", "message"}


def judge_work(request: Request, places: list[Request], reply: Reply) -> None:
    """Add the rules that the work breaks. Each speaks at most once in a turn, and once for the same work."""
    ran_shell = {place.root for place in places if place.session.take(RAN_SHELL) is not None}
    warnings: list[str] = []
    for judge in (judge for place in places for judge in project_judges(place)):
        has_run_shell = judge.root in ran_shell
        for trigger in triggers_of(judge, is_own=judge is request)[0]:
            is_unseen = has_run_shell and trigger.judges_text and _OF_A_CALL.isdisjoint(trigger.written)
            key = f"stop@{trigger.name}@{turn(judge)}"
            if not (trigger.on == "stop" or is_unseen) or judge.session.has(key, lasting=True):
                continue
            try:
                lines = list((_unseen if is_unseen else _broken)(judge, trigger))
            except Exception as error:  # the other triggers must still answer
                request.warn(f'trigger "{trigger.id}" is skipped: {error}')
                continue
            if lines and judge.session.claim(key, lasting=True):
                (reply.objections if trigger.is_gate else warnings).extend(lines)
                count_firing(judge, trigger)
    if reply.objections:
        reply.context += warnings
    elif warnings:  # nothing reaches an agent that is not sent back
        places[0].session.hold(warnings)


def _broken(judge: Request, trigger: Trigger) -> Iterator[str]:
    from kmd.hooks.facts import Facts
    from kmd.triggers.order import EVERYTHING, last_change

    if is_due(judge, trigger, {"matcher": match_call(trigger, judge.call)}):
        moment = last_change(trigger.values("changed") or EVERYTHING, Facts(judge))
        if judge.session.claim(f"stop@{trigger.name}@at-{moment}", lasting=True):
            yield wording(judge, trigger)


def _unseen(judge: Request, trigger: Trigger) -> Iterator[str]:
    from kmd.hooks.unseen import note_offences, unseen_offences

    found = unseen_offences(judge, trigger)
    if found and is_due(judge, trigger, {"matcher": match_call(trigger._replace(on="stop"), judge.call)}):
        note_offences(judge, trigger, found)
        yield f'Your commands left text that breaks the rule "{trigger.id}": {wording(judge, trigger)}'
        yield from (f"- {openable(judge.cwd, it.path, judge.cwd)}:{it.line}" for it in found[:_MOST_LINES])
        if len(found) > _MOST_LINES:
            yield f"({len(found) - _MOST_LINES} more)"
