"""`kill -9` in the middle of each command that writes, and then the same command again."""

import os
import re
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from kmd.config.state import index_path
from kmd.system.files import write_atomically, write_if_unchanged
from kmd.system.parallel import PARALLEL_THRESHOLD
from tests.inspecting import ask, found
from tests.support import CONFIG, Sandbox, adr, page
from tests.trials.support import Fork, assert_index_is_right, fill, note, run, succeed, times, word

KILLS = times(6, 200)
COMMANDS = {
    "new": ["new", "adr", "Cache less", "--scope", "shop"],
    "mv": ["mv", "retry", "notes/net/policy.md"],
    "mv a folder": ["mv", "notes/http", "notes/network"],
    "mv --merge": ["mv", "retries", "retry", "--merge"],
    "supersede": ["supersede", "adr-old", "adr-new"],
    "validate --fix": ["validate", "--fix"],
    "remember": ["remember", "The gauge reads high."],
    "remember --id": ["remember", "The tide is out.", "--id", "tide"],
    "reflect --apply": ["reflect", "--apply"],
    "init": ["init", "fresh", "--yes"],
    "init --local": ["init", "--local", "--yes"],
    "init --adopt": ["init", "--adopt", "docs"],
    "init --upgrade": ["init", "--upgrade", "--apply"],
    "install claude": ["install", "claude"],
    "install codex": ["install", "codex", "--user"],
    "uninstall": ["uninstall", "claude"],
    "config set": ["config", "set", "default_vault", "."],
}
EFFECTS = {
    "open",
    "write",
    "flush",
    "fsync",
    "replace",
    "rename",
    "link",
    "unlink",
    "mkdir",
    "chmod",
    "utime",
}


def furnish(root, name):
    vault = Sandbox(root)
    vault.write("home/.kmd/config.yaml", "# Mine.\n")
    vault.write("docs/guide.md", "# Guide\n")
    if name in ("init", "init --local", "init --adopt"):
        vault.git("init", "-q")
        return vault
    vault.with_vault(f"# Ours.\n{CONFIG}")
    if "install" in name:
        vault.write(".claude/settings.json", '{"model": "mine"}\n')
        vault.write(".mcp.json", '{"mcpServers": {"other": {"command": "other"}}}\n')
        vault.write("home/.codex/config.toml", "# Mine.\n")
        if name == "uninstall":
            in_vault(vault, succeed, "install", "claude").result()
        return vault
    vault.write("notes/http/retry.md", page("Three tries. [back](../user0.md)"))
    vault.write("notes/http/retries.md", page("With jitter."))
    for number in range(3):
        body = f"{word(number)} [[retry]] [[retries]] [x](http/retry.md)"
        vault.write(f"notes/user{number}.md", page(body, tags="[authentication]" if "fix" in name else "[a]"))
        vault.write(f"notes/mem{number}.md", page(word(9, number), memory="fact", stale_after="2026-01-03"))
    vault.write("notes/mem-tide.md", page("The tide is in.", memory="fact", id="tide"))
    for slug in ("adr-old", "adr-new"):
        vault.write(f"projects/shop/adr/{slug}.md", adr(slug))
    return vault


def texts(vault):
    """Every file, less what differs from run to run."""
    settings = (vault / path for path in ("home/.kmd/config.yaml", ".kmd/config.yaml", ".kmd/.gitignore"))
    files = vault.snapshot() | {str(file): file.read_bytes() for file in settings if file.exists()}
    return {
        re.sub(r"-[0-9a-f]{6}\.md$", ".md", path): re.sub(rb"\d{4}-\d\d-\d\dT[\d:]+Z", b"NOW", content)
        for path, content in files.items()
        if not path.endswith(".tmp")
    }


def in_vault(vault, function, *arguments):
    def enter():
        os.chdir(vault.root)
        os.environ["HOME"] = str(vault / "home")
        return function(*arguments)

    return Fork(enter)


def stepping(arguments, fatal_step=None):
    """Runs a command, and dies on return from one of its calls that touch the disk. Gives their count."""
    steps, started, is_at_stake = 0, time.monotonic(), arguments == ["sync"]

    def watch(frame, event, function):
        nonlocal steps, is_at_stake
        # Until its first write, an edit has only refreshed the index.
        is_at_stake |= frame.f_code.co_name in (write_atomically.__name__, write_if_unchanged.__name__)
        if is_at_stake and event == "c_return" and touches_the_disk(frame, function):
            if fatal_step is not None and steps >= fatal_step:
                os.kill(os.getpid(), signal.SIGKILL)
            steps += 1

    threading.setprofile(watch)
    sys.setprofile(watch)
    succeed(*arguments)
    sys.setprofile(None)
    return steps, time.monotonic() - started


