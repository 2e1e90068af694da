import json

import pytest

from kmd.edit import transaction
from kmd.edit.move.plan import plan_move
from kmd.errors import KmdError
from kmd.system import files
from tests.inspecting import ask, brief, indexed
from tests.support import CONFIG, adr, page


def planned(vault, old, new):
    return ask(vault, lambda snapshot: plan_move(snapshot, old, new))


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [
        ("[[old#H|x]] ![[Old]] [[old.md]]", "[[new one#H|x]] ![[new one]] [[new one.md]]"),
        ("[[a/old]] [[notes/a/old]] [[./old]]", "[[b/new one]] [[notes/b/new one]] [[../b/new one]]"),
        ("[t](old.md) [t](/notes/a/old.md#h)", "[t](../b/new%20one.md) [t](/notes/b/new%20one.md#h)"),
        ("[t](<notes/a/old.md> 'old')", "[t](<notes/b/new one.md> 'old')"),
        ("<div>[t](old.md) $5 to [$9](old.md)", "<div>[t](../b/new%20one.md) $5 to [$9](../b/new%20one.md)"),
        ("<a id=x HREF='old.md#h'>old</a>", "<a id=x HREF='../b/new%20one.md#h'>old</a>"),
        ('<img alt="old.md"\n src="./old.md?v=1">', '<img alt="old.md"\n src="../b/new%20one.md?v=1">'),
        ("> [r]\n>\n> [r]:\n> old.md", "> [r]\n>\n> [r]:\n> ../b/new%20one.md"),
    ],
)
def test_each_link_keeps_its_style(vault, kmd, written, rewritten):
    vault.write("notes/a/old.md", page())
    vault.write("notes/a/other.md", page(written))
    kmd("mv", "old", "notes/b/new one")
    assert vault.read("notes/a/other.md") == page(rewritten)


def test_relative_links_stay_true_for_readers_that_know_only_paths(vault, kmd):
    vault.write("notes/a.md", page("[b](b.md) [code](../../src/x.py) [[b]] ![i](img/i.png)"))
    vault.write("notes/b.md", page("[a](a.md) [[a]]"))
    vault.write("notes/img/i.png", b"\x89PNG")
    receipt = kmd("mv", "a", "notes/sub/").out
    assert vault.read("notes/sub/a.md") == page(
        "[b](../b.md) [code](../../../src/x.py) [[b]] ![i](../img/i.png)"
    )
    assert vault.read("notes/b.md") == page("[a](sub/a.md) [[a]]")
    assert receipt.splitlines() == [
        "moved notes/a.md -> notes/sub/a.md",
        "  notes/sub/a.md: 3 links rewritten",
        "  notes/b.md: 1 link rewritten",
    ]


def test_a_change_of_case_reaches_the_links(vault, kmd):
    vault.write("notes/cache.md", page())
    vault.write("notes/b.md", page("[[cache]] [c](cache.md)"))
    kmd("mv", "cache", "Cache")
    assert vault.read("notes/b.md") == page("[[Cache]] [c](Cache.md)")
    assert "already done" in kmd("mv", "cache", "Cache").err
    assert "notes/Cache.md already exists" in kmd("mv", "b", "CACHE", status=1).err


def test_a_bundle_stays_its_own_root(vault, kmd):
    vault.configure("library: [bundle/**]\n")
    vault.write("bundle/a.md", "[t](/tables/t.md)")
    vault.write("bundle/tables/t.md", "")
    kmd("mv", "bundle/tables", "views")
    assert vault.read("bundle/a.md") == "[t](/views/t.md)"


def test_scopes_that_share_a_slug(vault, kmd):
    for scope in ("shop", "blog"):
        vault.write(f"projects/{scope}/adr/adr-cache.md", adr(scope=scope))
        vault.write(f"projects/{scope}/notes/n.md", page("[[adr-cache]]", parent="adr-cache"))
    assert "projects/blog/adr/adr-cache.md" in kmd("mv", "adr-cache", "adr-cdn", status=1).err
    kmd("mv", "shop/adr/adr-cache", "projects/blog/adr/adr-cdn")
    assert vault.read("projects/blog/adr/adr-cdn.md") == adr(scope="blog")
    assert vault.read("projects/shop/notes/n.md") == page("[[adr-cdn]]", parent="adr-cdn")
    assert vault.read("projects/blog/notes/n.md") == page("[[adr-cache]]", parent="adr-cache")
    assert brief(vault) == []


def test_a_superseded_adr_can_move(vault, kmd):
    vault.write("projects/shop/adr/adr-a.md", adr(status="superseded", superseded_by="adr-b"))
    vault.write("projects/shop/adr/adr-b.md", adr(supersedes="[adr-a]"))
    kmd("mv", "adr-a", "adr-z")
    assert brief(vault) == []


