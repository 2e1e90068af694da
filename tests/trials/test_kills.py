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
from functools import partial
from itertools import accumulate
from pathlib import Path
from random import Random

import pytest

from kmd.config.state import index_path
from kmd.system.files import write_atomically, write_if_unchanged
from kmd.system.parallel import PARALLEL_THRESHOLD
from tests.inspecting import ask, found
from tests.support import CONFIG, Sandbox, adr, page
from tests.trials import checkout
from tests.trials.support import Fork, assert_index_is_right, fill, note, run, succeed, times, word

KILLS = times(3, 100)
OTHERS = ["gemini", "qwen", "copilot", "opencode", "cursor", "vscode", "kiro"]
IN_A_CHECKOUT = {
    "new, a team's record": ["new", "adr", "Cache less"],
    "supersede, a team's record": ["supersede", "0001-queue", "0002-stream"],
    "mv a library page": ["mv", "docs/guide.md", "handbook/guide.md"],
    "reflect --apply, a moved file": ["reflect", "--apply"],
    "init --local, with docs and an ignored folder": ["init", "--local", "--yes"],
    "init --upgrade, with an ignored folder": ["init", "--upgrade", "--apply"],
}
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
    "install the others": ["install", *OTHERS],
    "install the others --user --no-skills": ["install", *OTHERS, "--user", "--no-skills"],
    "uninstall the others": ["uninstall", *OTHERS],
    "config set": ["config", "set", "default_vault", "."],
} | IN_A_CHECKOUT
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
    if name in IN_A_CHECKOUT:
        project = checkout.furnished(root)
        if name.startswith("init"):
            project.write(".gitignore", project.read(".gitignore") + "temp*/\nnotes/\n")
        if "--local" in name:
            for folder in ("vault", ".kmd"):
                shutil.rmtree(project / folder)
        return project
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
        for path in (".gemini/settings.json", "opencode.json", "home/.qwen/settings.json"):
            vault.write(path, '{\n  // Mine.\n  "theme": "dark"\n}\n')
        if name.startswith("uninstall"):
            in_vault(vault, succeed, "install", *COMMANDS[name][1:]).result()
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


def stepping(work, is_edit, fatal_step=None):
    """Does the work, and dies on return from one of its calls that touch the disk. Gives their count."""
    steps, started, is_at_stake = 0, time.monotonic(), not is_edit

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
    work()
    sys.setprofile(None)
    return steps, time.monotonic() - started


def touches_the_disk(frame, function):
    is_kmds = frame.f_globals.get("__name__", "").startswith(
        ("kmd.edit", "kmd.hooks", "kmd.index", "kmd.setup", "kmd.system", "pathlib", "shutil")
    )
    return is_kmds and function.__name__ in EFFECTS and not isinstance(function.__self__, str | bytes)


def was_killed(vault, work, is_edit, random, steps, seconds):
    """Most kills follow a call, which finds the narrowest gap. The rest go by the clock, into C too."""
    if random.random() < 0.75:
        process = in_vault(vault, stepping, work, is_edit, random.randrange(steps))
    else:
        process = in_vault(vault, lambda: work() and None)
        time.sleep(random.uniform(0, seconds))
        os.kill(process.pid, signal.SIGKILL)
    status, report = process.wait()
    assert status <= 0, report
    return status == -signal.SIGKILL


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_writer_loses_no_text_and_the_next_run_finishes(tmp_path, name, monkeypatch):
    arguments, random, outcomes = COMMANDS[name], Random(name), Counter()
    monkeypatch.chdir(furnish(tmp_path / "rehearsal", name).root)
    work = partial(succeed, *arguments)
    work()  # so that each fork finds its modules loaded
    vault = furnish(tmp_path / "vault", name)
    before = texts(vault)
    steps, seconds = in_vault(vault, stepping, work, True).result()
    after = texts(vault)
    assert after != before
    is_slow = name in IN_A_CHECKOUT or "others" in name
    while outcomes.total() < (times(1, 50) if is_slow else KILLS):
        shutil.rmtree(vault.root)
        furnish(vault.root, name)
        if not was_killed(vault, work, True, random, steps, seconds):
            seconds *= 0.8
            continue
        left = texts(vault)
        outcomes["untouched" if left == before else "finished" if left == after else "part way"] += 1
        growing = accumulate(after.get("vault/.gitignore", b"").splitlines(keepends=True))  # a line at a time
        whole = {*before.values(), *after.values(), *growing}
        assert {*left.values()} <= whole, "a file is torn"
        theirs = (path for path in before if not (arguments[0] == "uninstall" and path not in after))
        assert all(is_kept(path, before, left, after) for path in theirs if "skills/" not in path)

        status, _, said = in_vault(vault, run, *arguments).result()
        assert status == 0 or left == after, said
        assert texts(vault) == after, said
        # A draft outlasts this only if it had just been linked to its real name.
        assert all(
            draft.stat().st_nlink > 1
            for draft in vault.root.rglob(".kmd-*.tmp")
            if "state" not in draft.parts
        )
        for config in (vault / "vault.yaml", vault / "vault/vault.yaml"):
            if config.exists():
                assert_index_is_right(Sandbox(config.parent))
    print(dict(outcomes))


def is_kept(path, before, left, after):
    """In its place, or moved whole, or in the page that it was to become part of."""
    body = re.split(rb"[.(]", before[path].rpartition(b"---\n")[2].strip())[0]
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

    work = partial(succeed, "sync", vault.root)
    work()
    prepare()
    steps, seconds = in_vault(vault, stepping, work, False).result()
    while kills < KILLS:
        prepare()
        before = vault.snapshot()
        if was_killed(vault, work, False, random, steps, seconds):
            assert found(vault, word(1, kills)) == ["notes/own.md"]
            assert_index_is_right(vault)
            assert vault.snapshot() == before
            kills += 1
        else:
            seconds *= 0.9


@pytest.mark.parametrize("name", ["a session", "the reading commands"])
def test_a_killed_reader_leaves_state_that_gives_the_same_answers(tmp_path, name):
    project, random, kills = checkout.furnished(tmp_path / "project"), Random(name), 0
    checkout.worktree(project, "side")
    right, session = checkout.answers(project), checkout.working(project, "first")
    work = (
        partial(checkout.working, project, "s") if name == "a session" else partial(checkout.answers, project)
    )
    shutil.rmtree(project / ".kmd/state")
    steps, seconds = in_vault(project, stepping, work, False).result()
    while kills < times(1, 50):
        for folder in ("state", "db")[: random.choice([1, 2])]:
            shutil.rmtree(project / ".kmd" / folder, ignore_errors=True)
        if not was_killed(project, work, False, random, steps, seconds):
            seconds *= 0.8
            continue
        project.write("src/cart.py", checkout.FILES["src/cart.py"])
        assert checkout.answers(project) == right
        resumed = checkout.working(project, "s")
        assert not any(output.stderr for output in resumed)
        assert resumed[-1] == session[-1]
        assert project.git("status", "--porcelain") == ""
        kills += 1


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
