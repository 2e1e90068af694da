"""What macOS and Windows do differently, acted out on this system."""

import ntpath
import os
import sys
import time
from types import SimpleNamespace

import pytest

from kmd.config.settings import load_config
from kmd.hooks.session import file_name
from kmd.shell import commands
from kmd.system import files, paths
from kmd.vault import walk
from tests.project import answer, gate
from tests.support import page


def pretend(monkeypatch, module, platform):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))


@pytest.fixture
def windows_paths(monkeypatch):
    for module in (paths, commands):
        monkeypatch.setattr(module, "os", SimpleNamespace(path=ntpath, sep="\\"))


@pytest.fixture
def mac(monkeypatch):
    """A symlink to a name that differs only in case stands for the disk's own indifference."""
    if sys.platform != "linux":
        pytest.skip("asks /proc what macOS would answer")
    import fcntl

    def stored_path(descriptor, command, room):
        return os.fsencode(os.readlink(f"/proc/self/fd/{descriptor}")).ljust(len(room), b"\0")

    pretend(monkeypatch, paths, "darwin")
    os_path = SimpleNamespace(**vars(os.path) | {"realpath": os.path.abspath})
    monkeypatch.setattr(paths, "os", SimpleNamespace(**vars(os) | {"path": os_path}))
    monkeypatch.setattr(fcntl, "F_GETPATH", 50, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", stored_path)


def test_a_gate_holds_whatever_the_letter_case_of_a_path(project, mac):
    project.triggers(gate(writes=["dist/**"]))
    project.write("dist/old.js", "")
    (project / "Dist").symlink_to("dist")
    (typed := project.root.with_name("PROJECT")).symlink_to("project")
    for line in ("touch Dist/new.js", "rm Dist/old.js"):
        assert answer(project.shell(line, cwd=str(typed)))["decision"] == "deny"
    assert not project.shell("touch distant.js", cwd=str(typed)).stdout


def test_another_name_of_a_file_is_not_taken_for_its_spelling(sandbox, mac):
    (sandbox / "b").symlink_to(sandbox.write("a", ""))
    assert paths.real(str(sandbox / "b")) == str(sandbox / "b")


def test_an_ignored_page_stays_out_though_git_composes_its_accents(vault, monkeypatch):
    pretend(monkeypatch, walk, "darwin")
    vault.git("init", "-q")
    monkeypatch.setattr(walk.Library, "ignored", lambda self: frozenset({"docs/\xe9.md", "docs/\xf6/"}))
    vault.configure('library: ["docs/**"]\n')
    for name in ("e\u0301", "o\u0308/a", "kept"):
        vault.write(f"docs/{name}.md", page())
    marks = walk.walk(load_config(str(vault.root))).fingerprints()
    assert [path for path, mark in marks.items() if mark.startswith(walk.LIBRARY)] == ["docs/kept.md"]


def test_a_path_on_another_drive_is_outside(windows_paths):
    assert paths.relative(r"c:\vault\notes\a.md", r"C:\vault") == "notes/a.md"
    assert paths.relative(r"D:\vault\notes\a.md", r"C:\vault") == "../D:/vault/notes/a.md"


@pytest.mark.parametrize("word", ["/c/shop/dist", "C:/shop/dist", r"C:\shop\dist", "../shop/dist"])
def test_each_spelling_of_a_windows_path_names_one_place(windows_paths, word):
    assert commands.Command(["rm"], r"C:\blog").locate(word) == r"C:\shop\dist"


@pytest.mark.parametrize("word", ["npm.cmd", "npm.exe", r"C:\Program Files\nodejs\npm.cmd"])
def test_a_windows_program_goes_by_its_bare_name(word):
    assert "npm publish" in commands.Command([word, "publish"], None).spellings()


@pytest.mark.parametrize("name", ["con", "NUL", "aux.rules", "com1", "ends.", "..", ""])
def test_a_state_file_has_a_name_that_windows_can_hold(name):
    kept = file_name(name)
    assert kept != name
    assert not paths.is_device(kept)
    assert not kept.endswith(".")


def test_a_write_waits_for_a_reader_on_windows(sandbox, monkeypatch):
    pretend(monkeypatch, files, "win32")
    refusals, replace = [PermissionError()] * 3, os.replace

    def refusing(old, new):
        if refusals:
            raise refusals.pop()
        replace(old, new)

    monkeypatch.setattr(os, "replace", refusing)
    assert files.write_if_unchanged(sandbox.write("a.md", "old"), b"old", b"new")
    assert (sandbox.snapshot(), refusals) == ({"a.md": b"new"}, [])


def test_only_an_old_draft_is_swept_on_windows(sandbox, monkeypatch):
    pretend(monkeypatch, files, "win32")
    live, dead = (sandbox.write(f".kmd-{process}-{'0' * 12}.tmp", "") for process in (1, 2))
    os.utime(dead, (time.time() - 3600,) * 2)
    files.write_atomically(sandbox / "a.md", b"")
    assert (live.exists(), dead.exists()) == (True, False)
