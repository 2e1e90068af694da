import json
import re
import subprocess
import sys
import time

import pytest

from kmd.code.breakage import broken_by
from kmd.code.drift import drift, sentence
from kmd.server.live_vault import LiveVault
from tests.project import ADR
from tests.support import adr, page

NOTE = "notes/layout.md"
BODY = "Call `evict_oldest()` in `src/cache/lru.py`, then `make lint`."


@pytest.fixture
def described(project):
    project.write(f"vault/{ADR}", adr(BODY, applies_to="[src/cache/, '!src/cache/old/']"))
    project.write(f"vault/{NOTE}", page(f"{BODY} Start in src/main.py."))
    project.write("src/cache/lru.py", "def evict_oldest():\n    pass\n")
    project.write("Makefile", "lint:\n\ttrue\n")
    project.commit("Start", 2, "src/main.py")
    return project


def broken(project, base="HEAD", **options):
    found = project.ask(lambda snapshot: broken_by(snapshot, str(project.root), base, **options))
    return {path: [sentence(it).partition(" names ")[2] for it in each] for path, each in found.items()}


def test_a_move_without_git_counts_in_the_working_tree_until_it_is_staged(described):
    (described / "src/cache").rename(described / "src/store")
    file = "`src/cache/lru.py`, which this change moved to `src/store/lru.py`"
    expected = {NOTE: [file], ADR: ["`src/cache/`, which this change moved to `src/store/`", file]}
    assert (broken(described), broken(described, staged=True)) == (expected, {})
    described.git("add", "-A")
    assert broken(described, staged=True) == expected
    assert broken(described, only=["src/main.py"]) == {}
    described.commit("Move", 3)
    assert (broken(described), broken(described, "HEAD~")) == ({}, expected)


def test_identifiers_and_targets(described):
    described.write("Makefile", "check:\n\ttrue\n")
    described.write("src/cache/lru.py", "def evict():\n    pass\n")
    target = "`make lint`, which this change removed"
    assert broken(described) == {NOTE: [target], ADR: ["`evict_oldest()`, which this change removed", target]}
    described.write("Makefile", "check lint:\n\ttrue\n")
    assert list(broken(described)) == [ADR]
    described.write("src/new.py", "def evict_oldest():\n    pass\n")
    assert broken(described) == {}


def test_a_line_that_the_change_rewrote_is_not_broken(described):
    described.git("rm", "src/main.py")
    assert broken(described) == {NOTE: ["`src/main.py`, which this change removed"]}
    described.write(f"vault/{NOTE}", page("Until May we had src/main.py."))
    assert broken(described) == {}


def test_the_mark_reaches_search_and_pointers(described):
    described.write("src/cache/lru.py", "def evict_oldest():\n    return 1\n")
    described.commit("Change", 3)
    assert "governed" in pointer(described, "a")
    assert "drifted" not in pointer(described, "b")
    hits = described.json("search", "evict_oldest")["results"]
    assert {hit["path"]: hit.get("drifted") for hit in hits} == {ADR: True, NOTE: None}
    assert f"{ADR} [drifted]" in pointer(described, "b2")
    described.write(f"vault/{ADR}", adr(BODY, applies_to="src/cache/", updated="2026-01-04"))
    assert f"{ADR}: " in pointer(described, "c")


def test_apply_follows_moves_in_the_vaults_own_pages(described):
    described.configure("library: ['../AGENTS.md']\n")
    described.write("AGENTS.md", BODY)
    described.write(f"vault/{NOTE}", page("É `src/main.py:3`, src/main.py.\r\nNo `x/src/main.py`."))
    described.commit("Instruct", 2)
    before = {path: described.read(f"vault/{path}") for path in (ADR, NOTE)}
    described.git("mv", "src", "lib")
    described.commit("Move", 3)
    report = described.json("reflect", "--apply", "--json")
    assert [each["path"] for each in report["drifted"]] == ["../AGENTS.md"]
    assert described.read("AGENTS.md") == BODY
    for path, text in before.items():
        expected = text.replace("src/", "lib/").replace("x/lib/", "x/src/")
        assert described.read(f"vault/{path}").replace('"', "'") == expected.replace('"', "'")


