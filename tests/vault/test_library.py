import pytest

from tests.inspecting import ask, brief, found, indexed
from tests.support import Sandbox, page


@pytest.fixture
def checkout(vault):
    checkout = Sandbox(vault.root.parent)
    checkout.git("init", "-q")
    return checkout


@pytest.mark.parametrize(
    ("text", "card"),
    [
        ("words", ("plain", "doc", "")),
        ("%%\n# Hidden\n%%\n\nThe *title*\n===", ("The title", "doc", "")),
        ("---\ntitle: T\ntype: Metric\ndescription: D\nparent: Decisions\n---\n# H1", ("T", "Metric", "D")),
    ],
)
def test_a_library_page_needs_nothing(vault, text, card):
    vault.configure('library: ["docs/**"]')
    vault.write("docs/plain.md", text)
    read = ask(vault, lambda snapshot: snapshot.published_page("docs/plain.md"))
    assert (read.title, read.kind, read.summary) == card
    assert brief(vault) == []


def test_a_broken_library_page_warns_and_stays_searchable(vault):
    vault.configure('library: ["notes/**"]\nrules: {dangling-link: error}')
    vault.write("notes/a.md", "---\ntitle: a: b\n---\nwalrus [[gone]]")
    vault.write("notes/b.md", "walrus café".encode("cp1252"))
    assert brief(vault) == [
        "warning notes/a.md:2 frontmatter-parse",
        "warning notes/a.md:4 dangling-link",
        "warning notes/b.md:1 not-utf8",
    ]
    assert sorted(found(vault, "walrus")) == ["notes/a.md", "notes/b.md"]


def test_a_page_that_declares_a_kind_in_a_domain_stays_governed(vault):
    vault.configure('library: ["**"]')
    vault.write("notes/a.md", page(kind="recipe"))
    vault.write("docs/b.md", page(kind="recipe"))
    vault.write("templates/note.md", "{{title}}")
    assert brief(vault) == ["error notes/a.md:5 kind-vocabulary"]
    assert indexed(vault) == ["docs/b.md"]


def test_globs_reach_into_the_checkout_but_skip_what_git_ignores(vault, checkout):
    vault.configure('library: ["../docs/**", "!../docs/api/**", "../*.md", "raw/*.md"]')
    checkout.write(".gitignore", "build/\nprivate.md\n")
    for path in (
        "README.md",
        "src/x.md",
        "docs/api/x.md",
        "docs/build/x.md",
        "docs/private.md",
        "vault/raw/private.md",
    ):
        checkout.write(path, "")
    checkout.write(
        "docs/guide/a.md", "[x](../../README.md) [x](../../src/x.md) [x](/vault/notes/n.md)\n[x](gone.md)"
    )
    vault.write("notes/n.md", page("[[a]] [x](../../docs/guide/a.md)"))
    assert indexed(vault) == ["../README.md", "../docs/guide/a.md", "notes/n.md"]
    assert brief(vault) == ["warning ../docs/guide/a.md:2 broken-link"]
    assert "broken-link" in checkout.kmd("validate", "docs").stderr
    checkout.write(".gitignore", "guide/\nREADME.md\nprivate.md\n")
    assert indexed(vault) == ["../docs/build/x.md", "notes/n.md"]


def test_a_vault_that_git_ignores_whole_keeps_its_library(vault, checkout):
    checkout.write(".gitignore", "*\n")
    vault.configure('library: ["docs/**"]')
    vault.write("docs/a.md", "")
    assert indexed(vault) == ["docs/a.md"]


def test_nothing_beyond_the_checkout_is_read(sandbox):
    sandbox.write("secrets/key.md", "walrus")
    vault = Sandbox(sandbox / "repo/vault").with_vault()
    Sandbox(sandbox / "repo").git("init", "-q")
    (sandbox / "repo/docs").symlink_to(sandbox / "secrets")
    globs = [
        "../../secrets/**",
        f"{sandbox.root}/secrets/**",
        "**/../../../secrets/*",
        "{..,x}/../secrets/**",
        "../docs/**",
        "../**",
    ]
    vault.configure(f"library: {globs}")
    assert indexed(vault) == []
    assert brief(vault).count("warning vault.yaml:10 library-glob") == 4


