"""The projects and scopes that a session has worked in, whose rules hold wherever the agent stands later."""

from kmd.hooks.judges import call_judges, judge_at, standing_judges, with_own
from kmd.hooks.request import Request
from kmd.system.cache import checksum

_WORKED_IN = "worked-in@"


def of_call(request: Request) -> list[Request]:
    """List those that judged a finished call, and record them for the session's later events."""
    judges = _distinct(request, call_judges(request))
    if judges != [request] and not request.call.only_reads:
        for place in judges:
            key = f"{_WORKED_IN}{checksum(_place(place))}"
            for judge in judges:
                if not judge.session.has(key, lasting=True):
                    judge.session.leave(key, place.home)
    return judges


def of_session(request: Request) -> list[Request]:
    """List where the agent stands, where its session began, and wherever else it has worked."""
    judges = _distinct(request, list(standing_judges(request)))
    folders = [
        judge.session.read(_WORKED_IN + key)
        for judge in judges
        for key in sorted(judge.session.keys(_WORKED_IN, lasting=True))
    ]
    visited = (judge_at(request, folder, by_file=True) for folder in dict.fromkeys(folders) if folder)
    return _distinct(request, [*judges, *filter(None, visited)])


def _distinct(request: Request, others: list[Request]) -> list[Request]:
    judges = with_own(
        request, [judge for judge in others if judge is not request and judge.has_shared_triggers]
    )
    if len(judges) == 1:
        return judges
    by_place: dict[object, Request] = {}
    for judge in judges:
        by_place.setdefault(_place(judge), judge)
    return list(by_place.values())


def _place(judge: Request) -> tuple[str, str]:
    """A monorepo is one place, whose packages `project_judges` gives."""
    return judge.root, judge.call.roots[0]
