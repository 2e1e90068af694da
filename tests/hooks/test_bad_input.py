import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmd.errors import KmdError
from kmd.harness.event import EVENTS, Event, Options, parse_payload
from kmd.hooks.engine import respond
from tests.project import gate, hint

TEXT = st.text(max_size=8) | st.sampled_from(
    ["\0", "\ud800", "..", "~x", "/", "rm dist/*", "*** Add File: \0"]
)
KEYS = st.sampled_from(["command", "file_path", "path", "paths", "operations", "patch", "workdir"])
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=5,
)


def pretool(project, *flags, env=None, **fields):
    event = project.payload(tool_name="Bash", tool_input={"command": "rm " + "a" * 200 + "!"}, **fields)
    done = project.kmd("hook", "pretool", *flags, stdin=json.dumps(event), env=env)
    assert len(done.stderr.splitlines()) <= 1
    return done


@pytest.mark.parametrize(
    "stdin", ["", "garbage", "[]", '{"session_id": 1}', "[" * 100_000], ids=lambda it: it[:9]
)
def test_garbage_gets_one_line_and_exit_0(project, stdin):
    done = project.kmd("hook", "prompt", stdin=stdin)
    assert (done.stdout, done.stderr[:10], done.stderr.count("\n")) == ("", "kmd hook: ", 1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["hook", "nonsense"],
        ["hok", "pretool"],
        ["hok", "stop"],
        ["hook", "--default-root", "prompt"],
        ["hook", "stop", "--explain"],
    ],
)
def test_a_mistyped_registration_blocks_nothing(project, arguments):
    done = project.kmd(*arguments, stdin=json.dumps(project.payload()))
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_no_event_at_all_is_a_usage_error(project):
    assert project.kmd("hook", status=2).stderr.startswith("usage: ")


def test_a_broken_or_missing_config_fails_open(project):
    project.triggers(gate(command="(", tool=[1]), gate(command="("))
    assert "vault.yaml is invalid" in pretool(project).stderr
    (project / "vault/vault.yaml").unlink()
    assert "no vault found" in pretool(project).stderr


def test_healthy_gates_answer_whatever_else_is_wrong(project):
    endless = gate("endless", args_match=r"(a|a?)+(a+)+\1$")
    broken = [endless, gate("foreign", args_match=r"\1(a)"), gate("prose", tool="Bash", when="on Fridays")]
    project.triggers(*broken, gate(command="rm", reason="Не надо 🚫"), hint(tool="Bash"))
    project.write(".kmd/state", "not a folder")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = pretool(project, "--new", "value", "--harness=nope", "-x", "--scope", env=locale)
    assert json.loads(done.stdout) == {
        "decision": "deny",
        "reason": "Не надо 🚫",
        "rules": ["gate"],
        "context": ["hint!"],
        "warnings": [],
    }
    assert all(word in done.stderr for word in ("endless", "foreign", "prose", "nope", "cannot keep state"))


@pytest.mark.parametrize("name", ["..", ".", "", "../../x", "/x", "x" * 5000], ids=lambda it: it[:9])
def test_no_name_leads_out_of_the_state_folder(project, tmp_path, name):
    project.triggers(hint(name or "x", tool="Bash"))
    before = set(tmp_path.rglob("*"))
    said = [project.shell("ls", session_id=name, agent_id=name).stdout for _ in range(2)]
    assert [bool(text) for text in said] == [True, False]
    assert all(path.is_relative_to(project / ".kmd/state") for path in set(tmp_path.rglob("*")) - before)


def test_a_cloned_symlink_carries_no_write_elsewhere(project, tmp_path):
    project.triggers(hint(tool="Bash"))
    (tmp_path / "elsewhere").mkdir()
    (project / ".kmd/state").symlink_to(tmp_path / "elsewhere")
    assert project.shell("ls").stdout
    assert not list((tmp_path / "elsewhere").iterdir())


@given(st.sampled_from(EVENTS), st.binary() | VALUES.map(lambda value: json.dumps(value).encode()))
def test_the_reader_refuses_what_is_no_event(name, content):
    with pytest.raises(KmdError):
        Event(name, parse_payload(content))


def test_no_tool_input_silences_a_gate(project):
    others = [hint(key, **{key: ["dist/**"]}) for key in ("files", "writes")]
    project.triggers(*others, hint(command="rm"), gate(args_match=""))

    @settings(max_examples=200)
    @given(st.sampled_from(["Bash", "Write", "apply_patch"]), VALUES, TEXT, VALUES)
    def check(tool, arguments, session, agent):
        payload = project.payload(tool_name=tool, tool_input=arguments, session_id=session, agent_id=agent)
        assert '"deny"' in respond(Event("pretool", payload), Options(harness="claude")).stdout

    check()
