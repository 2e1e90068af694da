"""`changed`, `unless`, `ask`, `page` and stop rules, in sessions on a real repository."""

import json
import time

import pytest

from kmd.config.triggers import declared
from kmd.hooks.firings import activity
from tests.project import ADR, answer, gate, hint

TEST_FIRST = gate(runs="git commit", changed=["src"], unless={"ran": "make test"})
MIGRATION = gate(on="stop", changed=["src"], unless={"changed": ["migrations"]})
NO_DEBUG = gate(writes=["src"], adds="debugger")


def tick():
    """Let the clock that dates files move on."""
    time.sleep(0.02)


def begin(project, *triggers, dirty=()):
    project.triggers(*triggers)
    project.commit("first", 1, "src/a.py", "src/b.py", "docs/a.md")
    for path, text in dirty:
        project.write(path, text)
    prompt(project)


def prompt(project):
    tick()
    said = project.prompt("go on")
    tick()
    return said


def ran(project, line, **fields):
    tick()
    project.shell(line, event="posttool", **fields)
    tick()


def denied(project, line="git commit -m x", **fields):
    return (answer(project.shell(line, **fields)) or {}).get("decision") == "deny"


def stop(project, **fields):
    return (answer(project.hook("stop", **fields)) or {}).get("reason")


def test_the_awaited_command_must_follow_the_last_change_and_not_fail(project):
    begin(project, TEST_FIRST)
    project.write("docs/a.md", "changed")
    assert not denied(project)
    project.write("src/a.py", "changed")
    assert denied(project)
    ran(project, "make test", hook_event_name="PostToolUseFailure")
    ran(project, "make test && echo >> src/a.py")
    ran(project, "echo make test")
    assert denied(project)
    ran(project, "make -j2 test 2>&1 | tee log")
    project.write("docs/a.md", "again")
    assert not denied(project)
    assert denied(project, "echo >> src/a.py && git commit -am x")
    (project / "src/b.py").unlink()
    assert denied(project)
    assert not denied(project, session_id="another")
    state = [path for path in (project / ".kmd/state/hook").rglob("*") if path.is_file()]
    assert not any("make" in path.name + path.read_text() for path in state)


def test_codex_tells_of_a_failure_only_in_its_transcript(project, tmp_path):
    begin(project, TEST_FIRST)
    project.write("src/a.py", "changed")
    items = [
        {"id": f"exec-{code}", "aggregated_output": '"exit_code":0', "exit_code": code} for code in (2, 0)
    ]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("\n".join(json.dumps({"payload": {"item": it}}, separators=",:") for it in items))
    for item in items:
        ran(project, "make test", harness="codex", tool_use_id=item["id"], transcript_path=str(transcript))
        assert denied(project) == bool(item["exit_code"])


@pytest.mark.parametrize(
    ("line", "is_denied"),
    [
        ("make test && git add -A && git commit -m x", False),
        ("(cd . && make test) && git commit -m x", False),
        ("set -e\nmake test\ngit commit -m x", False),
        ("make test || exit 1; git commit -m x", False),
        ("if make test; then git commit -m x; fi", False),
        ("if make test; then echo; else git commit -m x; fi", True),
        ("make test; git commit -m x", True),
        ("make test || git commit -m x", True),
        ("make test || true && git commit -m x", True),
        ("git commit -m x && make test", True),
        ("make test && touch src/c.py && git commit -m x", True),
    ],
)
def test_an_earlier_command_of_the_line_counts_if_it_must_succeed(project, line, is_denied):
    examples = {"fires" if is_denied else "passes": [{"run": line, "after": [{"edit": "src/a.py"}]}]}
    project.triggers(TEST_FIRST | {"examples": examples})
    assert project.ask(lambda snapshot: snapshot.findings()) == []


def test_what_was_dirty_or_came_by_a_switch_or_a_merge_is_not_the_work(project):
    project.triggers(MIGRATION)
    project.commit("first", 1, "src/a.py", "src/b.py")
    project.git("switch", "-qc", "theirs")
    project.commit("theirs", 2, "src/b.py")
    project.git("switch", "-q", "-")
    project.write("src/a.py", "the person's")
    prompt(project)
    project.git("switch", "-q", "theirs")
    project.git("switch", "-q", "-")
    project.git("merge", "-q", "theirs")
    project.git("commit", "-qam", "what was there")
    assert stop(project) is None
    tick()
    project.write("src/b.py", "the person's, between turns")
    prompt(project)
    assert stop(project) is None
    prompt(project)
    project.write("src/c.py", "the agent's")
    project.git("add", "src/c.py")
    project.git("commit", "-qm", "the agent's")
    assert stop(project) == "gate!"


def test_a_stop_rule_speaks_once_in_a_turn_and_once_for_the_same_work(project):
    begin(project, MIGRATION)
    project.write("src/a.py", "1")
    assert stop(project, stop_hook_active=True) is None
    prompt(project)
    assert stop(project) == "gate!"
    project.write("src/a.py", "2")
    assert stop(project) is None
    prompt(project)
    assert stop(project) == "gate!"
    prompt(project)
    assert stop(project) is None
    prompt(project)
    project.write("src/a.py", "3")
    project.write("migrations/1.sql", "")
    assert stop(project) is None


