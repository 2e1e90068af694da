import json
import re

import pytest

from kmd.config.settings import load_config
from kmd.rules.engine import check_config
from kmd.text.yaml_reader import read_yaml
from tests.project import answer, gate, hint
from tests.support import REPOSITORY, page

MANUAL = (REPOSITORY / "docs/hooks.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
[COOKBOOK] = [block for block in BLOCKS if block.startswith("- id")]


def findings(project):
    return [f"{found.rule}: {found.message}" for found in check_config(load_config(str(project / "vault")))]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block[:12])
def test_the_manuals_yaml_validates(project, block):
    project.configure(
        "triggers_extra:\n _all:\n" + re.sub("(?m)^", "  ", block) if block is COOKBOOK else block
    )
    assert findings(project) == []


@pytest.mark.parametrize("recipe", read_yaml(COOKBOOK).value, ids=lambda recipe: recipe["id"])
def test_each_recipe_does_in_a_hook_what_its_examples_say(project, recipe):
    project.configure("triggers_extra:\n _all:\n" + re.sub("(?m)^", "  ", COOKBOOK))
    project.write("vault/projects/shop/plan/plan-a.md", page())
    for expectation, examples in recipe["examples"].items():
        for example in examples:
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
        (gate(on="prompt", keywords=["go"]), "trigger-never-fires: .*never blocked"),
    ],
)
def test_validation_names_what_is_wrong_with_a_trigger(project, trigger, expected):
    project.triggers(trigger)
    [found] = findings(project)
    assert re.match(expected, found)


def test_a_misspelt_scope_is_named(project):
    project.configure("triggers: {shpo: []}\n")
    [found] = findings(project)
    assert re.search('"shpo".*shop', found)
