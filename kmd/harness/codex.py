"""Codex CLI."""

import os

from kmd.harness.base import LAUNCH, Installable, Payload, Places
from kmd.harness.event import Event
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call

_TRANSCRIPT_TAIL = 4 << 20  # bytes


class Codex(Installable):
    name, title, program, run_with = "codex", "Codex", "codex", "0.177.4"
    shows_notices = runs_hooks_in_project = True

    project = user = Places(".codex/hooks.json", ".codex/config.toml", ".agents/skills")
    # Codex hands a server only the variables that are named here.
    server = LAUNCH | {"env_vars": ["WIKI_VAULT", "KMD_PROJECT_DIR", "KMD_HOME"]}
    next_step = "Start Codex, trust this project, then trust kmd's hooks in /hooks. Until then none runs."
    accepts = ("claude", "kiro")
    writers = ("Bash", "apply_patch|Write|Edit")
    others = ("mcp__wiki__search",)
    home_variable = "CODEX_HOME"
    other_hooks = (".codex/config.toml",)
    plugins_key = "plugins"
    hooks_off = ("features.hooks", False)
    servers_key = "mcp_servers"
    # By default Codex waits one second for a server, and then starts the turn without its tools.
    beside_server = {"mcp_optional_startup_grace_ms": 15000}
    signs = (".codex",)
    needs_trust = True

    def recognises(self, payload: Payload) -> bool:
        return "turn_id" in payload  # the TypeScript kmd's Codex plugin passes `--harness claude`

    def has_failed(self, event: Event) -> bool:
        """Look up the exit status, which the event lacks, in the call's line of the transcript."""
        if not (event.id and os.path.isfile(path := event.text("transcript_path"))):
            return False
        try:
            with open(path, "rb") as file:
                file.seek(max(0, os.path.getsize(path) - _TRANSCRIPT_TAIL))
                lines = file.read().decode(errors="replace").split("\n")
        except OSError:
            return False
        # Inside the command's output, each quote is escaped.
        own = (line for line in lines if f'"id":"{event.id}"' in line)
        return any('"exit_code":' in line and '"exit_code":0' not in line for line in own)

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        return Loading(start=("AGENTS.override.md|AGENTS.md",))
