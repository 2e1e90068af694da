"""Finding, reading and the dashboards, in a real browser. The tests share one vault."""

import pytest

from tests.support import CONFIG, Sandbox, adr, page
from tests.view.browser import go, texts, wait_for_title
from tests.view.support import written

GAP = "\n\nfiller" * 40 + "\n\n"
LONG = "This line is long enough to have been wrapped by an editor"
TOKEN = "ghp_" + "k9Xw2mQ7vB4nZ8rT1yLp5sD3fH6jA0cEuGiO"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><path d="M0 0L9 9" stroke="{}"/></svg>'
TRIGGERS = """\
library: [docs/**]
triggers_extra:
  shop:
    - {id: push, on: pretool, enforce: ask, runs: git push, branch: main, reason: Sure?}
    - {id: debug, on: pretool, enforce: block, writes: src/**, adds: debugger, reason: No.}
    - {id: tested, on: stop, enforce: warn, changed: src/**, unless: {ran: make test}, text: Test.}
  blog:
    - {id: tone, on: prompt, enforce: inject, keywords: [post], text: Hm., examples: {fires: [unmet]}}
"""


def story(slices, **fields):
    usual = {
        "kind": "story",
        "triage_state": "ready-for-agent",
        "parent": "adr-now",
        "category": "enhancement",
    }
    return adr(f"## Slices\n\n{slices}", **usual | {"blocked_by": "[]", "sources": "[]"} | fields)


OTHER = f"""\
## 2024
### Notes
Older notes{GAP}
## 2025
### Notes
Newer notes
#### Detail
Detail text
## C{GAP}
## C++
Plus text

| Name |
|---|
| cell |

^table

- first
- second ^item
{GAP}"""

