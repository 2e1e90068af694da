"""Gates hold wherever the work is."""

import json

import pytest

from tests.project import Project, answer, gate, hint
from tests.support import CONFIG, Sandbox

FORCE = gate("force", command="git push -f")
DIST = gate("dist", writes=["dist/**"])


def reason(output):
    return (answer(output) or {}).get("reason")


@pytest.fixture
def outside(project, tmp_path):
    project.triggers(FORCE, DIST)
    return str(Sandbox(tmp_path / "elsewhere").root)


@pytest.mark.parametrize(
    "line",
    ["echo x > ROOT/dist/a", "cd ROOT && git push -f", "rm -r ../project/dist", "D=ROOT; touch $D/dist/a"],
)
def test_a_call_from_outside_is_judged_by_the_owner_of_its_files(project, outside, line):
    assert reason(project.shell(line.replace("ROOT", str(project.root)), cwd=outside))


def test_so_is_a_file_tool_even_from_another_project(project, outside, tmp_path):
    other = Project(tmp_path / "other")
    other.triggers(gate("theirs", writes=["lib"]))
    for cwd in (outside, str(other.root)):
        write = {"tool_name": "Write", "cwd": cwd}
        assert (
            reason(project.hook("pretool", tool_input={"file_path": str(project / "dist/a")}, **write))
            == "dist!"
        )
        assert not reason(project.hook("pretool", tool_input={"file_path": str(project / "lib/a")}, **write))
    assert not reason(project.shell("git push -f; touch dist/a", cwd=outside))


@pytest.mark.parametrize(
    ("env", "fields"),
    [({"CLAUDE_PROJECT_DIR": "."}, {}), ({"KMD_PROJECT_DIR": "."}, {}), ({}, {"turn_id": "1"})],
)
def test_the_sessions_project_follows_the_agent(project, outside, env, fields):
    event = project.payload(cwd=outside, tool_name="Bash", tool_input={"command": "git push -f"}, **fields)
    assert (
        "force!"
        in project.kmd("hook", "pretool", "--harness=claude", stdin=json.dumps(event), env=env).stdout
    )


def test_it_does_into_another_project_too(project, outside, tmp_path):
    other = Project(tmp_path / "other")
    other.triggers(gate("theirs", command="git push"))
    assert reason(other.shell("git push -f", project=str(project.root))) == "theirs!\nforce!"


@pytest.fixture
def monorepo(project):
    def configure(**triggers):
        scopes = "scopes:\n  python: {status: active, repo: python}\n  top: {status: active, repo: .}\n"
        rest = CONFIG[CONFIG.index("kinds:") :]
        project.write("vault/vault.yaml", f"{scopes}{rest}triggers_extra: {json.dumps(triggers)}\n")
        return project

    for folder in (".", "python", "dotnet"):
        project.write(f"{folder}/CHANGELOG.md", "")
    return configure


@pytest.mark.parametrize("glob", ["python/CHANGELOG.md", "**/CHANGELOG.md", "CHANGELOG.md"])
@pytest.mark.parametrize(
    ("line", "denied"),
    [
        ("echo x >> python/CHANGELOG.md", True),
        ("cd python && sed -i s/a/b/ CHANGELOG.md", True),
        ("sed -i s/a/b/ */CHANGELOG.md", True),
        ("rm -rf python", True),
        ("rm -rf .", True),
        ("touch CHANGELOG.md dotnet/CHANGELOG.md python/README.md", False),
    ],
)
def test_a_packages_gates_follow_its_files(monorepo, glob, line, denied):
    project = monorepo(python=[gate(writes=[glob])])
    assert bool(reason(project.shell(line))) == denied


def test_the_roots_gates_hold_from_a_package_and_shared_globs_start_at_the_root(monorepo):
    project = monorepo(
        top=[DIST], _all=[gate("log", writes=["CHANGELOG.md"]), hint(tool="Bash", dedup="never")]
    )
    inside = str(project / "python")
    assert reason(project.shell("touch ../dist/a", cwd=inside)) == "dist!"
    assert answer(project.shell("touch CHANGELOG.md", cwd=inside))["context"] == ["hint!"]
    assert not reason(project.shell("touch python/CHANGELOG.md"))


def test_another_programs_vault_yaml_is_no_vault(project, outside):
    project.write("deploy/vault/vault.yaml", "server:\n  ha: {enabled: true}\noidc:\n  scopes: [email]\n")
    assert reason(project.shell("git push -f", cwd=str(project / "deploy"))) == "force!"
    assert project.json("config", "--json", cwd="deploy/vault")["vault"] == str(project / "vault")


@pytest.mark.parametrize("line", ["cp -r ../project copy", "tar cf a.tar ../project", "cat ../*/.env"])
def test_a_copy_or_a_wildcard_from_outside_is_a_read(project, outside, line):
    project.triggers(gate("env", reads=["**/.env"]))
    project.write(".env", "")
    assert reason(project.shell(line, cwd=outside)) == "env!"


def test_an_event_without_cwd_is_about_the_folder_that_it_was_sent_from(project, outside, monkeypatch):
    project.decide("[src]")
    monkeypatch.chdir(project.root)
    assert reason(project.shell("git push -f", cwd=None)) == "force!"
    read = project.hook("pretool", cwd=None, tool_name="Read", tool_input={"file_path": "src/a.py"})
    assert answer(read)["context"][0].startswith("src/a.py is governed by vault/projects/shop/adr/")


def test_but_a_default_vault_comes_before_that_folder(project, outside, vault, monkeypatch):
    vault.configure(f"triggers_extra: {json.dumps({'_all': [hint(keywords=['go'])]})}")
    monkeypatch.chdir(project.root)
    assert project.prompt("go", cwd=None, default_root=str(vault.root)) == "hint!"
