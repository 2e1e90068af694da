"""The last valid gates keep holding, and gates that are off are named."""

import shutil

import pytest

from tests.project import answer, gate

FAULTS = ["<<<<<<< HEAD\nsearch: {}\n=======\n>>>>>>> topic\n", "trigers: {}\n", "tags: [\n"]


def spoil(project, fault=FAULTS[0]):
    project.write("vault/vault.yaml", project.read("vault/vault.yaml") + fault)


def start(project, **fields):
    output = answer(project.hook("session-start", harness="claude", **fields))
    return output["hookSpecificOutput"]["additionalContext"] if output else ""


@pytest.fixture
def gated(project):
    project.triggers(gate("force", command="git push -f"), gate("vault", writes=["vault"]), gate(tool="Read"))
    assert project.shell("ls").stdout is None
    return project


@pytest.mark.parametrize("fault", FAULTS)
def test_they_hold_and_both_agent_and_person_are_told_once(gated, fault):
    spoil(gated, fault)
    told = answer(gated.shell("ls", harness="claude"))
    assert "last valid gates" in told["systemMessage"]
    assert "vault.yaml" in told["hookSpecificOutput"]["additionalContext"]
    assert "permissionDecision" not in told["hookSpecificOutput"]
    assert gated.shell("ls").stdout is None
    shutil.rmtree(gated / ".kmd/state/cache")
    assert answer(gated.shell("git push -f"))["reason"] == "force!"
    assert "last valid gates" in start(gated)


def test_with_no_state_the_committed_ones_hold(gated):
    gated.commit("Start", 2)
    spoil(gated)
    shutil.rmtree(gated / ".kmd/state")
    assert answer(gated.shell("git push -f"))["reason"] == "force!"


@pytest.mark.parametrize(
    ("tool", "given", "denied"),
    [
        ("Edit", {"file_path": "vault/vault.yaml"}, False),
        ("Read", {"file_path": "vault/vault.yaml"}, False),
        ("Bash", {"command": "cd vault && cat > vault.yaml <<EOF\nx\nEOF"}, False),
        ("Bash", {"command": "git checkout --theirs -- vault/vault.yaml"}, False),
        ("Bash", {"command": "sed -i 1d vault/vault.yaml && git push -f"}, True),
        ("Edit", {"file_path": "vault/notes/a.md"}, True),
    ],
)
def test_they_never_stop_the_edit_that_fixes_it(gated, tool, given, denied):
    spoil(gated)
    assert (answer(gated.hook("pretool", tool_name=tool, tool_input=given))["decision"] == "deny") == denied


@pytest.mark.parametrize(
    ("path", "content", "why"),
    [
        (".kmd/config.yaml", "vault: [", "config.yaml"),
        (".kmd/config.yaml", "vault: gone", "gone/vault.yaml is missing"),
        ("vault/vault.yaml", None, "no vault/vault.yaml"),
    ],
)
def test_session_start_says_why_gates_are_off(gated, path, content, why):
    gated.write(path, content) if content else (gated / path).unlink()
    assert "are off" in start(gated)
    assert why in start(gated)


def test_also_where_the_machines_vault_stands_in(gated, vault):
    (gated / "vault/vault.yaml").unlink()
    assert "are off" in start(gated, default_root=str(vault.root))


def test_and_names_a_list_or_a_variable_that_is_no_scope(project, monkeypatch):
    project.configure(
        "triggers_extra: {all: [{id: a, on: pretool, enforce: block, tool: Bash, reason: No.}]}\n"
    )
    monkeypatch.setenv("WIKI_SCOPE", "shpo")
    assert all(part in start(project) for part in ('scope "shop"', "`all:`", "`_all:`", '"shpo" is no scope'))
