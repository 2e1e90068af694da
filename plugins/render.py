"""The plugins' manifests and copies, made from `src/wiki-sdd` and the table of harnesses: `make render`."""

import json
import shutil
from pathlib import Path

from kmd import __version__
from kmd.harness.base import LAUNCH, PLUGIN, SERVER
from kmd.harness.registry import installables
from kmd.setup.skills import bundled_skills

REPOSITORY = Path(__file__).parent.parent
SOURCE = f"plugins/src/{PLUGIN}"
PACKAGE = f"plugins/{PLUGIN}"
SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"

ABOUT = {
    "name": PLUGIN,
    "version": __version__,
    "description": "A markdown vault as the agent's memory: briefings, search, gates and a spec-driven loop",
    "author": {"name": "kmd"},
    "license": "MIT",
}
MISSING = (
    "kmd is not on PATH, so the wiki-sdd plugin does nothing. "
    "Run uv tool install . in a checkout of kmd, then restart."
)
VAULT_OPTION = {
    "type": "directory",
    "title": "Default vault",
    "description": "Optional. The vault to use in a project that has none of its own.",
    "required": False,
    "default": "",
}


def hooks(name: str, flags: str = "") -> dict[str, object]:
    """Decisions travel as JSON, so a failure can only mean that kmd is missing or broken."""
    harness = installables()[name]
    notice = f"echo '{json.dumps({'systemMessage': MISSING})}'"
    groups = {}
    for trigger, event in harness.events.items():
        command = (
            f"{harness.bare_command(event)}{flags} || {notice if trigger == 'SessionStart' else 'exit 0'}"
        )
        groups[trigger] = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks": groups}


def manifests() -> dict[str, object]:
    claude_server = installables()["claude"].server | {
        "args": ["mcp", "--default-root=${user_config.vault_path}"]
    }
    return {
        f"{SOURCE}/plugin.json": {"$schema": f"{SCHEMAS}/plugin.schema.json"} | ABOUT,
        f"{SOURCE}/mcp.json": {
            "$schema": f"{SCHEMAS}/mcp.schema.json",
            "mcpServers": {SERVER: {"type": "stdio"} | LAUNCH},
        },
        f"{PACKAGE}/.claude-plugin/plugin.json": ABOUT | {"userConfig": {"vault_path": VAULT_OPTION}},
        f"{PACKAGE}/.mcp.json": {"mcpServers": {SERVER: claude_server}},
        f"{PACKAGE}/hooks/hooks.json": hooks("claude", ' --default-root="$CLAUDE_PLUGIN_OPTION_VAULT_PATH"'),
        f"{PACKAGE}/.codex-plugin/plugin.json": ABOUT
        | {"skills": "./skills/", "hooks": "./codex/hooks.json", "mcpServers": "./codex/mcp.json"},
        f"{PACKAGE}/codex/hooks.json": hooks("codex"),
        f"{PACKAGE}/codex/mcp.json": {"mcpServers": {SERVER: installables()["codex"].server}},
        ".claude-plugin/marketplace.json": {
            "name": "kmd",
            "owner": ABOUT["author"],
            "metadata": {"description": "Plugins for kmd"},
            "plugins": [{"name": PLUGIN, "source": f"./{PACKAGE}", "description": ABOUT["description"]}],
        },
        ".agents/plugins/marketplace.json": {
            "name": "kmd",
            "plugins": [{"name": PLUGIN, "source": {"source": "local", "path": f"./{PACKAGE}"}}],
        },
    }


def rendered() -> dict[str, str]:
    skills = {f"{PACKAGE}/skills/{name}": text.decode() for name, text in bundled_skills().items()}
    return skills | {path: json.dumps(value, indent=2) + "\n" for path, value in manifests().items()}


if __name__ == "__main__":
    shutil.rmtree(REPOSITORY / PACKAGE / "skills", ignore_errors=True)
    for path, text in rendered().items():
        (REPOSITORY / path).parent.mkdir(parents=True, exist_ok=True)
        (REPOSITORY / path).write_text(text, encoding="utf-8", newline="")
