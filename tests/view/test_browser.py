"""The page in a real browser. Any console error, dialog or request fails a test."""

import os

from tests.support import adr, page
from tests.view.browser import SECTIONS, go, texts, wait_for_title
from tests.view.support import PIXEL, example


def test_a_walk_through_the_example_vault(visit, tmp_path):
    tab = visit(example(tmp_path))
    tab.fill("#filter", "FRÉED offer a")
    tab.wait_for_selector(".result")
    assert texts(tab, "#pages .dot + span")[0] == "Offer a freed berth"
    tab.keyboard.press("Enter")
    wait_for_title(tab, "Offer a freed berth")
    assert tab.locator(".prose input:checked").count() == 1

    tab.click(".prose a:text('arrival window')")
    wait_for_title(tab, "Arrival windows")
    obsidian = tab.get_attribute("a:text('Open in Obsidian')", "href")
    assert (
        obsidian == "obsidian://open?vault=vault&file=projects%2Ftidewater%2Fspec%2Fspec-arrival-windows.md"
    )

    go(tab, "graph")
    assert tab.inner_text(".centre") == "Arrival windows"
    tab.click(".node:has-text('Store every time in UTC')")
    wait_for_title(tab, "Store every time in UTC")
    assert "Booking lifecycle" in texts(tab, '[data-anchor="backlinks"] a')
    tab.go_back()
    wait_for_title(tab, "Arrival windows")

    assert "Blocked by Offer a freed berth" in go(tab, "work")
    assert "Replaced by Lock berths in Redis" in go(tab, "decisions")
    assert "git push -f origin main" in go(tab, "gates")
    tab.select_option("#scope", "dockhand")
    tab.wait_for_selector('#name[href$="dockhand"]')
    assert texts(tab, ".gate h2") == ["no-force-push"]


def test_the_keyboard_is_enough(visit, vault):
    vault.write("notes/a.md", page(title="Smørrebrød à la carte"))
    vault.write("notes/b.md", page(title="Other"))
    tab = visit(vault)
    tab.keyboard.press("/")
    tab.keyboard.type("smorrebrod a")
    tab.wait_for_selector("#matches:text-is('1 of 2 pages')")
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    wait_for_title(tab, "Smørrebrød à la carte")
    tab.keyboard.press("2")
    wait_for_title(tab, "Health")


def test_tab_gets_past_the_list_of_pages_at_once(visit, tmp_path):
    tab = visit(example(tmp_path))
    for key, reached in [("Tab", "main"), ("Shift+Tab", "filter")]:
        for pressed in ("/", "ArrowDown", "ArrowDown", key):
            tab.keyboard.press(pressed)
        assert tab.evaluate("document.activeElement.id") == reached


def test_a_decision_stands_only_if_it_is_live_and_agreed(visit, vault):
    vault.configure("library: [docs/**]")
    for status in ("accepted", "proposed", "Deprecated", "rejected", "superseded by 0001"):
        vault.write(f"docs/{status}.md", f"---\nkind: adr\nstatus: {status}\n---\n")
    tab = visit(vault)
    assert texts(tab, ".glance:has-text('Standing decisions') li a") == ["accepted"]
    assert "1 standing, 1 proposed, 3 retired." in go(tab, "decisions")


def test_unknown_drift_gives_each_reason_once(visit, vault):
    for name in "ab":
        vault.write(f"projects/shop/adr/adr-{name}.md", adr(applies_to="[src/**]"))
    tab = visit(vault)
    assert tab.get_attribute(".tile:has-text('?')", "href") == "#health?at=drift+unknown"
    assert go(tab, "health").count('The scope "shop" has no repo.') == 1
    assert tab.locator('[data-anchor="drift unknown"] a').count() == 2


def test_a_link_to_a_heading_block_or_footnote_scrolls_there(visit, vault):
    gap = "\n\nfiller" * 60 + "\n\n"
    vault.write("notes/a&b+c.md", page(f"{gap}## Far, *away*!{gap}Marked ^mark{gap}"))
    links = "[[a&b+c#Far, away!|heading]] [[a&b+c#^mark|block]] note[^n]"
    vault.write("notes/start.md", page(f"{links}{gap}[^n]: Footnote"))
    tab = visit(vault, "read?page=notes/start.md")
    for link, target in [("heading", "h2"), ("block", "p:has-text('Marked')"), ("[1]", "li")]:
        tab.click(f".prose a:text-is('{link}')")
        tab.wait_for_function("() => scrollY > 1000")
        assert 0 < tab.locator(f".prose {target}").bounding_box()["y"] < tab.viewport_size["height"]
        tab.go_back()
        tab.wait_for_function("() => scrollY === 0 && document.querySelector('.footnote-ref')")


