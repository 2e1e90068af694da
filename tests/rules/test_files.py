import errno
import os

from kmd.vault.parse import MAX_PAGE_BYTES
from tests.inspecting import brief, found, indexed
from tests.support import page


def test_nothing_in_a_content_domain_is_dropped_in_silence(vault, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text(page("walrus"))
    vault.write("notes/fine.md", page())
    vault.write("notes/SHOUT.MD", page())
    vault.write("notes/.draft.md", "")
    vault.write("notes/huge.md", page("x" * MAX_PAGE_BYTES))
    vault.write(os.fsdecode(b"notes/caf\xe9.md"), page())
    (vault / "notes/link.md").symlink_to(tmp_path / "outside/secret.md")
    (vault / "notes/loop").symlink_to(".")
    (vault / "research").symlink_to(tmp_path / "outside")
    os.mkfifo(vault / "notes/pipe.md")
    assert brief(vault) == [
        "warning notes/SHOUT.MD:1 not-indexed",
        "warning notes/caf\udce9.md:1 not-indexed",
        "error notes/huge.md:1 page-too-large",
        "warning notes/link.md:1 not-a-file",
        "warning notes/loop:1 not-a-file",
        "warning notes/pipe.md:1 not-a-file",
        "warning research:1 not-a-file",
    ]
    assert indexed(vault) == ["notes/fine.md"]
    assert len(vault.json("validate", "--format", "json", status=1)["findings"]) == 7


def test_what_is_unreadable_is_not_deleted(vault, monkeypatch):
    vault.write("notes/locked/a.md", page("walrus"))
    vault.write("notes/b.md", page("[[a]] narwhal"))
    assert len(indexed(vault)) == 2
    vault.write("notes/b.md", page("[[a]] beluga"))
    real_open = os.open

    # Permissions do not stop root, who runs these tests in containers.
    def refusing(path, *arguments):
        if str(path).endswith(("locked/", "b.md")):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing)
        assert brief(vault) == ["error notes/b.md:1 unreadable", "error notes/locked/:1 unreadable"]
        assert sorted(found(vault, "walrus narwhal")) == ["notes/b.md", "notes/locked/a.md"]
    assert brief(vault) == []
    assert found(vault, "beluga") == ["notes/b.md"]
