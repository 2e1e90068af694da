"""Cursor, from its documents. It also runs Claude Code's hooks."""

from kmd.harness.base import LAUNCH, Installable, Payload, Places, compact, compaction, embedded, renamed
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP, Event
from kmd.harness.reply import Output, Reply, joined
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

_KEYS = {"conversation_id": "session_id", "generation_id": "prompt_id", "tool_output": "tool_response"}


class Cursor(Installable):
    name, title, program = "cursor", "Cursor", "cursor"
    drops_context_at = (PROMPT, PRETOOL)
    context_with_denial = False
    repeats_stop_reason = runs_others_hooks = True

    project = user = Places(".cursor/hooks.json", ".cursor/mcp.json", ".agents/skills")
    signs = (".cursor", ".cursorrules")
    server = LAUNCH
    next_step = "Restart Cursor and trust the workspace. For its CLI, run `agent mcp enable wiki`."
    events = {
        "sessionStart": SESSION_START,
        "beforeSubmitPrompt": PROMPT,
        "preToolUse": PRETOOL,
        "postToolUse": POSTTOOL,
        "stop": STOP,
        "preCompact": SESSION_START,
    }
    hooks_header = {"version": 1}
    guard = "; exit 0"  # for PowerShell too
    accepts = ("claude",)
    writers = ("Shell", "Write", "Delete")
    others = ("Read",)

    def recognises(self, payload: Payload) -> bool:
        return "conversation_id" in payload

    def translate(self, payload: Payload) -> Payload:
        roots = payload.get("workspace_roots")
        payload = renamed(payload, _KEYS) | compaction(payload)
        return payload | {
            "cwd": payload.get("cwd") or (roots[0] if isinstance(roots, list) and roots else None),
            "tool_input": embedded(payload.get("tool_input")),
            "failed": payload.get("hook_event_name") == "postToolUseFailure",
            # An agent that the person stopped is not to be sent back.
            "stop_hook_active": bool(payload.get("loop_count"))
            or payload.get("status") in ("aborted", "error"),
        }

    def hears(self, event: Event) -> bool:
        return super().hears(event) and not event.has_failed and event.text("source") != "compact"

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        own = ("AGENTS.md",)
        return Loading(own, own, (".cursor/rules",)) if call.tool == "Read" else Loading(own)

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name == PRETOOL:
            reason = joined(reply.objections or reply.questions)
            denial = {"permission": "deny", "agent_message": reason, "user_message": reason}
            return Output(compact(denial) if reason else None)
        key = "followup_message" if event.name == STOP else "additional_context"
        return Output(compact({key: reply.whole}) if reply.whole and self.hears(event) else None)

    def entry(self, trigger: str, command: str) -> Payload:
        return {"command": command}
