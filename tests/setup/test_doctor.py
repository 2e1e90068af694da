import json

import pytest

from kmd.harness.registry import installables
from kmd.setup.doctor.wiring import wiring_problems
from kmd.setup.install import Wiring
from kmd.setup.registrations import Registration
from tests.support import CONFIG, Sandbox, page

SETTINGS = ".claude/settings.json"
GATE = "triggers_extra: {shop: [{id: gate, on: pretool, enforce: block, command: rm, reason: Keep it}]}\n"


def problems_of(project, name, vault=None):
    found = Registration(installables()[name], project.root)
    return " ".join(it.message for it in wiring_problems(found, vault and str(vault), str(project.root)))


def wired(project, name="claude"):
    Wiring([installables()[name]], project.root, removing=False).apply()
    return project


def edit(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new, 1))


def matching(trigger, matcher):
    group = f'"{trigger}": [\n      {{'
    return group, f'{group}"matcher": "{matcher}",'


def test_a_wired_project_is_healthy_until_a_page_is_held(project):
    project.with_vault(CONFIG.replace("shop: {", "shop: {repo: ., ") + GATE)
    project.kmd("install", "claude")
    event = {"session_id": "s", "cwd": ".", "tool_name": "Bash", "tool_input": {"command": "rm x"}}
    project.kmd("hook", "pretool", stdin=json.dumps(event))
    report = project.json("doctor", "--json")
    assert (report["scope"], report["probes"]) == ("shop", {"hook": True, "server": True})
    assert [(it["id"], it["times"]) for it in report["triggers"]] == [("gate", 1)]
    assert report["triggers"][0]["description"] == "A call that runs a command matching `rm`"
    project.write("notes/bad.md", page(updated="soon"))
    said = project.kmd("doctor", status=1).stdout
    assert "held      notes/bad.md" in said
    assert "last fired" in said


def test_no_vault_no_wiring_and_no_kmd_each_have_a_remedy(project):
    report = project.json("doctor", "--json", status=1, env={"PATH": ""})
    remedies = [problem["remedy"].split("`")[1] for problem in report["problems"]]
    assert remedies == ["kmd init --local", "kmd install <harness>", "uv tool install ."]


def test_an_invalid_config_is_a_problem_rather_than_a_crash(project):
    assert "no gate works" in project.with_vault("scopes: [").kmd("doctor", status=1).stdout


def test_it_knows_when_the_last_valid_gates_still_hold(project):
    project.with_vault().kmd("validate")
    assert "only the last valid gates hold" in project.with_vault("scopes: [").kmd("doctor", status=1).stdout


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
        ("claude", " || exit 0", "", "a teammate without kmd"),
        ("claude", *matching("PreToolUse", "Bash"), "misses Write, Edit"),
        ("claude", *matching("PreToolUse", "Bash|Write|Edit"), "Read"),
        ("claude", *matching("PostToolUse", "^(Write|Edit)$"), "misses Bash"),
        ("claude", *matching("PostToolUse", "bash|write|edit"), "too narrow"),
        ("claude", *matching("PostToolUse", "(Bash"), "too narrow"),
        ("claude", *matching("SessionStart", "startup|resume"), "misses clear, compact"),
        ("claude", '"command": "kmd hook pre', '"async": true, "command": "kmd hook pre', "too narrow"),
        ("claude", "kmd hook stop", "/gone/bin/kmd hook stop", "not a program"),
        ("claude", "{", '{"disabledMcpjsonServers": ["wiki"],', "does not start"),
        ("kiro", '"trigger": "PreToolUse"', '"trigger": "PreToolUse", "matcher": "shell"', "misses fs_write"),
        ("kiro", "pretool --harness kiro", "pretool --harness claude", "ignores its denials"),
    ],
)
def test_wrong_wiring_is_named(project, name, old, new, problem):
    assert not problems_of(wired(project, name), name)
    edit(project, installables()[name].project.hooks, old, new)
    assert problem in problems_of(project, name)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        matching("PreToolUse", "*"),
        matching("PreToolUse", ".*"),
        matching("PostToolUse", "Write|Edit|Bash|PowerShell"),
        ("kmd hook pretool --harness claude", "sh -c 'kmd hook pretool --harness=claude'"),
        ("kmd hook stop --harness claude", "cd . && python -m kmd hook stop 2>/dev/null || true"),
        (
            '"kmd hook pretool --harness claude || exit 0"',
            '"kmd", "args": ["hook", "--harness", "claude", "pretool"]',
        ),
        ("kmd hook stop", 'kmd hook stop \\"$CLAUDE_PROJECT_DIR/vault\\"'),
    ],
)
def test_other_sound_wiring_passes(project, old, new):
    vault = Sandbox(project / "vault").with_vault()
    edit(wired(project), SETTINGS, old, new)
    assert not problems_of(project, "claude", vault.root)


