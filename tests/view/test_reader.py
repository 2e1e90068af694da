import pytest

from kmd.view import images, reader
from tests.support import adr, page
from tests.view.support import PIXEL, body_of, data_in, written

TO_RETRY = '<a href="#read?page=notes/sub/Retry%20%C3%A9.md'
LONG = "a line that somebody wrapped by hand at about this width"


@pytest.mark.parametrize(
    ("body", "html"),
    [
        ("[[retry É]]", f'{TO_RETRY}">retry É</a>'),
        ("[[Retry é#A b#C d|x]]", f'{TO_RETRY}&amp;at=cd">x</a>'),
        ("[x](sub/Retry%20%C3%A9.md#C-d)", f'{TO_RETRY}&amp;at=cd">x</a>'),
        ("[x](<Retry é>)", f'{TO_RETRY}">x</a>'),
        ("|a|\n|-:|\n|[[Retry é\\|x]]|", f'<td class="right">{TO_RETRY}">x</a></td>'),
        ("[[gone]]", '<a class="dangling" title="Nothing is named gone">gone</a>'),
        ("`[[gone]]`", "<code>[[gone]]</code>"),
        ("a %%secret%%b<!-- secret -->", "<p>a b</p>"),
        ("%%x%%\n```\n%%a%%\n\n\nb\n```", "<code>%%a%%\n\n\nb\n</code>"),
        ("- [X] done", 'type="checkbox" checked=""> done'),
        ("> [!NOTE]\n> Text", '<aside class="callout" data-callout="note">\n<header>Note</header>'),
        ("> [!tip]+ *Why*\n> Text", 'data-callout="tip" open="">\n<summary><em>Why</em></summary>'),
        ("==a *b*== == c", "<mark>a <em>b</em></mark> == c"),
        ("Entries expire. ^ttl", '<p data-anchor="^ttl">Entries expire. </p>'),
        ("$a<b$ costs $5", "<code>a&lt;b</code> costs $5"),
        ("$5-$10, $HOME/$USER and $a:${b}", "<p>$5-$10, $HOME/$USER and $a:${b}</p>"),
        ("$.25-$.50", "<p>$.25-$.50</p>"),
        ("$5 to [$20](<Retry é>)", f'$5 to {TO_RETRY}">$20</a>'),
        ("> $$\n> a_1 <b>\n> c\n> $$", "<pre><code>a_1 &lt;b&gt;\nc</code></pre>"),
        ("$$\n[[a]] *\n\n    \\{b*\n$$", "<pre><code>[[a]] *\n\n    \\{b*</code></pre>"),
        ("<pre>a[0]\n\n    [[b]]</pre>", "<pre>a[0]\n\n    [[b]]</pre>"),
        ("See https://example.com/a_b.", 'target="_blank">https://example.com/a_b</a>.'),
        ("[https://a.example](https://b.example)", 'target="_blank">https://a.example</a></p>'),
        ('<kbd onclick="x">K</kbd> List<T>', "<kbd>K</kbd> List&lt;T&gt;"),
        ("[x](javascript:alert(1))", '<a class="inert" title="javascript:alert(1)">x</a>'),
        ("![a](https://example.com/a.png)", 'title="A remote image is not loaded">a</span>'),
        ("![[dot.gif|40x20]]", '<img data-file="notes/dot.gif" alt="dot.gif" width="40">'),
        (f"{LONG}\nNew thought", f"{LONG}<br>New thought"),
        ("%%\n\n%%\n## C\n## C#\n[[#C#]]", '<h2 data-anchor="c-2" data-written="c">C#</h2>'),
        ("## C\n## C#\n[[#C#]]", "&amp;at=c-2"),
        ("## A b\n## A b\n[x](#a-b-1)", "&amp;at=ab-2"),
        ("## A %% walrus %%", '<h2 data-anchor="a" data-written="a">A</h2>'),
        (f"{LONG * 3}\nbuy milk", "<br>buy milk"),
        ("![[dot.gif]]^pic", '<p data-anchor="^pic"><img data-file="notes/dot.gif" alt="dot.gif"></p>'),
        ("a[i[0]]^2", "<p>a[i[0]]^2</p>"),
        ("Drop <table> of Box<U>, Vec<P>", "Drop &lt;table&gt; of Box&lt;U&gt;, Vec&lt;P&gt;"),
        ("Give <name>, as in `<name>a</name>`", "Give &lt;name&gt;, as in"),
        ("a<BR>b <ul><li>c</ul>", "a<br>b <ul><li>c</ul>"),
        ("|a|\n|-|\n|b|\n^t", '<table data-anchor="^t">'),
        ("> Quoted\n\n^q", '<blockquote data-anchor="^q">'),
        (f"Short\n{LONG}\nend", f"Short<br>{LONG}\nend"),
    ],
)
def test_rendering(vault, body, html):
    vault.write("notes/sub/Retry é.md", page())
    vault.write("notes/dot.gif", PIXEL)
    vault.write("notes/a.md", page(body))
    assert html in body_of(vault, "notes/a.md")["html"]


def test_a_bare_name_reaches_the_own_scope_first(vault):
    for scope in ("blog", "shop"):
        vault.write(f"projects/{scope}/adr/adr-cache.md", adr(scope=scope))
    vault.write("projects/shop/adr/adr-new.md", adr("[[adr-cache]]", contradicts="adr-cache"))
    body = body_of(vault, "projects/shop/adr/adr-new.md")
    link = '<a href="#read?page=projects/shop/adr/adr-cache.md">adr-cache</a>'
    assert link in body["html"]
    assert dict(body["properties"])["contradicts"] == link


def test_a_file_saved_on_windows_reads_the_same(vault):
    text = page("# A page\n\n> [!note] é\n> [[a]] %%c%% ^id\n\n- [x] done")
    vault.write("notes/a.md", text)
    clean = body_of(vault, "notes/a.md")
    vault.write("notes/a.md", "\ufeff" + text.replace("\n", "\r\n"))
    assert body_of(vault, "notes/a.md") == clean
    assert "<h1" not in clean["html"]


def test_a_long_page_says_that_it_was_cut(vault):
    vault.write("notes/a.md", page("x" * reader.MOST_CHARACTERS + " the end"))
    assert body_of(vault, "notes/a.md")["html"].endswith(
        'x</p>\n<p class="cut">Only the first 500,000 characters are shown.</p>'
    )


def test_only_small_images_of_the_vault_are_carried(vault):
    vault.write("notes/small.gif", PIXEL)
    vault.write("notes/large.gif", PIXEL + bytes(images.LARGEST))
    (vault / "notes/linked.gif").symlink_to(vault.write("../outside.gif", PIXEL))
    vault.write("notes/a.md", page("![[small.gif]] ![[large.gif]] ![[linked.gif]] ![](../../outside.gif)"))
    assert list(data_in(written(vault), "contents")["images"]) == ["notes/small.gif"]
