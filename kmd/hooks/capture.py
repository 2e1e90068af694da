"""`capture`: notice a session that changed the project and recorded nothing, and ask it to at stop."""

import re
from collections.abc import Sequence

from kmd.hooks.request import Request

_CHANGED, _RECORDED = "changed-project", "recorded"
_MOST_FROM_ONE_CALL = 5
_CAPTURE = (
    "You changed this project's files and recorded nothing in its wiki. If the work settled something that "
    'the code does not show, record each such thing now: `kmd remember "<one sentence>" --as '
    "decision|constraint|fact|question --applies-to <glob>`. If it settled nothing, just finish."
)


def note_call(request: Request) -> None:
    """Record whether a finished call changed the project, or wrote a page."""
    if not _asks_to_record(request) or request.session.has(_RECORDED, lasting=True):
        return
    has_failed = request.event.has_failed
    if has_failed and request.call.line is None:
        return
    if not has_failed and _has_remembered(request):
        request.session.claim(_RECORDED, lasting=True)
    elif request.call.line is None or not request.session.has(_CHANGED, lasting=True):
        written = request.call.written
        if request.pages_among(written):
            request.session.claim(_RECORDED, lasting=True)
        elif any(_is_the_projects(request, file) for file in written):
            request.session.claim(_CHANGED, lasting=True)


def note_changed_pages(request: Request, pages: Sequence[str]) -> None:
    """Credit a shell call with the pages that changed during it, unless they came in bulk or from git."""
    if (
        request.call.line
        and 0 < len(pages) <= _MOST_FROM_ONE_CALL
        and not re.search(r"\bgit\s", request.call.line)
    ):
        request.session.note_pages(pages)
        if _asks_to_record(request):
            request.session.claim(_RECORDED, lasting=True)


def reminder_to_record(request: Request) -> list[str]:
    memory = request.session
    is_due = memory.has(_CHANGED, lasting=True) and not memory.has(_RECORDED, lasting=True)
    return [_CAPTURE] if is_due and _asks_to_record(request) and memory.claim("capture", lasting=True) else []


def _has_remembered(request: Request) -> bool:
    """Whether the call ran `kmd remember`. Codex gives no exit code, but only success prints a path."""
    if not (request.call.line and re.search(r"\bkmd(\.exe)?\s+remember\s", request.call.line)):
        return False
    response = request.event.payload.get("tool_response")
    return not response or ".md" in str(response)


def _asks_to_record(request: Request) -> bool:
    return bool(
        request.config.values.get("capture", {}).get("remind")
        and (request.scope or not request.config.scopes)
    )


def _is_the_projects(request: Request, file: str) -> bool:
    from kmd.triggers.paths import from_roots

    return any(not name.startswith((".git/", ".kmd/")) for name in from_roots(file, request.call.roots))
