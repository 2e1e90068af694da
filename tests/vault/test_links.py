import unicodedata

import pytest

from kmd.config.settings import parse_config
from kmd.vault import paths
from kmd.vault.markdown import scan
from kmd.vault.parse import parse_page
from kmd.vault.prose import without_comments
from kmd.vault.resolve import Resolver
from tests.inspecting import brief
from tests.support import CONFIG, page

DECOMPOSED = unicodedata.normalize("NFD", "notes/café.md")
FILES = [
    "README.md",
    "raw/README.md",
    "notes/retry.md",
    "notes/Cache design.md",
    "notes/v1.2.md",
    "notes/img/",
    "notes/img/chart.png",
    "projects/shop/adr/adr-cache.md",
    "projects/blog/adr/adr-cache.md",
    "bundle/tables/orders.md",
    DECOMPOSED,
]


@pytest.mark.parametrize(
    ("source", "written", "target"),
    [
        ("notes/a.md", "[[Retry]]", "notes/retry.md"),
        ("notes/a.md", "[[ retry.md#Limits | the policy ]]", "notes/retry.md"),
        ("notes/a.md", "[[retry^id]]", "notes/retry.md"),
        ("notes/a.md", "| a |\n|---|\n| [[retry\\|x]] |", "notes/retry.md"),
        ("notes/a.md", "[[retry|the `retry` [v2] page]]", "notes/retry.md"),
        ("notes/a.md", "[[café]]", DECOMPOSED),
        ("notes/a.md", "[[v1.2]]", "notes/v1.2.md"),
        ("notes/a.md", "![[chart.png|200]]", "notes/img/chart.png"),
        ("notes/a.md", "[[chart]]", None),
        ("notes/a.md", "[[img]]", None),
        ("notes/a.md", "[[Cache]]", None),
        ("notes/a.md", "[[#Here]]", "notes/a.md"),
        ("notes/a.md", "[[README]]", "README.md"),
        ("raw/a.md", "[[README]]", "raw/README.md"),
        ("notes/a.md", "[[Projects/blog/adr/adr-cache]]", "projects/blog/adr/adr-cache.md"),
        ("notes/a.md", "[[shop/adr/adr-cache]]", "projects/shop/adr/adr-cache.md"),
        ("projects/shop/index.md", "[[adr-cache]]", "projects/shop/adr/adr-cache.md"),
        ("projects/shop/index.md", "[[../blog/adr/adr-cache]]", "projects/blog/adr/adr-cache.md"),
        ("projects/shop/index.md", "[[adr/adr-cache]]", "projects/shop/adr/adr-cache.md"),
        ("projects/shop/spec/a.md", "[[adr/adr-cache]]", "projects/shop/adr/adr-cache.md"),
        ("notes/a.md", "[[wrong/retry]]", None),
        ("notes/a.md", "[x](Cache%20design.md#top)", "notes/Cache design.md"),
        ("raw/a.md", "[x](<Cache design>)", "notes/Cache design.md"),
        ("raw/a.md", "[x][r]\n\n[r]: ../notes/retry.md", "notes/retry.md"),
        ("notes/a.md", "[x](img/)", "notes/img/"),
        ("notes/a.md", "[x](../../vault/notes/retry.md)", "notes/retry.md"),
        ("bundle/metrics/a.md", "[x](/tables/orders.md)", "bundle/tables/orders.md"),
    ],
)
def test_where_a_link_leads(source, written, target):
    (link,) = scan(written).links
    assert Resolver.over(parse_config("/vault", CONFIG), FILES).resolve(source, link).path == target


@pytest.mark.parametrize(
    "text",
    [
        "`[[x]]`",
        "``a ` [[x]]``",
        "```\n[[x]]\n```",
        "~~~\n[[x]]\n~~~",
        "````\n```\n[[x]]\n```\n````",
        "a\n\n    [[x]]",
        "> ```\n> [[x]]\n> ```",
        "$[[x]]$",
        "$$\na\n\n[[x]]\n$$",
        "%% [[x]] %%",
        "%%\n\n[x](y.md)\n\n%%",
        "%% never closed\n[[x]]",
        "<!-- [[x]] -->",
        "a <!--\n[[x]] -->",
        "<pre>[[x]]</pre>",
        "\\[[x]]",
        "[\\[x]]",
        "[[1, 2], [3, 4]]",
        "[[]]",
        "[[a\nb]]",
        "[[## team]]",
        "[x](https://example.com/a.md)",
        "[[1]](https://example.com)",
        "<a@example.com>",
        "[x](mailto:a@b)",
        "[^1]\n\n[^1]: note",
    ],
)
def test_what_is_not_a_link(text):
    assert scan(text).links == []


