"""Sixteen processes against one vault that is being edited, starting with no index."""

import json
import os
import re
import signal
import time
from collections import Counter
from contextlib import ExitStack
from random import Random

import pytest

from kmd.config.state import index_path
from kmd.index import check, refresh
from kmd.index.store import Store
from kmd.system.lock import locked
from kmd.vault import walk
from tests.inspecting import ask, brief, found, indexed, primed
from tests.support import page
from tests.trials.support import (
    Fork,
    Server,
    assert_index_is_right,
    fill,
    hook,
    note,
    run,
    save,
    succeed,
    times,
    word,
)

PAGES = times(60, 500)
ROUNDS = times(5, 40)
GATE = "triggers_extra: {shop: [{id: no-rm, on: pretool, enforce: block, command: rm, reason: Keep it.}]}\n"


def written(vault, me, turn):
    """A word just saved to this process's own page, which the very next answer must know."""
    save(vault, f"notes/own{me}.md", page(word(me, turn)))
    return word(me, turn), [f"notes/own{me}.md"]


def is_about_the_move(report):
    return {*re.findall(r"error: (\S+?):\d+ \[(\S+)]", report)} == {("notes/kennel.md", "dangling-link")}


def syncing(vault, me):
    for _ in range(ROUNDS):
        status, stdout, stderr = run("sync")
        assert " changed, " in stdout or (status == 1 and is_about_the_move(stderr)), stderr


def searching(vault, me):
    for turn in range(ROUNDS):
        query, expected = written(vault, me, turn)
        assert found(vault, query) == expected
        assert len(found(vault, "wanderer")) == 1
        held = json.loads(succeed("search", "berth")).get("held")
        assert not held or held["paths"] == ["notes/kennel.md"]
        assert primed(vault)


def serving(vault, me):
    with Server(vault) as server:
        for turn in range(ROUNDS):
            query, expected = written(vault, me, turn)
            assert server.found(query) == expected
            assert len(server.found("wanderer")) == 1


def hooking(vault, me):
    for turn in range(ROUNDS):
        assert hook(vault, "session-start")
        assert "Keep it." in hook(vault, "pretool", tool_input={"command": "rm x"})
        save(vault, f"notes/own{me}.md", page(f"[[n0#{word(me, turn)}]]"))
        assert word(me, turn) in hook(vault, "posttool", tool_input={"command": "./edit"})
        assert "error" not in (said := hook(vault, "stop")) or is_about_the_move(said)


def remembering(vault, me):
    for turn in range(ROUNDS):
        path = succeed("remember", f"Everyone hears of {word(99, turn)}.").strip()
        assert found(vault, word(99, turn)) == [path]


def moving(vault, me):
    """Renames a page that others link to. Between its steps the links dangle, and a sync must say so."""
    for turn in range(ROUNDS):
        succeed("mv", f"rover{turn}", f"rover{turn + 1}")
        assert found(vault, "vagabond") == [f"notes/rover{turn + 1}.md"]
        assert f"[[rover{turn + 1}]]" in vault.read("notes/kennel.md")


def resetting(vault, me):
    for _ in range(ROUNDS):
        succeed("db", "reset")
        assert len(found(vault, "wanderer")) == 1
        time.sleep(0.05)


def editing(vault):
    random, place = Random(1), 0
    while not (vault / ".done").exists():
        number = random.randrange(PAGES)
        save(vault, f"notes/{number % 7}/n{number}.md", note(random, PAGES))
        old, place = place, random.randrange(7)
        (vault / f"notes/{old}/wanderer.md").replace(vault / f"notes/{place}/wanderer.md")
        time.sleep(0.1)


def play(role, vault, me):
    role(vault, me)
    assert str(vault.root) not in refresh._in_memory, "an answer had to come from memory"


def once(function, witness):
    """A needless rebuild would give right answers, and so hide the race that caused it."""

    def guarded(store):
        if store.path:
            if witness.exists():
                pytest.fail("the index was built twice")
            witness.mkdir()
        function(store)

    return guarded


CROWD = [moving] + [syncing] * 4 + [searching] * 3 + [hooking] * 3 + [remembering] * 2 + [serving] * 2


