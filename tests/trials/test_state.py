"""Damage to what lies under `.kmd/state`: caches, sessions, the last valid gates and an edit's journal."""

import json
import shutil
from contextlib import suppress
from random import Random

import pytest

from kmd.edit.transaction import Journal
from kmd.system.cache import code_key
from tests.trials import checkout
from tests.trials.checkout import answers, is_calm, said, working
from tests.trials.support import misshapen, times

CACHES = {"code", "config", "drift", "drifted", "governors", "history", "page", "verdicts", "walk"}


def truncated(file, random):
    file.write_bytes(file.read_bytes()[: random.randrange(file.stat().st_size + 1)])


def overwritten(file, random):
    file.write_bytes(random.choice([random.randbytes, bytes])(file.stat().st_size or 40))


def with_one_byte_changed(file, random):
    """Late in the file and to a letter or digit, so that it often stays JSON."""
    content = bytearray(file.read_bytes() or b" ")
    content[random.randrange(len(content) // 3, len(content))] = random.choice(b"0123abc")
    file.write_bytes(content)


def of_the_wrong_shape(file, random):
    head, newline, last = file.read_bytes().rpartition(b"\n")
    with suppress(ValueError):
        file.write_bytes(head + newline + json.dumps(misshapen(json.loads(last), random)).encode())


def deleted(file, random):
    file.unlink()


def deleted_with_its_folder(file, random):
    shutil.rmtree(file.parent)


DAMAGE = [truncated, overwritten, with_one_byte_changed, of_the_wrong_shape, deleted, deleted_with_its_folder]


def damage_some(folder, damage, random):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    for file in random.sample(files, min(len(files), random.choice([1, 3, len(files)]))):
        if file.exists():
            damage(file, random)


@pytest.fixture
def project(tmp_path):
    return checkout.furnished(tmp_path / "project")


def test_a_damaged_cache_changes_no_answer(project):
    right, random, folder = answers(project), Random(0), project / ".kmd/state/cache"
    assert ("drifted" in right[4][1], "draft.md" in right[4][1]) == (True, False)
    assert {file.name.partition("-")[0] for file in folder.iterdir()} >= CACHES
    for damage in DAMAGE * times(1, 40):
        damage_some(folder, damage, random)
        code_key.cache_clear()  # as in a new process
        assert answers(project) == right, damage.__name__


def test_a_damaged_session_keeps_its_gates_and_harms_no_other(project):
    checkout.worktree(project, "side")
    answers(project)
    right, random = working(project, "first"), Random(0)
    assert all(rule in str(right) for rule in ("test-first!", "no-debugger!", "changelog!", "total_price"))
    for turn, damage in enumerate(times([overwritten, deleted], DAMAGE * 20)):
        folder = project / f".kmd/state/hook/s{turn}"
        outputs = working(project, folder.name, lambda: damage_some(folder, damage, random))  # noqa: B023
        assert all(map(is_calm, outputs)), (damage.__name__, outputs)
        assert outputs[-1] == right[-1]
    assert working(project, "last") == right


def test_the_committed_gates_stand_in_for_damaged_last_valid_ones(project):
    valid, random = project.read("vault/vault.yaml"), Random(0)
    for turn, damage in enumerate(DAMAGE * times(1, 40)):
        project.write("vault/vault.yaml", f"{valid}# {turn}\n")
        assert project.config
        project.write("vault/vault.yaml", f"{valid}[")
        damage(next((project / ".kmd/state").glob("last-valid-*")), random)
        output = project.shell("git push --force", session_id=f"s{turn}")
        assert "no-force!" in (output.stdout or ""), (damage.__name__, output)


def test_a_damaged_journal_changes_no_text_and_stops_no_edit(project, monkeypatch):
    random, before = Random(0), project.snapshot()
    folder = Journal(str(project / "vault")).folder
    for damage in DAMAGE * times(1, 40):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
            patch.setattr("kmd.edit.transaction._write_all", lambda *_: 1 / 0)
            said(project, "supersede", "0001-queue", "0002-stream")
        damage(folder / "journal.json", random)
        assert said(project, "supersede", "0001-queue", "0002-stream")[0] == 0, damage.__name__
        assert "Superseded by" in project.read("docs/adr/0001-queue.md")
        changed = {path for path, _ in before.items() ^ project.snapshot().items()}
        assert changed == {"docs/adr/0001-queue.md", "docs/adr/0002-stream.md"}
        assert all(project.read(path).endswith(checkout.FILES[path][-40:]) for path in changed)
        project.git("checkout", "-q", ".")