def test_sources_and_canvases_follow_a_file(vault, kmd):
    vault.write("raw/paper.pdf", b"%PDF")
    vault.write("notes/a.md", page(sources="[raw/paper.pdf, raw/paper.pdf.txt, https://example.org]"))
    vault.write(
        "Board.canvas", '{"nodes":[\n\t{"type":"file","file":"raw/paper.pdf","text":"raw/paper.pdf"}]}'
    )
    kmd("mv", "paper.pdf", "étude-1.2")
    assert vault.read("notes/a.md") == page(
        sources="[raw/étude-1.2.pdf, raw/paper.pdf.txt, https://example.org]"
    )
    assert '"file":"raw/étude-1.2.pdf","text":"raw/paper.pdf"' in vault.read("Board.canvas")


def test_a_template_keeps_pointing_at_any_scopes_primer(vault, kmd):
    vault.write("templates/project-index.md", "[[primer]]")
    vault.write("projects/shop/primer.md", "# Primer")
    kmd("mv", "primer", "raw/old-primer")
    assert vault.read("templates/project-index.md") == "[[primer]]"


@pytest.mark.parametrize(
    ("library", "old", "new", "followed"),
    [
        ('[notes/a.md, "docs/**"] # why', "notes/a.md", "notes/b.md", '[notes/b.md, "docs/**"] # why'),
        ('["docs/**", "!docs/api/**"]', "docs", "manual", '["manual/**", "!manual/api/**"]'),
        ('\n  - "docs/**"', "docs/g/b.md", "notes/b.md", '\n  - "docs/**"\n  - notes/b.md'),
        ('["docs/**"]', "docs/g", "./guides", '["docs/**", "guides/**"]'),
        ('["docs/**"]', "docs/g", "notes/g", '["docs/**", notes/g/b.md]'),
        ('["docs/**"]', "docs/valid.md", "notes/valid.md", '["docs/**"]'),
    ],
)
def test_the_library_follows_its_pages(vault, kmd, library, old, new, followed):
    vault.configure(f"library: {library}\n")
    for path in ("docs/g/b.md", "docs/api/c.md", *["notes/a.md"] * ("notes/a" in library)):
        vault.write(path, "Text")
    vault.write("docs/valid.md", page())
    before = indexed(vault)
    kmd("mv", old, new)
    assert vault.read("vault.yaml") == f"{CONFIG}library: {followed}\n"
    assert indexed(vault) == sorted(transaction.moved(path, old, new.removeprefix("./")) for path in before)
    assert brief(vault) == []


def test_a_page_moved_under_an_exclusion_is_meant_to_leave_search(vault, kmd):
    vault.configure('library: ["docs/**", "!docs/old/**"]\n')
    vault.write("docs/a.md", "Text")
    config = vault.read("vault.yaml")
    assert "search will not find it" in kmd("mv", "a", "docs/old/").err
    assert vault.read("vault.yaml") == config


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a", "b", "already exists"),
        ("a", "../away.md", "outside the vault"),
        ("a", ".trash/a", "hidden"),
        ("a", "x#y", "cannot hold"),
        ("a", "aux", "cannot hold"),
        ("a", "", "empty"),
        ("a", "caf\udce9", "cannot hold"),
        ("caf\udce9", "c", "nothing in the vault"),
        ("a", "x" * 300, "255 bytes"),
        ("a", "notes/b.md/c", "is a file"),
        ("a", "research/tides/a", "not-indexed"),
        ("a", "projects/nope/notes/a", "scope-vocabulary"),
        ("adr-c", "c", "folder-slug"),
        ("raw/r", "notes/r", "dangling-link"),
        ("notes", "notes/inner", "cannot be moved"),
        ("gone", "b", "nothing in the vault"),
    ],
)
def test_a_bad_move_is_refused_and_blocks_nothing(vault, kmd, old, new, cause):
    for path in ("notes/a.md", "notes/b.md"):
        vault.write(path, page("[[a]]"))
    vault.write("projects/shop/adr/adr-c.md", adr())
    vault.write("raw/r.md", page("[[gone]]"))
    before = vault.snapshot()
    assert cause in kmd("mv", old, new, status=1).err
    assert vault.snapshot() == before
    assert kmd("new", "note", "Next").err == ""


def test_what_cannot_be_rewritten_or_found_again_is_said(vault, kmd):
    vault.write("notes/a.md", page())
    vault.write("notes/b.md", page("[[a]]", title="[", parent="a"))
    assert kmd("mv", "a", "archive/z").err.splitlines() == [
        "the frontmatter of notes/b.md cannot be read; fix its links by hand",
        "archive/z.md is outside the vault's pages, so search will not find it",
    ]
    assert "[[z]]" in vault.read("notes/b.md")
    vault.write("projects/shop/adr/adr-c.md", adr("é [[z]]").encode("latin-1"))
    assert "not UTF-8" in kmd("mv", "z", "y", status=1).err


def test_a_move_makes_no_page_look_edited(vault, kmd):
    vault.write("notes/a.md", page())
    vault.write("notes/b.md", page("[[a|x]] [t](a.md)", parent="a"))
    kmd("sync")
    kmd("mv", "a", "z (1)")
    assert kmd("sync").err == ""
    vault.write("notes/b.md", page("[[b|x]] [t](b.md) and more", parent="z (1)"))
    assert "updated-not-advanced" in kmd("sync").err


