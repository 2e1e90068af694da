"""One vault, and the same session in each client, after nothing but `kmd init` and `kmd install`."""

import subprocess
import time

import pytest

from tests.e2e.scripted_model import Step, say
from tests.support import KMD

TRIGGERS = """
builtin_hooks:
  orient: {text: SAW_orientation}
  resync: {reason: SAW_findings}
  handoff-gate: {reason: SAW_stop before the release}
triggers_extra:
  _all:
    - {id: remind, on: prompt, enforce: inject, keywords: [release], text: SAW_prompt, dedup: never}
    - {id: unasked, on: prompt, enforce: inject, keywords: [wiki scope], text: SAW_unasked}
    - {id: warn, on: pretool, enforce: warn, command: touch warned, text: SAW_warning}
    - {id: always, on: pretool, enforce: warn, command: touch warned, text: SAW_always, dedup: never}
    - {id: shell, on: pretool, enforce: block, command: touch denied, reason: SAW_shell}
    - {id: write, on: pretool, enforce: block, writes: [generated.txt], reason: SAW_write}
"""


def set_up(client, *others):
    client.run("kmd", "init", "--local", "-y")
    client.project.write("vault/vault.yaml", client.project.read("vault/vault.yaml") + TRIGGERS)
    client.run("kmd", "install", client.name, *others)
    client.trust()


def check_a_session(client):
    told = client.converse(
        "Prepare the release",
        client.shell("touch warned"),
        client.shell("touch warned"),
        client.shell("touch denied"),
        client.create("generated.txt", "x\n"),
        client.shell("echo bare > vault/notes/bad.md; echo RESULT$((6 * 7)); exit 3"),
        client.mcp("prime", {}),
        say("finished"),
    )
    marks = ["orientation", "prompt", "warning", "always", "shell", "write", "findings", "unasked"]
    first = [next((n for n, text in enumerate(told) if f"SAW_{mark}" in text), None) for mark in marks]
    assert first == [0, 0, 1, 1, 3, 4, 5, None]
    assert [told[-1].count(f"SAW_{mark}") for mark in marks[:4]] == [1, 1, 1, 2]
    assert "RESULT42" in told[5]
    assert ["Vocabulary" in text for text in told[5:7]] == [False, True]
    assert ["SAW_stop" in text for text in told[6:]] == ([False, True] if client.sends_back else [False])
    made = [(client.project / name).exists() for name in ("warned", "denied", "generated.txt")]
    assert made == [True, False, False]


def check_without_kmd(client):
    client.set_path()
    told = client.converse("Prepare the release", client.shell("touch denied"))
    assert (client.project / "denied").exists()
    assert len(told) == 2
    assert "SAW_" not in told[-1]


def test_alone(any_client):
    set_up(any_client)
    check_a_session(any_client)
    check_without_kmd(any_client)


@pytest.mark.parametrize("any_client", ["codex", "gemini", "qwen", "copilot", "opencode"], indirect=True)
def test_beside_claude_codes_files(any_client):
    set_up(any_client, "claude")
    check_a_session(any_client)
    check_without_kmd(any_client)


@pytest.mark.parametrize("any_client", ["copilot"], indirect=True)
@pytest.mark.parametrize("others", [[], ["copilot", "vscode"]])
def test_copilot_through_the_registrations_of_others(any_client, others):
    any_client.name = "claude"
    set_up(any_client, *others)
    check_a_session(any_client)


@pytest.mark.parametrize("any_client", ["copilot", "opencode"], indirect=True)
def test_installed_for_both_the_user_and_the_project(any_client):
    any_client.run("kmd", "install", any_client.name, "--user")
    set_up(any_client)
    check_a_session(any_client)


def test_codex_waits_for_a_slow_server(codex):
    set_up(codex)
    codex.home.write("bin/kmd", f'#!/bin/sh\n[ "$1" != mcp ] || sleep 2\nexec {KMD} "$@"\n').chmod(0o755)
    codex.set_path(codex.home / "bin")
    assert "Vocabulary" in codex.converse("go", codex.mcp("prime", {}))[1]
    check_a_session(codex)


@pytest.mark.parametrize("any_client", ["claude", "qwen", "copilot", "opencode"], indirect=True)
def test_a_subagent_is_oriented_and_gated(any_client):
    set_up(any_client)
    steps = any_client.shell("touch allowed"), any_client.shell("touch denied")
    told = any_client.converse("go", any_client.subagent(), *steps)
    # Qwen Code drops what is said as a subagent starts, so there it follows the first call.
    assert told[2 if any_client.name == "qwen" else 1].count("SAW_orientation") == 1
    assert "SAW_shell" in told[3]
    assert not (any_client.project / "denied").exists()


@pytest.mark.parametrize("any_client", ["claude", "qwen"], indirect=True)
def test_a_monitor_is_gated(any_client):
    set_up(any_client)
    watch = {"command": "touch denied", "description": "Watch"}
    if any_client.name == "claude":
        step = Step("Monitor", watch | {"timeout_ms": 5000, "persistent": False})
    else:
        step = Step("monitor", watch)
    assert "SAW_shell" in any_client.converse("go", step)[1]


@pytest.mark.parametrize("any_client", ["claude", "gemini", "qwen", "copilot"], indirect=True)
def test_doctor_knows_which_clients_load_no_hooks_in_a_subfolder(any_client):
    set_up(any_client)
    any_client.folder = any_client.project.write("sub/file", "").parent
    is_oriented = "SAW_orientation" in any_client.converse("go")[0]
    assert is_oriented != ("in this subfolder" in any_client.run("kmd", "doctor", check=False).stdout)


@pytest.mark.parametrize("any_client", ["opencode"], indirect=True)
def test_an_opencode_that_stays_running_is_sent_back(any_client):
    client = any_client
    set_up(client)
    client.project.write("vault/notes/bad.md", "bare\n")
    options = {"cwd": client.folder, "env": client.environment, "stdin": subprocess.DEVNULL, "text": True}
    command = [client.program, "serve", "--port", "4096"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            assert any("listening" in line for line in server.stdout)
            client.converse("go", flags=["--attach", "http://127.0.0.1:4096"])
            deadline = time.monotonic() + 60
            while len(client.model.requests) < 2 and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            server.kill()
    assert "SAW_stop" in client.told()[1]
    assert "SAW_prompt" not in client.told()[1]
