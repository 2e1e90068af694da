"""Leave a call to the person, on a harness that cannot ask them itself."""

from kmd.hooks.request import Request
from kmd.hooks.turns import turn
from kmd.system.cache import checksum

ASK_FIRST = (
    "Ask the user first. Once they have answered, and only if they agree, make the very same call again."
)


def has_been_asked(request: Request, trigger_id: str) -> bool:
    """Whether this call was denied in the last turn, and has not passed since. If not, record it."""
    call, session = request.call, request.session
    content = call.json if call.line is None else (call.folder, call.line)
    name, now = f"{trigger_id}@{checksum(content)}", turn(request)
    if session.has(f"asked@{name}@{now - 1}", lasting=True):
        # An event comes twice where kmd is registered twice, and must pass both times.
        this, passed = f"passing@{name}@{request.event.key}", f"passed@{name}@{now}"
        if request.event.key and session.has(this, lasting=True):
            return True
        if not session.has(passed, lasting=True):
            session.claim(this, lasting=True)
            session.claim(passed, lasting=True)
            return True
    session.claim(f"asked@{name}@{now}", lasting=True)
    return False