def touches_the_disk(frame, function):
    is_kmds = frame.f_globals["__name__"].startswith(
        ("kmd.edit", "kmd.index", "kmd.system", "pathlib", "shutil")
    )
    return is_kmds and function.__name__ in EFFECTS and not isinstance(function.__self__, str | bytes)


def was_killed(vault, arguments, random, steps, seconds):
    """Most kills follow a call, which finds the narrowest gap. The rest go by the clock, into C too."""
    if random.random() < 0.75:
        process = in_vault(vault, stepping, arguments, random.randrange(steps))
    else:
        process = in_vault(vault, succeed, *arguments)
        time.sleep(random.uniform(0, seconds))
        os.kill(process.pid, signal.SIGKILL)
    status, report = process.wait()
    assert status <= 0, report
    return status == -signal.SIGKILL


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_writer_loses_no_text_and_the_next_run_finishes(tmp_path, name, monkeypatch):
    arguments, random, outcomes = COMMANDS[name], Random(name), Counter()
    monkeypatch.chdir(furnish(tmp_path / "rehearsal", name).root)
    succeed(*arguments)  # so that each fork finds its modules loaded
    vault = furnish(tmp_path / "vault", name)
    before = texts(vault)
    steps, seconds = in_vault(vault, stepping, arguments).result()
    after = texts(vault)
    assert after != before
    while outcomes.total() < KILLS:
        shutil.rmtree(vault.root)
        furnish(vault.root, name)
        if not was_killed(vault, arguments, random, steps, seconds):
            seconds *= 0.8
            continue
        left = texts(vault)
        outcomes["untouched" if left == before else "finished" if left == after else "part way"] += 1
        assert {*left.values()} <= {*before.values(), *after.values()}, "a file is torn"
        assert all(is_kept(path, before, left, after) for path in before if "skills/" not in path)

        status, _, said = in_vault(vault, run, *arguments).result()
        assert status == 0 or left == after, said
        assert texts(vault) == after, said
        # A draft outlasts this only if it had just been linked to its real name.
        assert all(
            draft.stat().st_nlink > 1
            for draft in vault.root.rglob(".kmd-*.tmp")
            if "state" not in draft.parts
        )
        if (vault / "vault.yaml").exists():
            assert_index_is_right(vault)
    print(dict(outcomes))


def is_kept(path, before, left, after):
    """In its place, or moved whole, or in the page that it was to become part of."""
    body = before[path].rpartition(b"---\n")[2].strip().partition(b".")[0]
    return path in left or (path not in after and any(body in content for content in left.values()))


@pytest.mark.parametrize("start", ["with no index", "after edits"])
def test_a_killed_sync_leaves_an_index_that_the_next_command_can_use(vault, start, monkeypatch):
    monkeypatch.setattr("kmd.system.parallel.PARALLEL_THRESHOLD", 30)  # so that a first sync has workers
    random, pages, kills = Random(start), 70, 0
    fill(vault, random, pages)

    def prepare():
        if start == "with no index":
            shutil.rmtree(Path(index_path(str(vault.root))).parent, ignore_errors=True)
        for number in random.sample(range(pages), 20):
            vault.write(f"notes/{number % 7}/n{number}.md", note(random, pages))
        vault.write("notes/own.md", page(word(1, kills)))

    succeed("sync", vault.root)
    prepare()
    steps, seconds = in_vault(vault, stepping, ["sync"]).result()
    while kills < KILLS:
        prepare()
        before = vault.snapshot()
        if was_killed(vault, ["sync"], random, steps, seconds):
            assert found(vault, word(1, kills)) == ["notes/own.md"]
            assert_index_is_right(vault)
            assert vault.snapshot() == before
            kills += 1
        else:
            seconds *= 0.9


def running_in(session):
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session, *_ = status.read_bytes().rpartition(b")")[2].split()
            if int(its_session) == session and state != b"Z":
                yield status.parent.name


def test_workers_end_with_a_killed_parent_and_leave_the_lock_free(vault):
    for number in range(PARALLEL_THRESHOLD):
        vault.write(f"notes/n{number}.md", page(f"{word(number)} {'.' * 20_000}"))  # more than a pipe holds
    parent = Fork(lambda: ask(vault, id, progress=lambda *_: os.kill(os.getpid(), signal.SIGKILL)))
    assert parent.wait()[0] == -signal.SIGKILL
    assert found(vault, word(7)) == ["notes/n7.md"]
    for _ in range(6000):
        if not (workers := list(running_in(parent.pid))):
            break
        time.sleep(0.01)
    assert not workers
