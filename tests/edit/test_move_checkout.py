"""`mv` among a repository's own docs, and beside what git ignores."""

import pytest

from kmd.config.settings import load_config
from tests.inspecting import brief, indexed
from tests.support import Sandbox, page


@pytest.fixture
def checkout(vault):
    checkout = Sandbox(vault.root.parent)
    checkout.git("init", "-q")
    vault.configure('library: ["../docs/**", "../.claude/rules/**"]\n')
    return checkout


@pytest.fixture
def mv(vault, kmd):
    """Runs `mv` at the top of the checkout."""
    return lambda *arguments, **options: kmd("mv", *arguments, cwd="..", **options)


def test_a_library_page_moves_and_every_link_follows(vault, checkout, mv):
    checkout.write(
        "docs/a.mdx", "[n](../vault/notes/n.md) [c](../src/c.py) [c](src/c.py) [s]({{site.url}}/x)"
    )
    checkout.write("docs/b.md", "[a](a.mdx) [a](./a) [a](/docs/a.mdx) [a](docs/a.mdx)")
    checkout.write(".claude/rules/r.md", "[a](../../docs/a.mdx)")
    checkout.write("src/README.md", "[a](../docs/a.mdx) [gone](./gone.md) [[n]]")
    checkout.write("src/c.py", "")
    vault.write("notes/n.md", page("[a](../../docs/a.mdx)"))

    assert mv("docs/a.mdx", "docs/sub/z").err == ""
    assert checkout.read("docs/sub/z.mdx") == (
        "[n](../../vault/notes/n.md) [c](../../src/c.py) [c](src/c.py) [s]({{site.url}}/x)"
    )
    assert (
        checkout.read("docs/b.md") == "[a](sub/z.mdx) [a](./sub/z) [a](/docs/sub/z.mdx) [a](docs/sub/z.mdx)"
    )
    assert checkout.read(".claude/rules/r.md") == "[a](../../docs/sub/z.mdx)"
    assert checkout.read("src/README.md") == "[a](../docs/sub/z.mdx) [gone](./gone.md) [[n]]"
    assert vault.read("notes/n.md") == page("[a](../../docs/sub/z.mdx)")
    mv("n", "notes/sub/")
    assert checkout.read("docs/sub/z.mdx").startswith("[n](../../vault/notes/sub/n.md)")
    assert brief(vault) == []


def test_the_library_follows_a_folder_and_keeps_its_entry(vault, checkout, mv):
    vault.configure("library:\n  - glob: ../docs/**  # ours\n    kind: spec\n")
    checkout.write("docs/a.md", "")
    checkout.write("docs/b.md", "")
    mv("docs", "manual")
    assert load_config(str(vault.root)).values["library"] == [{"glob": "../manual/**", "kind": "spec"}]
    assert mv("manual/a.md", "./A.md").err == "the kind of A.md changes from spec to doc\n"
    assert indexed(vault) == ["../A.md", "../manual/b.md"]


@pytest.mark.parametrize("target", ["../away.md", ".git/a.md", "link/a.md"])
def test_nothing_leaves_the_checkout_or_enters_git(checkout, mv, target):
    checkout.write("docs/a.md", "")
    (checkout / "link").symlink_to(checkout.root.parent)
    mv("docs/a.md", f"./{target}", status=1)
    assert (checkout / "docs/a.md").exists()


def test_whatever_else_names_the_old_path_is_listed(checkout, mv):
    checkout.write("docs/guide/retry.md", "")
    named = {
        "docs/a.md": "[x]({% link guide/retry.md %})",
        "docs/b.md": '[x]({{< relref "retry" >}})',
        "docs/c.md": "<a href=/guide/retry.html>x</a>",
        "mkdocs.yml": "nav: [guide/retry.md]",
        "sidebars.js": "items: ['guide/retry']",
        "src/a.py": "# See docs/guide/retry.md.",
        "src/b.py": "# https://example.invalid/blob/main/docs/guide/retry.md#why",
    }
    innocent = {
        "src/c.py": "retry = 'retry'  # net/retry.go, api/retry.md, './retry', guide/retry/a.md",
        "api/a.txt": "retry.md",
        "src/d.py": 'run(name + "/retry twice")  # `send`/retry does it',
    }
    for path, text in (named | innocent | {"api/retry.md": ""}).items():
        checkout.write(path, text)
    said = mv("docs/guide/retry.md", "backoff").err.splitlines()
    assert [line.partition(" ")[0] for line in said] == [f"{path}:1" for path in named]
    assert said[3] == "mkdocs.yml:1 still names guide/retry.md; change it by hand"


def test_a_wikilink_takes_its_definition_along(vault, kmd):
    vault.write("notes/inbox.md", page())
    text = '[[{0}]] [[{0}|mail]]\n\n[{0}]: {0}.md "Inbox"\n[{0}|mail]: {0}.md'
    vault.write("notes/a.md", page(text.format("inbox")))
    vault.write("notes/b.md", page("[[inbox]] [see][inbox]\n\n[inbox]: inbox.md"))
    aliased = "[[{0}|mail]]\n\n[{0}]: {0}.md\n\n```\n[inbox]: inbox.md\n```"
    vault.write("notes/c.md", page(aliased.format("inbox")))
    kmd("mv", "inbox", "tray")
    assert vault.read("notes/c.md") == page(aliased.format("tray"))
    assert vault.read("notes/a.md") == page(text.format("tray"))
    assert vault.read("notes/b.md") == page("[[tray]] [see][inbox]\n\n[inbox]: tray.md\n[tray]: tray.md")


@pytest.mark.parametrize("library", ["", 'library: ["*.md"]'])
def test_only_the_vaults_own_ignored_pages_are_rewritten(vault, kmd, library):
    vault.git("init", "-q")
    vault.configure(library)
    vault.write(".gitignore", "node_modules/\nprivate/\nscratch.md\n")
    vault.write("CONTRIBUTING.md", "")
    for path in ("node_modules/a/README.md", "scratch.md", "notes/private/a.md"):
        vault.write(path, page("[[CONTRIBUTING]]"))
    kmd("mv", "CONTRIBUTING.md", "docs/helping.md")
    assert vault.read("node_modules/a/README.md") == vault.read("scratch.md") == page("[[CONTRIBUTING]]")
    assert vault.read("notes/private/a.md") == page("[[helping]]")


def test_the_team_does_not_lose_a_page_in_silence(vault, checkout, mv):
    checkout.write(".gitignore", "private/\n")
    vault.write("notes/a.md", page())
    assert ".gitignore:1: private/" in mv("a", "notes/private/").err
