"""Docs as their tools write them."""

import pytest

from kmd.vault.parse import parse_page


def doc(text, name="a.md"):
    return parse_page(f"../docs/{name}", text.encode(), in_library=True)


@pytest.mark.parametrize(
    "front",
    [
        '+++\ntitle = "Cache"\ndate = 2025-03-04\ntags = ["a"]\n+++\n',
        '---toml\r\ntitle = "Cache"\r\ndate = 2025-03-04\r\ntags = ["a"]\r\n---\r\n',
        '{\n  "title": "Cache", "date": "2025-03-04",\n  "tags": ["a"], "x": {\n  }\n}\n',
        '---json\n{"title": "Cache", "date": "2025-03-04", "tags": ["a"]}\n---\n',
        "---yaml\ntitle: Cache\ndate: 2025-03-04\ntags: [a]\n---\n",
        "---\ntitle: Cache\ngenerated: {at: 2025-03-04}\ntags: [a]\n---\n",
    ],
)
def test_frontmatter(front):
    page = doc(f"{front}See [b](b.md).\n")
    assert (page.title, page.updated, page.tags, page.flaws) == ("Cache", "2025-03-04", ["a"], [])
    assert page.body == "See [b](b.md).\n"
    assert [(link.line, link.start) for link in page.links] == [(front.count("\n") + 1, len(front) + 4)]


@pytest.mark.parametrize(
    "front", ["+++\ntitle = \n+++\n", "+++\nopen = 1\n", "---json\n[1]\n---\n", "---yaml\na: b: c\n---\n"]
)
def test_what_cannot_be_read_is_one_warning(front):
    page = doc(f"{front}Entries expire.\n")
    assert (len(page.flaws), page.indexable) == (1, True)
    assert "Entries expire." in page.body


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# [Cache](b.md) [![passing](ci.svg)](ci)\n", "Cache"),
        ("# The [[b|cache]] {#top-id}\n", "The cache"),
        ("import A from './a'\n\n<!-- a note -->\n<img src='a.png'>\n\n# Cache\n", "Cache"),
        ("Some prose.\n\n# Appendix\n", "a"),
        ("## Setup\n\n# Appendix\n", "a"),
    ],
)
def test_an_h1_is_the_title_only_if_it_opens_the_page(text, title):
    assert doc(text, "a.mdx").title == title


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("[b](b.mdx#own) [b](./b#title) [b](b.mdx#span) [c](c.markdown#anything)", []),
        ("[b](b#gone)", ["missing-heading"]),
        ("[b](gone.mdx)", ["broken-link"]),
        ("[b](b.md)", ["link-path"]),
        ("[b](B.mdx)", ["link-case"]),
        ("[b](../Docs/b.mdx)", ["link-case"]),
        ("[b](@/gone.md) [b]({{site.baseurl}}/gone.md) [[_TOC_]]", []),
        ("[[1]] and [[gone]]\n\n[1]: https://example.invalid/paper", ["dangling-link"]),
        ("[b](docs/b.mdx) [b](/docs/b.mdx) [readme](src/README.md)", []),
        ("[b](guides/gone.md)", ["broken-link"]),
        (
            '!!! note\n\n    [b](gone.md)\n\n???+ tip\n\n    === "Tab"\n\n        [c](lost.md)',
            ["broken-link"] * 2,
        ),
        ("!!! note\n\n        [code](gone.md)", []),
    ],
)
def test_links(project, text, rules):
    project.configure("library: [../docs]\n")
    project.write("src/README.md", "")
    project.write("docs/b.mdx", "# Title {#own}\n\n**A span**{ .wide #span }\n")
    project.write("docs/c.markdown", '--8<-- "src/README.md"\n')
    project.write("docs/a.md", text)
    assert [finding.rule for finding in project.ask(lambda snapshot: snapshot.findings())] == rules


def test_a_symlinked_folder_is_named(project):
    project.configure("library: [../docs]\n")
    project.write("docs/a.md", "")
    project.write("common/b.md", "")
    (project / "docs/shared").symlink_to("../common")
    assert [finding.path for finding in project.ask(lambda snapshot: snapshot.findings())] == [
        "../docs/shared"
    ]


def test_a_link_definition_is_no_tag():
    assert doc("See [events] on #caching.\n\n[events]: #global-events\n").tags == ["caching"]


def test_an_anchor_in_braces_is_no_tag():
    assert doc("**Locale**{ #locale } and *theme*{: #theme } need #caching.\n").tags == ["caching"]


def test_a_vue_slot_or_an_address_is_no_tag():
    assert doc('<template #title>On #caching</template> <template #row="it"> #https://a.b').tags == [
        "caching"
    ]


def test_an_anchor_needs_no_quotes():
    assert {"note1", "a b"} <= set(doc('- <a id=note1></a>One <a name="a b"></a>').anchors)


def test_an_issues_number_is_no_tag():
    assert doc("A #12-style check of the #cache.").tags == ["cache"]
