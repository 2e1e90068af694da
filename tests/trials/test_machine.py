"""A disk that is full or read-only, and a watcher that fails. Mounts are private to one process."""

import ctypes
import errno
import os
import shutil
import signal
import subprocess
from contextlib import closing, suppress
from random import Random

import pytest
from watchdog.observers import Observer

from kmd.config.settings import load_config
from kmd.index import check
from kmd.vault.watcher import Watcher
from tests.inspecting import ask, found, indexed
from tests.support import CONFIG, Sandbox, page
from tests.trials import checkout
from tests.trials.support import Fork, Server, assert_index_is_right, fill, run, succeed, times, word

NEW_MOUNT_NAMESPACE = 0x20000


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True, capture_output=True)


def with_own_mounts(trial, folder):
    def enter():
        if ctypes.CDLL(None).unshare(NEW_MOUNT_NAMESPACE):
            return False
        try:
            mount("--make-rprivate", "/")
            mount("--bind", folder, folder)
        except (OSError, subprocess.CalledProcessError):
            return False
        trial()
        return True

    if not Fork(enter).result():
        pytest.skip("needs the right to make a private mount namespace")


def fill_disk(disk, random):
    with suppress(OSError):
        disk.write("ballast", bytes(2 << 20))
    room = random.choice([0, random.randrange(60_000), random.randrange(400_000)])
    os.truncate(disk / "ballast", (disk / "ballast").stat().st_size - room)


def test_a_disk_that_fills_at_any_point(sandbox):
    def trial():
        mount("-t", "tmpfs", "-o", "size=2m", "small", sandbox.root)
        vault, random = Sandbox(sandbox / "vault").with_vault(), Random(0)
        os.chdir(vault.root)
        fill(vault, random, 20)
        for turn in range(times(8, 200)):
            if turn % 4 == 0:
                succeed("db", "reset")
            vault.write("notes/own.md", page(word(1, turn)))
            before = vault.snapshot()
            fill_disk(sandbox, random)

            assert found(vault, word(1, turn)) == ["notes/own.md"]
            status, _, said = run("sync")
            assert status == 0 or "make room" in said
            status, _, said = run("remember", word(2, turn), "--id", "again")
            assert status == 0 or "No space left" in said
            kept = vault.snapshot()
            assert all(kept[path] == text for path, text in before.items() if status or "mem-" not in path)
            assert not [path for path in kept if path.endswith(".tmp")]
            (sandbox / "ballast").unlink()
            assert_index_is_right(vault)

    with_own_mounts(trial, sandbox.root)


def test_a_checkout_on_a_disk_that_fills_at_any_point(sandbox):
    edits = [
        ("install", "gemini", "opencode"),
        ("supersede", "0001-queue", "0002-stream"),
        ("mv", "docs/guide.md", "handbook/guide.md"),
        ("reflect", "--apply"),
    ]

    def prepared():
        shutil.rmtree(sandbox / "project", ignore_errors=True)
        return checkout.furnished(sandbox / "project")

    def trial():
        mount("-t", "tmpfs", "-o", "size=2m", "small", sandbox.root)
        random, right, after = Random(0), checkout.answers(prepared()), {}
        for edit in times(edits[1:2], edits * 25):
            if edit not in after:
                checkout.said(project := prepared(), *edit)
                after[edit] = project.snapshot()
            before = (project := prepared()).snapshot()
            if random.random() < 0.5:
                checkout.answers(project)
            fill_disk(sandbox, random)

            assert checkout.answers(project) == right
            status, *said = checkout.said(project, *edit)
            assert status == 0 or "No space left" in "".join(said), said
            assert {*project.snapshot().values()} <= {*before.values(), *after[edit].values()}
            (sandbox / "ballast").unlink()
            assert checkout.said(project, *edit)[0] == 0
            assert project.snapshot() == after[edit]

    with_own_mounts(trial, sandbox.root)


def test_a_read_only_repository_gives_the_same_answers(sandbox):
    project = checkout.furnished(sandbox.root)
    right = checkout.answers(project)
    for folder in ("state", "db"):
        shutil.rmtree(project / ".kmd" / folder)

    def trial():
        mount("-o", "remount,bind,ro", project.root)
        assert checkout.answers(project) == right

    with_own_mounts(trial, project.root)