FILES = {
    "notes/Other.md": page(OTHER, title="Other"),
    "notes/start.md": page(
        f"[[Other#2025#Notes|nested]] [[Other#C++|plus]] [[Other#^table|table]] [[#End|end]] [[adr-now]]"
        f" [[story-typo]]\n\n> [!note]- Folded\n> Inside{GAP}[[Other|onward]]{GAP}## End{GAP}",
        title="Start",
    ),
    "notes/text.md": page(
        f"It costs $5-$10.\n\n{LONG}.\nA new line\n\n{LONG}\nand runs on.\n\n"
        '<Tabs><Tab label="x">In a tab</Tab></Tabs> List<T> <style>p {}</style>\n\n'
        '<iframe src="https://example.invalid/film"></iframe>\n\n![[black.svg]] ![[red.svg]]',
        title="Text",
        note='"See [[Other]] for the reason"',
    ),
    "notes/black.svg": SVG.format("currentColor"),
    "notes/red.svg": SVG.format("#f00"),
    "notes/asia/hosting.md": page(f"{GAP}The servers are in **Sïngapore** & Sydney.", title="Hosting"),
    "notes/europe/hosting.md": page(f"Frankfurt %% walrus %% {TOKEN}", title="Hosting"),
    "notes/embeds.md": page(
        "![[Other#2025|x]]\n![[Other#^table]]\n![[Other#^item]]\n![[europe/hosting]]\n![[Other#Gone]]\n![[loop]]",
        title="Embeds",
    ),
    "notes/loop.md": page("Round ![[embeds]] ![[loop]]", title="Loop"),
    "notes/wide.md": page("![[wide-1]]" * 30, title="Wide"),
    **{f"notes/wide-{n}.md": page(f"![[wide-{n + 1}]]" * 30) for n in (1, 2, 3)},
    "notes/wide-4.md": page(),
    **{f"notes/many/{n}.md": page("[[gone]]" if n < 30 else "", title=f"Many {n}") for n in range(110)},
    "notes/named.md": page("[[Other]]", title="A title that is far too long to fit beside a ring on a phone"),
    "projects/blog/adr/adr-blog.md": adr("Confidential", "blog", title="Blog"),
    "projects/shop/adr/adr-now.md": adr("![[adr-blog]]", title="Now"),
    "docs/adr/0003-kv.md": "# 3. Use keys\n\n## Status\n\nProposed\n\nSupersedes [2](0002-sql.md)\n",
    "projects/shop/adr/adr-broken.md": adr(title="Broken: yes"),
    "docs/adr/0001-files.md": "# 1. Use files\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n",
    "docs/adr/0002-sql.md": "# 2. Use SQL\n\n## Status\n\nAccepted\n\nSupersedes [1](0001-files.md)\n",
    "projects/shop/plan/a/story-de.md": story("- [ ] **Slice 1** · Übersicht zeigen · HITL", title="German"),
    "projects/shop/plan/a/story-zh.md": story(
        "- [ ] **Slice 1** · 发送短信通知 %% walrus %% · AFK", title="Chinese"
    ),
    "projects/shop/plan/a/story-done.md": story("- [x] All", title="Done"),
    "projects/shop/plan/a/story-typo.md": story("- [ ] Go", title="Typo", blocked_by="[story-dee]"),
    "projects/shop/plan/a/story-bad.md": story("", title="Bad: yes"),
    "projects/shop/plan/a/story-old.md": story(
        "", title="Old", updated="2020-01-01", stale_after="2020-02-01"
    ),
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    vault = Sandbox(tmp_path_factory.mktemp("shared") / "vault").with_vault()
    vault.configure(TRIGGERS)
    for path, text in FILES.items():
        vault.write(path, text)
    return vault


@pytest.fixture(scope="module")
def whole(shared):
    return written(shared)


def search(tab, query, count):
    tab.fill("#filter", query)
    tab.wait_for_selector(f"#matches:text-matches('^{count} of')")


def read(tab, path, title):
    tab.evaluate("(path) => { location.hash = `read?page=${path}` }", path)
    wait_for_title(tab, title)


def is_at_the_top(tab, selector):
    return 50 < tab.locator(selector).bounding_box()["y"] < 120


def test_search_finds_text_and_nothing_withheld(visit, whole):
    tab = visit(whole)
    search(tab, "hosting", 3)
    assert texts(tab, ".result .place")[:2] == ["europe", "asia"]
    search(tab, "walrus", 0)
    search(tab, "in singapore &", 1)
    assert texts(tab, ".excerpt") == ["The servers are in Sïngapore & Sydney."]
    assert texts(tab, ".excerpt mark") == ["in Sïngapore &"]
    tab.keyboard.press("Enter")
    wait_for_title(tab, "Hosting")
    assert "".join(texts(tab, ".prose mark")) == "in Sïngapore &"
    assert 0 < tab.locator(".prose strong").bounding_box()["y"] < tab.viewport_size["height"]
    search(tab, TOKEN[:12], 0)


def test_back_and_reload_keep_the_place(visit, whole):
    tab = visit(whole, "health")
    tab.click("#theme")
    tab.click("summary:has-text('dangling-link')")
    tab.click(".rule .more button")
    link = tab.locator(".rule a:text-is('Many 8')")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()
    link.click()
    wait_for_title(tab, "Many 8")
    for step in (tab.go_back, tab.reload):
        step()
        wait_for_title(tab, "Health")
        assert link.bounding_box() == place
    assert tab.evaluate("[scrollY > 0, getComputedStyle(document.body).colorScheme]") == [True, "dark"]


def test_the_scope_is_in_the_address_and_agrees_with_the_page(visit, whole):
    tab = visit(whole, "read?page=notes/start.md")
    tab.select_option("#scope", "blog")
    wait_for_title(tab, "Blog")
    tab.reload()
    wait_for_title(tab, "Blog")
    assert (tab.input_value("#scope"), tab.url.endswith("&scope=blog")) == ("blog", True)
    tab.go_back()
    wait_for_title(tab, "Start")
    assert tab.input_value("#scope") == "Whole vault"


def test_the_tree_shows_the_current_page(visit, whole):
    tab = visit(whole, "read?page=notes/many/109.md")
    row = tab.wait_for_selector("#pages [aria-current]")
    assert row.inner_text() == "Many 109"
    assert 0 < row.bounding_box()["y"] < tab.viewport_size["height"]


def test_a_link_lands_on_its_heading_or_block_every_time(visit, whole):
    tab = visit(whole, "read?page=notes/start.md")
    for link, target in [("nested", "h3 >> nth=1"), ("plus", "h2:text-is('C++')"), ("table", "table")]:
        tab.click(f".prose a:text-is('{link}')")
        wait_for_title(tab, "Other")
        assert is_at_the_top(tab, f".prose {target}")
        tab.go_back()
        wait_for_title(tab, "Start")
    for _ in range(2):
        tab.click(".prose a:text-is('end')")
        tab.wait_for_selector("h2:focus")
        assert is_at_the_top(tab, ".prose h2")


def test_embeds_are_shown_in_place_and_bounded(visit, whole):
    tab = visit(whole, "read?page=notes/embeds.md")
    assert [" ".join(text.split()) for text in texts(tab, ".embed > .prose")] == [
        "2025 Notes Newer notes Detail Detail text",
        "Name cell",
        "second",
        "Frankfurt [redacted]",
        "Round embeds loop",
    ]
    assert texts(tab, "[data-embed]") == ["Other › Gone", "embeds", "loop"]
    read(tab, "notes/wide.md", "Wide")
    assert 90 < tab.locator(".embed").count() <= 100
    read(tab, "projects/shop/adr/adr-now.md", "Now")
    assert texts(tab, ".embed > .prose") == ["Confidential"]


def test_a_scope_s_file_embeds_and_finds_nothing_of_another(visit, shared):
    tab = visit(shared, "read?page=projects/shop/adr/adr-now.md", "shop")
    assert tab.inner_text(".prose") == "adr-blog"
    search(tab, "Confidential", 0)


def test_text_is_neither_changed_nor_lost(visit, whole):
    tab = visit(whole, "read?page=notes/text.md")
    assert texts(tab, ".prose p")[:4] == [
        "It costs $5-$10.",
        f"{LONG}.\nA new line",
        f"{LONG} and runs on.",
        "In a tab List<T>",
    ]
    assert tab.inner_text('a[href="https://example.invalid/film"]') == "iframe"
    assert tab.inner_text("dd:has(a:text-is('Other'))") == "See Other for the reason"

    inverted = "(images) => images.map((it) => getComputedStyle(it).filter !== 'none')"
    assert tab.locator("img").evaluate_all(inverted) == [False, False]
    tab.click("#theme")
    assert tab.locator("img").evaluate_all(inverted) == [True, False]


def test_no_label_of_the_graph_is_cut_on_a_phone(visit, whole):
    tab = visit(whole, "graph?page=notes/Other.md")
    tab.set_viewport_size({"width": 360, "height": 640})
    is_whole = "(it) => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= innerWidth"
    assert set(tab.locator(".node .dot + span").evaluate_all(f"(labels) => labels.map({is_whole})")) == {True}


def test_work_offers_only_what_can_be_done(visit, whole):
    tab = visit(whole, "work")
    assert tab.inner_text(".heading p") == "4 open stories: 2 ready to work on, 0 blocked, 2 held."
    assert texts(tab, ".column:first-child .next") == [
        "Next: Übersicht zeigen needs a person",
        "Next: 发送短信通知",
    ]
    assert texts(tab, '.column:has(h3:text("Held")) [data-marks*="held"]') == ["story-bad", "Typo"]
    assert tab.locator(".closed .story:has-text('Done') .badge").text_content() == "finished"
    read(tab, "notes/start.md", "Start")
    assert texts(tab, '.prose [data-marks*="held"]') == ["story-typo"]
    go(tab, "graph")
    assert texts(tab, '.node[data-marks*="held"]') == ["Typo"]


def test_each_decision_shows_where_it_stands(visit, whole):
    tab = visit(whole, "decisions")
    titles = {
        standing: sorted(texts(tab, f'[data-standing="{standing}"] .row-head a'))
        for standing in ("standing", "proposed", "held", "retired")
    }
    assert titles == {
        "standing": ["2. Use SQL", "Blog", "Now"],
        "proposed": ["3. Use keys"],
        "held": ["adr-broken"],
        "retired": ["1. Use files"],
    }
    assert sorted(texts(tab, ".relation")) == [
        "Replaced by 2. Use SQL",
        "Replaces 1. Use files",
        "Would replace 2. Use SQL",
    ]


def test_health_counts_a_scope_s_own_troubles_once(visit, whole):
    tab = visit(whole, "health?scope=shop")
    assert "unmet" not in tab.text_content("main")
    assert tab.locator('[data-anchor="stale"] a:text-is("Old")').count() == 1
    assert "Ready" not in tab.inner_text('[data-anchor="stale"] li:has(a:text-is("Typo"))')
    tab.select_option("#scope", "blog")
    tab.wait_for_selector(".rule:has-text('unmet')")


def test_each_trigger_is_put_into_words(visit, whole):
    tab = visit(whole, "gates?scope=shop")
    assert texts(tab, ".gate > p") == ["Sure?", "No.", "Test."]
    push, debug, tested = texts(tab, ".gate dd")
    assert push == "A call that runs git push, on the branch main."
    assert debug == "A call that writes src/**, adds a line matching debugger."
    assert tested.startswith("The end of a turn")
    assert "make test" in tested


def test_drift_comes_with_its_evidence(visit, vault):
    vault.write("vault.yaml", CONFIG.replace("shop: {", "shop: {repo: ., "))
    vault.write("projects/shop/adr/adr-a.md", adr("It lives in `src/a.py`.", applies_to="[src/**]"))
    vault.write("src/a.py", "print()")
    vault.git("init")
    vault.git("add", "src", "projects")
    vault.git("commit", "-m", "Begin")
    vault.git("mv", "src/a.py", "src/b.py")
    vault.git("commit", "-m", "Rename")
    commit = vault.git("rev-parse", "HEAD")[:7]
    tab = visit(vault, "health")
    for section in ("health", "read"):
        assert "Rename" in go(tab, section)
        assert tab.inner_text(".evidence") == f"Line 10 names src/a.py, which {commit} moved to src/b.py."