def test_running_a_finished_move_again_is_no_error(vault, kmd):
    vault.write("notes/index.md", page())
    vault.write("notes/sub/index.md", page())
    first = kmd("mv", "index.md", "home", cwd="notes")
    after = vault.snapshot()
    assert kmd("mv", "index.md", "home", cwd="notes").out == first.out
    assert vault.snapshot() == after
    (vault / "notes/home.md").rename(vault / "notes/index.md")
    kmd("mv", "index.md", "home", cwd="notes")
    assert vault.snapshot() == after
    assert "there already" in kmd("mv", "home", "notes/").err


@pytest.mark.parametrize("survived", range(3))
def test_running_again_finishes_a_move_and_keeps_later_edits(vault, kmd, monkeypatch, survived):
    vault.write("notes/old.md", page())
    for name in "abc":
        vault.write(f"notes/{name}.md", page("[[old]]\n\nEnd"))
    write, allowed = files.write_if_unchanged, list(range(survived))

    def failing(*given):
        try:
            allowed.pop()
        except IndexError:
            raise OSError("the disk is full") from None
        return write(*given)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_if_unchanged", failing)
        kmd("mv", "old", "new", status=1)
        assert "cannot be finished" in kmd("remember", "A fact", status=1).err
    vault.write("notes/c.md", page("[[old]]\n\nEnd\nMore"))
    receipt = kmd("mv", "old", "new").out
    assert "moved notes/old.md" in receipt
    assert "kept notes/c.md as it is" in receipt
    assert vault.read("notes/b.md") == page("[[new]]\n\nEnd")
    assert vault.read("notes/c.md") == page("[[old]]\n\nEnd\nMore")


def test_a_file_that_changed_is_not_overwritten_and_a_dry_run_writes_nothing(vault, kmd):
    vault.write("notes/old.md", page())
    vault.write("notes/a.md", page("[[old]]"))
    move = planned(vault, "old", "new")
    vault.write("notes/a.md", page("[[old]] and more"))
    before = vault.snapshot()
    with pytest.raises(KmdError, match="changed after"):
        transaction.apply(str(vault.root), move)
    for command in (["mv", "old", "new"], ["mv", "old", "a", "--merge"], ["supersede", "old", "a"]):
        assert "+++ b/notes/a.md" in kmd(*command, "--dry-run").out
    assert "--- /dev/null" in kmd("new", "note", "Other", "--dry-run").out
    assert vault.snapshot() == before


def test_a_merge_loses_no_text_and_keeps_the_old_name(vault, kmd):
    vault.write("notes/kept.md", page("Kept").replace("\n", "\r\n"))
    vault.write("notes/sub/twin.md", page("Twin [n](../n.md)", tags="[auth] # why", same_as="kept", own="x"))
    vault.write("notes/n.md", page("[[twin|t]]"))
    kmd("mv", "twin", "kept", "--merge")
    merged = vault.read("notes/kept.md")
    assert all(
        part in merged for part in ("Twin [n](n.md)", "aliases: [twin]", "[cache, auth]", "# why", "own: x")
    )
    assert "same_as" not in merged.split("---")[1]
    assert "\n" not in merged.replace("\r\n", "")
    assert (vault.read("notes/n.md"), brief(vault)) == (page("[[kept|t]]"), [])
    assert "already done" in kmd("mv", "twin", "kept", "--merge").err


def test_a_merge_that_would_change_a_link_is_refused(vault, kmd):
    for name in "ab":
        vault.write(f"notes/{name}.md", page(f"[r]\n\n[r]: {name}.png"))
    assert "would change their links" in kmd("mv", "a", "b", "--merge", status=1).err


def test_supersede_sets_both_pointers_once(vault, kmd):
    for name in "abc":
        vault.write(f"projects/shop/adr/adr-{name}.md", adr(supersedes="# none yet"))
    kmd("supersede", "adr-a", "adr-c")
    kmd("supersede", "adr-b", "adr-c")
    after = vault.snapshot()
    kmd("supersede", "adr-b", "adr-c")
    assert "successors" in kmd("supersede", "adr-c", "adr-a", status=1).err
    assert (vault.snapshot(), brief(vault)) == (after, [])
    assert "supersedes: [adr-a, adr-b] # none yet" in vault.read("projects/shop/adr/adr-c.md")
    old = vault.read("projects/shop/adr/adr-a.md")
    assert "status: superseded" in old
    assert "2026-01-02" not in old
    assert len(json.loads(kmd("links", "adr-c", "--json").out)["backlinks"]) == 2


@pytest.mark.parametrize(
    "written", ["&a @\nparent: *a", "&a '[[@]]'\nsee: *a", '[["@"]]', "\n- [@]", ">\n  see\n  [[@]]\n"]
)
def test_a_property_keeps_its_yaml_form(vault, kmd, written):
    vault.write("notes/old.md", page())
    vault.write("notes/a.md", page(same_as=written.replace("@", "old")))
    kmd("mv", "old", "new")
    assert vault.read("notes/a.md") == page(same_as=written.replace("@", "new"))