def card(vault, path):
    query = "SELECT kind, scope, applies_to FROM pages WHERE path = ?"
    return ask(vault, lambda snapshot: snapshot.db.execute(query, (path,)).fetchone())


def test_every_extension_of_a_page_is_listed_unless_the_glob_names_one(vault):
    vault.configure('library: ["docs/**", "site/**/*.md", ".cursor/rules/*.mdc"]')
    pages = [".cursor/rules/a.mdc", "docs/a.markdown", "docs/b.mdx", "site/a.md"]
    for path in (*pages, "site/b.mdx", "docs/c.txt"):
        vault.write(path, "")
    assert indexed(vault) == pages


def test_a_library_page_belongs_to_the_scope_whose_repo_holds_it(project):
    project.configure('library: ["../**/*.md"]', repo="shop")
    project.write("README.md", "")
    project.write("shop/docs/a.md", "---\napplies_to: [shop/src/**, '!shop/src/gen', lib/**]\n---\n")
    vault = Sandbox(project / "vault")
    assert card(vault, "../README.md") == ("doc", None, None)
    assert card(vault, "../shop/docs/a.md") == ("doc", "shop", "src/**\nlib/**\n!src/gen")
    project.configure('library: ["../**/*.md"]')
    assert card(vault, "../README.md") == ("doc", "shop", None)


def test_an_entry_ties_pages_to_a_kind_a_scope_and_code(project):
    vault = Sandbox(project / "vault")
    project.write("docs/pay.md", "# Paying")
    project.configure('library: ["../docs/**"]')
    assert card(vault, "../docs/pay.md") == ("doc", "shop", None)
    project.configure('library: [{glob: "../docs/**", kind: spec, scope: blog, applies_to: ["pay/**"]}]')
    assert card(vault, "../docs/pay.md") == ("spec", "blog", "pay/**")


def test_an_entry_must_name_a_real_scope(vault, kmd):
    vault.configure('library: [{glob: "docs/**", scope: shpo}]')
    assert 'library.0.scope: "shpo" is not in scopes' in kmd("validate", status=1).err


def test_a_library_pages_scope_reaches_pointers_and_prime(project, kmd):
    entry = '{glob: "../shop/docs/**", applies_to: [pay/**]}'
    project.configure(f'library: ["../**/AGENTS.md", {entry}]', repo="shop")
    project.write("shop/docs/pay.md", "# Paying")
    project.write("shop/api/AGENTS.md", "Keep handlers thin.")
    assert "shop/docs/pay.md" in project.hook("pretool", **reading(project / "shop/pay/a.py")).stdout
    assert "handlers thin" in project.hook("pretool", **reading(project / "shop/api/a.py")).stdout
    assert "doc: 1" in kmd("prime", "shop", cwd=project.root).out


def reading(file):
    return {"tool_name": "Read", "tool_input": {"file_path": str(file)}}


def test_a_glob_that_matches_no_page_is_named_until_one_does(checkout, vault):
    checkout.write("docs/a.md", "# A")
    checkout.write("guides/logo.png", "")
    globs = ["../docs/**", "docs/**", "../{docs,doc}", "!../gone", "../guides"]
    vault.configure("library:\n" + "".join(f'  - "{glob}"\n' for glob in globs))
    assert brief(vault) == [f"warning vault.yaml:{line} library-unmatched" for line in (12, 15)]
    checkout.write("guides/b.mdx", "# B")
    assert brief(vault) == ["warning vault.yaml:12 library-unmatched"]


def test_a_lost_front_page_is_not_taken_for_another_folders(checkout, vault):
    vault.configure('library: ["../docs/**"]')
    checkout.write("docs/index.md", "[a](./shell/index.md)\n[b](./shell/cache.md)")
    checkout.write("docs/cache.md", "# Cache")
    assert brief(vault) == ["warning ../docs/index.md:1 broken-link", "warning ../docs/index.md:2 link-path"]
