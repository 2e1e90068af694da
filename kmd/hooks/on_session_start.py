"""session-start: say which scope this is, and what is waiting."""

import time
from binascii import crc32
from typing import TYPE_CHECKING

from kmd.config.cache import ConfigError
from kmd.harness.reply import Reply
from kmd.hooks.on_posttool import gates_are_off, mark_heard
from kmd.hooks.request import Situation
from kmd.hooks.trail import pages_so_far
from kmd.text.terminal import counted

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot

_ORIENT = "call the wiki's `prime` tool (or run `kmd prime {scope}`) before you start real work."
_REORIENT = (
    "compaction dropped detail. Call `prime` again (or run `kmd prime {scope}`), "
    "and save any findings that are not yet in the vault."
)
_SAME_EVENT_WITHIN = 2  # seconds


def orient(at: Situation) -> Reply:
    compacted = at.event.text("source") == "compact"
    if compacted or at.event.text("source") == "clear":
        at.memory.clear(everything=not compacted)
    reply = Reply()
    try:
        if (
            any("repo" in scope for scope in at.config.scopes.values())
            and at.event.text("cwd")
            and not at.scope
        ):
            at.warn(f"no scope's repo holds {at.cwd}, so only the triggers for all scopes apply")
    except ConfigError as error:
        reply = gates_are_off(at, error)
    else:
        if at.scope:
            reply.context = [_line(at, at.scope, compacted)]
        if compacted and (pages := pages_so_far(at)):
            reply.context = [" ".join([*reply.context, pages])]
    if reply.context and _is_repeat(at, reply.context[0]):
        return Reply()
    if reply.context and at.options.defer_orientation:
        at.memory.leave("pending-orientation", reply.context[0])
    return reply


def _line(at: Situation, scope: str, compacted: bool) -> str:
    hook, default = ("reorient", _REORIENT) if compacted else ("orient", _ORIENT)
    line = f'Wiki scope "{scope}": {at.wording(hook, "text", default.format(scope=scope))}'
    if compacted:
        return line
    from kmd.config.starter import delta
    from kmd.index.refresh import consult

    def ask(snapshot: "Snapshot") -> str:
        mark_heard(at, snapshot)  # so that posttool reports what this session changes, and only that
        return _backlog(snapshot, scope)

    line += consult(at.config, ask)
    if behind := delta(at.config).summary():
        line += f" The vault is behind the starter by {behind}; `kmd init --upgrade` shows what to add."
    return line


def _backlog(snapshot: "Snapshot", scope: str) -> str:
    from kmd.reports.stories import STALE_AFTER_DAYS, backlog

    stale, drafts = map(len, backlog(snapshot, scope))
    criteria = f"(ready-for-agent, no slice ticked, not updated for {STALE_AFTER_DAYS} days)"
    parts = [f"{counted(stale, 'stale story', 'stale stories')} {criteria}"] if stale else []
    parts += [counted(drafts, "draft intent")] if drafts else []
    return (
        f" Backlog: {', '.join(parts)}; go through {'it' if stale + drafts == 1 else 'them'} with /triage."
        * bool(parts)
    )


def _is_repeat(at: Situation, line: str) -> bool:
    """A harness gives this event no id, so a second delivery is known by coming at the same moment."""
    if not at.event.text("transcript_path"):
        return False
    moment = int(time.time() // _SAME_EVENT_WITHIN)
    key = f"start@{crc32(ascii([at.event.payload, line]).encode()):x}@"
    return not at.memory.claim(f"{key}{moment}", lasting=True) or at.memory.has(
        f"{key}{moment - 1}", lasting=True
    )
