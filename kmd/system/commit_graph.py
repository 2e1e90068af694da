"""A checkout's whole history, cached and extended by what is new."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from kmd.system.cache import Cached
from kmd.system.diffs import moves
from kmd.system.git import Checkout

ADDED, DELETED = "A", "D"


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
                found = {old: new for old, new in moves(self._checkout, *ends).items() if new}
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
        return set(map(int, re.findall(rf"{DELETED}(\d+)", "".join(self._changes.values()))))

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
