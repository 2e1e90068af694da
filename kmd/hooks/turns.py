"""When a session's work began, and how often the person has spoken since."""

from kmd.harness.event import PROMPT
from kmd.hooks.request import Request

BEGAN = "began"
RAN_SHELL = "ran-shell"  # since the work was last searched for unseen lines
WORKED = "worked"  # by a call that may have changed a file, since the last stop
STOPPED = "stopped"
IDLE = "idle@"  # and the time of a stop; the key's own time is that of the next prompt
_TURN = "turn@"


def note_start(request: Request) -> None:
    """Record a new session. Until its first prompt it is as idle as after a stop."""
    if request.session.claim(BEGAN, lasting=True):
        request.session.claim(STOPPED, lasting=True)


def note_event(request: Request) -> None:
    """Record the session's first prompt or call, end an idle time, and count the person's prompts."""
    request.session.claim(BEGAN, lasting=True)
    stopped = request.session.moment(STOPPED)
    # A call with no prompt before it shows that the agent was at work all along.
    if stopped and request.session.take(STOPPED) is not None and request.event.name == PROMPT:
        request.session.claim(f"{IDLE}{stopped}", lasting=True)
    key = request.event.key
    is_counted = request.event.is_from_person and not request.event.text("agent_id")
    # An event comes twice where kmd is registered twice.
    if is_counted and (not key or request.session.claim(f"prompt@{key}", lasting=True)):
        request.session.claim(f"{_TURN}{turn(request) + 1}", lasting=True)


def note_work(request: Request) -> None:
    if request.call.tool not in ("Read", "Grep", "Glob"):
        request.session.claim(WORKED, lasting=True)


def turn(request: Request) -> int:
    return len(request.session.keys(_TURN, lasting=True))
