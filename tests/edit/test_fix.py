import json
import os
import random
import re
from subprocess import CalledProcessError

import pytest
import yaml

from kmd.config.kinds import KINDS
from kmd.config.starter import starter_template
from tests.inspecting import brief, indexed
from tests.support import adr, page

SAVED = 1_767_323_045
STAMP = '"2026-01-02T03:04:05Z"'


def saved(vault, path, text):
    os.utime(vault.write(path, text), (SAVED, SAVED))


@pytest.mark.parametrize(
    ("slip", "mended"),
    [
        ({"title": "Cache: keep it"}, {"title": '"Cache: keep it"'}),
        ({"title": '"Say "hi""'}, {"title": r'"Say \"hi\""'}),
        ({"summary": "(Draft) Why:"}, {"summary": '"(Draft) Why:"'}),
        ({"status": "Active # why"}, {"status": "active # why"}),
        ({"tags": "[a,  authentication] # why"}, {"tags": "[a,  auth] # why"}),
        (
            {"tags": "\n  - auth # one\n  - authentication\n  - b # two"},
            {"tags": "\n  - auth # one\n  - b # two"},
        ),
        ({"tags": "[authentication, auth, b]"}, {"tags": "[auth, b]"}),
        ({"tags": "[#a, #b]"}, {"tags": "[a, b]"}),
        ({"tags": "#a #b"}, {"tags": "[a, b]"}),
        ({"tags": "\n  - #a"}, {"tags": "\n  - a"}),
        ({"scope": "blog"}, {"scope": "shop"}),
        ({"updated": '"{{timestamp}}"'}, {"updated": STAMP}),
    ],
)
def test_a_slip_is_marked_and_mended(vault, kmd, slip, mended):
    saved(vault, "projects/shop/notes/a.md", page(**slip))
    (finding,) = json.loads(kmd("validate", "--format", "json", status=None).out)["findings"]
    assert finding["fixable"] is True
    assert "fixable" not in finding["message"]
    assert kmd("validate", "--fix", "--dry-run").out.startswith("--- a/projects/shop/notes/a.md")
    assert vault.read("projects/shop/notes/a.md") == page(**slip)
    kmd("validate", "--fix", "--strict")
    assert vault.read("projects/shop/notes/a.md") == page(**mended)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("", f'title: "Fresh idea"\nupdated: {STAMP}\ntags: [note]\n'),
        ("# Idea\n#authentication #b", f'title: "Idea"\nupdated: {STAMP}\ntags: [auth, b]\n'),
    ],
)
def test_a_note_just_made_in_obsidian_becomes_valid(vault, kmd, text, fields):
    saved(vault, "notes/Fresh idea.md", text)
    kmd("validate", "--fix", "--strict")
    assert vault.read("notes/Fresh idea.md") == f"---\n{fields}---\n{text}"


@pytest.mark.parametrize("kind", [kind for kind in KINDS if KINDS[kind].template])
def test_a_template_survives_obsidians_plugin_and_property_editor(vault, kmd, kind):
    """The plugin knows three placeholders, and fills in local time. The editor writes all the YAML anew."""
    template = starter_template(KINDS[kind].template).decode()
    assert all(
        isinstance(value, str | int | list | None)
        for value in yaml.safe_load(template.split("---")[1]).values()
    )
    filled = template.replace("{{title}}", "It's: a name")
    _, block, body = filled.replace("{{date:YYYY-MM-DDTHH:mm:ssZ}}", "2026-01-02T03:04:05+13:00").split(
        "---\n", 2
    )
    assert "{{" not in block + body
    fields = yaml.safe_load(block)
    assert isinstance(fields["tags"], list)
    written = re.sub(r"(?m) null$", "", yaml.safe_dump(fields | {"tags": ["cache"]}, sort_keys=False))
    path = KINDS[kind].where.format(scope="shop", topic="sea", plan="p", slug="a")
    vault.write(path, f"---\n{written}---\n{body}")
    vault.write("projects/shop/primer.md", "")
    assert (brief(vault), indexed(vault)) == ([], [path])


def test_what_has_no_one_answer_or_is_not_ours_is_left(vault, kmd):
    vault.configure("library: [notes/lib.md]\nrules: {tag-alias: off}\n")
    vault.write("notes/lib.md", page(title="A: b"))
    vault.write("notes/hash.md", page(title="A: b #c"))
    vault.write("notes/twice.md", page(title=None, Title="A", TITLE="B"))
    vault.write("notes/ruled.md", "---\nA rule above and below\n---\n")
    vault.write("notes/word.md", page(status="done", tags="[authentication]"))
    vault.write("projects/shop/adr/adr-a.md", adr(tags="[]"))
    before = vault.snapshot()
    assert "fixable" not in kmd("validate", "--fix", status=1).err
    assert vault.snapshot() == before


SLIPS = [
    ("title: A page", "title: Cache: keep it"),
    ("title:", "Title:"),
    ("kind: adr", "kind: ADR"),
    ("kind:", "Kind:"),
    ("status: active", "status: Active"),
    ("status:", "STATUS:"),
    ("scope: shop", "scope: blog"),
    ("[cache]", "[authentication, cache, auth]"),
    ("[cache]", "[#authentication]"),
    ("tags:", "Tags:"),
    ("updated:", "Updated:"),
    ("superseded_by:", "Superseded-By:"),
    ("supersedes:", "Supersedes:"),
]


