import pytest

from tests.project import answer
from tests.support import page


def call(project, tool, file, **fields):
    for event in ("pretool", "posttool"):
        project.hook(event, tool_name=tool, tool_input={"file_path": str(project / file)}, **fields)


def asks(project, **fields):
    reply = answer(project.hook("stop", **fields))
    return bool(reply) and reply["decision"] == "block" and "kmd remember" in reply["reason"]


def reorientation(project):
    return answer(project.hook("session-start", source="compact"))["hookSpecificOutput"]["additionalContext"]


def test_compaction_names_the_pages_so_far(project):
    project.decide("src/**")
    for name in ("read", "shown", "written", "gone", "other", "subagent"):
        project.write(f"vault/notes/{name}.md", page())
    project.hook("session-start")
    call(project, "Read", "vault/notes/read.md")
    call(project, "Read", "vault/notes/gone.md")
    call(project, "Read", "vault/notes/subagent.md", agent_id="sub")
    project.shell("cd vault && cat notes/shown.md")
    call(project, "Edit", "vault/notes/written.md")
    call(project, "Read", "src/a.py")  # brings a pointer, which is not followed
    project.write("vault/notes/made.md", page())
    project.shell("kmd remember made", "posttool")
    (project / "vault/notes/gone.md").unlink()
    names = ["notes/made.md", "notes/written.md", "notes/shown.md", "notes/read.md"]
    for _ in range(2):
        assert reorientation(project).endswith(f"read or wrote: vault/{', vault/'.join(names)}.")
    project.hook("session-start", source="clear")
    assert "read or wrote" not in reorientation(project)


@pytest.fixture
def capturing(project):
    project.configure("capture: {remind: true}\n")
    project.hook("session-start")
    return project


def test_stop_asks_once_after_a_change(capturing):
    call(capturing, "Read", "src/a.py")
    call(capturing, "Write", "../scratch.py")
    call(capturing, "Edit", "src/a.py", hook_event_name="PostToolUseFailure")
    capturing.shell("ls > /dev/null", "posttool")
    assert not asks(capturing)
    call(capturing, "Edit", "src/a.py")
    assert not asks(capturing, stop_hook_active=True)
    assert asks(capturing)
    assert not asks(capturing)


def test_a_change_through_the_shell_counts_and_a_failed_remember_does_not(capturing):
    capturing.shell("kmd remember x", "posttool", tool_response="kmd: command not found")
    capturing.shell("sed -i s/a/b/ src/a.py", "posttool")
    assert asks(capturing)


@pytest.mark.parametrize("how", ["tool", "remember", "script"])
def test_stop_is_silent_once_something_is_recorded(capturing, how):
    call(capturing, "Edit", "src/a.py")
    if how == "remember":
        capturing.shell("kmd remember --personal 'I like tabs'", "posttool")
    else:
        capturing.write("vault/notes/a.md", page())
        call(capturing, "Write", "vault/notes/a.md") if how == "tool" else capturing.shell("./x", "posttool")
    assert not asks(capturing)


def test_it_is_off_by_default(project):
    call(project, "Edit", "src/a.py")
    assert not asks(project)
