"""The real Claude Code and Codex, each with a scratch home, a git project and a scripted model."""

import json
import shlex
import subprocess
from pathlib import Path

from tests.e2e.scripted_model import Step
from tests.support import KMD, Sandbox

EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pretool",
    "PostToolUse": "posttool",
    "Stop": "stop",
}


class Client:
    events = EVENTS

    def __init__(self, program, home, model):
        self.program, self.model = program, model
        self.home, self.project = Sandbox(home), Sandbox(home / "project")
        path = f"{Path(KMD).parent}:/usr/local/bin:/usr/bin:/bin"
        self.environment = {
            "HOME": str(self.home.root),
            "PATH": path,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        # Codex runs commands in a login shell, where /etc/profile resets PATH.
        self.home.write(".profile", f"export PATH={shlex.quote(path)}\n")
        self.configure()
        self.run("git", "init", "-q")

    def run(self, *command):
        """Any command, in the project, with nothing of the caller's environment. It must succeed."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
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
        return [_told(request) for request in self.model.requests]


class Claude(Client):
    name = "claude"
    package = "@anthropic-ai/claude-code-linux-*/claude"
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
        task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose"}
        return Step("Agent", task | {"run_in_background": False})


class Codex(Client):
    name = "codex"
    package = "@openai/codex-linux-*/vendor/*/bin/codex"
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


def _told(request):
    items = request.get("messages") or request["input"]
    others = [
        item for item in items if item.get("role") != "assistant" and item.get("type") != "custom_tool_call"
    ]
    return json.dumps([request.get("system"), *others])
