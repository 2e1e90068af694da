import json
import os
import pty
import shutil
import subprocess
import time

import pytest

from kmd.config.kinds import KINDS
from kmd.config.starter import TEMPLATES, starter_template
from kmd.edit.pages import from_template
from tests.inspecting import findings, indexed
from tests.support import KMD, REPOSITORY, Sandbox

CURRENT = "vault current with the starter"
OLD_CONFIG = """\ufeff# yaml-language-server: $schema=./vault.schema.json
scopes: {}   # none yet
kinds:
- project  # the front page
- name: spec
  signal: |
    How it works
  where: anywhere

# Lifecycle
statuses: [ 'draft',active , superseded ]  # ours
methodologies: [
  sdd,  # first
]
tags: {canonical: [], aliases: {}}""".replace("\n", "\r\n")


def answering(sandbox, answers, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answers)
    done = subprocess.run(
        [KMD, "init", *arguments], cwd=sandbox.root, stdin=terminal, capture_output=True, timeout=60
    )
    os.close(keyboard)
    os.close(terminal)
    return done.returncode


def test_init_makes_a_valid_current_vault(sandbox, home):
    assert str(sandbox / "a/b") in sandbox.kmd("init", "a/b").stdout
    made = Sandbox(sandbox / "a/b")
    assert set(made.snapshot()) == {
        "vault.yaml",
        "vault.schema.json",
        *(f"templates/{name}" for name in TEMPLATES),
    }
    assert len(TEMPLATES) == 13
    assert made.read("vault.yaml").startswith(
        "# yaml-language-server: $schema=./vault.schema.json\nscopes: {}\nkinds:\n  - project\n"
    )
    assert sandbox.kmd("init", "--upgrade", "a/b").stdout == f"{CURRENT}\n"
    assert findings(made) == []
    assert not (home / ".kmd/config.yaml").exists()


def test_init_needs_a_folder_with_nothing_but_dot_entries(sandbox):
    sandbox.write("full/notes.txt", "")
    assert sandbox.kmd("init", "full", status=1).stderr.startswith(
        f"kmd init: {sandbox / 'full'} is not empty (notes.txt)"
    )
    sandbox.write("dots/.obsidian/app.json", "{}")
    sandbox.kmd("init", "-y", cwd="dots")
    assert "already a vault" in sandbox.kmd("init", "dots", status=1).stderr


@pytest.mark.parametrize(
    "arguments", [[], ["--local"], ["--local", "-y", "x"], ["--local", "-y", "--set-default"], ["--apply"]]
)
def test_misuse_makes_nothing(sandbox, arguments):
    sandbox.kmd("init", *arguments, status=2)
    assert os.listdir(sandbox.root) == []


def test_on_a_terminal_init_asks(sandbox, home):
    assert answering(sandbox, b"\n") == 1
    assert os.listdir(sandbox.root) == []
    assert answering(sandbox, b"YES\n\n") == 0
    assert str(sandbox.root) in (home / ".kmd/config.yaml").read_text()


@pytest.mark.parametrize(
    ("folder", "scope"), [("shop", "shop"), ("My App: v2", "My-App-v2"), ("2048", "2048"), ("null", "null")]
)
def test_a_local_vault_is_ready_to_prime(sandbox, folder, scope):
    repository = Sandbox(sandbox / folder)
    repository.git("init", "-q")
    repository.write("src/app.py", "")
    repository.kmd("init", "--local", "-y", cwd="src")
    assert repository.read(".kmd/.gitignore") == "db/\nstate/\nconfig.local.yaml\n"
    repository.kmd("validate", "--strict")
    briefing = repository.kmd("prime", cwd="src").stdout
    assert briefing.startswith(f"# {scope}\n")
    assert "<!--" not in briefing


