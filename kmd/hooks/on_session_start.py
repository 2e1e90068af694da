"""session-start: say which scope this is, and what is waiting."""

import os
import time

from kmd.harness.reply import Reply
from kmd.hooks.invalid_config import report_idle_gates
from kmd.hooks.request import Request
from kmd.hooks.session import HEARD, PENDING_ORIENTATION
from kmd.hooks.turns import note_start
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.cache import checksum
from kmd.system.paths import openable
from kmd.text.terminal import counted

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot

_ORIENT = "call the wiki's `prime` tool (or run `kmd prime {scope}`) before you start real work."
_REORIENT = (
    "compaction dropped detail. Call `prime` again (or run `kmd prime {scope}`), "
    "and save any findings that are not yet in the vault."
)
_MOST_NAMED = 20
_SAME_EVENT_WITHIN = 2  # seconds


def answer(request: Request) -> Reply:
    compacted = request.event.text("source") == "compact"
    if compacted or request.event.text("source") == "clear":
        request.session.clear(everything=not compacted)
    note_start(request)
    reply = Reply()
    if (
        any("repo" in scope for scope in request.config.scopes.values())
        and request.folders
        and not request.scope
    ):
        request.warn(f"no scope's repo holds {request.home}, so only the triggers for all scopes apply")
    if request.scope:
        reply.context = [_line(request, request.scope, compacted)]
    if compacted and (pages := _pages_so_far(request)):
        reply.context = [" ".join([*reply.context, pages])]
    report_idle_gates(request, reply)
    if reply.context and _is_repeat(request, reply.context[0]):
        return Reply()
    if reply.context and request.options.defer_orientation:
        request.session.leave(PENDING_ORIENTATION, "\n".join(reply.context))
    return reply


def _line(request: Request, scope: str, compacted: bool) -> str:
    hook, default = ("reorient", _REORIENT) if compacted else ("orient", _ORIENT)
    line = f'Wiki scope "{scope}": {request.wording(hook, "text", default.format(scope=scope))}'
    if compacted or request.config_error or request.event.text("agent_id"):
        return line
    from kmd.config.starter import delta
    from kmd.index.refresh import consult

    generation, backlog = consult(request.config, lambda it: (it.generation, _backlog(it, scope)))
    # So that posttool reports only what changes from here.
    request.session.claim(f"{HEARD}{generation}", lasting=True)
    line += backlog
    if behind := delta(request.config).summary():
        line += f" The vault is behind the starter by {behind}; `kmd init --upgrade` shows what to add."
    return line


def _backlog(snapshot: "Snapshot", scope: str) -> str:
    from kmd.reports.stories import STALE_AFTER_DAYS, backlog

    stale, drafts = map(len, backlog(snapshot, scope))
    criteria = f"(ready-for-agent, no slice ticked, not updated for {STALE_AFTER_DAYS} days)"
    parts = [f"{counted(stale, 'stale story', 'stale stories')} {criteria}"] if stale else []
    parts += [counted(drafts, "draft intent")] if drafts else []
    if not parts:
        return ""
    return f" Backlog: {', '.join(parts)}; go through {'it' if stale + drafts == 1 else 'them'} with /triage."


def _is_repeat(request: Request, line: str) -> bool:
    """Whether this is a second delivery of the event, which has no id but comes at the same moment."""
    if not request.event.text("transcript_path"):
        return False
    moment = int(time.time() // _SAME_EVENT_WITHIN)
    key = f"start@{checksum([request.event.payload, line])}@"
    return not request.session.claim(f"{key}{moment}", lasting=True) or request.session.has(
        f"{key}{moment - 1}", lasting=True
    )


def _pages_so_far(request: Request) -> str:
    """Name the pages that the conversation has seen in a sentence, the latest first."""
    noted = dict.fromkeys(reversed(request.session.noted_pages()))
    pages = [path for path in noted if os.path.isfile(os.path.join(request.root, path))]
    if not pages:
        return ""
    names = [openable(request.root, path, request.cwd) for path in pages[:_MOST_NAMED]]
    rest = f", and {len(pages) - len(names)} more" if len(pages) > len(names) else ""
    return f"Wiki pages that this conversation read or wrote: {', '.join(names)}{rest}."
