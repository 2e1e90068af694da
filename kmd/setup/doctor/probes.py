"""Start the `kmd` that a harness would start, and see that it answers."""

import json
import subprocess
import tempfile
from pathlib import Path
from threading import Timer

from kmd.errors import KmdError

_PATIENCE = 60
_WORD = "kmd-doctor"


def probe_hook(program: str, root: str, folder: str) -> None:
    """A made-up gate must deny a made-up call. Nothing is recorded as fired."""
    gate = {"id": _WORD, "on": "pretool", "enforce": "block", "command": _WORD, "reason": _WORD}
    event = {"session_id": _WORD, "cwd": folder, "tool_name": "Bash", "tool_input": {"command": _WORD}}
    with tempfile.TemporaryDirectory() as scratch:
        triggers = Path(scratch, "triggers.json")
        triggers.write_text(json.dumps([gate]), encoding="utf-8")
        flags = ["--harness", "claude", "--dry-run", "--scope", _WORD, "--triggers", str(triggers)]
        done = subprocess.run(
            [program, "hook", "pretool", root, *flags],
            input=json.dumps(event),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE,
        )
    if '"permissionDecision":"deny"' not in done.stdout:
        raise KmdError(done.stderr.strip() or "a test gate did not deny")


def probe_server(program: str, root: str, folder: str) -> None:
    """Speaks the protocol directly, as importing the SDK's client would double the wait."""
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": _WORD, "version": "1"},
    }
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
        (watchdog := Timer(_PATIENCE, server.kill)).start()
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
