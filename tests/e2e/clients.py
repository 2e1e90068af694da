"""The real clients, each with a scratch home, a git project and a scripted model."""

import json
import shlex
import subprocess
from pathlib import Path

from tests.e2e.scripted_model import Step
from tests.support import KMD, REPOSITORY, Sandbox

INSTALLED = REPOSITORY / ".clients"
_TASK = {"description": "Look", "prompt": "Look"}
EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pretool",
    "PostToolUse": "posttool",
    "Stop": "stop",
}


class Client:
    events = EVENTS
    sends_back = True

    def __init__(self, program, home, model):
        self.program, self.model = program, model
        self.home, self.project = Sandbox(home), Sandbox(home / "project")
        self.folder = self.project.root
        self.environment = {"HOME": str(self.home.root), "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        self.set_path(Path(KMD).parent)
        self.configure()
        self.run("git", "init", "-q")

    def set_path(self, *folders):
        node = INSTALLED.glob("more/node_modules/node-linux-*/bin")
        path = self.environment["PATH"] = ":".join(map(str, [*folders, *node, "/usr/bin", "/bin"]))
        # Codex runs commands in a login shell, where /etc/profile resets PATH.
        self.home.write(".profile", f"export PATH={shlex.quote(path)}\n")

    def trust(self):
        """Record the answers that a person would give when the client asks about the project."""

    def run(self, *command, check=True):
        """Any command, in the project, with nothing of the caller's environment."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment | {"PWD": str(self.folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def cli(self, *arguments):
        return self.run(self.program, *arguments)

    def wire_hooks(self, *flags):
        """Register kmd once for each string of flags."""
        hooks = {
            name: [{"hooks": [{"type": "command", "command": f"kmd hook {event} {each}"}]} for each in flags]
            for name, event in self.events.items()
        }
        self.home.write(self.hooks_file, json.dumps({"hooks": hooks}))

    def converse(self, prompt, *steps, flags=()):
        """What the model was told, for each request in turn: item n follows the nth step."""
        self.model.script, self.model.requests = list(steps), []
        self.cli(*self.headless, *flags, prompt)
        return self.told()

    def told(self):
        return [_told(request) for request in self.model.requests]


class Claude(Client):
    name = "claude"
    package = "node_modules/@anthropic-ai/claude-code-linux-*/claude"
    hooks_file = ".claude/settings.json"
    events = EVENTS | {"PostToolUseFailure": "posttool"}
    headless = (
        "--allowedTools=Bash,Agent,mcp__wiki,mcp__plugin_wiki-sdd_wiki",
        "--permission-mode=acceptEdits",
        "--output-format=stream-json",
        "--verbose",
        "--print",
    )

    def configure(self):
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def wire_server(self):
        self.cli("mcp", "add", "--scope", "user", "wiki", "--", KMD, "mcp")

    def shell(self, command):
        return Step("Bash", {"command": command, "description": "A scripted step"})

    def create(self, path, content):
        return Step("Write", {"file_path": str(self.project / path), "content": content})

    def mcp(self, tool, arguments, server="wiki"):
        return Step(f"mcp__{server}__{tool}", arguments)

    def subagent(self):
        return Step("Agent", _TASK | {"subagent_type": "general-purpose", "run_in_background": False})


class Codex(Client):
    name = "codex"
    package = "node_modules/@openai/codex-linux-*/vendor/*/bin/codex"
    hooks_file = ".codex/hooks.json"
    # Codex's own switch for automation. The scratch home holds no hooks but the test's.
    headless = ("exec", "--json", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust")

    def configure(self):
        self.environment["SCRIPTED_KEY"] = "unused"
        settings = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "[analytics]",
            "enabled = false",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{self.model.url}/v1"',
            'wire_api = "responses"',
            'env_key = "SCRIPTED_KEY"',
            "request_max_retries = 0",
            "stream_max_retries = 0",
        ]
        self.home.write(".codex/config.toml", "\n".join(settings) + "\n")

    def trust(self):
        trust = f'[projects.{json.dumps(str(self.project.root))}]\ntrust_level = "trusted"\n'
        self.home.write(".codex/config.toml", self.home.read(".codex/config.toml") + trust)

    def wire_server(self):
        # A scripted model answers at once, and Codex waits only for a server that is required.
        server = f'[mcp_servers.wiki]\ncommand = {json.dumps(KMD)}\nargs = ["mcp"]\nrequired = true\n'
        self.home.write(".codex/config.toml", self.home.read(".codex/config.toml") + server)

    def shell(self, command, **options):
        return self._call("exec_command", {"cmd": command} | options)

    def create(self, path, content):
        return self.patch(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))

    def patch(self, *lines):
        return self._call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def mcp(self, tool, arguments, server="wiki"):
        return self._call(f"mcp__{server}__{tool}", arguments)

    def _call(self, tool, argument):
        """Codex's models call tools from JavaScript."""
        return Step("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


class Gemini(Client):
    name = "gemini"
    package = "more/node_modules/.bin/gemini"
    headless = ("--model=gemini-2.5-pro", "--approval-mode=yolo", "--prompt")

    def configure(self):
        self.environment |= {"GEMINI_API_KEY": "unused", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self._sign_in("gemini-api-key")

    def trust(self):
        self.home.write(".gemini/trustedFolders.json", json.dumps({str(self.project.root): "TRUST_FOLDER"}))

    def shell(self, command):
        return Step("run_shell_command", {"command": command, "description": "A scripted step"})

    def create(self, path, content):
        return Step("write_file", {"file_path": str(self.project / path), "content": content})

    def mcp(self, tool, arguments):
        return Step(f"mcp_wiki_{tool}", arguments)

    def _sign_in(self, method, **more):
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        settings = {"security": {"auth": {"selectedType": method}}} | quiet | more
        self.home.write(f".{self.name}/settings.json", json.dumps(settings))


class Qwen(Gemini):
    name = "qwen"
    package = "more/node_modules/.bin/qwen"
    headless = ("--approval-mode=yolo", "--prompt")

    def configure(self):
        url = f"{self.model.url}/v1"
        self.environment |= {"OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": url, "OPENAI_MODEL": "scripted"}
        self._sign_in("openai", memory={"enableManagedAutoMemory": False})

    def trust(self):
        self.cli("mcp", "approve", "wiki")

    def mcp(self, tool, arguments):
        return Step(f"mcp__wiki__{tool}", arguments)

    def subagent(self):
        return Step("agent", _TASK | {"subagent_type": "general-purpose", "run_in_background": False})


class Copilot(Client):
    name = "copilot"
    package = "more/node_modules/@github/copilot-linux-*/copilot"
    headless = ("--allow-all-tools", "--prompt")

    def configure(self):
        self.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            "XDG_CACHE_HOME": str(INSTALLED / "cache"),  # it unpacks itself there, once
        }

    def trust(self):
        self.home.write(".copilot/config.json", json.dumps({"trustedFolders": [str(self.project.root)]}))

    def shell(self, command):
        return Step("bash", {"command": command, "description": "A scripted step"})

    def create(self, path, content):
        return Step("create", {"path": str(self.project / path), "file_text": content})

    def mcp(self, tool, arguments):
        return Step(f"wiki-{tool}", arguments)

    def subagent(self):
        return Step("task", _TASK | {"agent_type": "general-purpose", "name": "look", "mode": "sync"})


class OpenCode(Client):
    name = "opencode"
    package = "more/node_modules/opencode-linux-*/bin/opencode"
    headless = ("run",)
    sends_back = False  # `run` exits as soon as the agent is idle

    def configure(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
        self.environment |= {f"OPENCODE_DISABLE_{it}": "true" for it in switches}
        self.environment["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1"},
            "models": {"it": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"model": "scripted/it", "provider": {"scripted": provider}}
        self.home.write(".config/opencode/opencode.json", json.dumps(settings))

    def shell(self, command):
        return Step("bash", {"command": command})

    def create(self, path, content):
        return Step("write", {"filePath": str(self.project / path), "content": content})

    def mcp(self, tool, arguments):
        return Step(f"wiki_{tool}", arguments)

    def subagent(self):
        return Step("task", _TASK | {"subagent_type": "general"})


CLIENTS = {kind.name: kind for kind in (Claude, Codex, Gemini, Qwen, Copilot, OpenCode)}


def _told(request):
    items = request.get("messages") or request.get("contents") or request["input"]
    others = [
        item
        for item in items
        if item.get("role") not in ("assistant", "model") and item.get("type") != "custom_tool_call"
    ]
    return json.dumps([request.get("system"), request.get("systemInstruction"), *others])
