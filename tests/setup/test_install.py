import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmd.harness.registry import installables
from kmd.setup import skills
from kmd.setup.install import Wiring
from kmd.setup.json_editor import edited, loads
from tests.support import Sandbox

THEIR_HOOKS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}
SETTINGS = ".claude/settings.json"


def rewire(project, name, removing=False):
    wiring = Wiring([installables()[name]], project and project.root, removing)
    wiring.apply()
    return wiring


@pytest.mark.parametrize("name", installables())
@pytest.mark.parametrize("is_users", [False, True])
def test_installing_twice_changes_nothing_and_uninstalling_leaves_nothing(project, home, name, is_users):
    level = None if is_users else project
    rewire(level, name)
    written, other = (Sandbox(home), project) if is_users else (project, Sandbox(home))
    assert sum(path.endswith("SKILL.md") for path in written.snapshot()) == 10
    assert not other.snapshot()
    assert not rewire(level, name).rewrites
    rewire(level, name, removing=True)
    assert {path.name for path in written.root.iterdir()} <= {".git"}


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude", SETTINGS, json.dumps(THEIR_HOOKS, indent=4, ensure_ascii=False)),
        ("claude", ".mcp.json", '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {}\r\n\t}\r\n}\r\n'),
        ("codex", ".codex/config.toml", '# mine\r\n[mcp_servers.db]\r\ncommand = "db" # why\r\n'),
        ("codex", ".codex/config.toml", 'model = "x"'),
        ("codex", ".codex/config.toml", "[mcp_servers]\n"),
        ("codex", ".codex/config.toml", "mcp_optional_startup_grace_ms = 5\n"),
        ("codex", ".codex/config.toml", "# only this\n"),
        ("codex", ".codex/config.toml", ""),
        ("claude", SETTINGS, ""),
        ("claude", SETTINGS, "{}\n"),
        ("claude", ".mcp.json", '{"mcpServers": {}}'),
        ("claude", SETTINGS, '// top\n{\n  // mine\n  "url": "a://b" // why\n  /* "n": 1 */\n}\n'),
        ("claude", ".mcp.json", '{\n  "mcpServers": {\n    "db": {}, // why\n  },\n}'),
        ("claude", SETTINGS, '{\n  "permissions": { "allow": ["a", "\\u00e9"] },\n  "n": [1.10, 1e400]\n}\n'),
        ("claude", ".mcp.json", '\n{"mcpServers":{"db":{"args":["x"]}}}\n\n'),
    ],
)
def test_their_settings_come_back_byte_for_byte(project, name, path, text):
    project.write(path, text)
    assert not rewire(project, name).refusals
    assert "kmd" in project.read(path)
    rewire(project, name, removing=True)
    assert project.snapshot() == {path: text.encode()}


def test_tables_added_after_ours_survive(project):
    project.write(".codex/config.toml", 'model = "x"')
    rewire(project, "codex")
    project.write(".codex/config.toml", project.read(".codex/config.toml") + "[later]\nkept = true\n")
    rewire(project, "codex", removing=True)
    assert tomllib.loads(project.read(".codex/config.toml")) == {"model": "x", "later": {"kept": True}}


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("claude", SETTINGS, '{"model": '),
        ("claude", SETTINGS, '{"hooks": []}'),
        ("claude", SETTINGS, '{"a": 1, "a": 2}'),
        ("claude", ".mcp.json", "{}".encode("utf-16")),
        ("claude", ".mcp.json", '{"mcpServers": {"wiki": {"command": "confluence"}}}'),
        ("codex", ".codex/config.toml", "model ="),
        ("codex", ".codex/config.toml", 'mcp_servers = {db = {command = "db"}}'),
    ],
)
def test_an_unfit_file_is_left_alone_with_a_snippet(project, name, path, text):
    before = project.write(path, text).read_bytes()
    done = project.kmd("install", name, status=1)
    assert (project / path).read_bytes() == before
    assert "Add this by hand" in done.stderr
    assert '"kmd' in done.stdout


def test_a_server_that_names_their_vault_and_a_skill_of_their_own_are_kept(project):
    project.write(".mcp.json", '{"mcpServers": {"wiki": {"command": "kmd", "args": ["mcp", "/v"]}}}')
    project.write(".claude/skills/intent/SKILL.md", "Mine")
    before = project.snapshot()
    assert len(rewire(project, "claude").notes) == 2
    assert not (project / ".claude/skills/intent/references").exists()
    rewire(project, "claude", removing=True)
    assert project.snapshot() == before