def test_the_work_begins_with_the_first_prompt_or_else_with_the_session(project):
    project.triggers(MIGRATION)
    for session in "ab":
        project.hook("session-start", session_id=session)
    tick()
    project.write("src/a.py", "1")
    tick()
    project.prompt("go", session_id="a")
    assert [stop(project, session_id=session) for session in "ab"] == [None, "gate!"]


def test_a_warning_at_stop_comes_with_the_next_prompt(project):
    begin(project, hint(on="stop", enforce="warn", unless={"ran": "make test"}))
    assert (stop(project), prompt(project)) == (None, None)
    project.write("docs/a.md", "changed")
    assert (stop(project), prompt(project), prompt(project)) == (None, "hint!", None)


def test_what_a_script_adds_is_caught_at_stop(project):
    begin(project, NO_DEBUG, dirty=[("src/b.py", "debugger  # the person's\n")])
    assert not denied(project, "echo more >> src/b.py")
    project.write("src/b.py", "debugger  # the person's\nmore\n")
    project.write("src/a.py", "first\ndebugger\ndebugger  # kmd: allow gate\n")
    project.git("commit", "-qm", "work", "src/a.py")
    project.write("src/new.py", "debugger()\n")
    ran(project, "./generate")
    assert stop(project).splitlines()[1:] == ["- src/a.py:2", "- src/new.py:1"]
    prompt(project)
    ran(project, "ls")
    assert stop(project) is None


def test_a_script_that_changes_a_dirty_file_answers_only_for_its_own_lines(project):
    begin(project, NO_DEBUG, dirty=[("src/b.py", "debugger  # the person's\n")])
    for turn, name in enumerate(("src/b.py", "src/a.py")):
        assert not denied(project, "./generate")
        project.write(name, f"debugger  # the person's\ndebugger({turn})\n")
        ran(project, "./generate")
        assert stop(project).splitlines()[1:] == [f"- {name}:2"]
        stop(project, stop_hook_active=True)
        tick()
        project.write("src/a.py", "debugger  # the person's\n")
        prompt(project)


def test_stashing_and_restoring_what_was_dirty_is_not_work(project):
    begin(project, TEST_FIRST, dirty=[("src/b.py", "the person's\n")])
    assert not denied(project, "git stash && git pull && git stash pop")
    project.git("stash", "-q")
    project.git("stash", "pop", "-q")
    assert not denied(project)
    project.write("src/b.py", "the agent's\n")
    assert denied(project)


def test_git_is_not_asked_until_a_trigger_has_otherwise_matched(project, monkeypatch):
    begin(project, TEST_FIRST, NO_DEBUG | {"id": "debug"})
    stop(project)
    monkeypatch.setenv("PATH", "")
    outputs = [project.hook("prompt", prompt="a"), project.hook("stop"), project.shell("git status")]
    assert [output.stderr for output in outputs] == [(), (), ()]
    assert '"gate" is skipped' in project.shell("git commit").stderr[0]


def test_claude_asks_the_person_unless_a_block_denies(project):
    project.triggers(gate("ask", enforce="ask", runs="git push"), gate(runs="git push -f"))
    replies = [answer(project.shell(line, harness="claude")) for line in ("git push", "git push -f")]
    assert [[*reply["hookSpecificOutput"].values()][1:] for reply in replies] == [
        ["ask", "ask!"],
        ["deny", "gate!"],
    ]


def test_elsewhere_a_call_passes_once_after_the_persons_next_prompt(project):
    project.triggers(gate(enforce="ask", runs="git push"))
    assert "Ask the user first" in answer(project.shell("git push"))["reason"]
    project.prompt("<task-notification>done")
    assert denied(project, "git push")
    for _ in range(2):
        project.prompt("yes", prompt_id="p1")
    assert denied(project, "git push other")
    assert [denied(project, "git push", tool_use_id=id) for id in "aab"] == [False, False, True]
    project.prompt("no")
    project.prompt("something else")
    assert denied(project, "git push")


def test_a_block_whose_regex_times_out_asks(project, monkeypatch):
    monkeypatch.setattr("kmd.triggers.regexes.TIME_LIMIT", 0.02)
    project.triggers(gate(args_match="(a+)+$", writes=["dist"]))
    assert project.shell(f"echo {'a' * 60}!", harness="claude").stdout is None
    reply = answer(project.shell(f"echo {'a' * 60}! > dist/a", harness="claude"))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_a_denial_names_its_page_and_validation_follows_it(project):
    def findings():
        return [it.message for it in project.ask(lambda it: it.findings()) if it.rule == "trigger-page"]

    project.triggers(gate(runs="rm", page="adr-cache"))
    assert 'no page is named "adr-cache"' in findings()[0]
    project.decide(["docs"])
    assert findings() == []
    assert answer(project.shell("rm x"))["reason"] == f"gate! (See vault/{ADR})"
    project.decide(["docs"], status="archived")
    assert "is retired" in findings()[0]


def test_firings_are_counted_by_scope_across_worktrees(project, tmp_path):
    entry = "[{id: gate, on: pretool, enforce: block, reason: No., runs: rm}]"
    project.configure(f"triggers_extra: {{shop: {entry}, blog: {entry}}}\n")
    project.commit("first", 1)
    project.git("worktree", "add", "-q", str(tmp_path / "other"))
    assert denied(project, "rm x")
    assert denied(project, "rm x", cwd=str(tmp_path / "other"))
    counts = {it.scope: activity(project.config.root, it).times for _, it in declared(project.config)}
    assert counts == {"shop": 2, "blog": 0}
