"""What reaches the model through each harness, from events in the shape that it sends."""

import json
import subprocess
from pathlib import Path

import pytest

from kmd.harness.event import Event, Options
from kmd.harness.registry import installables, sender
from kmd.harness.reply import MOST_SAID
from kmd.hooks.engine import respond
from tests.project import answer, gate, hint
from tests.support import KMD

SHELL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
DENIED = {"tool_name": "Bash", "tool_input": {"command": "rm x"}}
COPILOT = {"sessionId": "s", "timestamp": 1}
VSCODE = {"session_id": "s", "timestamp": "2027-01-02T11:41:18Z", "transcript_path": "/t"}
CURSOR = {"conversation_id": "s", "cursor_version": "3"}


@pytest.fixture
def send(project):
    project.triggers(gate(command="rm"), hint(command="rm|ls"), hint("asked", keywords=["errors"]))

    def send(harness, name, **payload):
        where = (
            {"workspace_roots": [str(project.root)]} if "conversation_id" in payload else project.payload()
        )
        payload = where | payload
        return respond(Event(name, sender(harness, payload).translate(payload)), Options(harness=harness))

    return send


@pytest.mark.parametrize("harness", ["gemini", "qwen", "opencode", "cursor"])
def test_context_that_would_be_dropped_before_a_call_comes_after_it_once(send, harness):
    marks = CURSOR if harness == "cursor" else {}
    denial = send(harness, "pretool", **DENIED, **marks).stdout
    assert ("gate!" in denial, "hint!" in denial) == (True, False)
    assert not send(harness, "pretool", **SHELL, **marks).stdout
    assert not send(harness, "posttool", **SHELL, **marks, agent_id="another").stdout
    assert "hint!" in send(harness, "posttool", **SHELL, **marks).stdout
    assert not send(harness, "posttool", **SHELL, **marks).stdout


def test_cursor_hears_a_prompts_reminder_after_the_first_call_that_works(send):
    assert not send("cursor", "prompt", prompt="errors", **CURSOR).stdout
    assert not send("claude", "posttool", **SHELL, **CURSOR, hook_event_name="postToolUseFailure").stdout
    assert answer(send("cursor", "posttool", **SHELL, **CURSOR)) == {"additional_context": "asked!"}


def test_kiros_cli_hears_a_calls_reminder_on_the_next_prompt(send):
    send("kiro", "pretool", **SHELL)
    send("kiro", "posttool", **SHELL)
    assert send("kiro", "prompt", prompt="next").stdout == "hint!"


@pytest.mark.parametrize("harness", [name for name in installables() if name != "claude"])
def test_findings_never_come_as_a_block(project, send, harness):
    project.write("vault/notes/bad.md", "")
    said = send(harness, "posttool", **SHELL).stdout
    assert "notes/bad.md" in said
    assert '"decision"' not in said


def test_each_sender_is_answered_in_its_own_form(project, send):
    assert answer(send("claude", "pretool", **DENIED, **CURSOR))["agent_message"] == "gate!"
    call = {"toolName": "bash", "toolArgs": json.dumps({"command": "rm x"})}
    assert answer(send("vscode", "pretool", **call, **COPILOT))["permissionDecision"] == "deny"
    gemini = DENIED | VSCODE | {"hook_event_name": "BeforeTool"}
    denial = {"decision": "deny", "reason": "gate!", "systemMessage": 'kmd: denied by the rule "gate"'}
    assert answer(send("claude", "pretool", **gemini)) == denial
    project.write("vault/notes/bad.md", "")
    assert not send("claude", "stop", **CURSOR, status="aborted").stdout
    assert answer(send("copilot", "stop", **VSCODE))["hookSpecificOutput"]["decision"] == "block"


def test_two_registrations_say_a_thing_once_though_events_have_no_id(project, send):
    project.triggers(hint(command="ls", dedup="never"))
    for moment, (name, fields) in enumerate([("session-start", {"source": "new"}), ("pretool", SHELL)] * 2):
        payload = COPILOT | fields | {"timestamp": moment + 1}
        said = [send(harness, name, **payload).stdout for harness in ("copilot", "copilot", "claude")]
        assert [bool(it) for it in said] == [True, False, False]


@pytest.mark.parametrize("prompt", ["", "<task-notification>2 errors</task-notification>"])
def test_a_prompt_that_is_not_the_persons_spends_nothing(send, prompt):
    assert not send("claude", "prompt", prompt=prompt).stdout
    assert send("claude", "prompt", prompt="errors").stdout == "asked!"


@pytest.mark.parametrize("harness", ["gemini", "qwen", "copilot", "opencode"])
def test_nor_does_a_reason_for_sending_back(project, send, harness):
    project.write("vault/notes/bad.md", "")
    reply = answer(send(harness, "stop"))
    assert not send(harness, "prompt", prompt=reply.get("reason") or reply["back"]).stdout
    assert "asked!" in send(harness, "prompt", prompt="errors").stdout


def test_once_the_agent_has_stopped_again_the_same_words_are_the_persons(project, send):
    project.write("vault/notes/bad.md", "")
    reason = answer(send("gemini", "stop"))["reason"]
    send("gemini", "stop", stop_hook_active=True)
    assert "asked!" in send("gemini", "prompt", prompt=f"What did this mean? {reason}").stdout


@pytest.mark.parametrize(("harness", "marks"), [("copilot", COPILOT), ("vscode", VSCODE), ("cursor", CURSOR)])
def test_reminders_return_where_only_the_start_of_compaction_is_told(send, harness, marks):
    def call():
        return "".join(send(harness, name, **SHELL, **marks).stdout or "" for name in ("pretool", "posttool"))

    assert "hint!" in call()
    assert not call()
    send(harness, "session-start", **marks, trigger="auto")
    said = call()
    assert ("hint!" in said, "compaction dropped detail" in said) == (True, True)
    assert not call()


def test_the_limit_counts_bytes_and_what_does_not_fit_comes_next(project, send):
    texts = [letter * 1200 for letter in "あいう"]
    project.triggers(*(hint(f"h{n}", command="ls", text=text) for n, text in enumerate(texts)))
    before = answer(send("codex", "pretool", **SHELL))["hookSpecificOutput"]["additionalContext"]
    assert before.splitlines() == [*texts[:2], "(1 more left out)"]
    assert len(before.encode()) <= MOST_SAID
    assert texts[2] in send("codex", "posttool", **SHELL).stdout


@pytest.mark.parametrize("harness", installables().values(), ids=installables())
def test_a_registration_is_harmless_without_kmd(harness):
    for event in harness.events.values():
        done = subprocess.run(harness.command(event), shell=True, env={"PATH": ""}, capture_output=True)
        assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.parametrize(("call", "status"), [(DENIED, 2), (SHELL, 0)])
def test_kiros_guard_lets_a_denial_through(project, send, monkeypatch, call, status):
    monkeypatch.setenv("PATH", str(Path(KMD).parent))
    command, event = installables()["kiro"].command("pretool"), json.dumps(project.payload(**call))
    assert (
        subprocess.run(command, shell=True, input=event, text=True, capture_output=True).returncode == status
    )