@pytest.mark.parametrize("seed", range(30))
def test_fixing_twice_equals_fixing_once(vault, kmd, seed):
    dice = random.Random(seed)
    texts = {
        f"notes/n{number}.md": dice.choice([page(), "", "Text #b", page(updated=None)]) for number in range(2)
    }
    for number in range(4):
        pointers = {
            "supersedes": number and f"adr-{number - 1}",
            "superseded_by": number < 3 and f"adr-{number + 1}",
        }
        kept = {key: value for key, value in pointers.items() if value and dice.random() < 0.5}
        texts[f"projects/shop/adr/adr-{number}.md"] = adr("Body é", **kept, other="x # a comment")
    for path, text in texts.items():
        for right, wrong in dice.sample(SLIPS, dice.randrange(6)):
            text = text.replace(right, wrong)
        vault.write(path, dice.choice(["", "\ufeff"]) + text.replace("\n", dice.choice(["\n", "\r\n", "\r"])))
    before = vault.snapshot()
    kmd("validate", "--fix", "--strict")
    once = vault.snapshot()
    assert kmd("validate", "--fix").out == "validate: 0 finding(s)\n"
    assert vault.snapshot() == once
    for path, text in texts.items():
        assert once[path].startswith(b"\xef") == before[path].startswith(b"\xef")
        assert b"\r" not in before[path] or b"\n" not in once[path].replace(b"\r\n", b"")
        assert all(
            part.encode() in once[path] for part in ("# a comment", "Body é", "Text #b") if part in text
        )


@pytest.mark.parametrize("title", [r'"Ship it \ud83d\ude80"', "It\x92s done"])
def test_every_edit_works_on_yaml_that_libyaml_refuses(vault, kmd, title):
    vault.write("notes/a.md", page(title=title, Summary="hi", see="[[b]]"))
    vault.write("notes/b.md", page(title=title))
    assert "key-spelling" in str(kmd("validate"))
    kmd("view")
    kmd("validate", "--fix")
    kmd("mv", "b", "c")
    assert vault.read("notes/a.md") == page(title=title, summary="hi", see="[[c]]")
    kmd("supersede", "c", "a")
    assert f"title: {title}\n" in vault.read("notes/c.md")
    assert "superseded_by: a\n" in vault.read("notes/c.md")


def merge_branches(vault, style, newline, ours, theirs):
    """Leave the conflict of two branches that each edit one page."""
    vault.git("init", "-qb", "main")
    base = page("one\n\n\ntwo\n\n\nthree")
    for branch, edits in (("main", {}), ("theirs", theirs), ("ours", ours)):
        vault.git("checkout", "-qB", branch, *(["main"] if edits else []))
        text = base
        for old, new in edits.items():
            text = text.replace(old, new)
        vault.write("notes/a.md", text.replace("\n", newline))
        vault.git("add", "notes")
        vault.git("commit", "-qm", branch)
    with pytest.raises(CalledProcessError):
        vault.git("-c", f"merge.conflictStyle={style}", "merge", "theirs")


@pytest.mark.parametrize(("style", "newline"), [("merge", "\n"), ("diff3", "\r\n")])
@pytest.mark.parametrize("times", [("01-03", "01-04T09:00:00Z"), ("01-04T09:00:00Z", "01-03")])
def test_a_conflict_on_updated_alone_is_settled(vault, kmd, style, newline, times):
    merge_branches(vault, style, newline, {"01-02": times[0], "one": "1"}, {"01-02": times[1], "three": "3"})
    assert "(fixable)" in kmd("validate", status=1).err
    kmd("validate", "--fix", "--strict")
    settled = page("1\n\n\ntwo\n\n\n3", updated="2026-01-04T09:00:00Z")
    assert vault.read("notes/a.md") == settled.replace("\n", newline)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"three": "3"}, {"three": "III"}),
        ({"[cache]": "[auth]"}, {}),
        ({"01-03": "01-03 # checked"}, {}),
        ({"2026-01-03": "soon"}, {}),
    ],
)
def test_any_other_conflict_is_left(vault, kmd, ours, theirs):
    merge_branches(vault, "merge", "\n", {"01-02": "01-03"} | ours, {"01-02": "01-04"} | theirs)
    before = vault.snapshot()
    assert "(fixable)" not in kmd("validate", "--fix", status=1).err
    assert vault.snapshot() == before


def test_an_ignored_page_does_not_retire_a_shared_one(vault, kmd):
    vault.git("init", "-q")
    vault.write(".gitignore", "adr-own.md\n")
    vault.write("projects/shop/adr/adr-shared.md", adr())
    vault.write("projects/shop/adr/adr-own.md", adr(supersedes="adr-shared"))
    before = vault.snapshot()
    assert "(fixable)" not in kmd("validate", "--fix", status=None).err
    assert "git ignores" in kmd("supersede", "adr-shared", "adr-own", status=1).err
    assert vault.snapshot() == before


def test_a_committed_note_is_dated_by_its_commit_and_not_by_the_clone(project):
    project.write("vault/notes/bare.md", "Words.\n")
    project.commit("Start", 5)
    project.kmd("validate", "--fix")
    assert 'updated: "2026-01-05T12:00:00Z"' in project.read("vault/notes/bare.md")
