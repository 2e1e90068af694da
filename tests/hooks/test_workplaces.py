"""posttool, stop and prompt hold wherever the session works."""

import json
import time

import pytest

from tests.project import Project, answer, gate, hint
from tests.support import CONFIG, Sandbox, page

MIGRATION = gate("migration", on="stop", changed=["src"], unless={"changed": ["migrations"]})
TESTED = gate("tested", on="stop", changed=["src"], unless={"ran": "make test"})
NO_DEBUG = gate("debug", writes=["src"], adds="debugger")
REST = CONFIG[CONFIG.index("kinds:") :]


def repository(path):
    made = Project(path)
    made.git("init", "-q")
    made.commit("first", 1, "src/a.py")
    return made


def run(session, line, effect=lambda: None, **fields):
    session.shell(line, **fields)
    time.sleep(0.02)
    effect()
    time.sleep(0.02)
    return answer(session.shell(line, event="posttool", **fields)) or {}


def stop(session, **fields):
    return (answer(session.hook("stop", **fields)) or {}).get("reason", "")


@pytest.fixture
def other(tmp_path):
    other = repository(tmp_path / "other")
    other.configure()
    return other


@pytest.mark.parametrize("has_vault", [False, True])
def test_the_sessions_project_is_heard_from_outside(project, other, tmp_path, has_vault):
    project.triggers(MIGRATION, NO_DEBUG, hint(keywords=["walrus"]))
    project.commit("first", 1, "src/a.py")
    away = {
        "cwd": str(other.root if has_vault else Sandbox(tmp_path / "x").root),
        "project": str(project.root),
    }
    project.hook("session-start")
    assert "hint!" in project.prompt("walrus", **away)

    def script():
        project.write("src/a.py", "debugger\n")
        project.write("vault/notes/a.md", page("[[gone]]"))

    assert [it["rule"] for it in run(project, "./script", script, **away)["findings"]] == ["dangling-link"]
    said = stop(project, **away)
    assert all(word in said for word in ("migration!", "debug!", "dangling-link"))


def test_a_page_written_in_another_project_is_checked(project, other):
    other.write("vault/notes/a.md", page("[[gone]]"))
    assert not run(project, f"cat {other / 'vault/notes/a.md'}")
    assert not stop(project)
    assert run(project, f"touch {other / 'vault/notes/a.md'}")["findings"]


def test_so_is_the_work_done_there(project, other):
    other.triggers(TESTED)
    for line, expected in (("true", "tested!"), (f"cd {other.root} && make test", "")):
        project.prompt("go on")
        run(project, f"echo x > {other / 'src/a.py'}", lambda line=line: other.write("src/a.py", line))
        run(project, line)
        assert stop(project) == expected


def test_and_in_a_worktree(project, tmp_path):
    project.triggers(MIGRATION)
    project.commit("first", 1, "src/a.py")
    project.git("worktree", "add", "-q", str(tmp_path / "tree"))
    project.prompt("go on")
    run(project, f"echo x > {tmp_path}/tree/src/a.py", lambda: (tmp_path / "tree/src/a.py").write_text("x"))
    assert stop(project) == "migration!"


def test_and_in_each_repository_of_a_default_vault(tmp_path):
    api, web, notes = repository(tmp_path / "api"), repository(tmp_path / "web"), Sandbox(tmp_path / "notes")
    scopes = {it.root.name: {"status": "active", "repo": str(it.root)} for it in (api, web)}
    triggers = json.dumps({"web": [MIGRATION]})
    notes.write("vault.yaml", f"scopes: {json.dumps(scopes)}\n{REST}triggers_extra: {triggers}\n")
    default = {"default_root": str(notes.root)}
    api.prompt("go on", **default)
    run(api, "echo x > src/a.py", lambda: api.write("src/a.py", "x"), **default)
    assert not stop(api, **default)
    api.prompt("go on", **default)
    run(api, "echo x > ../web/src/a.py", lambda: web.write("src/a.py", "x"), **default)
    assert stop(api, **default) == "migration!"


def test_a_repository_beside_a_folder_named_vault_is_not_its_lone_scope(tmp_path):
    work = Sandbox(tmp_path / "work")
    work.write("vault/vault.yaml", f"scopes: {{shop: {{status: active}}}}\n{REST}")
    stranger = repository(tmp_path / "work/stranger")
    assert "shop" not in (stranger.hook("session-start").stdout or "")
    assert "shop" in stranger.hook("session-start", cwd=str(work.root)).stdout
    work.write(".kmd/.gitignore", "")
    assert "shop" in stranger.hook("session-start").stdout
