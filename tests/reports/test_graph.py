import json

import pytest

from tests.support import page


@pytest.fixture(autouse=True)
def pages(vault):
    vault.write("notes/a.md", page("[[b]] [x](gone.md) ![[i.png]]", title="Retry with backoff"))
    vault.write("notes/b.md", page(title="Bees", parent="c"))
    vault.write("notes/i.png", b"")
    vault.write("projects/shop/notes/c.md", page(title="Cats"))
    vault.write("projects/blog/notes/d.md", page("[[b]]", title="Dogs", tags="[auth]"))
    vault.write("projects/blog/notes/e.md", page(title="Backoff for a retry"))
    vault.write("projects/blog/primer.md", "# Primer")


def listed(entries):
    return [(entry["path"], entry["reason"]) for entry in entries]


def test_a_pages_links_each_have_a_reason(kmd):
    answer = json.loads(kmd("links", "[[a]]", "--json").out)
    assert listed(answer["outgoing"]) == [
        ("notes/b.md", "wikilink"),
        ("gone.md", "markdown, dangling"),
        ("notes/i.png", "wikilink"),
    ]
    assert listed(answer["related"]) == [
        ("projects/blog/notes/e.md", "similar words; shares #cache"),
        ("projects/blog/notes/d.md", "also links to notes/b.md"),
    ]
    assert "/vault/notes/b.md:5  (parent)\n" in kmd("links", "c.md", cwd="projects/shop/notes").out
    assert "backlinks (1)" in kmd("links", "i.png").out
    assert "outgoing (0)" in kmd("links", "primer").out


def test_the_shortest_path_and_orphans(kmd):
    steps = json.loads(kmd("links", "d", "--to", "a", "--json").out)["steps"]
    assert [step["path"] for step in steps] == ["projects/blog/notes/d.md", "notes/b.md", "notes/a.md"]
    assert "no chain" in kmd("links", "a", "--to", "e", status=1).err
    orphans = json.loads(kmd("links", "--orphans", "--json").out)["orphans"]
    assert [each["path"][-4] for each in orphans] == ["a", "d", "e"]
