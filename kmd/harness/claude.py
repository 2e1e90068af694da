"""Claude Code."""

import os

from kmd.harness.base import EVENTS, LAUNCH, Installable, Places, block, envelope, permission, with_notices
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, Event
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

    signs, program = (".claude", "CLAUDE.md"), "claude"
    can_ask = shows_notices = True

    def encode(self, event: Event, reply: Reply) -> Output:
        if "turn_id" in event.payload:  # the TypeScript kmd's Codex plugin passes `--harness claude`
            from kmd.harness.codex import Codex

            return Codex().encode(event, reply)
        return with_notices(self._answer(event, reply), reply)

    def _answer(self, event: Event, reply: Reply) -> Output:
        if event.name == PRETOOL:
            return permission(reply, self.can_ask)
        if event.name == PROMPT and reply.notices:
            return envelope("UserPromptSubmit", reply.said)
        if event.name != POSTTOOL:
            return super().encode(event, reply)
        if event.has_failed:
            return envelope("PostToolUseFailure", joined(reply.objections + reply.context))
        return block(reply) if reply.objections else envelope("PostToolUse", reply.said)