def test_a_server_counts_only_where_the_harness_looks_for_it(project):
    (wired(project) / ".mcp.json").rename(project / ".claude/settings.local.json")
    assert "does not start" in problems_of(project, "claude")


def test_the_unreadable_settings_of_a_harness_that_has_no_kmd_are_no_problem(project):
    project.write(".kiro/settings/mcp.json", "{")
    assert not problems_of(project, "kiro")


def test_codex_must_trust_the_hooks(project, home):
    wired(project, "codex")
    trust = ""
    for event in (
        "session_start",
        "user_prompt_submit",
        "pre_tool_use",
        "post_tool_use",
        "stop",
        "subagent_start",
    ):
        assert "trust" in problems_of(project, "codex")
        key = json.dumps(f"{project / '.codex/hooks.json'}:{event}:0:0")
        trust += f'[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n'
        Sandbox(home).write(".codex/config.toml", trust)
    assert not problems_of(project, "codex")


@pytest.mark.parametrize(("flag", "source"), [("--default-root", "--default-root"), ("", "positional")])
def test_a_vault_named_in_a_hook_is_the_one_examined(project, home, flag, source):
    vault = Sandbox(home / "my vault").with_vault()
    hook = {"type": "command", "command": f'kmd hook stop {flag} "{vault.root}" --scope blog'}
    project.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    report = project.json("doctor", "--json", status=1, env={"PATH": ""})
    assert (report["vault"], report["source"]) == (str(vault.root), f"{source} in {project / SETTINGS}")
    assert report["scope"] == "blog"


def test_a_server_pinned_to_another_vault_than_the_hooks_is_named(project):
    vault = Sandbox(project / "vault").with_vault()
    edit(wired(project), ".mcp.json", '"mcp"', '"mcp", "~/old"')
    assert problems_of(project, "claude", vault.root).endswith("for its server")


def test_a_projects_server_hides_the_users_and_the_vault_that_it_names(project, home):
    vault = Sandbox(home / "wiki").with_vault()
    server = {"command": "kmd", "args": ["mcp"], "env": {"WIKI_VAULT": str(vault.root)}}
    Sandbox(home).write(".claude.json", json.dumps({"mcpServers": {"wiki": server}}))
    assert "its server" not in problems_of(project, "claude", vault.root)
    assert "its server" in problems_of(wired(project), "claude", vault.root)


def test_a_vault_that_lacks_only_its_mark_is_not_to_be_made_again(project):
    Sandbox(project / "notes").write("vault.yaml", CONFIG)
    assert "make a .kmd folder" in project.kmd("doctor", status=1, cwd="notes").stdout


def test_a_second_run_leaves_no_new_file(project, home):
    project.with_vault(CONFIG.replace("shop: {", "shop: {repo: ., ") + GATE)
    wired(project)
    runs = []
    for _ in range(2):
        project.kmd("doctor")
        runs.append({*project.root.rglob("*"), *home.rglob("*")})
    assert runs[1] <= runs[0]


@pytest.mark.parametrize("name", installables())
def test_installing_one_harness_wires_it_and_no_other(project, name):
    wired(project, name)
    found = {it: Registration(harness, project.root) for it, harness in installables().items()}
    assert [it for it in found if found[it].is_wired] == [name]
    assert found[name].servers
    assert ("trust" in problems_of(project, name)) if name == "codex" else not problems_of(project, name)