def test_posttool_names_a_path_that_was_never_there(described):
    def write(text):
        described.write(f"vault/{NOTE}", content := page(text))
        call = {"tool_name": "Write", "tool_input": {"file_path": f"vault/{NOTE}", "content": content}}
        return described.hook("posttool", **call).stdout or ""

    assert "exist" not in write("See `src/main.py`, `and/or`, `text/html` and `example.com/a.js`.")
    assert "names `src/mian.py`, which does not exist" in write("See `src/mian.py`.")
    assert "exist" not in write("See `src/mian.py`, soon.")


@pytest.mark.parametrize("is_committed", [False, True])
def test_stop_says_once_what_the_sessions_own_work_broke(described, is_committed):
    def stop():
        described.shell("true", "posttool")
        return described.hook("stop").stdout or ""

    (described / "Makefile").unlink()
    time.sleep(0.05)
    described.shell("git mv src/main.py src/app.py")
    assert stop() == ""
    described.shell("git mv src/main.py src/app.py")
    time.sleep(0.05)
    described.git("mv", "src/main.py", "src/app.py")
    if is_committed:
        described.git("commit", "-qm", "Rename")
    said = stop()
    assert re.search(rf"{NOTE}: line \d+ names `src/main.py`, which this change moved to `src/app.py`", said)
    assert "make lint" not in said
    assert stop() == ""


@pytest.mark.parametrize(
    ("path", "text", "lost"),
    [
        ("src/cache/lru.py", "def evict():\n    pass\n", "evict_oldest()"),
        ("Makefile", "check:\n\ttrue\n", "make lint"),
        ("src/cache/lru.py", "def evict_oldest():\n    return\n", None),
    ],
)
def test_stop_reads_pages_only_after_an_edit_that_may_break_one(described, path, text, lost):
    described.shell("make")
    time.sleep(0.05)
    described.write(path, text)
    described.shell("make", "posttool")
    code = "import sys, kmd.__main__ as m; m._run(['hook', 'stop']); print(*sys.modules, file=sys.stderr)"
    event = json.dumps(described.payload())
    done = subprocess.run([sys.executable, "-c", code], input=event, capture_output=True, text=True)
    assert re.findall("names `(.*?)`", done.stdout)[:1] == ([lost] if lost else [])
    assert ("kmd.code.breakage" in done.stderr.split()) == bool(lost)


def pointer(project, session):
    call = {"tool_name": "Read", "tool_input": {"file_path": "src/cache/lru.py"}}
    return project.hook("pretool", session_id=session, **call).stdout


def test_a_server_that_starts_marks_pointers_and_an_edit_of_tags_clears_nothing(described):
    described.write("src/cache/lru.py", "def evict_oldest():\n    return 1\n")
    described.commit("Change", 3)
    LiveVault(str(described / "vault"), str(described.root)).warm_up()
    assert "[drifted]" in pointer(described, "a")
    text = described.read(f"vault/{ADR}")
    described.write(f"vault/{ADR}", edited := re.sub("(?m)^tags: .*", "tags: [other]", text))
    assert edited != text
    assert "[drifted]" in pointer(described, "b")


@pytest.mark.parametrize("is_packed", [False, True])
def test_marks_follow_the_head_back(described, is_packed):
    def move(*arguments):
        described.git(*arguments)
        if is_packed:
            described.git("pack-refs", "--all")

    described.write("src/cache/lru.py", "def evict_oldest():\n    return 1\n")
    described.commit("Change", 3)
    assert described.ask(drift).drifted
    move("reset", "--keep", "HEAD~")
    assert not described.ask(lambda snapshot: drift(snapshot, paths=[ADR])).drifted
    move("reset", "--keep", "ORIG_HEAD")
    assert described.ask(drift).drifted
    assert "[drifted]" in pointer(described, "a")


def test_a_file_that_is_generated_from_now_on_is_not_lost(described):
    described.git("rm", "-q", "src/main.py")
    assert NOTE in broken(described, staged=True)
    described.write("src/.gitignore", "/main.py\n")
    assert broken(described, staged=True) == broken(described) == {}


def test_a_plain_word_that_only_a_comment_had_names_nothing(project):
    project.write(f"vault/{ADR}", adr("A `Ledger` may be `Unknown`.", applies_to="[src/]"))
    project.write("src/main.py", "# Unknown at first.\nclass Ledger:\n    pass\n")
    project.commit("Start", 2)
    project.write("src/main.py", "pass\n")
    assert broken(project) == {ADR: ["`Ledger`, which this change removed"]}
    project.commit("Clear", 3)
    assert [it["reference"] for it in project.ask(drift).drifted[ADR].evidence] == ["Ledger"]
