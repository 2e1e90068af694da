from contextlib import chdir

import pytest

from kmd.edit.reflect import plan_upkeep
from kmd.edit.transaction import apply
from tests.support import CONFIG, adr, page

EXPIRED = {"memory": "fact", "stale_after": "2026-01-03"}


def tidy(project):
    with chdir(project.config.root):
        plan = project.ask(plan_upkeep)
    apply(project.config.root, plan)
    return plan


def test_only_expired_memories_are_archived(project):
    project.configure("library: [docs/**]\n")
    memory = "\ufeff" + page("Old.", **EXPIRED).replace("memory:", "# Ours\nmemory:").replace("\n", "\r\n")
    project.write("vault/notes/old.md", memory)
    project.write("vault/notes/page.md", page("A plain page.", stale_after="2026-01-03"))
    project.write("vault/notes/fresh.md", page("Fresh.", memory="fact", stale_after="2999-01-01"))
    for name in ("a", "b"):
        project.write(f"vault/docs/{name}.md", page("Twice."))
        project.write(f"vault/docs/old-{name}.md", page(**EXPIRED))
    before = project.snapshot()
    assert "+status: archived" in project.kmd("reflect", "--apply", "--dry-run").stdout
    assert project.snapshot() == before
    assert project.json("reflect", "--apply", "--json")["applied"] == ["archived vault/notes/old.md"]
    after = project.snapshot()
    old, new = (set(files.pop("vault/notes/old.md").splitlines(True)) for files in (before, after))
    assert after == before
    assert old - new == {b"updated: 2026-01-02\r\n"}
    assert b"status: archived\r\n" in new
    assert not tidy(project).changes


def test_a_duplicate_that_adds_nothing_goes(project):
    for name, day, globs in (("a", 3, "x, y"), ("b", 2, "z, x"), ("c", 4, "[w]")):
        project.write(
            f"vault/notes/{name}.md",
            page("Same.", memory="fact", updated=f"2026-01-0{day}", applies_to=globs),
        )
    assert tidy(project).receipt == [f"merged notes/{name}.md into notes/b.md" for name in "ac"]
    (kept,) = project.ask(lambda snapshot: list(snapshot.current_pages()))
    assert (kept.body, kept.aliases, kept.texts("applies_to")) == (
        "Same.\n",
        ["a", "c"],
        ["z", "x", "y", "w"],
    )


@pytest.mark.parametrize(
    "difference", [{"source": "standup"}, {"tags": "[cache] # why"}, {"title": "Other"}, {}]
)
def test_one_that_says_more_or_is_linked_stays_as_superseded(project, difference):
    project.configure("library: [docs/**]\n")
    project.write("vault/docs/links.md", links := "[[a]]" if difference else "[[a]] [[b]]")
    project.write("vault/notes/a.md", page("Same.", memory="fact"))
    project.write("vault/notes/b.md", original := page("Same.", memory="fact", **difference))
    assert tidy(project).receipt == ["merged notes/b.md into notes/a.md, and kept it as superseded"]
    assert set(original.splitlines()) - set(project.read("vault/notes/b.md").splitlines()) == {
        "updated: 2026-01-02"
    }
    assert project.read("vault/docs/links.md") == links
    assert project.ask(lambda snapshot: snapshot.findings()) == []
    assert not tidy(project).changes


def test_decisions_stay_valid(project):
    project.write("vault/notes/links.md", page("[[adr-a]] [[adr-b]]"))
    for name in "ab":
        project.write(f"vault/projects/shop/adr/adr-{name}.md", adr("Same."))
    assert len(tidy(project).receipt) == 1
    assert project.ask(lambda snapshot: snapshot.findings()) == []


def test_what_is_not_exact_is_left(project):
    project.write("vault/notes/monday.md", page("## Today", title="Monday"))
    project.write("vault/notes/tuesday.md", page("## Today", title="Tuesday"))
    project.write("vault/notes/fact.md", page("Use C.", memory="fact"))
    project.write("vault/notes/other-fact.md", page("Use C++.", memory="fact"))
    project.write("vault/notes/belief.md", page("Use C.", memory="belief"))
    project.write("vault/projects/shop/notes/fact.md", page("Use C.", memory="fact"))
    assert not tidy(project).changes


def test_a_vault_without_the_status(project):
    project.write("vault/vault.yaml", CONFIG.replace(", archived", ""))
    project.write("vault/notes/old.md", page(**EXPIRED))
    plan = tidy(project)
    assert not plan.changes
    assert 'no status "archived"' in plan.warnings[0]


def test_memories_that_differ_in_case_are_not_duplicates(project):
    for name, text in enumerate(["Prune with -d", "Prune with -D", "Set debug on", "Set DEBUG on"]):
        project.write(f"vault/notes/{name}.md", page(text, memory="fact"))
    assert not tidy(project).changes


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("vault/README.md", "[[Twin]]"),
        ("vault/raw/call.md", "[it](../notes/twin)"),
        ("vault/map.canvas", '{"nodes": [{"file": "notes/twin.md"}]}'),
        ("vault/notes/broken.md", page(title="a: b", parent='"[[Twin]]"')),
        ("vault/notes/citing.md", page(sources="[notes/twin.md]")),
        ("AGENTS.md", "[it](vault/notes/twin.md)"),
        ("src/cache.py", "# See vault/notes/twin.md"),
    ],
)
def test_a_duplicate_that_any_file_names_stays(project, path, text):
    for name in ("first", "twin"):
        project.write(f"vault/notes/{name}.md", page("Same.", memory="fact"))
    project.write(path, text)
    assert tidy(project).receipt == ["merged notes/twin.md into notes/first.md, and kept it as superseded"]


@pytest.mark.parametrize("day", [1, 3])
def test_a_shared_page_is_never_merged_with_an_ignored_one(project, day):
    project.write(".gitignore", "private/\n")
    project.write("vault/notes/shared.md", page("Same.", memory="fact"))
    project.write("vault/notes/private/own.md", page("Same.", memory="fact", updated=f"2026-01-0{day}"))
    assert not tidy(project).changes
