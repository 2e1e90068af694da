"""A held page keeps a last valid version only if this branch had it."""

import pytest

from tests.inspecting import brief, found
from tests.support import page

BROKEN = page("narwhal [[nowhere]]")


@pytest.fixture(params=["\n", "\r\n"], ids=["lf", "crlf"])
def save(vault, request):
    """Writes the page, and commits it if told to. `main` starts with a valid one."""

    def write(text, commit=False):
        vault.write("notes/a.md", text.replace("\n", request.param))
        if commit:
            vault.git("add", "vault.yaml", "notes")
            vault.git("commit", "-qm", "Edit")

    vault.git("init", "-qb", "main")
    vault.git("config", "core.autocrlf", str(request.param == "\r\n"))
    write(page("otter"), commit=True)
    return write


@pytest.mark.parametrize("is_broken_by_hand", [False, True])
def test_another_branch_lends_no_words(vault, save, is_broken_by_hand):
    vault.git("checkout", "-qb", "topic")
    save(page("walrus"), commit=True)
    vault.git("checkout", "-q", "main")
    if not is_broken_by_hand:
        save(BROKEN, commit=True)
    vault.git("checkout", "-q", "topic")
    assert found(vault, "walrus") == ["notes/a.md"]
    vault.git("checkout", "-q", "main")
    save(BROKEN)
    assert brief(vault) == ["error notes/a.md:6 dangling-link"]
    assert found(vault, "walrus") == []
    save(page("narwhal"))
    assert found(vault, "narwhal") == ["notes/a.md"]


def test_nor_does_a_draft_that_was_made_on_it(vault, save):
    save(BROKEN, commit=True)
    vault.git("checkout", "-qb", "topic")
    save(page("walrus"))
    assert found(vault, "walrus") == ["notes/a.md"]
    save(page("walrus, reworded"), commit=True)
    vault.git("checkout", "-q", "main")
    assert found(vault, "walrus") == []


def test_a_version_from_this_branchs_history_is_kept(vault, save):
    assert found(vault, "otter") == ["notes/a.md"]
    vault.git("checkout", "-qb", "topic")
    save(BROKEN, commit=True)
    assert found(vault, "otter") == ["notes/a.md"]


def test_an_uncommitted_version_is_kept_through_an_ordinary_edit(vault, save):
    save(page("walrus"))
    assert found(vault, "walrus") == ["notes/a.md"]
    vault.git("checkout", "-qb", "topic")
    save(BROKEN)
    assert found(vault, "walrus") == ["notes/a.md"]
    save(BROKEN, commit=True)
    assert found(vault, "walrus") == ["notes/a.md"]
