"""One checkout, as drift reads it. Each part is loaded when it is first needed."""

from collections.abc import Iterable
from functools import cached_property

from kmd.code.files import Files
from kmd.code.source import is_code, words_in
from kmd.system.cache import Cached
from kmd.system.commit_graph import History
from kmd.system.contents import Contents
from kmd.system.git import Checkout


class Repository:
    def __init__(self, checkout: Checkout, state: str) -> None:
        self.checkout, self._state = checkout, state
        self.head = checkout.head or ""
        self._read: dict[str, bytes] = {}
        self._scanned: dict[str, set[bytes]] = {}

    @cached_property
    def history(self) -> History:
        return History(self.checkout, self._state)

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.checkout.top)

    @cached_property
    def blobs(self) -> dict[str, str]:
        return self.checkout.tree(self.head) if self.head else {}

    @cached_property
    def files(self) -> Files:
        return Files(self.blobs)

    @cached_property
    def all_files(self) -> Files:
        """Every file that there has been."""
        return Files(self.history.paths)

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, blob in self.blobs.items() if not blob]

    def read(self, commit: int, path: str) -> bytes | None:
        return self.contents.read(self.history.ids[commit], path)

    def at_head(self, path: str) -> bytes:
        if path not in self._read:
            self._read[path] = (self.blobs.get(path) and self.contents.blob(self.blobs[path])) or b""
        return self._read[path]

    def had(self, commit: int, path: str) -> bool:
        """Whether a commit has a file, or a folder."""
        return self.contents.has(self.history.ids[commit], path)

    def holders(self, wanted: dict[str, set[str]]) -> dict[tuple[str, str], list[str]]:
        """Find the files of code that hold each word at each commit. `wanted` gives the words by commit.

        Only the files that changed are read for a word that was found at the last head.
        """
        entry = Cached(self._state, "words", self.checkout.top)
        cached: tuple[str, dict[str, dict[str, list[str]]]] = entry.read() or ("", {})
        last, stored = cached
        is_changed = last != self.head and last in stored
        if is_changed:
            stored[self.head] = self._carried(last, stored.pop(last))
        due = {commit: words - stored.get(commit, {}).keys() for commit, words in wanted.items()}
        every = set().union(*due.values())
        self._scanned.clear()
        for commit, words in due.items():
            if words:
                blobs = self.blobs if commit == self.head else self.checkout.tree(commit)
                found = self._scan(blobs, every)
                stored.setdefault(commit, {}).update({word: found[word] for word in words})
        if every or is_changed:
            entry.write([self.head, stored])
        return {(commit, word): stored[commit][word] for commit, words in wanted.items() for word in words}

    def close(self) -> None:
        if "contents" in vars(self):
            self.contents.close()

    def _carried(self, last: str, known: dict[str, list[str]]) -> dict[str, list[str]]:
        if (touched := self.checkout.touched_since(last)) is None:
            return {}
        self._scanned.clear()
        found = self._scan({path: self.blobs[path] for path in touched if path in self.blobs}, known)
        return {
            word: sorted([*(path for path in paths if path not in touched), *found[word]])
            for word, paths in known.items()
        }

    def _scan(self, blobs: dict[str, str], words: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {word: [] for word in words}
        wanted = {word.encode() for word in found}
        code = {path: blob for path, blob in blobs.items() if blob and is_code(path)}
        unread = [blob for blob in dict.fromkeys(code.values()) if blob not in self._scanned]
        for blob, content in zip(unread, self.contents.blobs(unread), strict=True):
            self._scanned[blob] = words_in(content, wanted)
        for path, blob in code.items():
            for word in self._scanned[blob]:
                found[word.decode()].append(path)
        return found
