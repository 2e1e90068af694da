"""`init` in a repository that already has docs, rules and ignore patterns."""

import pytest

from kmd.config.settings import load_config
from kmd.system.ignored import ignored_by
from tests.inspecting import brief, indexed
from tests.support import Sandbox, page


@pytest.fixture
def vault(tmp_path):
    """Stands in for the usual fixture, so that `kmd` runs in a checkout that has no vault yet."""
    checkout = Sandbox(tmp_path / "shop")
    checkout.git("init", "-q")
    return checkout


@pytest.fixture
def checkout(vault):
    return vault


def library(root):
    return load_config(str(root)).library


def write_all(checkout, *paths):
    for path in paths:
        checkout.write(path, "# A page\n")


def test_init_lists_docs_decisions_and_rules_by_glob(checkout, kmd):
    wanted = [".cursor/rules/a.mdc", "README.md", "api/AGENTS.md", "api/adr/0001-x.md", "web/docs/a.mdx"]
    wanted += [".cursorrules", ".clinerules/a.md", ".ruler/AGENTS.md", "web/.windsurfrules"]
    write_all(checkout, *wanted, "CHANGELOG.md", "api/README.md", "tests/docs/a.md", "secret/docs/a.md")
    write_all(checkout, "PULL_REQUEST_TEMPLATE.md")
    checkout.write(".gitignore", "secret/\n")
    (checkout / "CLAUDE.md").symlink_to("README.md")
    (checkout / "GUIDE.md").symlink_to("README.md")
    checkout.git("add", ".")
    checkout.git("commit", "-m", "Start")

    said = kmd("init", "--local", "-y").out
    assert "found api/adr/**: 1 decision record\n" in said
    assert "left out 1 page (tests/): in tests, examples or copied code" in said
    assert "secret" not in said + checkout.read("vault/vault.yaml")
    assert checkout.git("status", "--porcelain") == "?? .kmd/\n?? vault/\n"
    write_all(checkout, later := "web/AGENTS.md")
    made = Sandbox(checkout / "vault")
    assert indexed(made) == [*(f"../{path}" for path in sorted([*wanted, later])), "projects/shop/index.md"]
    assert brief(made) == []


def test_upgrade_offers_what_the_library_lacks_and_does_not_exclude(checkout, kmd):
    kmd("init", "--local", "-y")
    write_all(checkout, "docs/a.md", "doc/b.md")
    checkout.write("vault/vault.yaml", checkout.read("vault/vault.yaml") + 'library: ["!../doc/**"]\n')
    assert "found docs/**: 1 page" in kmd("init", "--upgrade").out
    kmd("init", "--upgrade", "--apply")
    assert library(checkout / "vault") == ["!../doc/**", "../docs/**"]
    assert kmd("init", "--upgrade").out == "vault current with the starter\n"


def test_adopting_a_subfolder_adds_it_to_the_projects_vault(checkout, kmd):
    write_all(checkout, "site/content/a.md", "manual/b.md", "README.md")
    for folder in ("site/content", "manual", "manual"):
        kmd("init", "--adopt", folder)
    assert library(checkout / "vault") == ["../site/content/**", "../manual/**"]
    outside = [path for path in checkout.snapshot() if not path.startswith("vault/")]
    assert sorted(outside) == ["README.md", "manual/b.md", "site/content/a.md"]
    kmd("init", "--adopt", ".")
    assert not (checkout / "vault.yaml").exists()
    assert "../README.md" in indexed(Sandbox(checkout / "vault"))


def test_adopting_a_top_with_no_page_of_its_own_gives_no_warning(checkout, kmd):
    write_all(checkout, "manual/b.md")
    kmd("init", "--adopt", "manual")
    kmd("init", "--adopt", ".")
    assert brief(Sandbox(checkout / "vault")) == []


@pytest.mark.parametrize("folder", [".", "wiki"])
def test_a_root_or_an_obsidian_vault_is_adopted_in_place_without_templates(checkout, kmd, folder):
    write_all(checkout, "wiki/a.md", "wiki/.obsidian/app.json")
    before = checkout.snapshot()
    kmd("init", "--adopt", folder)
    added = {path.removeprefix("wiki/") for path in checkout.snapshot().keys() - before.keys()}
    assert added == {"vault.yaml", "vault.schema.json"}
    assert kmd("init", "--upgrade").out == "vault current with the starter\n"
    assert "doc: 1" in kmd("prime").out


def test_adopt_names_no_ignored_file_and_keeps_ignored_notes_searchable(checkout, kmd):
    checkout.write(".gitignore", "node_modules/\n*walrus*\n")
    private = ["notes/walrus.md", "projects/walrus/a.md"]
    write_all(checkout, "notes/a.md", "walrus/a.md", "node_modules/a/README.md", *private)
    kmd("init", "--adopt")
    assert library(checkout.root) == ["*.md", "notes/a.md"]
    assert "walrus" not in checkout.read("vault.yaml")
    assert (indexed(checkout), brief(checkout)) == (["notes/a.md", *private], [])


def still_ignored(root, *paths):
    return [path for path in paths if ignored_by([f"{root}/{path}"])]


def test_init_frees_the_vaults_own_folders_and_no_others(checkout, kmd):
    checkout.write(".gitignore", "spec/\ntemp*/\nshop\nprivate/\nplan-*.md\n*.json\n/vault/research/\n")
    kmd("init", "--local", "-y")
    own = [
        "templates/note.md",
        "projects/shop/spec/spec-a.md",
        "projects/shop/plan/plan-a.md",
        "vault.schema.json",
    ]
    meant = ["notes/private/a.md", "research/sea/a.md", "../spec/a.md"]
    assert still_ignored(checkout / "vault", *own, *meant) == meant


def test_upgrade_frees_them_too_but_not_notes_that_were_written_in_private(checkout, kmd):
    kmd("init", "--local", "-y")
    checkout.write(".gitignore", "spec/\nnotes/\n")
    checkout.write("vault/notes/mine.md", page())
    assert "projects/*/spec/ (ignored by .gitignore:1: spec/)" in kmd("init", "--upgrade", status=1).out
    kmd("init", "--upgrade", "--apply")
    assert still_ignored(checkout / "vault", "projects/shop/spec/spec-a.md", "notes/mine.md") == [
        "notes/mine.md"
    ]
    kmd("init", "--upgrade")


def test_at_a_checkouts_root_its_own_ignore_file_is_left_alone(checkout, kmd):
    checkout.write(".gitignore", "spec/\n")
    kmd("init", "--adopt")
    assert checkout.read(".gitignore") == "spec/\n"
    assert still_ignored(checkout.root, "projects/shop/spec/spec-a.md") == []


def test_init_names_the_line_that_ignores_the_whole_vault(checkout, kmd):
    checkout.write(".gitignore", "vault\n")
    assert "(.gitignore:1: vault), so it will not reach your team" in kmd("init", "--local", "-y").err
