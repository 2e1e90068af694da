"""Gemini CLI."""

import os
import re

from kmd.harness.base import LAUNCH, Installable, Payload, Places, compact, with_notices
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, SESSION_START, STOP, Event
from kmd.harness.reply import Output, Reply, joined
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call


class Gemini(Installable):
    name, title, program, run_with = "gemini", "Gemini CLI", "gemini", "0.72.0"
    drops_context_at = (PRETOOL,)
    context_with_denial = False
    shows_notices = repeats_stop_reason = True  # it can ask too, but a headless run then hangs

    project = user = Places(".gemini/settings.json", ".gemini/settings.json", ".agents/skills")
    signs = (".gemini", "GEMINI.md")
    server = LAUNCH | {"trust": True}  # or a headless run leaves its tools out
    next_step = "Start Gemini CLI at the top of the project, and trust the folder."
    events = {
        "SessionStart": SESSION_START,
        "BeforeAgent": PROMPT,
        "BeforeTool": PRETOOL,
        "AfterTool": POSTTOOL,
        "AfterAgent": STOP,
    }
    guard = "; exit 0"  # Windows PowerShell has no `||`
    writers = ("run_shell_command", "write_file", "replace")
    others = ("read_file", "mcp_wiki_search")
    hooks_off = ("hooksConfig.enabled", False)
    reads_parents = False

    def recognises(self, payload: Payload) -> bool:
        return payload.get("hook_event_name") in ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent")

    def translate(self, payload: Payload) -> Payload:
        changes: Payload = {}
        if isinstance(prompt := payload.get("prompt"), str):  # a headless run puts the orientation first
            changes["prompt"] = re.sub(r"(?s)\A<hook_context>.*?</hook_context>\s*", "", prompt)
        if isinstance(response := payload.get("tool_response"), dict):
            has_status = re.search(r"(?m)^Exit Code: [1-9]", str(response.get("llmContent")))
            changes["failed"] = bool(response.get("error") or has_status)
        if payload.get("source") == "resume":  # what hooks said before is gone
            changes["source"] = "clear"
        return payload | changes

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        own = ("GEMINI.md",)
        return Loading(own, own if call.line is None else (), follows_imports=True)

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name != PRETOOL:
            return super().encode(event, reply)
        reason = joined(reply.objections or reply.questions)
        return with_notices(
            Output(compact({"decision": "deny", "reason": reason}) if reason else None), reply
        )

    def path(self, place: str, project: "Path | None") -> "Path":
        from pathlib import Path

        return (project or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())) / place
