"""Start the `kmd` that a harness would start, and see that it answers."""

import json
import subprocess
import tempfile
from pathlib import Path
from threading import Timer

from kmd.config.settings import CONFIG_FILE
from kmd.errors import KmdError
from kmd.system.files import DOT_KMD

_TIMEOUT = 60
_WORD = "kmd-doctor"


def probe_hook(program: str, root: str, folder: str) -> None:
    """Check that a made-up gate denies a made-up call, in a scratch vault that takes its state with it."""
    gate = {"id": _WORD, "on": "pretool", "enforce": "block", "command": _WORD, "reason": _WORD}
    vocabulary: dict[str, object] = {"kinds": [], "statuses": [], "methodologies": []}
    config = vocabulary | {"scopes": {}, "tags": {"canonical": [], "aliases": {}}}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, DOT_KMD).mkdir()
        Path(scratch, CONFIG_FILE).write_text(json.dumps(config | {"triggers_extra": {"_all": [gate]}}))
        event = {"session_id": _WORD, "cwd": scratch, "tool_name": "Bash", "tool_input": {"command": _WORD}}
        done = subprocess.run(
            [program, "hook", "pretool", scratch, "--harness", "claude", "--dry-run"],
            input=json.dumps(event),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
        )
    if '"permissionDecision":"deny"' not in done.stdout:
        raise KmdError(done.stderr.strip() or "a test gate did not deny")


def probe_server(program: str, root: str, folder: str) -> None:
    """Check that the server answers a search. The SDK's client is not used, as it would double the wait."""
    client = {"name": _WORD, "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": _WORD}}},
    ]
    pipe, reply = subprocess.PIPE, ""
    command = [program, "mcp", root]
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        assert server.stdin
        assert server.stdout
        (watchdog := Timer(_TIMEOUT, server.kill)).start()
        try:
            for message in messages:
                server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
                server.stdin.flush()
                if "id" in message:
                    reply = server.stdout.readline().decode()
        finally:
            watchdog.cancel()
            server.kill()
    answer = json.loads(reply or "{}")
    if "result" not in answer or answer["result"].get("isError"):
        raise KmdError(reply.strip() or "it gave no answer to a search")
