"""What git ignores stays out of the walk, and git is asked only when its answer may have changed."""

import json
import os
import shutil
import subprocess
import time

import pytest

from kmd.vault.walk import walk
from tests.inspecting import brief, found, indexed
from tests.support import Sandbox, page


@pytest.fixture
def repository(vault):
    """A vault at the root of a checkout."""
    vault.git("init", "-q")
    vault.configure('library: ["**/README.md", "docs/**"]\nrules: {library-unmatched: off}')
    vault.write(".gitignore", "node_modules/\nprivate/\ntemp*/\n*.log\n")
    for path in ("node_modules/a/README.md", "docs/a.md", "src/main.c", "logs/today.log"):
        vault.write(path, "")
    return vault


def settled_walk(config):
    """Walk once every file is older than a clock tick, so that what is seen can be kept."""
    for _ in range(2):
        time.sleep(0.03)
        tree = walk(config)
    return tree


@pytest.fixture
def config(repository):
    from kmd.config.settings import load_config

    return load_config(str(repository.root))


def test_an_ignored_folder_is_not_entered_unless_it_is_the_vaults_own(repository, config):
    repository.write("templates/note.md", "")
    repository.write("notes/private/diary.md", "walrus")
    folders = walk(config).folders
    assert {"templates/", "notes/private/"} <= folders.keys()
    assert not [folder for folder in folders if folder.startswith("node_modules")]
    assert (found(repository, "walrus"), brief(repository)) == (["notes/private/diary.md"], [])


def test_an_ignored_page_in_kmds_form_stays_governed(repository):
    repository.write("notes/private/a.md", page("[[gone]]"))
    assert brief(repository) == ["error notes/private/a.md:6 dangling-link"]


def test_git_is_not_run_for_an_edit_or_a_new_source_file(repository, config, monkeypatch):
    before = settled_walk(config)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert walk(config) == before
    repository.write("docs/a.md", "edited")
    repository.write("src/new.c", "")
    after = walk(config).fingerprints()
    assert after["docs/a.md"] != before.fingerprints()["docs/a.md"]
    assert "src/new.c" in after


def test_git_is_not_run_for_a_vault_without_a_library(project, monkeypatch):
    project.write("vault/notes/a.md", page())
    monkeypatch.setattr(subprocess, "Popen", None)
    assert "notes/a.md" in walk(project.config).fingerprints()


@pytest.mark.parametrize(
    ("change", "pages"),
    [
        (lambda it: it.write("src/README.md", ""), ["docs/a.md", "src/README.md"]),
        (lambda it: it.write("logs/README.md", ""), ["docs/a.md", "logs/README.md"]),
        (lambda it: it.write("src/node_modules/b/README.md", ""), ["docs/a.md"]),
        (lambda it: it.write(".gitignore", ""), ["docs/a.md", "node_modules/a/README.md"]),
        (lambda it: it.write("docs/.gitignore", "a.md"), []),
        (lambda it: it.write(".git/info/exclude", "docs/"), []),
        (lambda it: Sandbox(os.environ["HOME"]).write(".config/git/ignore", "a.md"), []),
        (lambda it: it.git("add", "-f", "node_modules"), ["docs/a.md", "node_modules/a/README.md"]),
        (lambda it: shutil.rmtree(it / "docs"), []),
    ],
)
def test_what_was_kept_is_never_stale(repository, config, change, pages):
    settled_walk(config)
    change(repository)
    assert indexed(repository) == pages
    assert settled_walk(config).folders.keys() == walk(config).folders.keys()


def test_a_glob_that_passes_through_the_code_takes_only_its_pages(project):
    project.configure('library: ["../**/AGENTS.md"]')
    for path in ("src/AGENTS.md", "src/main.c", "other/.git", "other/AGENTS.md"):
        project.write(path, "")
    assert [path for path in walk(project.config).fingerprints() if "../" in path] == ["../src/AGENTS.md"]


