"""What the skills tell an agent to run or write must work."""

import json
import re
import shlex
import subprocess
from functools import cache
from textwrap import indent

import pytest
import yaml

from kmd.cli.app import COMMANDS, _build
from kmd.hooks.command_line import USAGE
from kmd.setup.skills import bundled_skills
from plugins.render import PACKAGE, rendered
from tests.support import REPOSITORY, Sandbox, page

FILES = {name: text.decode() for name, text in bundled_skills().items()}
SKILLS = [name.partition("/")[0] for name in FILES if name.endswith("SKILL.md")]
TEXT = "\n".join(FILES.values())


@cache
def flags_of(command):
    from typer.main import get_command

    if command == "hook":
        return set(re.findall(r"--[\w-]+", USAGE))
    return {flag for it in get_command(_build(command)).commands[command].params for flag in it.opts}


def samples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_follows_the_specification(name):
    text = FILES[f"{name}/SKILL.md"]
    fields = yaml.safe_load(text.split("---\n")[1])
    assert fields.keys() == {"name", "description", "license", "metadata"}
    assert fields["name"] == name
    assert 0 < len(fields["description"]) <= 1024
    assert len(text.splitlines()) < 500
    assert all(f"{name}/{link}" in FILES for link in re.findall(r"\]\((.*?)\)", text))


def test_every_command_and_flag_exists():
    calls = re.findall(r"(?:`|^ *)kmd ([a-z]+)([^`\n]*)", TEXT, re.MULTILINE)
    assert len(calls) > 30
    for command, rest in calls:
        assert command in (*COMMANDS, "hook")
        assert set(re.findall(r"(?<= )--?[a-z][\w-]*", rest)) <= flags_of(command), (command, rest)


def test_every_uri_is_served(vault):
    for uri in set(re.findall(r"wiki://[\w/]+", TEXT)):
        assert vault.kmd("resource", uri).stdout


def test_every_sample_page_and_trigger_is_valid(project):
    project.kmd("init", "--local", "-y")
    (story,) = (sample for sample in samples("markdown") if sample.startswith("## User Story"))
    plan = page(kind="plan", scope="shop", status="active", summary="Refunds")
    project.write("vault/projects/shop/plan/plan-refunds.md", plan)
    path = project.kmd("new", "story", "Refund", "--parent", "plan-refunds").stdout.strip()
    made = project.read(path)
    assert re.findall("(?m)^## .*", made) == re.findall("(?m)^## .*", story)
    project.write(path, made[: made.index("## ")] + story)
    project.kmd("new", "note", "Retro 2026-03-02", "--scope", "shop", "--tag", "retro")
    triggers = "\ntriggers_extra:\n  shop:\n" + indent("".join(samples("yaml")), "    ")
    project.write("vault/vault.yaml", project.read("vault/vault.yaml") + triggers)
    assert project.json("validate", "--format", "json") == {"findings": []}


def test_a_draft_trigger_is_tried_as_the_skill_says(project):
    project.kmd("init", "--local", "-y")
    project.write("draft.yaml", "".join(samples("yaml")))
    call, event = re.findall(r"kmd (hook pretool .*) <<'EVENT'\n(.*)", FILES["to-triggers/SKILL.md"])[0]
    done = project.kmd(*shlex.split(call.replace("<file>", "draft.yaml")), stdin=event)
    assert [it["id"] for it in json.loads(done.stdout)["triggers"] if it["fired"]] == ["no-publish"]
    assert not done.stderr


def test_the_plugins_are_as_rendered():
    files = rendered()
    assert {path: (REPOSITORY / path).read_bytes().decode() for path in files} == files, "run `make render`"
    present = {
        it.relative_to(REPOSITORY).as_posix() for it in (REPOSITORY / PACKAGE).rglob("*.*") if it.is_file()
    }
    assert present - files.keys() == {f"{PACKAGE}/README.md"}


@pytest.mark.parametrize("path", ["hooks/hooks.json", "codex/hooks.json"])
def test_without_kmd_the_plugin_says_so_and_blocks_nothing(path):
    for trigger, (group,) in json.loads(rendered()[f"{PACKAGE}/{path}"])["hooks"].items():
        command = group["hooks"][0]["command"]
        said = subprocess.run(command, shell=True, env={"PATH": ""}, capture_output=True, check=True).stdout
        if trigger == "SessionStart":
            assert "uv tool install" in json.loads(said)["systemMessage"]
        else:
            assert not said


def test_the_reference_has_every_key_of_vault_yaml(project):
    project.kmd("init", "--local", "-y")
    keys = json.loads(project.read("vault/vault.schema.json"))["properties"]
    assert [key for key in keys if f"`{key}`" not in FILES["wiki/references/vault-yaml.md"]] == []


def test_the_commands_that_write_pages_work_in_a_new_scope_of_a_shared_vault(project, home):
    project.kmd("init", str(home / "wiki"), "--set-default")
    vault = Sandbox(home / "wiki")
    vault.write("vault.yaml", vault.read("vault.yaml").replace("{}", "{shop: {status: active}}", 1))
    skills = ("intent", "to-stories", "triage", "tdd", "retro", "handoff")
    for name in skills:
        calls = re.findall(r"`kmd ((?:new|remember) [^`]*)`", FILES[f"{name}/SKILL.md"])
        for call in calls:
            filled = call.replace("<scope>", "shop").replace("<slug>", "to-stories").replace("<title>", name)
            project.kmd(*shlex.split(re.sub("[<>]", "", filled)), "--scope", "shop")
    findings = project.json("validate", "--format", "json")["findings"]
    assert [it["rule"] for it in findings] == ["story-index"]  # which the skill's next step fills
    assert (vault / "projects/shop/primer.md").exists()
    assert (vault / "projects/shop/plan/to-stories/story-1-to-stories.md").exists()