@pytest.mark.parametrize("has_index", [True, False])
def test_a_read_only_checkout_and_state_folder_still_answer(vault, has_index, monkeypatch):
    fill(vault, Random(0), 20)
    vault.write("notes/held.md", page("walrus"))
    if has_index:
        ask(vault, id)
    vault.write("notes/held.md", page("narwhal [[nowhere]]"))
    vault.write("notes/new.md", page("beluga"))

    def trial():
        mount("-o", "remount,bind,ro", vault.root)
        os.chdir(vault.root)
        assert found(vault, "beluga") == ["notes/new.md"]
        assert found(vault, "walrus") == ["notes/held.md"] * has_index
        assert "dangling-link" in "".join(run("validate")[1:])
        assert "cannot write the index" in run("sync")[2]
        assert "Read-only file system" in run("remember", "It is cold.")[2]
        assert succeed("prime", "shop")
        with Server(vault) as server:
            assert server.found("beluga") == ["notes/new.md"]
        # A process that stays reads no page a second time.
        monkeypatch.setattr(check, "read_bytes", None)
        assert found(vault, "beluga") == ["notes/new.md"]

    with_own_mounts(trial, vault.root)


def test_a_state_folder_that_cannot_be_made_is_not_waited_for(sandbox, monkeypatch):
    sandbox.write("vault.yaml", CONFIG)
    sandbox.write("notes/a.md", page("walrus"))
    monkeypatch.setenv("KMD_HOME", "/proc/self/nowhere")
    assert "No such file" in run("sync", sandbox.root)[2]
    assert found(sandbox, "walrus") == ["notes/a.md"]


def watched(vault, watcher):
    paths = "SELECT path, body FROM pages JOIN versions USING (id)"
    return ask(vault, lambda snapshot: dict(snapshot.db.execute(paths)), walk=watcher.walk)


def test_a_watcher_sees_an_edit_that_keeps_the_size_and_time(vault):
    file = vault.write("notes/a.md", page(word(0)))
    before = file.stat()
    with closing(Watcher(str(vault.root))) as watcher:
        for turn in range(times(30, 999)):
            file.write_text(page(word(turn)), encoding="utf-8")
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
            assert watched(vault, watcher) == {"notes/a.md": f"{word(turn)}\n"}


def test_a_watcher_whose_queue_overflows_misses_nothing(vault):
    """A stopped server reads no event, so the kernel's queue fills and the last edit's is dropped."""
    with open("/proc/sys/fs/inotify/max_queued_events", encoding="ascii") as setting:
        capacity = int(setting.read())
    if capacity > 100_000:
        pytest.skip("this machine's event queue is too long to fill")
    vault.write("notes/quiet/a.md", page("walrus"))
    noisy = [os.open(vault.write(f"notes/{name}.log", ""), os.O_WRONLY) for name in "ab"]
    with Server(vault) as server:
        assert server.found("walrus") == server.found("walrus") == ["notes/quiet/a.md"]
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        for turn in range(capacity + 100):
            os.write(noisy[turn % 2], b".")
        vault.write("notes/quiet/a.md", page("narwhal"))
        server.process.send_signal(signal.SIGCONT)
        assert server.found("narwhal") == ["notes/quiet/a.md"]
    for descriptor in noisy:
        os.close(descriptor)


def test_a_watcher_that_cannot_start_walks(vault, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "schedule", refuse)
    with closing(Watcher(str(vault.root))) as watcher:
        for text in ("walrus", "narwhal"):
            vault.write("notes/a.md", page(text))
            assert watched(vault, watcher) == {"notes/a.md": f"{text}\n"}


def test_a_marker_that_a_killed_server_left_is_removed(vault):
    vault.write(".kmd-marker-0123456789ab", "")
    with closing(Watcher(str(vault.root))) as watcher:
        watcher.walk(load_config(str(vault.root)))
    assert (set(vault.snapshot()), indexed(vault)) == ({"vault.yaml"}, [])
