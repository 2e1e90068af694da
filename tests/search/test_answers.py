import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from kmd.errors import KmdError
from kmd.text.timestamps import DAY, stamp
from tests.search.support import ask, found, names, notes, served
from tests.support import CONFIG, KMD, Sandbox, adr, page

BODY = (
    "Intro.\n\n## Storage\n\nDisks are cheap.\n\n## Retries\n\nA category.\nWe retried the cat's webhook.\n"
)


def place(vault, query):
    hit = ask(vault, query)["results"][0]
    return hit["line"], hit["heading"], hit["excerpt"]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_hit_points_to_its_line(vault, saved):
    vault.write("notes/a.md", saved(page(BODY, summary="About walruses")))
    assert place(vault, "retry webhooks") == (16, "Retries", "A category. We retried the cat's webhook.")
    assert place(vault, "cat")[0] == 16
    assert place(vault, "intro") == (7, None, "Intro.")
    assert place(vault, "walrus") == (5, None, "About walruses")


@pytest.mark.parametrize(
    ("filler", "word"), [("Some more words here ", "walrus"), ("这是一些别的文字", "缓存")]
)
@pytest.mark.parametrize(("before", "after"), [(0, 50), (50, 50), (50, 0), (2000, 900)])
def test_an_excerpt_of_a_long_line_holds_the_match(vault, filler, word, before, after):
    notes(vault, long=f"{filler * before}{word} {filler * after}")
    excerpt = place(vault, word)[2]
    assert word in excerpt
    assert len(excerpt) <= 320


def test_an_edit_replaces_the_words(vault):
    notes(vault, a="The walrus, loadTenant and 缓存.")
    assert found(vault, "walrus") == ["a"]
    notes(vault, a="The penguin.")
    assert (found(vault, "walrus tenant 缓存"), found(vault, "penguin")) == ([], ["a"])


def test_a_held_page_is_marked_and_has_no_excerpt(vault):
    notes(vault, a="The walrus.")
    ask(vault, "walrus")
    notes(vault, a=page("The walrus, again.", status="nonsense"))
    answer = ask(vault, "walrus")
    assert answer["held"] == {
        "count": 1,
        "paths": ["notes/a.md"],
        "files": [(vault / "notes/a.md").as_posix()],
    }
    assert (answer["results"][0]["held"], answer["results"][0]["excerpt"]) == (True, None)


@pytest.fixture
def mixed(vault):
    now = time.time()
    vault.write("projects/shop/adr/adr-shop.md", adr("Walrus", tags="[auth/sso]", updated="2026-03-02"))
    vault.write(
        "projects/blog/adr/adr-blog.md", adr("Walrus", "blog", status="draft", updated=stamp(now - 8 * DAY))
    )
    notes(vault, today=page("Walrus", updated=stamp(now)[:10], status="archived"))
    return vault


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"scope": "shop"}, ["adr-shop"]),
        ({"scope": "shop", "with_unscoped": True}, ["today", "adr-shop"]),
        ({"kind": "adr"}, ["adr-blog", "adr-shop"]),
        ({"kind": "adr", "status": "draft"}, ["adr-blog"]),
        ({"tag": "#Auth"}, ["adr-shop"]),
        ({"tag": "authentication"}, ["adr-shop"]),
        ({"tag": "aut"}, []),
        ({"since": "2026-03-02T18:00Z"}, ["today", "adr-blog", "adr-shop"]),
        ({"since": "2026-03-03"}, ["today", "adr-blog"]),
        ({"since": "2w"}, ["today", "adr-blog"]),
        ({"since": "Monday"}, ["today"]),
    ],
)
def test_filters_narrow_a_search_and_list_by_recency(mixed, filters, expected):
    assert found(mixed, **filters) == expected
    assert sorted(found(mixed, "walrus", **filters)) == sorted(expected)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"scope": "shp"}, "valid scopes: blog, shop"),
        ({"kind": "ADR"}, "valid kinds: adr, "),
        ({"status": "done"}, "valid statuses: active, "),
        ({"since": "01/02/2026"}, "2026-03-01"),
        ({"limit": 51}, "1 to 50"),
    ],
)
def test_a_wrong_filter_says_what_is_right(mixed, filters, message):
    with pytest.raises(KmdError, match=message):
        ask(mixed, "walrus", **filters)


def test_filters_that_leave_no_page_say_so(mixed):
    assert ask(mixed, "walrus", tag="auht")["notes"] == ["No page passes the filters, whatever the query."]


@pytest.fixture
def adopted(vault):
    vault.configure('library: ["docs/**"]\n')
    for name in ("new", "old", "edited é"):
        vault.write(f"docs/{name}.md", "Walrus.")
    return vault


