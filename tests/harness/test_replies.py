import subprocess

import pytest

from kmd.harness.reply import MOST_SAID, bounded
from tests.project import answer, gate, hint
from tests.support import KMD

CLAUDE = {
    "transcript_path": "/t.jsonl",
    "prompt_id": "p1",
    "permission_mode": "default",
    "tool_use_id": "toolu_1",
}
CODEX = {"transcript_path": "/t.jsonl", "turn_id": "t1", "model": "m", "tool_use_id": "exec-1"}


@pytest.fixture(autouse=True)
def _triggers(project):
    warning = hint("warn", command="rm|ls", enforce="warn")
    project.triggers(gate(command="rm"), hint(command="rm|ls"), warning, hint("[a]", keywords=["go"]))


def envelope(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event} | fields}


@pytest.mark.parametrize(("harness", "fields"), [("claude", CLAUDE), ("claude", CODEX), ("codex", CODEX)])
def test_claude_and_codex_are_denied_in_the_one_form_that_both_obey(project, harness, fields):
    context = {"additionalContext": "hint!\nwarn!"}
    denial = envelope("PreToolUse", permissionDecision="deny", permissionDecisionReason="gate!", **context)
    notice = {"systemMessage": 'kmd: denied by the rule "gate"'}
    assert answer(project.shell("rm x", harness=harness, **fields)) == denial | notice
    assert answer(project.shell("ls", harness=harness, session_id="s2", **fields)) == envelope(
        "PreToolUse", **context
    )
    assert project.shell("true", harness=harness, **fields) == (None, (), 0)


@pytest.mark.parametrize("harness", [None, "neutral", "kiro-ide"])
def test_neutral(project, harness):
    expected = (
        '{"decision":"deny","reason":"gate!","rules":["gate"],"context":["hint!"],"warnings":["warn!"]}'
    )
    assert project.shell("rm x", harness=harness) == (expected, (), 0)


def test_kiro_is_denied_by_exit_status_and_reminded_later(project):
    def call(line):
        return project.hook("pretool", harness="kiro", tool_name="execute_bash", tool_input={"command": line})

    assert call("rm x") == (None, ["gate!"], 2)
    assert call("ls") == ("hint!\nwarn!", (), 0)
    assert project.hook("session-start", harness="kiro").stdout.startswith('Wiki scope "shop": ')


def test_kiro_ide_is_answered_though_stdin_stays_open(project, monkeypatch):
    monkeypatch.setenv("USER_PROMPT", "go")
    command = [KMD, "hook", "prompt", "--harness", "kiro-ide"]
    with subprocess.Popen(
        command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.wait(60) == 0
        assert process.stdout.read() == b"[a]!\n"


def test_a_reminder_that_starts_like_json_is_wrapped(project):
    output = project.hook("prompt", prompt="go", hook_event_name="UserPromptSubmit", **CODEX)
    assert answer(output) == envelope("UserPromptSubmit", additionalContext="[a]!")


@pytest.mark.parametrize(
    ("harness", "fields", "event"),
    [
        ("claude", CLAUDE, None),
        ("claude", CLAUDE | {"hook_event_name": "PostToolUseFailure"}, "PostToolUseFailure"),
        ("claude", CODEX, "PostToolUse"),
        ("codex", CODEX, "PostToolUse"),
    ],
)
def test_posttool_blocks_only_where_that_keeps_the_tools_result(project, harness, fields, event):
    project.write("vault/notes/bad.md", "")
    reply = answer(project.shell("make", "posttool", harness=harness, **fields))
    assert "error: vault/notes/bad.md:1" in str(reply)
    assert reply.get("hookSpecificOutput", {}).get("hookEventName") == event
    assert reply.get("decision") == (None if event else "block")


@pytest.mark.parametrize("lines", [["x" * 90] * 500, ["x" * 50_000], ["a", "x" * 7990, "b" * 100]])
def test_long_text_ends_with_a_count_of_what_was_left_out(lines):
    text = "\n".join(bounded(lines))
    assert MOST_SAID - 200 < len(text) <= MOST_SAID
    assert text.endswith("left out)")
