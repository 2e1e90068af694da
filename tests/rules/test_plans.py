import json
import re

import pytest

from tests.support import REPOSITORY, page

PLAN = "projects/shop/plan/plan-cart.md"
NONE = "the plan links to none of its stories"
NO_ROW, NO_LINK = "the Story Index has no row for story-2-pay", "the plan does not link to story-2-pay"
WRONG = 'the state of story-1-add is "needs-info", not "wontfix"'
HEADER = "| Story | State |\n|---|---|\n"


def write_plan(vault, body, status="active"):
    vault.write(PLAN, page(body, kind="plan", scope="shop", status=status, summary="A cart."))


def write_story(vault, name):
    keys = {"triage_state": "needs-info", "category": "bug", "blocked_by": "[]", "sources": "[]"}
    story = page(kind="story", scope="shop", status="active", parent="plan-cart", **keys)
    vault.write(f"projects/shop/plan/cart/{name}.md", story)


def problems(kmd):
    findings = json.loads(kmd("validate", "--format", "json").out)["findings"]
    return [it["message"].partition(";")[0] for it in findings if it["rule"] == "story-index"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("## Goal\n\nA cart, starting with [[story-1-add]].", []),
        ("## Stories\n\n- Add\n- Pay", [NONE]),
        (f"## Work\n\n{HEADER}| Add | needs-info |", [NONE]),
        (f"## Stories\n\n```\n{HEADER}| [[story-1-add]] | wontfix |\n```", [NONE]),
        (f"## Work\n\n{HEADER}| [[story-1-add]] | wontfix |\n\nLater: [[story-2-pay]]", [WRONG, NO_ROW]),
        ("Story | State\n-|-\n[[story-1-add\\|A]] | wontfix\n[[story-2-pay]] | needs-info", [WRONG]),
        (f"{HEADER}| [[story-1-add]] | needs-info |\n\n{HEADER}| [[story-2-pay]] | needs-info |", []),
        (f"{HEADER}| [[story-1-add]] | needs-info, after [[story-2-pay]] |", [NO_ROW]),
        ("| Item | Status |\n|-|-|\n| [[story-1-add]] | wontfix |\n| [[story-2-pay]] | Begun |", [WRONG]),
        (
            "| # | Story | State |\n|-|-|-|\n| 01 | [[story-1-add]] | needs-info |\n"
            "| 2 | [[story-2-pay]] | needs-info |\n| 3 | [[story-2-pay]] | needs-info |\n"
            "| 4 | Refund | ready-for-agent |\n| | Coupons | perhaps later |",
            ["the number of story-2-pay is 2, not 3", "this row of the Story Index links to no story"],
        ),
        ("- [[story-1-add]]", [NO_LINK]),
        ("- [[story-1-add]] (`wontfix`)\n- [[story-2-pay]] - needs-info", [WRONG]),
        ("1. [Add](cart/story-1-add.md): **wontfix**\n2. [[story-2-pay|archived]]", [WRONG]),
        (
            "- [[story-1-add]] · enhancement\n- [[story-2-pay]] · bug",
            ['the category of story-1-add is "bug", not "enhancement"'],
        ),
        ("- [[story-1-add]]: archived carts come back\n- [[story-2-pay]]: not yet ready-for-agent", []),
        ("- [ ] First milestone: [[story-1-add]], [[story-2-pay]]", []),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_form_of_a_story_index(vault, kmd, body, expected, newline):
    write_plan(vault, body)
    (vault / PLAN).write_bytes(vault.read(PLAN).replace("\n", newline).encode())
    write_story(vault, "story-1-add")
    write_story(vault, "story-2-pay")
    assert sorted(problems(kmd)) == sorted(expected)


def test_only_a_plan_that_has_stories_and_is_not_retired_must_list_them(vault, kmd):
    write_plan(vault, "## Stories")
    assert problems(kmd) == []
    write_story(vault, "story-1-add")
    assert problems(kmd) == [NONE]
    write_plan(vault, "## Stories", "archived")
    assert problems(kmd) == []
    write_plan(vault, "## Stories")
    assert problems(kmd) == [NONE]
    (vault / "projects/shop/plan/cart/story-1-add.md").unlink()
    assert problems(kmd) == []


def test_the_template_the_skill_and_the_rule_agree(project, kmd):
    skill = (REPOSITORY / "plugins/src/wiki-sdd/skills/to-stories/SKILL.md").read_text(encoding="utf-8")
    for arguments in (["plan", "Cart"], ["story", "Add", "--parent", "plan-cart"]):
        kmd("new", *arguments, "--summary", "A cart.", "--tag", "cart", cwd=project.root)
    text = project.read(f"vault/{PLAN}")
    assert re.findall(r"(?m)^## .*", text) == re.findall(r"\| `(## .*?)` \|", skill)
    assert NONE in kmd("validate", cwd=project.root).err
    table = (
        "| # | Story | State | Category |\n|-|-|-|-|\n| 1 | [[story-1-add]] | needs-triage | enhancement |\n"
    )
    project.write(f"vault/{PLAN}", text.replace("## Stories\n", f"## Stories\n\n{table}"))
    kmd("validate", "--strict", cwd=project.root)
