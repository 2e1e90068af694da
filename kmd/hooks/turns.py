"""When a session's work began, and how often the person has spoken since."""

from kmd.harness.event import PROMPT
from kmd.hooks.request import Request

BEGAN = "began"
RAN_SHELL = "ran-shell"  # since the work was last searched for unseen lines
WORKED = "worked"  # by a call that may have changed a file, since the last stop
STOPPED = "stopped"
IDLE = "idle@"  # and the time of a stop; the key's own time is that of the next prompt
DIRTY = "dirty@"  # and the turn in which the person's uncommitted files were recorded
_TURN = "turn@"
_LOOKING = {
    "",
    "cd",
    "pwd",
    "ls",
    "cat",
    "head",
    "tail",
    "nl",
    "wc",
    "grep",
    "rg",
    "find",
    "sed",
    "echo",
    "git",
}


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
    if not request.call.only_reads:
        request.session.claim(WORKED, lasting=True)


def idle_times(request: Request) -> list[tuple[float, float]]:
    """List the spans in which a change was the person's: before the session, and between its turns."""
    session = request.session
    between = [(float(key), session.moment(IDLE + key) or 0) for key in session.keys(IDLE, lasting=True)]
    return [(0, session.moment(BEGAN) or 0), *between]


def may_hide_changes(request: Request) -> bool:
    """Whether a shell call may rewrite files in ways that its line does not show."""
    return bool(request.call.written) or any(
        (command.program not in _LOOKING or "commit" in command.words)  # whose hooks may format files
        for command in request.call.commands
    )


def turn(request: Request) -> int:
    return len(request.session.keys(_TURN, lasting=True))
