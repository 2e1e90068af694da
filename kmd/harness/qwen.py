"""Qwen Code, which speaks as Claude Code does."""

from kmd.harness.base import EVENTS, LAUNCH, Installable, Payload, Places
from kmd.harness.event import POSTTOOL, PRETOOL, Event
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kmd.harness.loading import Loading
    from kmd.triggers.call import Call


class Qwen(Installable):
    name, title, program, run_with = "qwen", "Qwen Code", "qwen", "0.24.4"
    drops_context_at = (PRETOOL,)
    context_with_denial = False
    can_ask = shows_notices = repeats_stop_reason = True

    project = user = Places(".qwen/settings.json", ".qwen/settings.json", ".agents/skills")
    signs = (".qwen", "QWEN.md")
    server = LAUNCH | {"trust": True, "alwaysLoadTools": True}
    next_step = "At the top of the project, run `qwen mcp approve wiki` and start Qwen Code."
    events = EVENTS | {"PostToolUseFailure": POSTTOOL}
    accepts = ("claude", "codex", "gemini")
    writers = ("run_shell_command", "write_file", "edit")
    others = ("read_file", "monitor", "mcp__wiki__search")
    home_variable = "QWEN_HOME"
    hooks_off = ("disableAllHooks", True)
    reads_parents = False

    def hears(self, event: Event) -> bool:
        return super().hears(event) and self.trigger(event) != "SubagentStart"

    def recognises(self, payload: Payload) -> bool:
        return ".qwen" in str(payload.get("transcript_path"))

    def loading(self, event: Event, call: "Call", start: str) -> "Loading | None":
        from kmd.harness.loading import Loading

        return Loading(("QWEN.md", "AGENTS.md"), follows_imports=True)