def test_an_unedited_skill_is_upgraded(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(skills, "bundled_skills", lambda: {"tdd/SKILL.md": b"Older"})
        rewire(project, "kiro")
    rewire(project, "kiro")
    assert "name: tdd" in project.read(".kiro/skills/tdd/SKILL.md")


def test_a_users_symlink_is_written_through_but_a_projects_may_not_lead_out(project, home):
    dotfile = Sandbox(home).write("dotfiles/claude.json", "{}")
    for root in (project.root, home):
        (root / ".claude").mkdir()
        (root / SETTINGS).symlink_to(dotfile)
    assert rewire(project, "claude").refusals
    assert dotfile.read_bytes() == b"{}"
    rewire(None, "claude")
    assert b"kmd hook" in dotfile.read_bytes()


def test_the_harnesses_own_home_variables_are_followed(project, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    rewire(None, "claude")
    assert {path.name for path in (home / "moved").iterdir()} == {".claude.json", "settings.json", "skills"}


def test_a_dry_run_shows_the_diff_and_an_unknown_harness_the_choices(project):
    shown = project.kmd("install", "kiro", "--dry-run").stdout
    assert "kmd hook pretool --harness kiro" in shown
    assert "would add 10 skills" in shown
    assert "WIKI_SCOPE" not in shown
    assert not project.snapshot()
    assert "claude, codex, gemini" in project.kmd("install", "vim", status=2).stderr


def test_sound_hand_wiring_is_not_doubled_and_unsound_is_made_up_for(project):
    def hook(arguments, **group):
        return [{**group, "hooks": [{"type": "command", "command": f"kmd hook {arguments}", "timeout": 9}]}]

    theirs = {
        "Stop": hook("stop"),
        "PreToolUse": hook("pretool"),
        "PostToolUse": hook("posttool", matcher="Edit"),
    }
    project.write(SETTINGS, json.dumps({"hooks": theirs}))
    project.write(".mcp.json", '{"mcpServers": {"vault": {"command": "kmd", "args": ["mcp", "/v"]}}}')
    before = project.snapshot()
    rewire(project, "claude")
    assert [len(json.loads(project.read(SETTINGS))["hooks"][trigger]) for trigger in theirs] == [1, 2, 2]
    assert "wiki" not in project.read(".mcp.json")
    assert "Stop, PreToolUse, PostToolUse" in rewire(project, "claude", removing=True).notes[0]
    assert project.snapshot() == before


def test_skills_that_two_harnesses_share_stay_until_both_are_gone(project):
    (project / ".agents/skills").mkdir(parents=True)
    (project / ".claude").mkdir()
    (project / ".claude/skills").symlink_to("../.agents/skills")
    rewire(project, "claude")
    rewire(project, "codex")
    rewire(project, "claude", removing=True)
    assert (project / ".agents/skills/tdd/SKILL.md").exists()
    rewire(project, "codex", removing=True)
    assert not project.snapshot()


def test_uninstalling_from_a_project_mentions_the_users_install(project):
    rewire(None, "kiro")
    assert "--user" in project.kmd("uninstall", "kiro").stdout


WORDS = st.text('a"\\,}é', max_size=2)
VALUES = st.recursive(
    st.none() | WORDS, lambda it: st.lists(it, max_size=3) | st.dictionaries(WORDS, it, max_size=3)
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 3, "\t"]), st.sampled_from([(",", ":"), (" , ", " : ")]))
def test_rewritten_json_holds_just_the_new_value(old, change, indent, separators):
    text = json.dumps(old, indent=indent, separators=separators)
    commented = text.replace("\n", ' // a "note",\n')
    for new in (change, old | change):
        assert json.loads(edited(text, new)) == new
        assert loads(edited(commented, new)) == new
        if not old.keys() & change.keys():
            assert edited(commented, new).count("note") == commented.count("note")