@pytest.mark.parametrize("last", [serving, resetting])
def test_a_crowd_gets_no_failure_and_no_wrong_answer(vault, monkeypatch, last):
    monkeypatch.chdir(vault.root)
    monkeypatch.setattr(refresh, "_TIMEOUT", 300)  # however slow the machine
    if last is not resetting:
        monkeypatch.setattr(Store, "_create", once(Store._create, vault / ".created"))
    vault.configure(GATE)
    fill(vault, Random(0), PAGES)
    vault.write("notes/0/wanderer.md", page("wanderer"))
    vault.write("notes/rover0.md", page("vagabond"))
    vault.write("notes/kennel.md", page("[[rover0]]"))
    roles = [*CROWD, last]
    editor = Fork(editing, vault)
    crowd = [Fork(play, role, vault, me) for me, role in enumerate(roles)]
    outcomes = [process.wait() for process in crowd]
    vault.write(".done", "")
    editor.result()
    assert not (failures := [report for status, report in outcomes if status]), "\n".join(failures)
    assert len(list(vault.root.glob("notes/mem-*"))) == ROUNDS
    assert_index_is_right(vault)
    print(f"{ROUNDS} rounds each on {PAGES} pages:", dict(Counter(role.__name__ for role in roles)))


def test_a_gate_and_a_current_read_never_wait_for_a_writer(vault, monkeypatch):
    vault.configure(GATE)
    vault.write("notes/a.md", page("walrus"))
    vault.kmd("sync")
    ask(vault, id)
    event = {"session_id": "s", "cwd": str(vault.root), "tool_name": "Bash", "tool_input": {"command": "rm"}}
    with (writer := Store(str(vault.root))).writing():
        writer.set("generation", 0)
        with monkeypatch.context() as patch:
            patch.setattr(Store, "writing", lambda store: pytest.fail("it queued"))
            assert found(vault, "walrus") == ["notes/a.md"]
        vault.write("notes/a.md", page("narwhal"))
        assert "Keep it." in vault.kmd("hook", "pretool", "--scope=shop", stdin=json.dumps(event)).stdout
    writer.close()


def test_a_writer_that_is_suspended_holds_no_read_up_for_good(vault, monkeypatch):
    monkeypatch.setattr(refresh, "_TIMEOUT", 0.05)
    vault.write("notes/a.md", page("walrus"))
    vault.kmd("sync")
    vault.write("notes/a.md", page("narwhal"))
    writer = Fork(lambda: ask(vault, id, progress=lambda *_: os.kill(os.getpid(), signal.SIGSTOP)))
    os.waitpid(writer.pid, os.WUNTRACED)
    try:
        assert found(vault, "narwhal") == ["notes/a.md"]
    finally:
        os.kill(writer.pid, signal.SIGKILL)
        writer.wait()


def test_a_reset_lets_no_second_writer_in(vault):
    folder = os.path.dirname(index_path(str(vault.root)))

    def take_turns():
        for _ in range(times(60, 1000)):
            with ExitStack() as stack:
                stack.enter_context(locked(folder))
                (vault / ".inside").mkdir()
                stack.callback((vault / ".inside").rmdir)
            succeed("db", "reset", vault.root)

    assert [process.wait() for process in [Fork(take_turns) for _ in range(3)]] == [(0, "null")] * 3


def test_a_page_that_moves_between_the_walk_and_the_read_is_no_error(vault, monkeypatch):
    vault.write("notes/a.md", page("[[b]]"))
    ask(vault, id)
    moving, read_bytes = vault.write("notes/b.md", page()), check.read_bytes

    def read_too_late(root, path):
        if moving.exists():
            moving.replace(vault.write("notes/deep/b.md", ""))
        return read_bytes(root, path)

    monkeypatch.setattr(check, "read_bytes", read_too_late)
    assert brief(vault) == []


@pytest.mark.parametrize(("old", "new"), [("deep/b", "b"), ("b", "deep/b")], ids=["missed", "seen twice"])
def test_a_page_that_moves_during_the_walk_is_indexed_once(vault, monkeypatch, old, new):
    vault.write("notes/deep/a.md", page("[[b]]"))
    moving, list_folder = vault.write(f"notes/{old}.md", page()), walk._Lister._read
    time.sleep(0.05)  # a walk trusts no fingerprint of a file that has only just changed
    ask(vault, id)

    def list_too_late(lister, path):
        if path == "notes/deep/" and moving.exists():
            moving.replace(vault / f"notes/{new}.md")
        return list_folder(lister, path)

    monkeypatch.setattr(walk._Lister, "_read", list_too_late)
    assert indexed(vault) == sorted(["notes/deep/a.md", f"notes/{new}.md"])