def test_page_text_stays_text(visit, vault):
    markup = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--<script>"
    quoted = f'"{markup}"'
    body = f"""{markup}-->

[a](javascript:alert(3)) <a href="JavaScript:alert(4)">b</a> [c](data:text/html,x) <javascript:alert(5)>
<b onclick=alert(6) style=color:red id=main>d</b> ![e](https://example.invalid/e.png) ![[pixel.gif]]
<img src="//example.invalid/f.png"> <iframe src="https://example.invalid"></iframe> [[x"onclick="alert(7)]]
"""
    vault.write("notes/pixel.gif", PIXEL)
    fields = {"title": quoted, "summary": quoted, "tags": f"[{quoted}]", "other": quoted}
    name = "a'&#b" if os.name == "nt" else '"><img src=x onerror=alert(8)>'
    vault.write(f"projects/shop/adr/{name}.md", adr(body, **fields))
    vault.configure(
        f"triggers_extra:\n  _all: [{{id: x, on: pretool, enforce: warn, tool: X, text: {quoted}}}]"
    )
    tab = visit(vault)
    for section in ("decisions", "graph", "gates", "read"):
        assert markup in go(tab, section)
    assert "onclick" in go(tab, "health")
    go(tab, "read")
    assert tab.locator(".prose").locator("script, iframe, [onclick], [style], [id]").count() == 0
    assert tab.locator(".prose [href]").get_attribute("href") == "https://example.invalid"
    assert tab.locator("img").evaluate_all("images => images.map((it) => it.dataset.file)") == [
        "notes/pixel.gif"
    ]
    assert tab.locator("img").evaluate("async (image) => (await image.decode(), image.naturalWidth)") == 1


def test_the_policy_stops_a_handler_that_got_through(visit, vault, trouble):
    tab = visit(vault)
    with tab.expect_console_message():
        tab.evaluate("""() => {
            document.querySelector("main").innerHTML = '<b onclick="window.ran = true"></b>';
            document.querySelector("b").click();
        }""")
    assert tab.evaluate("window.ran") is None
    assert "Content Security Policy" in trouble.pop()


def test_an_empty_vault_says_what_goes_where(visit, vault):
    tab = visit(vault)
    for section in SECTIONS:
        assert any(words in go(tab, section) for words in (" yet", "Nothing to fix"))


def test_a_finding_leads_to_its_page_and_line(visit, vault):
    vault.write("notes/broken.md", page(title="Decision: keep it"))
    vault.write("notes/latin.md", b"\xe9")
    vault.write("projects/shop/adr/adr-a.md", adr("[[gone]]", supersedes="adr-a"))
    tab = visit(vault)
    for section in SECTIONS:
        go(tab, section)
    assert 'write title: "Decision: keep it", or run kmd validate --fix' in go(tab, "health")
    tab.click(".rule a:text('broken')")
    assert tab.inner_text("[data-faulty]") == "title: Decision: keep it"


def test_a_cut_graph_says_how_much_is_hidden(visit, vault):
    vault.write("notes/hub.md", page())
    for number in range(50):
        vault.write(f"notes/{number}.md", page("[[hub]]"))
    tab = visit(vault, "graph")
    assert tab.locator(".node").count() == 36
    assert tab.inner_text(".heading p") == "The 36 best connected of 50 linked pages; 14 are hidden."
    tab.click("button:text('Show more (30 left)')")
    assert tab.locator('[data-anchor="backlinks"] a').count() == 40


def test_each_page_of_many_shows_its_own_text(visit, vault):
    for number in range(70):
        vault.write(f"notes/{number:02}.md", page(f"Text é {number}"))
    assert visit(vault, "read?page=notes/66.md").inner_text(".prose") == "Text é 66"


def test_a_narrow_window_never_scrolls_sideways(visit, tmp_path):
    tab = visit(example(tmp_path))
    for width in (320, 870):
        tab.set_viewport_size({"width": width, "height": 640})
        for section in SECTIONS:
            go(tab, section)
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, section
