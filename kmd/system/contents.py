"""Read files as a commit, or the index, has them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from kmd.system.git import Unknown, start

LARGEST_FILE = 2**21  # bytes. A larger one is data, or generated.
_CHUNK = 2**20
_AT_ONCE = 60  # ids, which fit in the smallest pipe, so that asking never blocks


class Contents:
    """Reads any number of committed files through one git process. Close it after use."""

    def __init__(self, top: str, largest: float = LARGEST_FILE) -> None:
        self._process, self._largest = start(top, "cat-file", "--batch"), largest
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def read(self, commit: str, path: str) -> bytes | None:
        """Return a file as a commit has it, or with no commit as it is staged. None if it is not there."""
        return self.blob(f"{commit or ':0'}:{path}")

    def has(self, commit: str, path: str) -> bool:
        """Whether a commit has a file or a folder."""
        return self._object(f"{commit}:{path}") is not None

    def blob(self, name: str) -> bytes | None:
        """Return an object's content. A file that is too large gives a line that stands for it."""
        kind, content = self._object(name) or (b"", b"")
        return content if kind == b"blob" else None

    def blobs(self, ids: list[str]) -> Iterator[bytes | None]:
        """Yield many files' contents, without a round trip for each. Read them all before any other call."""
        for first in range(0, len(ids), _AT_ONCE):
            self._ask(batch := ids[first : first + _AT_ONCE])
            for _ in batch:
                yield found[1] if (found := self._answer()) else None

    def _object(self, name: str) -> tuple[bytes, bytes] | None:
        if "\n" in name or "\r" in name:
            return None
        self._ask([name])
        return self._answer()

    def _ask(self, names: list[str]) -> None:
        with suppress(OSError):  # git has ended, which the answer shows
            os.write(self._input.fileno(), os.fsencode("\n".join(names)) + b"\n")

    def _answer(self) -> tuple[bytes, bytes] | None:
        if not (header := self._output.readline()):
            raise Unknown("git cannot read a file of an earlier commit, as in a partial clone")
        if not header.split()[-1].isdigit():
            return None
        _, kind, written = header.split()
        if (size := int(written)) > self._largest:
            for done in range(0, size + 1, _CHUNK):
                self._output.read(min(_CHUNK, size + 1 - done))
            return kind, b"\0" + header
        return kind, self._output.read(size + 1)[:-1]

    def close(self) -> None:
        self._process.communicate()