def test_hiding_the_server_that_names_their_vault_is_pointed_out(project, home):
    server = {"command": "kmd", "args": ["mcp", "--default-root", "~/wiki"]}
    Sandbox(home).write(".claude.json", json.dumps({"mcpServers": {"wiki": server}}))
    done = project.kmd("install", "claude")
    assert f"{home / 'wiki'}, which kmd's entries will not find" in done.stderr
    assert "kmd init" not in done.stdout


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dry_run_shows_nothing_of_a_file_but_kmds_own_change(project, home, indent):
    theirs = {"key": "MADE-UP", "mcpServers": {"db": {"env": {"TOKEN": "MADE-UP"}}}}
    Sandbox(home).write(".claude.json", json.dumps(theirs, indent=indent))
    hooks = [{"command": "notify MADE-UP"}, {"command": "kmd hook stop --harness claude"}]
    Sandbox(home).write(SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}}, indent=indent))
    Sandbox(home).write(".codex/config.toml", 'token = "MADE-UP"')
    for command in ("install", "uninstall"):
        done = project.kmd(command, "claude", "codex", "--user", "--dry-run")
        assert "MADE-UP" not in done.stdout + done.stderr
        assert '"command": "kmd"' in done.stdout
        assert 'command = "kmd"' in done.stdout
        project.kmd(command, "claude", "codex", "--user")


def test_the_line_that_keeps_the_wiring_from_the_team_is_named(project):
    project.with_vault().write(".gitignore", "dist/\n.claude/*\nvault.yaml\n")
    assert ".gitignore:2: .claude/*" in project.kmd("install", "claude").stderr
    problems = project.json("doctor", "--json", status=1, env={"PATH": "/usr/bin:/bin"})["problems"]
    assert ".gitignore:2: .claude/*" in str(problems)
    assert ".gitignore:3: vault.yaml" in str(problems)
    project.git("add", "-f", ".claude")
    assert ".gitignore" not in project.kmd("install", "claude").stderr


@pytest.mark.parametrize("name", ["claude", "codex", "kiro"])
def test_installing_again_guards_the_hooks_in_place(project, name):
    rewire(project, name)
    current, path = project.snapshot(), installables()[name].project.hooks
    bare = re.sub(r" (\|\||&&) [^\"]*", "", project.read(path))
    project.write(path, bare)
    assert rewire(project, name).rewrites
    assert project.snapshot() == current
    project.write(path, bare)
    rewire(project, name, removing=True)
    assert not project.snapshot()


def test_with_no_name_the_harnesses_in_use_are_found(project, home):
    options = {"env": {"PATH": ""}}
    assert "found no harness" in project.kmd("install", "-y", status=2, **options).stderr
    project.write("CLAUDE.md", "")
    (home / ".codex").mkdir()
    assert "found claude, codex;" in project.kmd("install", status=2, **options).stderr
    project.kmd("install", "-y", "--no-skills", **options)
    assert set(project.snapshot()) == {
        "CLAUDE.md",
        SETTINGS,
        ".mcp.json",
        ".codex/hooks.json",
        ".codex/config.toml",
    }
    project.kmd("uninstall", "-y", **options)
    assert set(project.snapshot()) == {"CLAUDE.md"}


def test_a_team_shares_its_skills_and_servers_until_the_last_harness_goes(project):
    project.write(".gemini/settings.json", theirs := '{\n  // mine\n  "theme": "dark"\n}\n')
    project.write("opencode.jsonc", "// mine\n{}\n")
    before = project.snapshot()
    project.kmd("install", *installables())
    settings = project.read(".gemini/settings.json")
    assert theirs[:10] in settings
    assert list(loads(settings)) == ["theme", "hooks", "mcpServers"]
    assert "mcp" in loads(project.read("opencode.jsonc"))
    assert sum(path.endswith("tdd/SKILL.md") for path in project.snapshot()) == 3
    project.kmd("uninstall", *(name for name in installables() if name != "copilot"))
    assert {".mcp.json", ".agents/skills/tdd/SKILL.md"} <= project.snapshot().keys()
    project.kmd("uninstall", "copilot")
    assert project.snapshot() == before


def test_an_edited_plugin_is_left_alone(project):
    rewire(project, "opencode")
    path = installables()["opencode"].project.hooks
    project.write(path, theirs := project.read(path) + "// mine\n")
    for removing in (False, True):
        assert rewire(project, "opencode", removing).refusals
        assert project.read(path) == theirs
