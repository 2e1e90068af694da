import time

import pytest

from kmd.text.timestamps import stamp
from tests.inspecting import ask, brief, findings
from tests.support import adr, page

NOTE = "notes/a.md"
STORY = {
    "kind": "story",
    "scope": "shop",
    "status": "active",
    "parent": "",
    "category": "bug",
    "blocked_by": "[]",
    "sources": "[]",
}


def parsed(vault, text):
    vault.write(NOTE, text)
    return ask(vault, lambda snapshot: snapshot.current_page(NOTE))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("---\n", "--- \n"),
    ],
)
def test_a_page_is_the_same_however_it_was_saved(vault, saved):
    def essence(text):
        read = parsed(vault, text)
        return read._replace(links=[link[:4] for link in read.links]), findings(vault)

    clean = page("# Été\n\nSee [[gone]] and [[#Été]]. ^id\n\n[[a#^id]]", title="a --- b")
    assert essence(saved(clean)) == essence(clean)
    assert brief(vault) == [f"error {NOTE}:8 dangling-link"]


@pytest.mark.parametrize(
    ("fields", "attribute", "value"),
    [
        ({"title": "2031-04-09"}, "title", "2031-04-09"),
        ({"title": "404", "content": "x", "404": "y"}, "title", "404"),
        ({"tags": "[no, 1.10, 010]"}, "tags", ["no", "1.10", "010"]),
        ({"tags": "a, b"}, "tags", ["a", "b"]),
        ({"tags": '"#a #b"'}, "tags", ["a", "b"]),
        ({"tags": '["#a", null]'}, "tags", ["a"]),
        ({"aliases": "x"}, "aliases", ["x"]),
        ({"reviewed": "{{date}}"}, "title", "A page"),
        ({"created": "2026-01-02T09:00+09:00", "updated": "2026-01-02 00:30"}, "updated", "2026-01-02 00:30"),
        ({"updated": stamp(time.time() + 13 * 3600)[:10]}, "status", "active"),
    ],
)
def test_values_are_read_as_meant(vault, fields, attribute, value):
    assert getattr(parsed(vault, page(**fields)), attribute) == value
    assert findings(vault) == []


def test_json_is_frontmatter(vault):
    assert (
        parsed(vault, '---\n{\n\t"title": "J", "tags": ["a"], "updated": "2026-01-02"\n}\n---').title == "J"
    )
    assert findings(vault) == []


def test_tags_also_come_from_the_body(vault):
    body = "#inbox/new, #été… but not #1984, a#b, `#code` or [x](#y)\n# Heading"
    assert parsed(vault, page(body)).tags == ["cache", "inbox/new", "été"]