def test_the_index_and_state_ignore_themselves(project, kmd):
    project.write(".kmd/.gitignore", "config.local.yaml\n")
    project.write(".kmd/db/left-by-an-earlier-release", "")
    kmd("sync", str(project / "vault"))
    assert project.git("status", "--porcelain", "-uall", ".kmd") == "?? .kmd/.gitignore\n"


def test_node_modules_is_not_entered_without_a_library_either(repository):
    from kmd.config.settings import load_config

    repository.configure("")
    repository.write("web/node_modules/b/README.md", "")
    folders = walk(load_config(str(repository.root))).folders
    assert "web/" in folders
    assert not [folder for folder in folders if "node_modules" in folder]


@pytest.mark.parametrize("marker", ["CACHEDIR.TAG", "pyvenv.cfg"])
def test_nor_is_a_folder_that_says_it_is_built(repository, marker):
    from kmd.config.settings import load_config

    repository.configure("")
    for path in (f"target/{marker}", "target/debug/a.o", f"notes/{marker}", "notes/old/a.md"):
        repository.write(path, "")
    folders = walk(load_config(str(repository.root))).folders
    assert "notes/old/" in folders
    assert "target/debug/" not in folders


@pytest.mark.parametrize("path", ["docs/kept.md", "private/kept.md"])
def test_a_page_is_ignored_again_once_it_is_untracked(repository, config, path):
    repository.write("docs/.gitignore", "kept.md")
    repository.write(path, "")
    repository.git("add", "-f", path)
    assert path in settled_walk(config).fingerprints()
    repository.git("rm", "-q", "--cached", path)
    assert indexed(repository) == ["docs/a.md"]


def test_staging_code_does_not_list_what_is_ignored_again(repository, config, monkeypatch, tmp_path):
    repository.git("add", "-A")
    repository.write("src/other.c", "")
    settled_walk(config)
    repository.git("add", "-A")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    assert indexed(repository) == ["docs/a.md"]
    assert "ls-files" in trace.read_text()
    assert "--ignored" not in trace.read_text()


def test_a_library_page_may_link_to_what_a_build_writes(repository, kmd):
    links = ["ref/cli.md#run", "ref/keys.md", "ref/chart.png", "../private/a.md", "gone.md", "a%00.md"]
    repository.write("docs/a.md", "".join(f"[it]({link})\n" for link in links))
    repository.write("docs/auth/cli.md", "")

    def lines():
        return [it["line"] for it in json.loads(kmd("validate", "--format", "json").out)["findings"]]

    assert lines() == [1, 2, 3, 5, 6]
    repository.write("docs/.gitignore", "/ref/*\n")
    assert lines() == [5, 6]
    repository.write("docs/.gitignore", "")
    assert lines() == [1, 2, 3, 5, 6]


def test_a_link_to_what_a_build_writes_is_broken_to_no_command(repository, kmd):
    repository.write("docs/.gitignore", "/ref/\n")
    repository.write("docs/a.md", "[it](ref/cli.md#run) [it](gone.md)\n")
    repository.write("docs/auth/cli.md", "")
    assert [it["path"] for it in json.loads(kmd("links", "docs/a.md", "--json").out)["outgoing"]] == [
        "gone.md"
    ]
    kmd("mv", "docs/a.md", "docs/auth/a.md")
    assert (repository / "docs/auth/a.md").read_text() == "[it](../ref/cli.md#run) [it](gone.md)\n"


def test_the_links_of_a_records_template_are_examples(repository, kmd):
    for name in ("template", "0001-cache"):
        repository.write(f"docs/adr/{name}.md", "# Title\n\nSee [ADR-0005](0005-example.md).\n")
    findings = json.loads(kmd("validate", "--format", "json").out)["findings"]
    assert [it["path"] for it in findings] == ["docs/adr/0001-cache.md"]
    assert [it["path"] for it in json.loads(kmd("reflect", "--json").out)["orphans"]] == ["docs/a.md"]