def test_each_template_filled_in_is_valid(vault):
    values = {
        "scope": "shop",
        "topic": "tides",
        "parent": "plan-x",
        "summary": "A summary.",
        "tags": "[cache]",
    }
    places = {kind.template: kind.where for kind in KINDS.values()} | {
        "project-primer.md": "projects/{scope}/primer.md"
    }
    for name in TEMPLATES:
        template = starter_template(name).decode()
        fields = {key: value for key, value in values.items() if f"\n{key}:" in template}
        text = from_template(template, 'A "title": #1', time.time(), fields)
        assert "{{" not in text
        text = text.replace("## Stories\n", "## Stories\n\n- [[story-x]]\n")
        vault.write(places[name].format(scope="shop", topic="tides", plan="plan-x", slug="x"), text)
    assert findings(vault) == []
    assert len(indexed(vault)) == 12


def test_the_example_vault_is_clean(sandbox):
    shutil.copytree(REPOSITORY / "examples", sandbox.root, dirs_exist_ok=True)
    assert sandbox.kmd("validate", "--strict").stdout == "validate: 0 finding(s)\n"


def test_upgrade_adds_what_is_missing_and_keeps_every_other_byte(sandbox):
    sandbox.with_vault(OLD_CONFIG).write("templates/note.md", "mine")
    before = sandbox.snapshot()
    report = sandbox.kmd("init", "--upgrade", status=1).stdout.splitlines()
    assert report[:2] == [
        "vault behind the starter: 12 kinds, 1 status, 2 methodologies, 12 templates",
        "  kind: adr",
    ]
    assert report[-3:-1] == ["  template: research-src.md", "  differs: templates/note.md (kept)"]
    assert sandbox.snapshot() == before

    applied = sandbox.kmd("init", "--upgrade", "--apply").stdout.splitlines()
    assert (applied[0], applied[-1]) == ("  applied kind: adr", CURRENT)
    kinds = "".join(f"- {kind}\r\n" for kind in list(KINDS)[2:])
    expected = OLD_CONFIG.replace("anywhere\r\n", f"anywhere\r\n{kinds}").replace(
        "superseded", "superseded, archived"
    )
    assert sandbox.read("vault.yaml") == expected.replace("sdd,", "sdd, tdd, hybrid,")
    assert sandbox.read("templates/note.md") == "mine"
    after = sandbox.snapshot()
    assert sandbox.kmd("init", "--upgrade", "--apply").stdout.startswith(CURRENT)
    assert sandbox.snapshot() == after


def test_adopt_indexes_every_page_and_changes_none(sandbox):
    pages = [
        "!odd {a,b}/x.md",
        "Read me.md",
        "guides/deep/a.md",
        "notes/old*.md",
        "projects/x/todo.md",
        "templates/note.md",
    ]
    for path in pages:
        sandbox.write(path, "---\ntitle: broken: yaml\n---\n[[gone]]")
    before = sandbox.snapshot()
    sandbox.kmd("init", "--adopt")
    sandbox.kmd("sync")
    assert before.items() <= sandbox.snapshot().items()
    assert indexed(sandbox) == pages
    sandbox.write("notes/new.md", "no frontmatter")
    sandbox.kmd("sync", status=1)


def test_a_fresh_clone_is_current_and_needs_none_of_the_empty_folders(sandbox):
    sandbox.git("init")
    sandbox.kmd("init", "--local", "-y")
    sandbox.git("add", ".")
    sandbox.git("commit", "-m", "Start")
    sandbox.git("clone", ".", "copy")
    clone = Sandbox(sandbox / "copy")
    assert not (clone / "vault/notes").exists()
    assert clone.kmd("init", "--upgrade").stdout == f"{CURRENT}\n"
    event = json.dumps({"session_id": "a", "cwd": str(clone.root)})
    said = clone.kmd("hook", "session-start", stdin=event).stdout
    assert "Wiki scope" in said
    assert "starter" not in said
    clone.kmd("new", "article", "Tides", "--topic", "sea")
    clone.kmd("mv", "tides", "notes")
    assert (clone / "vault/notes/tides.md").is_file()
