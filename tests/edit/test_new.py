import time

import pytest

from kmd.config.kinds import KINDS
from kmd.vault.parse import parse_page
from tests.inspecting import brief, indexed
from tests.support import CONFIG, page

TITLES = [
    'A "b": c/d\ne {{date}}',
    "About [[x]] and [y](z.md)",
    "[[x]]",
    "Fix #12, #cache %% and <!-- this",
    "- it's \\[[1]] \\",
    "2031-04-09",
    "null",
    "../../up",
    "重试策略",
    "con",
    "Primer",
    "word " * 100,
]


def read(vault, path):
    return parse_page(path.strip(), (vault / path.strip()).read_bytes())


@pytest.mark.parametrize("title", TITLES)
def test_a_title_stays_text(vault, kmd, title):
    made = read(vault, kmd("new", "note", "--", title).out)
    assert (made.title, made.links, made.tags) == (title.strip(), [], ["note"])
    assert made.headings[0].text == " ".join(title.split())
    assert (brief(vault), indexed(vault)) == ([], [made.path])


def test_every_kind_validates_at_once(vault, kmd):
    options = {
        "story": ["--parent", "plan-tides"],
        "artifact": ["--in", "projects/shop/ops/live"],
        "prompt": ["--in", "projects/shop/ops/live/prompts/writer"],
    }
    for kind in KINDS:
        made = read(
            vault, kmd("new", kind, "Tides", "--scope", "shop", "--topic", "sea", *options.get(kind, [])).out
        )
        if kind == "story":
            plan = "projects/shop/plan/plan-tides.md"
            vault.write(plan, vault.read(plan).replace("## Stories\n", "## Stories\n- [[story-1-tides]]\n"))
        assert (made.kind, brief(vault)) == (kind, [])
        assert "<!--" not in made.body
    assert "projects/shop/plan/tides/story-1-tides.md" in indexed(vault)


def test_stories_are_numbered_and_nothing_is_overwritten(vault, kmd):
    kmd("new", "plan", "Plan: Cart", "--scope", "blog")
    vault.write("projects/blog/plan/cart/story-9-old.md", "")
    story = kmd("new", "story", "Pay", "--parent", "plan-cart", "--body", "-", stdin="\ufeffOne\r\nTwo").out
    assert story == "projects/blog/plan/cart/story-10-pay.md\n"
    assert vault.read(story.strip()).endswith("---\n\n# Pay\n\nOne\nTwo\n")
    vault.write("notes/Retry.md", page())
    before = vault.snapshot()
    assert "already exists" in kmd("new", "story", "Pay", "--parent", "plan-cart", status=1).err
    assert "notes/Retry.md already exists" in kmd("new", "note", "retry", status=1).err
    assert "must be a plan" in kmd("new", "story", "Ship", "--parent", "Retry", status=2).err
    assert "--scope" in kmd("new", "adr", "Ship", status=2).err
    assert "dangling-link" in kmd("new", "note", "Ship", "--body", "[[gone]]", status=1).err
    assert "frontmatter" in kmd("new", "note", "Ship", "--body", "-", stdin=page(), status=2).err
    assert vault.snapshot() == before


def test_a_renamed_plan_keeps_its_stories_together(kmd):
    kmd("new", "plan", "Cart", "--scope", "blog")
    kmd("new", "story", "Pay", "--parent", "plan-cart")
    kmd("mv", "plan-cart", "plan-basket")
    assert kmd("new", "story", "Ship", "--parent", "plan-basket").out.endswith("/cart/story-2-ship.md\n")


def test_the_path_can_be_opened_and_similar_pages_are_named(vault, kmd):
    vault.write("notes/backoff.md", page(title="Retry with backoff"))
    done = kmd("new", "note", "Retry with backoff", "--tag", "#authentication", cwd="notes")
    assert (done.out, done.err) == ("retry-with-backoff.md\n", "similar: backoff.md\n")
    assert read(vault, "notes/retry-with-backoff.md").tags == ["auth"]


def test_a_page_with_the_words_scattered_or_only_one_of_them_is_not_similar(vault, kmd):
    apart = "Nothing happens here.\n\n" * 8
    vault.write("notes/backoff.md", page(title="Retry with jittered backoff"))
    vault.write("notes/changes.md", page(f"We retry.\n\n{apart}It jittered.\n\n{apart}A backoff."))
    vault.write("notes/logins.md", page("Users may retry."))
    vault.write("notes/releases.md", page("We now retry with jittered backoff.", title="Releases"))
    assert kmd("new", "note", "Retry with jittered backoff").err == "similar: notes/backoff.md\n"


@pytest.mark.parametrize(
    ("where", "path"),
    [
        ("notes/incident-*.md", "notes/incident-dns.md"),
        ("`projects/<scope>/incidents/<name>.md`, one each", "projects/shop/incidents/dns.md"),
        ("projects/*/incidents/", "projects/shop/incidents/dns.md"),
    ],
)
def test_a_custom_kind_takes_its_own_template(vault, kmd, where, path):
    vault.write(
        "vault.yaml", CONFIG.replace("glossary]", f'{{name: incident, signal: s, where: "{where}"}}]')
    )
    template = (
        "\ufeff---\ntitle: {{title}} # kept\naliases: ['{{title}}']\nday: {{date}}\n---\n{{date:[Y]YYYY}}\n"
    )
    vault.write("templates/incident.md", template.replace("\n", "\r\n"))
    assert kmd("new", "incident", "DNS", "--scope", "shop").out == f"{path}\n"
    made, text = read(vault, path), vault.read(path)
    assert (made.aliases, made.text("day")) == (["DNS"], made.updated[:10])
    assert made.body == f"Y{time.gmtime().tm_year}\n"
    assert 'title: "DNS" # kept\r\n' in text
    assert "\n" not in text.replace("\r\n", "")
    assert brief(vault) == []


@pytest.mark.parametrize("frontmatter", ["title: [", "- a list"])
def test_a_broken_template_is_named(vault, kmd, frontmatter):
    vault.write("templates/note.md", f"---\n{frontmatter}\n---\n")
    assert "template for note" in kmd("new", "note", "A", status=1).err


def test_new_folders_have_names_that_windows_can_check_out(vault, kmd):
    assert kmd("new", "topic", "Aux").out.startswith("research/aux-topic/")
    kmd("new", "plan", "Con", "--scope", "shop")
    assert "/plan/plan-con/" in kmd("new", "story", "Pay", "--parent", "plan-con").out


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        *((form, ["a", "b"]) for form in ('["a", "b"]', "['#a','b']", "[a, b]", "a b", "a, b", "#a #b")),
        ("[a]", ["a"]),
        ("[]", ["note"]),
        ('["deep sea", "a"]', ["deep sea", "a"]),
    ],
)
def test_a_list_of_tags_may_be_typed_in_any_usual_way(vault, kmd, typed, tags):
    vault.write("vault.yaml", CONFIG.replace("[auth,", "[deep sea, auth,"))
    assert read(vault, kmd("new", "note", "Tides", "--tag", typed).out).fields["tags"] == tags


def test_an_ignored_page_is_named_with_its_line(vault, kmd):
    vault.git("init", "-q")
    vault.write(".gitignore", "spec/\n")
    assert ".gitignore:1: spec/" in kmd("new", "spec", "Tides", "--scope=shop").err
    assert "ignores" not in kmd("new", "adr", "Moorings", "--scope=shop").err
