"""A checkout's whole history, cached and extended by what is new, and the files' contents at any commit."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, Any, cast

from kmd.system.cache import Cached
from kmd.system.git import Checkout, Unknown, start

ADDED, DELETED = "A", "D"
LARGEST_FILE = 2**21  # bytes. A larger one is data, or generated.
_CHUNK = 2**20
_AT_ONCE = 60  # ids, which fit in the smallest pipe, so that asking never blocks


class History:
    """Commits are numbered, each after its parents. The cache keeps those of other branches too."""

    def __init__(self, checkout: Checkout, state: str) -> None:
        self._checkout = checkout
        self._ancestry: dict[int, bytearray] = {}
        self._renames: dict[int, dict[str, str]] = {}
        entry = Cached(state, "history", checkout.top)
        self.ids: list[str]
        self.parents: list[list[int]]
        self.times: list[int]  # the author's, which a rebase keeps
        self._changes: dict[str, str]  # by path, such as "A3 M7 D9"; text is quicker to load than lists
        stored: list[Any] = entry.read() or [None, [], [], [], {}]
        known, self.ids, self.parents, self.times, self._changes = stored
        if checkout.head and known != checkout.head:
            self._extend(checkout.head, known)
            entry.write([checkout.head, self.ids, self.parents, self.times, self._changes])
        self.head = self.ids.index(checkout.head) if checkout.head else None

    @property
    def paths(self) -> Iterable[str]:
        """Every file that there has been."""
        return self._changes.keys()

    def changes(self, path: str, at: int | None = None) -> list[tuple[int, str]]:
        """List the commits that changed a file, each with git's letter, the newest first."""
        at = self.head if at is None else at
        if at is None:
            return []
        found = ((int(each[1:]), each[0]) for each in reversed(self._changes.get(path, "").split()))
        return [change for change in found if self.is_ancestor(change[0], at)]

    def is_ancestor(self, commit: int, of: int) -> bool:
        """A commit counts as its own ancestor."""
        if commit >= of:
            return commit == of
        if of not in self._ancestry:
            reached = self._ancestry[of] = bytearray(of + 1)
            reached[of] = 1
            for each in range(of, -1, -1):
                if reached[each]:
                    for parent in self.parents[each]:
                        reached[parent] = 1
        return bool(self._ancestry[of][commit])

    def last_before(self, moment: float, commit: int | None) -> int | None:
        """Follow first parents from a commit to the first that was made by a given time."""
        while commit is not None and self.times[commit] > moment:
            commit = next(iter(self.parents[commit]), None)
        return commit

    def renames(self, commit: int) -> dict[str, str]:
        """Map the files that a commit moved to their new names."""
        if commit not in self._renames:
            found = {}
            if commit in self._deleting and self.parents[commit]:
                ends = self.ids[self.parents[commit][0]], self.ids[commit]
                found = {old: new for old, new in self._checkout.differences(*ends).items() if new}
            self._renames[commit] = {old: new for old, new in found.items() if old != new}
        return self._renames[commit]

    def lineage(self, path: str, at: int | None = None) -> Iterator[tuple[int, str, str]]:
        """Yield a file's commits across renames, newest first, each with its name after and before."""
        for commit, letter in self.changes(path, at):
            if letter != ADDED:
                yield commit, path, path
                continue
            former = next((old for old, new in self.renames(commit).items() if new == path), path)
            yield commit, path, former
            if former != path:
                yield from self.lineage(former, self.parents[commit][0])

    @cached_property
    def _deleting(self) -> set[int]:
        changes = (each for text in self._changes.values() if DELETED in text for each in text.split())
        return {int(each[1:]) for each in changes if each[0] == DELETED}

    def _extend(self, head: str, known: str | None) -> None:
        # The last head may have been rewritten and pruned since.
        excluded = ["--ignore-missing", f"^{known}"] if known and known.isalnum() else []
        numbers = {id: number for number, id in enumerate(self.ids)}
        added: dict[str, list[str]] = {}
        for header, files in self._checkout.log("%H %at %P", "--date-order", "--reverse", *excluded, head):
            id, time, *parents = header.split()
            if id in numbers:
                continue
            numbers[id] = number = len(self.ids)
            self.ids.append(id)
            self.times.append(int(time) if time.isdecimal() else 0)
            self.parents.append([numbers[parent] for parent in parents if parent in numbers])
            for path, letter in files.items():
                added.setdefault(path, []).append(f" {letter}{number}")
        for path, changes in added.items():
            self._changes[path] = self._changes.get(path, "") + "".join(changes)


class Contents:
    """Reads any number of committed files through one git process. Close it after use."""

    def __init__(self, top: str) -> None:
        self._process = start(top, "cat-file", "--batch")
        self._input, self._output = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )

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
        if (size := int(written)) > LARGEST_FILE:
            for done in range(0, size + 1, _CHUNK):
                self._output.read(min(_CHUNK, size + 1 - done))
            return kind, b"\0" + header
        return kind, self._output.read(size + 1)[:-1]

    def close(self) -> None:
        self._process.communicate()