@pytest.mark.parametrize(
    "text",
    [
        "`%%` [[x]] `%%`",
        "100%% [[x]]",
        "%%%% [[x]]",
        "$5 [[x]] $6",
        "\\\\[[x]]",
        "a ` [[x]]",
        "- a\n    - [[x]]",
        "<b>[[x]]</b>",
    ],
)
def test_what_still_is(text):
    assert [link.target for link in scan(text).links] == ["x"]


def test_spans_and_lines_count_from_the_top_of_the_file():
    content = (
        ("\ufeff" + page("é [[a|b]]\n\n[c](d.md)", title="Été", see='"[[e]]"')).replace("\n", "\r\n").encode()
    )
    links = parse_page("notes/a.md", content).links
    assert [(link.line, content[link.start : link.end]) for link in links] == [
        (5, b""),
        (7, b"[[a|b]]"),
        (9, b"[c](d.md)"),
    ]


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ("[[wrong/folder/retry]]", "link-path"),
        ("[[retry#Nope]]", "missing-heading"),
        ("[[retry#Back-off#Nope]]", "missing-heading"),
        ("[[retry#^nope]]", "missing-block"),
        ("![[gone.png]]", "missing-attachment"),
        ("[[gone-v1.2]]", "missing-attachment"),
        ("[x](gone.md)", "broken-link"),
        ("<div>```[[ -f x ]]```</div>", None),
        ("| a |\n|---|\n| `[[gone|x]]` |", None),
        ("| `a | [[gone]]` |\n|---|---|", "broken-link"),
        ("[[gone|]]", "broken-link"),
        ("$5,[[gone]],$6", "broken-link"),
        ("<details>[x](gone.md)</details>", "broken-link"),
        ('<img src="gone.png">', "missing-attachment"),
        ("[x](#y) <a id='y'></a>", None),
        ("[[retry#back off#Why the `Retry` header?]] [[retry#^limit]]", None),
        ("[x](retry.md#why-the-retry-header) [x](retry.md#back-off-1) [x](retry.md#here)", None),
        ("[x](../../src/app.py) [x](../.github/ci.yml) [x](..) ![[chart.png#outline]]", None),
    ],
)
def test_new_link_checks_are_warnings(vault, written, rule):
    vault.write(
        "notes/retry.md", page('# Back-off\n## Why the `Retry` header?\nThree. ^limit\n\n<a id="here"></a>')
    )
    vault.write("notes/chart.png", "")
    vault.write("notes/a.md", page(written))
    assert brief(vault) == ([f"warning notes/a.md:6 {rule}"] if rule else [])


@pytest.mark.parametrize("written", ["[[index]]", "[[api/index]]"])
def test_namesakes_are_not_scanned_for_each_link(monkeypatch, written):
    files = [f"projects/shop/{number}/api/index.md" for number in range(300)]
    resolver, (link,) = Resolver.over(parse_config("/vault", CONFIG), files), scan(written).links
    looked_at, slug_of = [], paths.slug_of
    monkeypatch.setattr(paths, "slug_of", lambda path: looked_at.append(path) or slug_of(path))
    assert all(resolver.resolve(file, link).path == file for file in files)
    assert len(looked_at) < 10 * len(files)


def test_comments_can_be_left_out():
    assert without_comments("a %%é%%b\n\n<!-- c -->\n\n`<!-- d -->`") == "a b\n\n`<!-- d -->`"


@pytest.mark.parametrize(
    "text",
    ["# _[[a]]_b `[[c]]` [[[d]]]\n[[e|f]]", "# [[a]](b.md)", "[[a]]\n\n[a]: b.md", "# \\[[a]]", "# \u055a"],
)
def test_a_large_page_is_read_as_a_small_one(text):
    assert scan(f"{text}\n\n{'word ' * 30_000}")[:4] == scan(text)[:4]
