"""The agent in VS Code, from its documents. It also runs the hooks of Claude Code and Copilot CLI."""

import sys

from kmd.harness.base import EVENTS, LAUNCH, PLUGIN, Payload, Places
from kmd.harness.copilot import Copilot
from kmd.harness.event import SESSION_START, Event
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

_PROFILES = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}
_USERS_SERVERS = f"{_PROFILES.get(sys.platform, '.config')}/Code/User/mcp.json"


class VsCode(Copilot):
    name, title, program, run_with = "vscode", "VS Code", "code", ""
    shows_notices = True

    project = Places(f".github/hooks/{PLUGIN}-vscode.json", ".vscode/mcp.json", ".agents/skills")
    user = Places(f".copilot/hooks/{PLUGIN}-vscode.json", _USERS_SERVERS, ".agents/skills")
    signs = (".vscode",)
    server = {"type": "stdio"} | LAUNCH
    servers_key = "servers"
    next_step = "Reload VS Code, and trust the wiki server when it asks."
    events = EVENTS | {"PreCompact": SESSION_START}
    writers = others = ()  # it ignores matchers
    home_variable = ""

    def recognises(self, payload: Payload) -> bool:
        return "timestamp" in payload and "permission_mode" not in payload

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        # It only lists the others for its agent, unless the person attaches a file that they match.
        return Loading(("AGENTS.md", "CLAUDE.md"))