def test_an_undated_page_goes_by_its_file(adopted):
    for name, days in (("old", 30), ("edited é", 2)):
        os.utime(adopted / f"docs/{name}.md", (time.time() - days * DAY,) * 2)
    assert found(adopted, since="7d") == ["new", "edited é"]
    assert sorted(found(adopted, "walrus", since="7d")) == ["edited é", "new"]
    assert found(adopted, kind="doc") == ["new", "edited é", "old"]


@pytest.mark.parametrize("checkout", [".", ".."])
def test_a_fresh_checkout_does_not_make_undated_pages_new(adopted, checkout):
    adopted.git("init", checkout)
    for paths, days in ((["docs/old.md", "docs/edited é.md"], 30), (["docs/new.md"], 2)):
        adopted.git("add", *paths)
        committed = stamp(time.time() - days * DAY)
        adopted.git("commit", "-m", "Add", env={"GIT_COMMITTER_DATE": committed})
    adopted.write("docs/edited é.md", "Walruses.")
    answer = ask(adopted, since="7d")
    assert (names(answer), answer["results"][1]["updated"]) == (["edited é", "new"], committed)
    assert found(adopted, kind="doc") == ["edited é", "new", "old"]


def test_a_library_page_that_is_deprecated_ranks_lower(adopted):
    adopted.write("docs/a.md", "---\nstatus: Deprecated\n---\nWalrus, walrus.")
    assert found(adopted, "walrus")[-1] == "a"


def test_the_command_line(mixed):
    assert names(mixed.json("search", "--since", "7d")) == ["today"]
    hit = mixed.json("search", "walrus tusk", "--tag", "auth", "--explain")["results"][0]
    assert (hit["explain"]["clues"][0]["kind"], hit["explain"]["lacks"]) == ("word", ["tusk"])
    assert "usage" in mixed.kmd("search", status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_list_that_pages_cannot_control(vault):
    notes(vault, a=page("## Tusks\nThe walrus \x1b]0;owned\x07", title="Seals"))
    screen, terminal = os.openpty()
    subprocess.run([KMD, "search", "walrus", "--explain"], cwd=vault / "notes", stdout=terminal, check=True)
    os.close(terminal)
    shown = ""
    with suppress(OSError):  # Linux ends a closed terminal's output with EIO
        while chunk := os.read(screen, 4096):
            shown += chunk.decode()
    os.close(screen)
    assert all(part in shown for part in ("Seals › Tusks", "  a.md:7", "word walrus"))
    assert "\x1b]" not in shown


def test_the_default_vault_is_searched_only_when_asked(vault, tmp_path):
    personal = Sandbox(tmp_path / "personal").with_vault()
    personal.write("vault.yaml", personal.read("vault.yaml").replace("blog:", "diary:"))
    personal.write("projects/diary/adr/adr-mine.md", adr("Walrus tusks.", "diary"))
    notes(vault, ours="Walrus.")
    assert "no default vault is set" in vault.json("search", "walrus", "--all-vaults")["notes"][0]

    vault.kmd("config", "set", "default_vault", personal.root)
    assert names(vault.json("search", "walrus tusks")) == ["ours"]
    hits = vault.json("search", "walrus tusks", "--all-vaults")["results"]
    assert [hit["vault"] for hit in hits] == [str(personal.root), str(vault.root)]
    assert names(vault.json("search", "--scope", "diary", "--all-vaults")) == ["adr-mine"]
    assert names(personal.json("search", "walrus", "--all-vaults")) == ["adr-mine"]
    assert "UNKNOWN_SCOPE" in vault.kmd("search", "--scope", "nope", "--all-vaults", status=1).stderr


def test_the_tool(mixed, tmp_path):
    personal = Sandbox(tmp_path / "personal").with_vault()
    notes(personal, mine="Penguin.")
    mixed.kmd("config", "set", "default_vault", personal.root)
    with served(mixed) as call:
        assert names(call(status="draft", tag="cache", since="2w").structured_content) == ["adr-blog"]
        assert call(query="penguin").structured_content["match"] == "none"
        assert names(call(query="penguin", all_vaults=True).structured_content) == ["mine"]
        notes(mixed, fresh="Penguin.")
        assert names(call(query="penguin").structured_content) == ["fresh"]
        assert call(query="walrus", kind="nope").structured_content["code"] == "UNKNOWN_KIND"
        assert "-32602" in call(query="").content[0].text


def test_a_hook_can_afford_to_import_search():
    code = "import sys, kmd.search.results; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"dataclasses", "pydantic", "typer", "numpy", "yaml", "hashlib"}.isdisjoint(loaded.split())


def test_a_tag_filter_follows_a_chain_of_aliases(vault):
    vault.write("vault.yaml", CONFIG.replace("aliases: {", "aliases: {login: authentication, "))
    vault.write("notes/door.md", page(tags="[auth]"))
    assert found(vault, "", tag="Login") == ["door"]
