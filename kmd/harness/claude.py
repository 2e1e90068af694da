"""Claude Code."""

import os

from kmd.harness.base import EVENTS, LAUNCH, Installable, Places, block, envelope, permission
from kmd.harness.event import POSTTOOL, PRETOOL, Event
from kmd.harness.reply import Output, Reply, joined


class Claude(Installable):
    name, title = "claude", "Claude Code"
    project = Places(".claude/settings.json", ".mcp.json", ".claude/skills")
    user = Places(".claude/settings.json", ".claude.json", ".claude/skills")
    server = LAUNCH | {"alwaysLoad": True}
    next_step = "Restart Claude Code, and approve the wiki server if it asks."
    accepts = ("claude", "codex", "kiro")
    writers = ("Bash", "Write", "Edit", *(["PowerShell"] if os.name == "nt" else []))
    others = ("Read", "NotebookEdit", "mcp__wiki__search")
    events = EVENTS | {"PostToolUseFailure": POSTTOOL}
    home_variable = "CLAUDE_CONFIG_DIR"
    other_hooks = (".claude/settings.local.json",)
    plugins_key = "enabledPlugins"
    hooks_off = ("disableAllHooks", True)

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name == PRETOOL:
            return permission(reply)
        if event.name != POSTTOOL:
            return super().encode(event, reply)
        if "turn_id" in event.payload:  # the TypeScript kmd's Codex plugin passes `--harness claude`
            from kmd.harness.codex import Codex

            return Codex().encode(event, reply)
        if event.text("hook_event_name") == "PostToolUseFailure":
            return envelope("PostToolUseFailure", joined(reply.objections + reply.context))
        return block(reply) if reply.objections else envelope("PostToolUse", reply.said)
