"""What differs between harnesses. The installer, the plugins and `kmd doctor` all read this table."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from kmd.errors import UsageError
from kmd.system.checkout import checkout_root

PLUGIN = "wiki-sdd"
SERVER = "wiki"
EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pretool",
    "PostToolUse": "posttool",
    "Stop": "stop",
}
LAUNCH = {"command": "kmd", "args": ["mcp"]}


class Places(NamedTuple):
    hooks: str
    server: str
    skills: str


class Harness(NamedTuple):
    name: str
    title: str
    project: Places
    user: Places
    server: dict[str, Any]
    next_step: str
    obeys: tuple[str, ...]  # the values of `--harness` whose denials it acts on
    writers: tuple[str, ...]  # tools that can change a page, each as `name|alias`
    others: tuple[str, ...]  # a sample of the rest, which a gate may name too
    events: dict[str, str] = EVENTS
    lists_hooks: bool = False  # one flat list, rather than groups under each event
    home_variable: str = ""  # moves the user's `.<name>` folder
    other_hooks: tuple[str, ...] = ()  # globs of further files that may hold hooks
    plugins_key: str = ""  # lists the enabled plugins, in any of those files
    hooks_off: tuple[str, bool] | None = None  # the setting and value that switch all hooks off
    needs_trust: bool = False

    def command(self, event: str) -> str:
        """Codex ties its trust to this text, so a change here makes every user approve it again."""
        return f"kmd hook {event} --harness {self.name}"

    def path(self, place: str, project: Path | None) -> Path:
        """A place in the project or, given none, among the user's own files."""
        if project:
            return project / place
        if (moved := os.environ.get(self.home_variable)) and place.startswith(f".{self.name}"):
            return Path(moved).expanduser() / place.removeprefix(f".{self.name}/")
        return Path.home() / place

    def paths(self, project: Path | None) -> list[Path]:
        """Those of its hooks, its server and its skills."""
        return [self.path(place, project) for place in (self.project if project else self.user)]


_CODEX = Places(".codex/hooks.json", ".codex/config.toml", ".agents/skills")
_KIRO = Places(f".kiro/hooks/{PLUGIN}.json", ".kiro/settings/mcp.json", ".kiro/skills")

HARNESSES = {
    "claude": Harness(
        "claude",
        "Claude Code",
        project=Places(".claude/settings.json", ".mcp.json", ".claude/skills"),
        user=Places(".claude/settings.json", ".claude.json", ".claude/skills"),
        server=LAUNCH | {"alwaysLoad": True},
        next_step="Restart Claude Code, and approve the wiki server if it asks.",
        obeys=("claude", "codex", "kiro"),
        writers=("Bash", "Write", "Edit", *["PowerShell"] * (os.name == "nt")),
        others=("Read", "NotebookEdit", "mcp__wiki__search"),
        events=EVENTS | {"PostToolUseFailure": "posttool"},
        home_variable="CLAUDE_CONFIG_DIR",
        other_hooks=(".claude/settings.local.json",),
        plugins_key="enabledPlugins",
        hooks_off=("disableAllHooks", True),
    ),
    "codex": Harness(
        "codex",
        "Codex",
        project=_CODEX,
        user=_CODEX,
        # Codex hands a server only the variables that are named here.
        server=LAUNCH | {"env_vars": ["WIKI_VAULT", "KMD_PROJECT_DIR", "KMD_HOME"]},
        next_step="Start Codex, trust this project, then trust kmd's hooks in /hooks. Until then none runs.",
        obeys=("codex", "claude", "kiro"),
        writers=("Bash", "apply_patch|Write|Edit"),
        others=("mcp__wiki__search",),
        home_variable="CODEX_HOME",
        other_hooks=(".codex/config.toml",),
        plugins_key="plugins",
        hooks_off=("features.hooks", False),
        needs_trust=True,
    ),
    "kiro": Harness(
        "kiro",
        "Kiro",
        project=_KIRO,
        user=_KIRO,
        server=LAUNCH | {"disabled": False, "autoApprove": ["prime", "search"]},
        next_step="Restart Kiro.",
        obeys=("kiro",),
        writers=("execute_bash|shell", "fs_write|write"),
        others=("fs_read|read",),
        lists_hooks=True,
        other_hooks=(".kiro/hooks/*.json",),
    ),
}


def harness_named(name: str) -> Harness:
    if name.lower() not in HARNESSES:
        raise UsageError(f'unknown harness "{name}"; use one of {", ".join(HARNESSES)}')
    return HARNESSES[name.lower()]


def project_root(folder: str) -> Path:
    folder = os.path.realpath(folder)
    return Path(checkout_root(folder) or folder)
