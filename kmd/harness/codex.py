"""Codex CLI."""

from collections.abc import Mapping

from kmd.harness.base import LAUNCH, Installable, Places, envelope, permission, with_notices
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, Event
from kmd.harness.reply import Output, Reply, joined
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call


class Codex(Installable):
    name, title = "codex", "Codex"
    project = user = Places(".codex/hooks.json", ".codex/config.toml", ".agents/skills")
    # Codex hands a server only the variables that are named here.
    server = LAUNCH | {"env_vars": ["WIKI_VAULT", "KMD_PROJECT_DIR", "KMD_HOME"]}
    next_step = "Start Codex, trust this project, then trust kmd's hooks in /hooks. Until then none runs."
    accepts = ("codex", "claude", "kiro")
    writers = ("Bash", "apply_patch|Write|Edit")
    others = ("mcp__wiki__search",)
    home_variable = "CODEX_HOME"
    other_hooks = (".codex/config.toml",)
    plugins_key = "plugins"
    hooks_off = ("features.hooks", False)
    servers_key = "mcp_servers"
    # By default Codex waits one second for a server, and then starts the turn without its tools.
    beside_server: Mapping[str, int] = {"mcp_optional_startup_grace_ms": 15000}
    signs, program = (".codex",), "codex"
    needs_trust = shows_notices = True

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        return Loading(start=("AGENTS.override.md|AGENTS.md",))

    def encode(self, event: Event, reply: Reply) -> Output:
        return with_notices(self._answer(event, reply), reply)

    def _answer(self, event: Event, reply: Reply) -> Output:
        if event.name == POSTTOOL:  # a block would replace the tool's result, as if the edit had failed
            return envelope("PostToolUse", joined(reply.objections + reply.context))
        if event.name == PROMPT:
            return envelope("UserPromptSubmit", reply.said)
        return permission(reply, self.can_ask) if event.name == PRETOOL else super().encode(event, reply)
