"""Kiro, and its IDE's older hooks."""

import os
import time

from kmd.harness.base import EVENTS, LAUNCH, PLUGIN, Harness, Installable, Payload, Places
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, STOP, Event
from kmd.harness.reply import Output, Reply, bounded
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call


class Kiro(Installable):
    name, title, program = "kiro", "Kiro", "kiro-cli"
    drops_context_at = (PRETOOL, POSTTOOL)  # the CLI does; the IDE hears it then too
    context_with_denial = False
    sends_back = "In the CLI"

    project = user = Places(f".kiro/hooks/{PLUGIN}.json", ".kiro/settings/mcp.json", ".kiro/skills")
    server = LAUNCH | {"disabled": False, "autoApprove": ["prime", "search"]}
    next_step = "Restart Kiro."
    events = {trigger: event for trigger, event in EVENTS.items() if trigger != "SubagentStart"}
    writers = ("execute_bash|shell", "fs_write|write", "str_replace|write")
    others = ("read_file|fs_read|read",)
    lists_hooks = True
    other_hooks = (".kiro/hooks/*.json",)
    hooks_header = {"version": "v1"}
    signs = (".kiro",)

    def command(self, event: str) -> str:
        if event != PRETOOL:
            return super().command(event)
        # Any failure is a denial, so one counts only where kmd exists. Both sh and cmd read this so.
        return f"{self.bare_command(event)} && exit 0 || kmd --version && exit 2 || exit 0"

    def entry(self, trigger: str, command: str) -> Payload:
        action = {"type": "command", "command": command}
        return {"name": f"{PLUGIN}-{self.events[trigger]}", "trigger": trigger, "action": action}

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        is_read = call.line is None and not call.written
        return Loading(("AGENTS.md",), rules=(".kiro/steering",) if is_read else ())

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name == PRETOOL and reply.objections:
            return Output(None, bounded(reply.objections), 2)
        return super().encode(event, reply) if event.name == STOP else Output(reply.whole or None)


class KiroIde(Harness):
    name = "kiro-ide"

    def receive(self, name: str) -> Payload:
        if name == PROMPT and (prompt := os.environ.get("USER_PROMPT")):
            # This harness never closes stdin, and names no session.
            session = f"kiro:{os.getcwd()}:{int(time.time() // 1800)}"
            return {"prompt": prompt, "cwd": os.getcwd(), "session_id": session}
        return super().receive(name)

    def encode(self, event: Event, reply: Reply) -> Output:
        return Output(reply.said or None) if event.name == PROMPT else super().encode(event, reply)
