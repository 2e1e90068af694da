"""What the last walk learnt from git and from each folder, so that the next need not ask or list again.

Git is asked only when a file that steers it has changed, or a folder has gained or lost a page or a folder.
"""

import os
import time
from collections.abc import Iterable

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import NamedTuple
from kmd.system.cache import Cached, checksum
from kmd.system.fingerprint import fingerprint
from kmd.vault import paths
from kmd.vault.library import Library

_IGNORE_FILE = ".gitignore"


class Seen(NamedTuple):
    """A folder as it was last listed."""

    stamp: int  # its own fingerprint, which changes with the names in it
    names: str | None  # a digest of those that git was asked about. None if it may have missed one.
    listing: str | None = None  # None if it must be listed every time
    subfolders: list[str] | None = None


class WalkCache:
    def __init__(self, config: Config, library: Library, key: object) -> None:
        """`key` is all of the config that a listing depends on."""
        self._root, self._library, self._key = config.root, library, key
        self._cached = Cached(state_folder(config.root), "walk", config.root)
        self.started = time.time_ns()
        self.failure: OSError | None = None  # why git could not tell
        self._has_asked = self._has_changed = False
        self._tracked: str | None  # a digest of what git tracked when it was last asked
        ignored, steering, self._tracked, last = self._cached.read(key) or ([], {}, None, {})
        self.ignored: frozenset[str] = frozenset(ignored)
        self._steering: dict[str, int] = steering  # the fingerprints of the files that steer git
        self._last = {path: Seen(*seen) for path, seen in last.items()}
        self._seen: dict[str, Seen] = {}
        changed = {file: now for file, stamp in steering.items() if (now := self._stamp(file)) != stamp}
        if changed or not steering:
            self._steering |= changed
            self._follow_git(only_index={*map(os.path.basename, changed)} == {"index"})

    def unchanged(self, folder: str) -> Seen | None:
        """Return what was seen of a folder, if its names are the same. Call this before listing it."""
        stamp, last = self._stamp(f"{self._root}/{folder}"), self._last.get(folder)
        is_same = last is not None and last.stamp == stamp
        self._seen[folder] = last if last and is_same else Seen(stamp, None)
        return last if is_same else None

    def vet(self, folder: str, entries: Iterable[os.DirEntry[str]]) -> None:
        """Make `ignored` true of a folder that was just read, by asking git if it has new names."""
        if (seen := self._seen[folder]).names is not None:
            return
        names = sorted(entry.name for entry in entries if _matters(entry))
        digest = checksum(names)
        if _IGNORE_FILE in names:
            file = f"{self._root}/{folder}{_IGNORE_FILE}"
            self._steering.setdefault(file, self._stamp(file))
        is_known = folder in self._last and self._last[folder].names == digest
        # A folder that changed since git answered may hold a name that git did not see.
        is_sure = is_known or not self._has_asked or self._stamp(f"{self._root}/{folder}") != self.started
        if not (is_known or self._has_asked):
            self._ask_git()
        self._seen[folder] = seen._replace(names=digest if is_sure else None)
        self._has_changed = True

    def keep(self, folder: str, listing: str, subfolders: list[str]) -> None:
        if (seen := self._seen[folder]).names is not None:
            self._seen[folder] = seen._replace(listing=listing, subfolders=subfolders)
            self._has_changed = True

    def save(self, walked: Iterable[str]) -> None:
        if self._has_changed and not self.failure:
            folders = {
                path: seen for path in walked if (seen := self._seen.get(path) or self._last.get(path))
            }
            self._cached.write([sorted(self.ignored), self._steering, self._tracked, folders], self._key)

    def _follow_git(self, only_index: bool) -> None:
        """Git's index changes with each `git add`, though seldom in a way that bears on what is ignored."""
        before, self._has_changed = self._tracked, True
        try:
            self._tracked = self._library.tracked_digest()
        except OSError as error:
            self.failure, self._last = error, {}
            return
        if not (only_index and self._tracked == before):
            self._ask_git(finds_steering=not only_index)

    def _ask_git(self, finds_steering: bool = False) -> None:
        self._has_asked = self._has_changed = True
        try:
            ignored = self._library.ignored()
            if finds_steering:
                files = {*self._library.ignore_files(), *filter(os.path.exists, self._steering)}
                self._steering = {file: self._stamp(file) for file in files}
        except OSError as error:
            self.failure, self._last = error, {}
            return
        for path in ignored ^ self.ignored:
            parent = path[: path.rstrip("/").rfind("/") + 1]
            for known in (self._last, self._seen):
                if parent in known:
                    known[parent] = known[parent]._replace(listing=None)
        self.ignored = ignored

    def _stamp(self, path: str) -> int:
        try:
            return fingerprint(os.stat(path), self.started)
        except OSError:
            return 0


def _matters(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    return (
        paths.has_page_extension(name)
        or name in (_IGNORE_FILE, ".git")
        or entry.is_dir(follow_symlinks=False)
    )
