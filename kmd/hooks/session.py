"""What a session has been told, as one empty file for each thing.

Creating a file is the one step that parallel hooks cannot both win. No prompt text is ever kept.
"""

import os
import time
from collections.abc import Callable, Sequence

from kmd.config.state import state_folder
from kmd.system.cache import checksum, sealed, unsealed
from kmd.system.files import make_folder, replace_file
from kmd.system.paths import is_device

# Keys that more than one event uses.
GOVERNS = "governs@"  # and the path of a page that pretool has named
HEARD = "heard@"  # and a generation of the index whose findings the session knows
REFRESHED = "refreshed"  # the index, in this turn
PENDING_ORIENTATION = "pending-orientation"

_KEPT_FOR = 7 * 86_400
_PAGES = "#list-pages"
_HELD = "+held"  # no key has such a name, and compaction clears it
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-")


def file_name(name: str) -> str:
    """Make a file name of any text. Different names stay different, and none leaves its folder."""
    if _PLAIN.issuperset(name) and name[-1:] not in "." and len(name) <= 100 and not is_device(name):
        return name
    plain = "".join(character if character in _PLAIN else "_" for character in name[:80]).replace(".", "_")
    return f"{plain}-{checksum(name)}"


class Session:
    """One context's keys, which compaction clears. A `lasting` key is the session's, and survives it."""

    def __init__(
        self, root: str, session: str, agent: str, read_only: bool, warn: Callable[[str], None]
    ) -> None:
        self._session = os.path.join(state_folder(root), "hook", file_name(session))
        self._context = os.path.join(self._session, f"#agent-{file_name(agent)}") if agent else self._session
        self._read_only = read_only
        self._warn = warn

    def has(self, key: str, *, lasting: bool = False) -> bool:
        return os.path.lexists(self._path(key, lasting))

    def claim(self, key: str, *, lasting: bool = False) -> bool:
        """Record a key, and return True the first time only, or always where nothing can be recorded."""
        if self.has(key, lasting=lasting):
            return False
        try:
            if not self._read_only:
                self._prepare(os.path.dirname(path := self._path(key, lasting)))
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
        except OSError as error:
            if self.has(key, lasting=lasting):
                return False
            self._failed(error)
        return True

    def keys(self, prefix: str, *, lasting: bool = False) -> list[str]:
        """List what follows the prefix in each claimed key. Only for keys of plain characters."""
        folder, start = (self._session, f"#{prefix}") if lasting else (self._context, prefix)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [name.removeprefix(start) for name in names if name.startswith(start)]

    def clear(self, *, everything: bool = False) -> None:
        """Forget this context's keys, and with `everything` its pages too."""
        if self._read_only or os.path.realpath(self._context) != self._context:
            return
        try:
            for name in self.keys(""):
                if not name.startswith("#") or (everything and name == _PAGES):
                    os.unlink(os.path.join(self._context, name))
        except FileNotFoundError:
            self.clear(everything=everything)  # a second delivery of the event is clearing them too
        except OSError as error:
            self._failed(error)

    def note_pages(self, pages: Sequence[str]) -> None:
        """Record pages that this context has seen, for after compaction."""
        self._append(_PAGES, [os.fsencode(page) for page in pages])

    def noted_pages(self) -> list[str]:
        return list(map(os.fsdecode, _items(_content(os.path.join(self._context, _PAGES)))))

    def tally(self, key: str, item: str) -> int:
        """Add an item to a set that survives compaction, and return the set's size."""
        self._append(name := f"#set-{file_name(key)}", [item.encode(errors="replace")])
        return len(set(_items(_content(os.path.join(self._context, name)))))

    def hold(self, lines: Sequence[str]) -> None:
        """Keep what this context has yet to hear."""
        self._append(_HELD, [line.replace("\0", "").encode(errors="replace") for line in lines])

    def take_held(self) -> list[str]:
        return [
            line.decode(errors="replace") for line in _items(self._take(os.path.join(self._context, _HELD)))
        ]

    def leave(self, key: str, note: str) -> None:
        """Keep a line for a later event to `take`."""
        try:
            replace_file(self._path(key, True), sealed(note.encode(errors="replace")))
        except OSError as error:
            self._failed(error)

    def read(self, key: str) -> str:
        """Return what was left under a lasting key."""
        return unsealed(_content(self._path(key, True)) or b"").decode(errors="replace")

    def take(self, key: str) -> str | None:
        """Remove a lasting key, and return what was left under it."""
        content = self._take(self._path(key, True))
        return None if content is None else unsealed(content).decode(errors="replace")

    def _take(self, path: str) -> bytes | None:
        if self._read_only or (content := _content(path)) is None:
            return None
        try:
            os.unlink(path)  # of two readers, only one gets past this
        except OSError:
            return None
        return content

    def _append(self, name: str, items: list[bytes]) -> None:
        """Add to a list in one write, so that parallel hooks can."""
        if self._read_only or not items:
            return
        flags = os.O_CREAT | os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
        try:
            self._prepare(self._context)
            with open(os.open(os.path.join(self._context, name), flags, 0o666), "ab") as file:
                file.write(b"".join(sealed(item) + b"\0" for item in items))
        except OSError as error:
            self._failed(error)

    def moment(self, key: str) -> float | None:
        """Return when a lasting key was recorded, by the clock that dates files."""
        try:
            return os.lstat(self._path(key, True)).st_mtime
        except OSError:
            return None

    def _path(self, key: str, lasting: bool) -> str:
        name = file_name(key)
        return os.path.join(self._session, f"#{name}") if lasting else os.path.join(self._context, name)

    def _prepare(self, folder: str) -> None:
        is_new = not os.path.isdir(self._session)
        make_folder(folder)
        if is_new:
            _remove_old(os.path.dirname(self._session))

    def _failed(self, error: OSError) -> None:
        self._warn(
            f"cannot keep state in {self._session} ({error.strerror or error}), so reminders may repeat"
        )


def _items(content: bytes | None) -> list[bytes]:
    """Split a list, leaving out what is damaged."""
    return list(filter(None, map(unsealed, (content or b"").split(b"\0"))))


def _content(path: str) -> bytes | None:
    """Read a file of state, but never through a symlink, which a cloned vault could hold."""
    if not os.path.isfile(path) or os.path.realpath(path) != path:
        return None
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def _remove_old(sessions: str) -> None:
    for entry in list(os.scandir(sessions)):
        try:
            is_old = entry.stat(follow_symlinks=False).st_mtime < time.time() - _KEPT_FOR
        except FileNotFoundError:
            continue
        if is_old:
            from shutil import rmtree

            rmtree(entry.path, ignore_errors=True)
