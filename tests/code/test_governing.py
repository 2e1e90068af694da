import json
import os
import threading
import time

import pytest

from kmd.index.store import Store
from tests.project import ADR, Project, answer, gate
from tests.support import page

LINE = f"src/cache/lru.py is governed by vault/{ADR}: Cache for an hour — Entries expire hourly."


def touch(project, file="src/cache/lru.py", tool="Read", **fields):
    output = project.hook("pretool", tool_name=tool, tool_input={"file_path": str(project / file)}, **fields)
    assert not output.stderr
    return answer(output)["context"] if output.stdout else []


def settle(project):
    """Make this turn's first call, which leaves an export that the next one believes."""
    time.sleep(0.05)
    touch(project, "elsewhere")


@pytest.fixture
def decided(project):
    project.write("src/cache/lru.py", "")
    project.decide('["src/cache/**", "!**/*_test.py"]')
    return project


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
def test_once_for_each_context(decided, tool):
    assert touch(decided, "src/main.py") == touch(decided, "src/cache/lru_test.py") == []
    assert touch(decided, tool=tool, dry_run=True) == touch(decided, tool=tool) == [LINE]
    assert touch(decided) == touch(decided, "src/cache/new.py") == []
    assert touch(decided, agent_id="sub") == touch(decided, session_id="s2") == [LINE]
    decided.hook("session-start", source="compact")
    assert touch(decided) == [LINE]


@pytest.mark.parametrize(
    ("line", "points"),
    [
        ("sed -n '1,80p' src/cache/lru.py", True),
        ("cd src && cd cache && cat lru.py | head", True),
        ("cat src/*/*.py", True),
        ("for f in src/cache/lru.py; do nl $f; done", True),
        ("echo x >src/cache/new", True),
        ("git commit -m 'Mend src/cache/lru.py'", False),
        ("ls src/cache/", False),
        ("rg lru src/cache/", False),
    ],
)
def test_shell_lines(decided, line, points):
    settle(decided)
    assert ("is governed by" in (decided.shell(line).stdout or "")) == points


def test_three_at_a_time_and_the_most_specific_first(project):
    globs = {"a": "'**/*.py'", "b": "src/", "c": "src/cache", "d": "src/cache/lru.py", "e": "'**'"}
    for name, glob in globs.items():
        project.write(f"vault/notes/{name}.md", page(title=name, applies_to=glob))
    assert [line[-1] for line in touch(project, tool_use_id="1")] == ["d", "c", "b"]
    assert touch(project, tool_use_id="1") == []
    assert [line[-1] for line in touch(project, tool_use_id="2")] == ["a", "e"]


@pytest.mark.parametrize(
    "fields", [{"status": "archived"}, {"stale_after": "2026-01-03"}, {"superseded_by": "heir"}]
)
def test_a_page_retired_a_moment_ago(decided, fields):
    decided.write("vault/notes/heir.md", page())
    settle(decided)
    decided.decide("src/cache/**", **fields)
    assert touch(decided) == []


def test_pages_that_come_change_and_go(project):
    settle(project)
    project.decide("lib/**")
    project.prompt("go")
    assert len(touch(project, "lib/a.py")) == 1
    settle(project)
    project.decide("src/**")
    project.prompt("go")
    assert touch(project, session_id="s2") == [LINE]
    settle(project)
    (project / "vault" / ADR).unlink()
    assert touch(project, session_id="s3") == []


@pytest.mark.parametrize("news", ["prompt", "index", "posttool"])
def test_a_glob_added_in_mid_turn_counts_from_the_next_refresh(project, news):
    project.decide("lib/**")
    settle(project)
    project.decide("src/**")
    if news == "prompt":
        project.prompt("go")
    elif news == "index":
        project.ask(lambda snapshot: None)
    else:
        project.shell("make", "posttool")
    assert touch(project) == [LINE]


def test_a_page_is_checked_before_it_is_named(decided):
    settle(decided)
    decided.decide("src/**", title="Cache for a day", summary="Entries expire daily.")
    assert touch(decided)[0].endswith("Cache for a day — Entries expire daily.")


def test_a_held_page_keeps_its_pointer(decided):
    settle(decided)
    decided.decide("src/**", title="Unreviewed", status="nonsense")
    assert touch(decided) == [LINE.replace(".md:", ".md [held: older version]:")]
    decided.kmd("db", "reset")
    assert touch(decided, session_id="s2") == [LINE.partition(":")[0] + " [held]"]


def test_a_fresh_clone_and_a_worktree(decided, tmp_path):
    decided.commit("Start", 2)
    decided.git("clone", "-q", ".", tmp_path / "clone")
    decided.git("worktree", "add", "-q", tmp_path / "tree")
    assert touch(Project(tmp_path / "clone")) == touch(Project(tmp_path / "tree")) == [LINE]
    assert len(touch(Project(tmp_path / "tree"), root=str(decided / "vault"))) == 1


def test_globs_start_at_their_own_scopes_repo(project):
    project.configure(repo="apps/shop")
    project.decide("src/**")
    project.decide("'**'", "projects/blog/adr/adr-all.md", scope="blog")
    assert touch(project) == []
    assert len(touch(project, "apps/shop/src/a.py")) == 1


def test_a_library_page_in_a_folder_that_is_new(project):
    project.configure("library: ['../docs/adr/**']\n")
    project.write("docs/readme.txt", "")
    settle(project)
    project.write("docs/adr/0001.md", "---\napplies_to: src\n---\n# Use LRU\n")
    project.prompt("go")
    assert touch(project) == ["src/cache/lru.py is governed by docs/adr/0001.md: Use LRU"]


def test_it_does_not_wait_for_the_index(decided):
    said = []
    store = Store(str(decided / "vault"))
    with store.writing():
        thread = threading.Thread(target=lambda: said.extend(touch(decided)), daemon=True)
        thread.start()
        thread.join(20)
        assert said == [LINE]
    store.close()


@pytest.mark.parametrize(
    "damage", [lambda old: old[: len(old) // 2], lambda old: b"", lambda old: os.urandom(99)]
)
def test_a_damaged_export_is_rebuilt(decided, damage):
    settle(decided)
    (table,) = (decided / ".kmd/state/cache").glob("governing-*")
    table.write_bytes(damage(table.read_bytes()))
    assert touch(decided) == [LINE]


def test_a_pointer_is_one_bounded_line(project):
    hostile = json.dumps("one\ntwo\x1b[2J\u2028" + "long " * 5000)
    project.decide("src", title=hostile, summary=hostile.replace("one", "uno"))
    (line,) = touch(project)
    assert line.isprintable()
    assert len(line) < 450


def test_a_denied_call_keeps_the_pointer_for_later(decided):
    decided.triggers(gate(tool="Edit"))
    assert touch(decided, tool="Edit") == []
    assert touch(decided) == [LINE]
