import pytest

from tests.project import answer
from tests.support import page


def said(project, path, text):
    file = project.write(f"vault/{path}", text)
    output = answer(project.hook("posttool", tool_name="Write", tool_input={"file_path": str(file)}))
    return [f"{found['file']} {found['rule']}" for found in output["findings"]] if output else []


def test_a_warning_comes_once_for_a_page_that_changed_or_that_the_change_broke(project):
    project.write("vault/notes/old.md", page("[x](gone.md)"))
    project.write("vault/notes/user.md", page("[[target#Part]]"))
    project.write("vault/notes/target.md", page("# Part"))
    project.hook("session-start")
    assert said(project, "notes/new.md", page()) == []
    assert said(project, "notes/old.md", page("\n[x](gone.md)", updated="2026-01-03")) == [
        "vault/notes/old.md broken-link"
    ]
    assert said(project, "notes/old.md", page("\n\n[x](gone.md)", updated="2026-01-04")) == []
    broken = ["vault/notes/user.md missing-heading"]
    assert said(project, "notes/target.md", page("# Whole", updated="2026-01-03")) == broken
    assert said(project, "notes/target.md", page("# Part", updated="2026-01-04")) == []
    assert said(project, "notes/target.md", page("# Whole", updated="2026-01-05")) == broken


def test_a_warning_comes_for_each_line_that_has_it(project):
    project.hook("session-start")
    warning = "vault/notes/a.md broken-link"
    assert said(project, "notes/a.md", page("[x](gone.md)\n" * 2)) == [warning] * 2
    assert said(project, "notes/a.md", page("[x](gone.md)\n" * 3, updated="2026-01-03")) == [warning]


def test_a_warning_that_was_only_counted_comes_when_its_page_changes(project):
    project.write("vault/notes/target.md", page("# Part"))
    for name in "abcdefghijk":
        project.write(f"vault/notes/{name}.md", page("[[target#Part]]"))
    project.hook("session-start")
    said(project, "notes/target.md", page("# Whole", updated="2026-01-03"))
    edited = page("See [[target#Part]].", updated="2026-01-03")
    assert said(project, "notes/a.md", edited) == []
    assert said(project, "notes/k.md", edited) == ["vault/notes/k.md missing-heading"]


def test_an_error_comes_until_it_is_fixed(project):
    assert said(project, "notes/a.md", page("[[gone]]")) == ["vault/notes/a.md dangling-link"]
    assert said(project, "notes/b.md", page()) == ["vault/notes/a.md dangling-link"]


@pytest.mark.parametrize("heading", ["Stories", "Story Index"])
def test_the_story_index_follows_its_stories(project, heading):
    def story(state, day):
        keys = {"parent": "plan-cart", "category": "bug", "blocked_by": "[]", "sources": "[]"}
        return page(kind="story", scope="shop", status="active", triage_state=state, updated=day, **keys)

    table = f"## {heading}\n\n| # | Story | State | Category |\n|-|-|-|-|\n"
    table += "| 1 | [[story-1-a\\|A]] | `needs-info` | bug |"
    plan, wrong = "projects/shop/plan/plan-cart.md", ["vault/projects/shop/plan/plan-cart.md story-index"]
    project.write(f"vault/{plan}", page(table, kind="plan", scope="shop", status="active", summary="x"))
    assert said(project, "projects/shop/plan/cart/story-1-a.md", story("needs-info", "2026-01-02")) == []
    assert said(project, "projects/shop/plan/cart/story-1-a.md", story("wontfix", "2026-01-03")) == wrong
    assert said(project, "projects/shop/plan/cart/story-2-b.md", story("wontfix", "2026-01-03")) == wrong
