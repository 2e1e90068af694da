import json

import pytest

from kmd.doctor.registrations import registration
from kmd.edit.install.harnesses import HARNESSES
from kmd.edit.install.wiring import Wiring
from tests.support import CONFIG, Sandbox, page

GATE = "triggers_extra: {shop: [{id: gate, on: pretool, enforce: block, command: rm, reason: Keep it}]}\n"


def problems_of(project, name):
    registration(HARNESSES[name], project.root, problems := [])
    return " ".join(problem.message for problem in problems)


def test_a_wired_project_is_healthy_until_a_page_is_held(project):
    project.with_vault(CONFIG.replace("shop: {", "shop: {repo: ., ") + GATE)
    project.kmd("install", "claude")
    event = {"session_id": "s", "cwd": ".", "tool_name": "Bash", "tool_input": {"command": "rm x"}}
    project.kmd("hook", "pretool", stdin=json.dumps(event))
    report = project.json("doctor", "--json")
    assert (report["scope"], report["probes"]) == ("shop", {"hook": True, "server": True})
    assert [(it["id"], it["times"]) for it in report["triggers"]] == [("gate", 1)]
    project.write("notes/bad.md", page(updated="soon"))
    said = project.kmd("doctor", status=1).stdout
    assert "held      notes/bad.md" in said
    assert "last fired" in said


def test_no_vault_no_wiring_and_no_kmd_each_have_a_remedy(project):
    report = project.json("doctor", "--json", status=1, env={"PATH": ""})
    remedies = [problem["remedy"].split("`")[1] for problem in report["problems"]]
    assert remedies == ["kmd init --local", "kmd install claude|codex|kiro", "uv tool install ."]


def test_an_invalid_config_is_a_problem_rather_than_a_crash(project):
    assert "no gate works" in project.with_vault("scopes: [").kmd("doctor", status=1).stdout


def test_a_broken_kmd_on_path_fails_both_probes(project):
    project.with_vault().write("bin/kmd", "#!/bin/sh\nexit 1\n").chmod(0o755)
    report = project.json("doctor", "--json", status=1, env={"PATH": str(project / "bin")})
    assert report["probes"] == {"hook": False, "server": False}


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("claude", "pretool --harness claude", "pretool", "ignores its denials"),
        ("claude", "kmd hook stop", "true", "does not call kmd on Stop"),
        ("claude", "hook prompt", "hook promt", "answers another event"),
        ("claude", "{", '{"disableAllHooks": true,', "runs no hooks"),
        ("claude", "{", "", "cannot read"),
        ("kiro", "pretool --harness kiro", "pretool --harness claude", "ignores its denials"),
    ],
)
def test_wrong_wiring_is_named(project, name, old, new, problem):
    Wiring(HARNESSES[name], project.root, removing=False).apply()
    assert not problems_of(project, name)
    path = HARNESSES[name].project.hooks
    project.write(path, project.read(path).replace(old, new, 1))
    assert problem in problems_of(project, name)


def test_codex_must_trust_the_hooks(project, home):
    Wiring(HARNESSES["codex"], project.root, removing=False).apply()
    assert "trust" in problems_of(project, "codex")
    key = json.dumps(f"{project / '.codex/hooks.json'}:pre_tool_use:0:0")
    Sandbox(home).write(".codex/config.toml", f'[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n')
    assert not problems_of(project, "codex")


def test_a_hand_wired_default_root_is_the_vault_examined(project, home):
    vault = Sandbox(home / "my vault").with_vault()
    hook = {"type": "command", "command": f'kmd hook stop --default-root "{vault.root}"'}
    project.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    report = project.json("doctor", "--json", status=1, env={"PATH": ""})
    assert (report["vault"], report["source"]) == (str(vault.root), "--default-root")
