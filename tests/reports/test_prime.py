import re

import pytest

from kmd.config.settings import load_config
from kmd.reports.prime.render import briefing
from tests.inspecting import primed
from tests.support import CONFIG, adr, page

SCOPED = {"scope": "shop", "status": "active", "summary": "''"}
STORY = SCOPED | {
    "kind": "story",
    "parent": "plan-cart",
    "category": "bug",
    "blocked_by": "[]",
    "sources": "[]",
}


@pytest.fixture
def vault(vault):
    def write(path, text):
        vault.write(f"projects/shop/{path}.md", text)

    identity = {"kind": "project", "summary": "Sells tea.", "methodology": "tdd", "phase": "2", "repo": ""}
    write("index", page("[x](adr/adr-cache.md)", **SCOPED | identity))
    write("primer", "# Primer\n\nFinish the cart. <!-- guidance -->\n")
    write(
        "glossary", page("## Language\n\n**Cart**: unpaid goods.\n\n## Other\nNo.", kind="glossary", **SCOPED)
    )
    write("adr/adr-cache", adr("Walrus.", summary="Cache for an hour.", updated="2026-03-01T01:00+09:00"))
    write(
        "adr/adr-queue",
        adr(
            "[[ADR-Cache]] twice [[adr-cache|x]]",
            title="Queue",
            created="2026-02-28T20:00Z",
            updated="2026-02-28T20:00Z",
        ),
    )
    write("adr/adr-idea", adr(status="draft", see='"[[adr-cache]]"'))
    write("plan/plan-cart", page(kind="plan", title="Cart", tags="[cart, cache]", **SCOPED))
    slices = "## Slices\n- [X] One\n- [ ] Two\n  - [ ] Detail\n## Agent Brief\n- [ ] Accepted"
    write("plan/cart/story-1", page(slices, title="Add", triage_state="ready-for-agent", **STORY))
    write(
        "plan/cart/story-2",
        page(title="Pay", triage_state="needs-triage", **STORY | {"blocked_by": "[story-1, story-3]"}),
    )
    write("plan/cart/story-3", page(slices, triage_state="ready-for-agent", **STORY | {"status": "archived"}))
    for name in ("one", "two"):
        write(f"notes/{name}", page())
    vault.write("projects/blog/adr/adr-feed.md", adr("Walrus [[adr-cache]]", "blog"))
    vault.write("notes/tusks.md", page("[[adr-cache]]", title="Walrus"))
    return vault


def text_of(vault, budget=2000, task=""):
    return briefing(primed(vault, task=task), load_config(str(vault.root)), str(vault.root), budget)


def test_every_section_is_filled(vault):
    shown = vault.kmd("prime", "shop", "--task", "walrus").stdout.replace("projects/shop/", "")
    assert (
        shown.partition("\n---\n")[0]
        == f"""\
# shop — Phase 2 (tdd)
Sells tea.
Vault root: `{vault.root}`

## Relevant (task: "walrus")
- notes/tusks.md: Walrus
- adr/adr-cache.md: (active decision) Cache for an hour.

## Active Decisions
- adr/adr-queue.md: Queue

## Primer
Finish the cart.

## Current Plan
plan/plan-cart.md: Cart

## Open Work
- plan/cart/story-1.md: Add (ready-for-agent; 1 of 2 slices left; next: Two)
- plan/cart/story-2.md: Pay (needs-triage; blocked by plan/cart/story-1.md)

## Pages
adr: 3 | glossary: 1 | note: 2 | plan: 1 | project: 1 | story: 3

## Vocabulary
kinds: project, spec, adr, plan, story, ops, topic, article, src, note, artifact, prompt, intent, glossary
statuses: draft, active, superseded, archived
tags: auth, cache

**Cart**: unpaid goods.

## Tags
cache, cart

## Hubs
- adr/adr-cache.md (5 inbound)
- plan/plan-cart.md (3 inbound)
- plan/cart/story-1.md (1 inbound)

## Recent
- [2026-02-28] adr/adr-queue.md created
- [2026-02-28] adr/adr-cache.md updated
- [2026-01-02] adr/adr-idea.md updated
- [2026-01-02] glossary.md updated
- [2026-01-02] index.md updated

## Cross-scope
- projects/blog/adr/adr-feed.md → adr/adr-cache.md
"""
    )


def test_json_has_the_data(vault):
    data = vault.json("prime", "shop", "--json")
    assert (data["phase"], data["relevant"], data["held"]) == (2, [], None)
    assert data["current_plan"] == {
        "path": "projects/shop/plan/plan-cart.md",
        "file": "projects/shop/plan/plan-cart.md",
        "slug": "plan-cart",
        "title": "Cart",
    }


def test_the_scope_is_inferred_or_the_valid_ones_are_listed(vault):
    for arguments in ([], ["nope"]):
        error = vault.kmd("prime", *arguments, status=1).stderr
        assert re.fullmatch(r"kmd prime: UNKNOWN_SCOPE: .*valid scopes: blog, shop\n", error)
    vault.write("vault.yaml", CONFIG.replace("blog: {", "blog: {repo: ., "))
    assert vault.kmd("prime").stdout.startswith("# blog\nVault root")


