"""GitHub Copilot CLI, which also runs the hooks of Claude Code and VS Code."""

import json
import os

from kmd.harness.base import PLUGIN, Installable, Payload, Places, compact, compaction, embedded, renamed
from kmd.harness.claude import Claude
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP, Event
from kmd.harness.reply import Output, Reply
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

_KEYS = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "parentAgentId": "parent_agent_id",
    "hookEventName": "hook_event_name",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_response",
    "tool_result": "tool_response",
}


class Copilot(Installable):
    name, title, program, run_with = "copilot", "Copilot CLI", "copilot", "1.0.102"
    can_ask = repeats_stop_reason = runs_others_hooks = shares_hooks = True

    project = Places(f".github/hooks/{PLUGIN}.json", ".mcp.json", ".agents/skills")
    user = Places(f".copilot/hooks/{PLUGIN}.json", ".copilot/mcp-config.json", ".agents/skills")
    signs: tuple[str, ...] = (".copilot/config.json", ".github/copilot-instructions.md")
    server = Claude.server  # they read the one `.mcp.json`
    next_step = "Start Copilot CLI, and trust the folder."
    events = {
        "sessionStart": SESSION_START,
        "subagentStart": SESSION_START,
        "userPromptSubmitted": PROMPT,
        "preToolUse": PRETOOL,
        "postToolUse": POSTTOOL,
        "agentStop": STOP,
        "preCompact": SESSION_START,
    }
    hooks_header = {"version": 1}
    guard = "; exit 0"  # for PowerShell too
    accepts = ("claude", "copilot", "vscode")
    writers: tuple[str, ...] = ("bash", "create", "edit")
    others: tuple[str, ...] = ("view",)
    home_variable = "COPILOT_HOME"

    def recognises(self, payload: Payload) -> bool:
        is_own_form = "sessionId" in payload and "hookEventName" not in payload
        return is_own_form or ("timestamp" in payload and "COPILOT_CLI" in os.environ)

    def translate(self, payload: Payload) -> Payload:
        payload = renamed(payload, _KEYS) | compaction(payload)
        ending = str(payload.get("tool_response")).rpartition("completed with exit code ")
        has_failed = "error" in payload or bool(ending[1] and not ending[2].startswith("0"))
        changes = {"tool_input": embedded(payload.get("tool_input")), "failed": has_failed}
        # A subagent has a session of its own, but its work counts for its parent's.
        return payload | changes | {"session_id": payload.get("parent_agent_id") or payload.get("session_id")}

    def hears(self, event: Event) -> bool:
        return event.text("source") != "compact"

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        own = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
        if call.line is not None or call.written:
            return Loading(own, follows_imports=True)
        return Loading(own, own, (".github/instructions", ".claude/rules"), follows_imports=True)

    def encode(self, event: Event, reply: Reply) -> Output:
        """Give each field both at the top and in Claude Code's envelope, as the registration decides."""
        answer = json.loads(super().encode(event, reply).stdout or "{}")
        fields = answer.pop("hookSpecificOutput", {}) | answer
        envelope = {"hookEventName": self.trigger(event)} | fields
        fields.pop("hookEventName", None)
        return Output(compact(fields | {"hookSpecificOutput": envelope}) if fields else None)

    def entry(self, trigger: str, command: str) -> Payload:
        return {"type": "command", "command": command}
