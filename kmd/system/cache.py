"""The one cache of derived values: a JSON file for each, believed only under the key that it was stored with.

Every key takes in kmd's own code, and the folder's inode, which keeps out a cache that a clone brings.
"""

import json
import os
import time
from binascii import crc32
from functools import cache

from kmd import __version__
from kmd.lean_typing import Any
from kmd.system.files import make_folder, replace_file, retry_on_windows

_KEPT_FOR = 30 * 86_400  # seconds
# The folders whose code decides what is cached or indexed.
_DERIVING = ("text", "system", "shell", "triggers", "config", "vault", "rules", "index", "code")
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def _sources() -> list[str]:
    folders = (os.path.join(_PACKAGE, name) for name in _DERIVING)
    return sorted(
        entry.path for folder in folders for entry in os.scandir(folder) if entry.name.endswith(".py")
    )


# An installer replaces every file, so one stands for all, and spares a hook. In a checkout any can change.
_WATCHED = [__file__] if os.path.isdir(os.path.join(_PACKAGE, "bundled")) else _sources()
# Taken at import, so that a server that outlives an upgrade does not pass for the new code.
_INSTALLED = [(status.st_size, status.st_ctime_ns, status.st_ino) for status in map(os.stat, _WATCHED)]


def checksum(value: object) -> str:
    """Name a plain value in eight characters that are safe in a file's name."""
    return f"{crc32(ascii(value).encode()):08x}"


def sealed(content: bytes) -> bytes:
    """Put a checksum before a state file's content, since damage can leave it readable but wrong."""
    return b"%08x\n%b" % (crc32(content), content)


def unsealed(stored: bytes) -> bytes:
    """Return the content that was sealed, or nothing if it is damaged."""
    content = stored[9:]
    return content if stored[:9] == b"%08x\n" % crc32(content) else b""


class Cached:
    """One cached value. `state` is the state folder, and `name` and `subject` choose the file."""

    def __init__(self, state: str, name: str, subject: object) -> None:
        self._state, self._folder = state, os.path.join(state, "cache")
        self._path = os.path.join(self._folder, f"{name}-{checksum(subject)}.json")
        self._subject = subject

    def read(self, key: object = None) -> Any:
        """Return the value, or None if none is stored under this key."""
        try:
            if os.path.isfile(self._path) and not os.path.islink(self._path):
                with open(self._path, "rb") as file:
                    if file.readline() == self._header(key):
                        return json.loads(unsealed(file.read()))
        except (OSError, ValueError, RecursionError):
            pass
        return None

    def write(self, value: object, key: object = None) -> None:
        """Store the value, if the folder can be written."""
        try:
            make_folder(self._folder)
            _prune(self._folder)
            replace_file(self._path, self._header(key) + sealed(json.dumps(value).encode()))
        except OSError:
            pass

    def drop(self) -> None:
        if os.path.realpath(self._folder) == self._folder:
            _remove(self._path)

    def _header(self, key: object) -> bytes:
        whole = [self._code(), os.stat(self._folder).st_ino, self._subject, key]
        return json.dumps(whole).encode() + b"\n"

    def _code(self) -> str:
        return code_key(self._state)


class _CodeKey(Cached):
    def _code(self) -> str:
        return ""


@cache
def code_key(state: str) -> str:
    """Name kmd's code by its content, so that two installs of one release share what they derive."""
    entry = _CodeKey(state, "code", crc32(repr(_INSTALLED).encode()))
    if not isinstance(key := entry.read(), str):
        digest = 0
        for source in _sources():
            with open(source, "rb") as file:
                digest = crc32(file.read(), digest)
        entry.write(key := f"{__version__} {digest:08x}")
    return key


def clear(state: str) -> None:
    _remove_older(os.path.join(state, "cache"), float("inf"))


@cache
def _prune(folder: str) -> None:
    _remove_older(folder, time.time() - _KEPT_FOR)


def _remove_older(folder: str, moment: float) -> None:
    if os.path.isdir(folder) and os.path.realpath(folder) == folder:
        for entry in list(os.scandir(folder)):
            try:
                if entry.stat(follow_symlinks=False).st_mtime < moment:
                    _remove(entry.path)
            except FileNotFoundError:
                continue


def _remove(path: str) -> None:
    try:  # noqa: SIM105 (importing contextlib would cost every hook)
        retry_on_windows(lambda: os.unlink(path))
    except OSError:
        pass
