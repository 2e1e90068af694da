"""OpenCode, which runs no commands as hooks. `opencode.js` sends its events on, in Claude Code's form."""

import os

from kmd.harness.base import PLUGIN, Installable, Places, compact
from kmd.harness.event import EVENTS, PRETOOL, SESSION_START, STOP, Event
from kmd.harness.reply import Output, Reply, joined
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

_USERS = ".config/opencode"


class OpenCode(Installable):
    name, title, program, run_with = "opencode", "OpenCode", "opencode", "1.19.5"
    drops_context_at = (SESSION_START, PRETOOL)
    context_with_denial = False
    repeats_stop_reason = True
    sends_back = "Not in `opencode run`"

    project = Places(f".opencode/plugins/{PLUGIN}.js", "opencode.json", ".agents/skills")
    user = Places(f"{_USERS}/plugins/{PLUGIN}.js", f"{_USERS}/opencode.json", ".agents/skills")
    signs = (".opencode", "opencode.json", _USERS)
    server = {"type": "local", "command": ["kmd", "mcp"]}
    servers_key = "mcp"
    next_step = "Restart OpenCode."
    events = {event: event for event in EVENTS}
    script = os.path.join(os.path.dirname(__file__), "opencode.js")

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        own = ("AGENTS.md|CLAUDE.md",)
        return Loading(own, own if call.line is None and not call.written else ())

    def encode(self, event: Event, reply: Reply) -> Output:
        if event.name == PRETOOL:
            key, text = "deny", joined(reply.objections or reply.questions)
        else:
            key, text = "back" if event.name == STOP else "context", reply.whole
        return Output(compact({key: text}) if text else None)

    def path(self, place: str, project: "Path | None") -> "Path":
        path = super().path(place, project)
        if not project and place.startswith(_USERS) and (moved := os.environ.get("XDG_CONFIG_HOME")):
            path = type(path)(moved) / place.removeprefix(".config/")
        commented = path.with_suffix(".jsonc")
        return commented if path.suffix == ".json" and commented.exists() else path
