import shutil

from kmd.config.settings import load_config
from kmd.config.starter import bundled
from kmd.index.refresh import consult
from tests.project import answer
from tests.support import page


def orientation(project, **fields):
    reply = answer(project.hook("session-start", **fields))
    return reply and reply["hookSpecificOutput"]["additionalContext"]


def published(project):
    config = load_config(str(project / "vault"))
    return consult(config, lambda index: [path for (path,) in index.db.execute("SELECT path FROM pages")])


def test_posttool_speaks_once_for_each_change_even_if_another_process_indexed_it(project):
    project.write("vault/notes/a-old.md", "")
    orientation(project)
    assert project.shell("cat vault/notes/a-old.md", "posttool").stdout is None
    project.write("vault/notes/z-new.md", "")
    project.write("vault/notes/good.md", page())
    assert published(project) == ["notes/good.md"]
    report = answer(project.shell("make", "posttool"))
    assert list(dict.fromkeys(found["path"] for found in report["findings"])) == [
        "notes/z-new.md",
        "notes/a-old.md",
    ]
    assert report["synced"] is False
    assert project.shell("make", "posttool").stdout is None


def test_without_a_session_start_a_read_is_silent_and_a_write_is_not(project):
    file = project.write("vault/notes/bad.md", "")
    published(project)
    assert project.shell("cat vault/notes/bad.md", "posttool").stdout is None
    assert project.hook(
        "posttool", session_id="s2", tool_name="Write", tool_input={"file_path": str(file)}
    ).stdout


def test_a_clean_edit_is_silent_and_a_warning_is_context(project):
    project.write("vault/notes/a.md", page())
    assert project.shell("make", "posttool", harness="claude") == (None, (), 0)
    project.write("vault/notes/a.md", page("More."))
    reply = answer(project.shell("make", "posttool", harness="claude"))
    assert "[updated-not-advanced]" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_file_tool_outside_the_vault_does_no_work(project):
    project.write("vault/notes/bad.md", "")
    assert project.hook("posttool", tool_name="Write", tool_input={"file_path": "vault2/a.md"}).stdout is None
    assert not (project / ".kmd/db").exists()


def test_an_index_that_cannot_be_written_is_reported(project):
    project.configure("builtin_hooks: {resync: {text: Stale}}\n")
    project.write(".kmd/db", "not a folder")
    project.write("vault/notes/a.md", page())
    reply = answer(project.shell("touch vault/notes/a.md", "posttool", harness="claude"))
    assert reply["hookSpecificOutput"]["additionalContext"].startswith("Stale: ")


def test_stop_sends_the_agent_back_once(project):
    project.configure("builtin_hooks: {handoff-gate: {reason: Mend}}\n")
    assert project.hook("stop").stdout is None
    project.write("vault/notes/bad.md", "")
    assert project.hook("stop", stop_hook_active=True).stdout is None
    assert answer(project.hook("stop"))["reason"].startswith("Mend:\nerror: vault/notes/bad.md:1 ")
    orientation(project, source="compact")
    assert project.hook("stop").stdout is None


def test_orientation_counts_the_backlog_and_notes_the_upgrade(project):
    project.configure("builtin_hooks: {orient: {text: Prime.}, reorient: {text: Again.}}\n")
    for name, body in {"stale": "## Slices\n- [ ] a", "ticked": "## Slices\n* [X] a"}.items():
        story = page(
            body, kind="story", status="active", triage_state="ready-for-agent", updated="2020-01-01"
        )
        project.write(f"vault/projects/shop/plan/p/story-{name}.md", story)
    for name in ("a", "b", "deeper/c"):
        project.write(f"vault/projects/shop/intent/{name}.md", page(status="draft"))
    line = orientation(project)
    assert line.startswith('Wiki scope "shop": Prime. Backlog: 1 stale story (')
    assert ", 2 draft intents; " in line
    assert "13 templates" in line
    assert orientation(project, source="compact") == 'Wiki scope "shop": Again.'
    shutil.copytree(bundled("templates"), project / "vault/templates")
    for domain in ("notes", "research"):
        (project / f"vault/{domain}").mkdir()
    assert orientation(project, scope="blog") == 'Wiki scope "blog": Prime.'


def test_a_deferred_orientation_comes_with_the_next_prompt_only(project):
    line = orientation(project, defer_orientation=True)
    assert [project.prompt("a", dry_run=True), project.prompt("a"), project.prompt("a")] == [None, line, None]


def test_the_agent_is_told_when_a_broken_config_turns_the_gates_off(project):
    project.configure("trigers: {}\n")
    told = project.shell("vi vault/vault.yaml", "posttool", harness="claude").stdout
    assert "gates and reminders are off" in told
    assert "trigers" in told
    assert project.shell("ls", "posttool", harness="claude").stdout is None
    assert "gates and reminders are off" in orientation(project)