@pytest.mark.parametrize(
    ("text", "finding", "advice"),
    [
        (page(title="Decision: keep it"), "error 2 frontmatter-parse", '`title: "Decision: keep it"`'),
        (page(tags="[#a]"), "error 3 frontmatter-parse", "`tags: [a]`"),
        (page(tags="#a"), "error 3 tags-required", "with no `#`"),
        (page(tags="[null]"), "warning 3 field-type", "`tags: [a, b]`"),
        (page(tags="\n  - a\n  - #b"), "warning 5 frontmatter-unread", "with no `#`"),
        (page(tags="\n- #b"), "warning 4 frontmatter-unread", "with no `#`"),
        (page(tags="a, #b"), "warning 3 frontmatter-unread", "with no `#`"),
        (page(contradicts="gone"), "warning 5 broken-link", 'contradicts "gone"'),
        (page(summary="[a, b]"), "warning 5 field-type", '`summary: "a, b"`'),
        (page(updated="2031-02-30"), "warning 4 field-value", "not on the calendar"),
        (page(updated="[2026]"), "error 4 timestamp-format", "YYYY-MM-DD"),
        (page(updated=stamp(time.time() + 3600)), "error 4 timestamp-skew", "date -u"),
        (page(kind="ADR"), "error 5 kind-vocabulary", 'did you mean "adr"?'),
        (page(status="5"), "warning 5 field-value", "use one of: draft"),
        (page(title=None, Title="A"), "error 4 required-fields", "`title:` for `Title:`"),
        (page(title='" "'), "error 2 required-fields", "not blank"),
        (page(parent="[[gone]]"), "warning 5 broken-link", '"gone"'),
        ("\n\n" + page(), "error 3 frontmatter-position", "first line"),
        ("\u200b" + page(), "error 1 frontmatter-position", "first line"),
        ("# Cache\n\n" + page(), "error 3 frontmatter-position", "text above"),
        (f"```markdown\n{page()}```\n", "error 1 frontmatter-position", "Markdown fence"),
        ("```yaml\ntags: [a]\ntitle: A\n```\n", "error 1 frontmatter-position", "Markdown fence"),
        (page().replace("---", "—"), "error 1 frontmatter-position", "into a dash"),
        ("-" + page(), "error 1 frontmatter-position", "too many dashes"),
        (page(summary="Repairs berth #12"), "warning 5 frontmatter-unread", "cuts the summary short"),
        (page("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x"), "warning 6 conflict-markers", "finish the merge"),
        (page("café").encode("cp1252"), "error 6 not-utf8", "save it as UTF-8"),
        (page().encode("utf-16"), "error 1 not-utf8", "save it as UTF-8"),
    ],
)
def test_a_mistake_gets_one_finding_with_its_line_and_remedy(vault, text, finding, advice):
    vault.write(NOTE, text)
    (only,) = findings(vault)
    assert f"{only.severity} {only.line} {only.rule}" == finding
    assert advice in only.message


def test_a_misspelt_state_gets_a_suggestion(vault):
    vault.write("projects/shop/plan/p/story-1.md", page(**STORY, triage_state="redy"))
    (only,) = findings(vault)
    assert only.severity == "warning"
    assert 'did you mean "ready-for-' in only.message


def test_an_empty_note_lacks_two_keys(vault):
    vault.write("notes/Untitled.md", "")
    assert brief(vault) == ["error notes/Untitled.md:1 required-fields"] * 2


def test_a_primer_gets_only_the_rules_about_files_and_links(vault):
    vault.write("projects/shop/primer.md", "---\nstatus: odd\nupdated: never\nparent: gone\n---\n[[gone]]")
    assert brief(vault) == ["error projects/shop/primer.md:6 dangling-link"]


def test_references_resolve_within_their_own_scope_first(vault):
    for scope in ("shop", "blog"):
        vault.write(f"projects/{scope}/adr/adr-cache.md", adr(scope=scope))
    vault.write("projects/shop/adr/adr-cache.md", adr(status="superseded", superseded_by="adr-cdn.md"))
    vault.write("projects/shop/adr/adr-cdn.md", adr(supersedes='["[[adr-cache]]"]'))
    assert brief(vault) == []
    vault.write("projects/blog/adr/adr-cdn.md", adr(scope="blog", supersedes="adr-cache"))
    assert brief(vault) == ["error projects/blog/adr/adr-cdn.md:8 supersession-reciprocal"]


def test_only_the_pages_on_a_cycle_are_reported(vault):
    for name, blocker in {"a": "b", "b": "c", "c": "d", "d": "[b, e]", "e": "[]", "f": "f"}.items():
        vault.write(f"notes/{name}.md", page(blocked_by=blocker))
    assert brief(vault) == [f"warning notes/{name}.md:5 reference-cycle" for name in "bcdf"]


def test_severities_can_be_set(vault):
    vault.write(NOTE, page("[[gone]] [[#Nope]]", tags="[authentication]"))
    vault.configure("rules: {dangling-link: warning, missing-heading: error, tag-alias: off}")
    assert brief(vault) == [f"warning {NOTE}:6 dangling-link", f"error {NOTE}:6 missing-heading"]
