"""Claude Code."""

import os
import re

from kmd.harness.base import (
    EVENTS,
    LAUNCH,
    Harness,
    Installable,
    Payload,
    Places,
    block,
    with_notices,
)
from kmd.harness.event import POSTTOOL, PROMPT, Event
from kmd.harness.reply import Output, Reply
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.paths import ancestors

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call


class Claude(Installable):
    name, title, program, run_with = "claude", "Claude Code", "claude", "2.1.358"
    can_ask = shows_notices = shares_hooks = True

    project = Places(".claude/settings.json", ".mcp.json", ".claude/skills")
    user = Places(".claude/settings.json", ".claude.json", ".claude/skills")
    signs = (".claude", "CLAUDE.md")
    server = LAUNCH | {"alwaysLoad": True}
    next_step = "Restart Claude Code, and approve the wiki server if it asks."
    events = EVENTS | {"PostToolUseFailure": POSTTOOL}
    accepts = ("codex", "kiro")
    writers = ("Bash", "Write", "Edit", *(["PowerShell"] if os.name == "nt" else []))
    others = ("Read", "NotebookEdit", "Monitor", "mcp__wiki__search")
    home_variable = "CLAUDE_CONFIG_DIR"
    other_hooks = (".claude/settings.local.json",)
    plugins_key = "enabledPlugins"
    hooks_off = ("disableAllHooks", True)
    reads_parents = False

    def recognises(self, payload: Payload) -> bool:
        return payload.keys().isdisjoint(("timestamp", "turn_id", "conversation_id", "sessionId"))

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        own = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        # `AGENTS.md` stands in for a folder's own files, where the session began without any.
        projects = (folder for folder in ancestors(start) if folder != os.path.expanduser("~"))
        is_bare = not any(map(Loading(own).at_start, projects))
        either = (*own, "|".join([*own, "AGENTS.md"])) if is_bare else own
        if call.tool == "Read" and all(map(os.path.isfile, call.files)):
            return Loading(either, either, (".claude/rules",), follows_imports=True)
        if call.tool in ("Write", "Edit") or (call.tool == "Bash" and _only_shows_files(call)):
            return Loading(either, own, (".claude/rules",), follows_imports=True)
        return Loading(either, follows_imports=True)

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name == PROMPT and not reply.notices:
            return Harness.encode(self, event, reply)
        if event.name == POSTTOOL and reply.objections and not event.has_failed:
            return with_notices(block(reply), reply)  # here alone, a block keeps the tool's result
        return super().encode(event, reply)


def _only_shows_files(call: "Call") -> bool:
    """Whether Claude Code takes a shell line for a `Read`: each command shows one file, with no pipe."""
    from kmd.shell.reads import read_by

    if re.search(r"[|<>*?$(`]", re.sub(r"""'[^']*+'|"[^"$`]*+\"""", "", call.line or "")):
        return False
    for command in call.commands:
        is_range = command.program == "sed" and re.match(r"-n \d+(,\d+)?p ", " ".join(command.words[1:]))
        is_reader = is_range or command.program in ("cat", "nl", "head", "tail", "grep", "rg")
        if command.program != "echo" and not (is_reader and len(read_by(command)) == 1):
            return False
    return True
