"""The record of a change in progress, from which the next writer finishes it, and of the last one made."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kmd.config.state import state_folder
from kmd.system.files import make_folder, replace_file, write_atomically


class JournalEntry(NamedTuple):
    command: Sequence[str]
    receipt: Sequence[str]
    move: tuple[str, str, int] | None  # from, to, and the inode of what moves
    changes: Sequence[tuple[str, bytes | None, bytes | None]]


class Journal:
    def __init__(self, root: str) -> None:
        self._root = root
        self.folder = Path(state_folder(root), f"edit-{os.stat(root).st_ino:x}")
        self.file, self._last = self.folder / "journal.json", self.folder / "last.json"

    def begin(self, entry: JournalEntry) -> None:
        make_folder(str(self.folder))
        record = json.dumps([self._identity(), *entry], default=lambda content: content.decode("latin-1"))
        write_atomically(self.file, record.encode())

    def pending(self) -> JournalEntry | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            identity, command, receipt, move, changes = json.loads(self.file.read_bytes())
            if identity == self._identity():
                texts = [(path, _bytes(before), _bytes(after)) for path, before, after in changes]
                return JournalEntry(command, receipt, move and tuple(move), texts)
        return None

    def abandon(self) -> None:
        self.file.unlink(missing_ok=True)

    def end(self, entry: JournalEntry) -> None:
        if entry.command:
            gone = [path for path, _, after in entry.changes if after is None]
            made = [path for path, _, after in entry.changes if after is not None][:1]
            places = ([entry.move[0]], [entry.move[1]]) if entry.move else (gone, made)
            replace_file(str(self._last), json.dumps([entry.command, entry.receipt, *places]).encode())
        self.abandon()

    def receipt_of(self, command: Sequence[str]) -> list[str] | None:
        """Return the receipt of the last move or merge, if it was this command and is not undone."""
        with suppress(OSError, ValueError, TypeError):
            last, receipt, gone, made = json.loads(self._last.read_bytes())
            if last == list(command) and all(map(self._exists, made)) and not any(map(self._exists, gone)):
                return list(receipt)
        return None

    def _exists(self, path: str) -> bool:
        """Whether a path exists in this very spelling, even on a disk that ignores letter case."""
        location = Path(self._root, path)
        return location.exists() and location.name in os.listdir(location.parent)

    def _identity(self) -> str:
        """Identify this journal's place, so that one that came with a clone or a copy is ignored."""
        return f"{self._root} {self.folder.stat().st_ino}"


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
