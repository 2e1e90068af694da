import json
import re

import pytest

from kmd.config.reading import ConfigError
from kmd.config.settings import load_config
from kmd.rules.engine import check_config
from kmd.text.yaml_reader import read_yaml
from tests.project import answer, gate, hint
from tests.support import REPOSITORY, page

MANUAL = "".join((REPOSITORY / f"docs/{it}.md").read_text(encoding="utf-8") for it in ("triggers", "hooks"))
BLOCKS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
[COOKBOOK] = [block for block in BLOCKS if block.startswith("- id")]
SCENES = ("licence-header", "test-first", "model-needs-migration")


def findings(project):
    return [f"{found.rule}: {found.message}" for found in check_config(load_config(str(project / "vault")))]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block[:12])
def test_the_manuals_yaml_validates(project, block):
    project.configure(
        "triggers_extra:\n _all:\n" + re.sub("(?m)^", "  ", block) if block is COOKBOOK else block
    )
    assert findings(project) == []


@pytest.mark.parametrize(
    "recipe",
    [it for it in read_yaml(COOKBOOK).value if it["id"] not in SCENES],
    ids=lambda recipe: recipe["id"],
)
def test_each_recipe_does_in_a_hook_what_its_examples_say(project, recipe):
    project.configure("triggers_extra:\n _all:\n" + re.sub("(?m)^", "  ", COOKBOOK))
    project.write("vault/projects/shop/plan/plan-a.md", page())
    for expectation, examples in recipe["examples"].items():
        # Those that set a scene are run by validation, and in real sessions by other tests.
        for example in (it for it in examples if isinstance(it, str) or "tool" in it):
            call = example if isinstance(example, dict) else {"tool": "Bash", "input": {"command": example}}
            fields = {"prompt": example, "tool_name": call["tool"], "tool_input": call["input"]}
            trace = answer(project.hook(recipe["on"], explain=True, **fields))
            fired = [step["id"] for step in trace["triggers"] if step.get("fired")]
            assert fired == [recipe["id"]] * (expectation == "fires"), json.dumps(example)


@pytest.mark.parametrize(
    ("trigger", "expected"),
    [
        (gate(command="rm", examples={"fires": ["ls"]}), 'trigger-example: .* fire on "ls".*command-miss'),
        (hint(keywords=["go"], examples={"passes": ["going"]}), 'trigger-example: .* pass "going"'),
        (gate(tool="Bash", when="on Fridays"), "trigger-never-fires: .*`when`"),
        (gate(args_match=r"\1(a)"), "trigger-never-fires: .*no equal in Python"),
        (hint(keywords=["go"], command="rm"), "trigger-never-fires: .*`command`"),
        (hint(keywords=["++"]), "trigger-never-fires: .*no word"),
        (gate(runs=r"git push\b.*--force"), "trigger-never-fires: .*is a regex.*git push {--force,-f}"),
        (gate(runs="git (push|pull)"), "trigger-never-fires: .*is a regex"),
        (gate(runs="make lint && make test"), "trigger-never-fires: .*not one command"),
        (gate(runs=["git push {--force"]), "trigger-never-fires: .*open brace"),
        (gate(runs="echo 'a"), "trigger-never-fires: .*open quote"),
        (gate(runs="!pytest"), "trigger-never-fires: .*only excludes"),
        (gate(runs="git\u00a0push"), "trigger-never-fires: .*no-break"),
        (gate(command="git\u00a0push"), "trigger-never-fires: .*no-break"),
        (gate(runs="rm", unless={"changed": ["my\u202fdocs"]}), "trigger-never-fires: .*no-break"),
        (gate(on="stop", changed=["src"], runs="rm"), "trigger-never-fires: .*`runs`.*unless: {ran"),
        (hint(keywords=["go"], changed=["src"]), "trigger-never-fires: .*`changed`.*on: pretool"),
        (gate(on="prompt", keywords=["go"]), "trigger-never-fires: .*never blocked"),
    ],
)
def test_validation_names_what_is_wrong_with_a_trigger(project, trigger, expected):
    project.triggers(trigger)
    [found] = findings(project)
    assert re.match(expected, found)


@pytest.mark.parametrize(
    ("trigger", "expected"),
    [
        (gate(on="stop", runs="git commit"), r"needs changed or unless, as in `changed: \[src\]`"),
        (gate(branch="main"), "as in `runs: git push`"),
        (gate(on="stop", enforce="ask", changed=["src"]), "only a tool call"),
        (gate(runs="git commit", message={}), "needs has or lacks"),
        (gate(runs="git commit", message={"has": "("}), "message.has: is not a valid regex"),
        (gate(runs="git commit", unless="make test"), "must be a mapping"),
        (gate(runs="rm", examples={"fires": [{"branch": "main"}]}), "needs one of run"),
        (gate(on="stop", changed=["src"], examples={"fires": ["ls"]}), "write {after"),
    ],
)
def test_a_trigger_of_the_wrong_shape_is_refused_with_the_right_form(project, trigger, expected):
    project.triggers(trigger)
    with pytest.raises(ConfigError, match=expected):
        findings(project)


def test_a_misspelt_scope_is_named(project):
    project.configure("triggers: {shpo: []}\n")
    [found] = findings(project)
    assert re.search('"shpo".*shop', found)