def test_lines_from_a_held_pages_older_version_are_marked(vault):
    text_of(vault)
    vault.write("projects/shop/adr/adr-cache.md", adr(summary="Never cache.", status="odd"))
    vault.write("projects/shop/index.md", "---\n[\n---")
    shown = text_of(vault)
    assert "2 pages are held" in shown
    assert "Sells tea. [held: older version]" in shown
    assert "adr-cache.md [held: older version]: Cache for an hour." in shown
    assert "Never cache" not in shown


@pytest.mark.parametrize("budget", [700, 1000, 2000, 5000])
def test_a_large_scope_fits_the_budget_and_keeps_every_section(vault, budget):
    headings = re.findall(r"^## .*", text_of(vault, task="walrus"), re.MULTILINE)
    vault.write("projects/shop/primer.md", "Étape " * 900 + "\n" + "A line of the primer.\n" * 60)
    for number in range(300):
        vault.write(f"projects/shop/adr/adr-{number}.md", adr(summary=f"Decision {number}, at some length."))
    shown = text_of(vault, budget, "walrus")
    assert 0.85 * budget < len(shown.encode()) / 4 <= budget
    assert re.findall(r"^## .*", shown, re.MULTILINE) == headings
    assert re.search(r"\(… \d+ more: `search` with kind adr", shown)
    assert "notes/tusks.md" in shown
    assert "statuses: draft, active, superseded, archived" in shown
    assert "wiki://authoring" in shown.splitlines()[-1]
    assert (shown.count("A line of the primer") == 60) == (budget == 5000)
    assert (shown.count("at some length") > 3) == (budget == 5000)


def test_a_small_scope_gets_no_overview(vault):
    (vault / "projects/shop/notes/two.md").unlink()
    shown = text_of(vault)
    assert not re.search("## (Tags|Hubs)", shown)
    assert re.findall(r"- \[.*/(.*)\.md", shown) == ["adr-idea"]


def test_a_library_does_not_make_a_small_scope_repeat_its_pages(vault):
    vault.configure("library: [projects/shop/docs/**]\n")
    (vault / "projects/shop/notes/two.md").unlink()
    for number in range(12):
        vault.write(f"projects/shop/docs/guide-{number}.md", f"# Guide {number}\n\nText.\n")
    shown = text_of(vault)
    assert "doc: 12" in shown
    assert not re.search(r"- \[.*(adr-cache|adr-queue|index)", shown)


def test_a_primer_loses_its_empty_sections(vault):
    vault.write(
        "projects/shop/primer.md",
        "# Primer\n\n## Focus\n\n## Next\n\n### Now\n\nTea.\n\n## Open\n\n<!-- x -->\n",
    )
    assert "## Primer\n## Next\n\n### Now\n\nTea.\n\n## Current Plan" in text_of(vault)


def test_constraints_lead_and_what_is_near_the_task_comes_first(vault):
    subjects = ["Walrus tusks"] * 3 + ["Walrus", "Lunch", "Parking", "Printers"]
    for day, subject in enumerate(subjects, 1):
        fields = {"summary": subject, "updated": f"2026-04-0{day}"}
        vault.write(f"projects/shop/adr/adr-{day}.md", adr(subject, **fields))
        if day > 3:
            vault.write(f"notes/rule-{day}.md", page(subject, memory="constraint", **fields))
    sections = [it.split("\n") for it in text_of(vault, task="walrus tusks").split("\n\n")[1:4]]
    assert [it[0].split()[1] for it in sections] == ["Constraints", "Relevant", "Active"]
    assert sections[0][1] == "- notes/rule-4.md: Walrus"
    assert sections[2][1] == "- projects/shop/adr/adr-4.md: Walrus"


@pytest.mark.parametrize(
    ("body", "fields", "is_current"),
    [
        ("Text.", {"status": "archived"}, False),
        ("Text.", {"triage_state": "wontfix"}, False),
        ("## Slices\n- [x] One", {}, False),
        ("## Slices\n- [x] One\n- [ ] Two", {}, True),
        ("Text.", {}, True),
    ],
)
def test_a_finished_plan_is_not_current(vault, body, fields, is_current):
    story = page(body, **STORY | {"triage_state": "needs-triage"} | fields)
    for number in (1, 2):
        vault.write(f"projects/shop/plan/cart/story-{number}.md", story)
    assert ("## Current Plan" in text_of(vault)) == is_current


def test_a_primer_of_bare_headings_is_left_out(vault):
    vault.write("projects/shop/primer.md", "# Primer\n\n## Focus\n\n<!-- guidance -->\n\n## Next\n")
    assert "## Primer" not in vault.kmd("prime", "shop").stdout


def test_a_page_that_is_held_without_having_changed_is_marked(vault):
    vault.write("notes/target.md", page())
    vault.write("projects/shop/adr/adr-idea.md", adr("Narwhal [[target]]"))
    text_of(vault)
    (vault / "notes/target.md").unlink()
    assert "- projects/shop/adr/adr-idea.md [held]: " in text_of(vault)
    (hit,) = vault.json("search", "narwhal")["results"]
    assert (hit["held"], hit["excerpt"]) == (True, "Narwhal [[target]]")


def test_a_heading_in_a_code_block_does_not_end_the_glossary(vault):
    language = "```\n## Not a heading\n```\n**Cart**: unpaid goods."
    glossary = page(f"Language\n---\n{language}\n\n## Other\nNo.", kind="glossary", **SCOPED)
    vault.write("projects/shop/glossary.md", glossary)
    assert primed(vault)["glossary"] == language
