"""Notice a write to the index that was not kmd's.

SQLite keeps no checksums, so an overwritten block can give wrong answers without an error. While the index is
at rest, a file beside it holds its *stamp*: its size and time. A writer removes that first.
"""

import os
import time
from contextlib import suppress

from kmd.system.files import replace_file, retry_on_windows

SUFFIX = "-stamp"
_BACKDATING = 3  # seconds, so that a write within one tick of the coarsest clock still shows


def stamp(path: str) -> bytes | None:
    """Return the file's inode, size and time. None while part of the database is in its log."""
    with suppress(FileNotFoundError):
        if os.path.getsize(f"{path}-wal"):
            return None
    with suppress(FileNotFoundError):
        status = os.stat(path)
        return b"%d %d %d" % (status.st_ino, status.st_size, status.st_mtime_ns)
    return None


def recorded(path: str) -> bytes:
    with suppress(FileNotFoundError):
        if os.path.isfile(file_name := path + SUFFIX) and not os.path.islink(file_name):
            with open(file_name, "rb") as file:
                return file.read(100)
    return b""


def was_tampered_with(path: str) -> bool:
    """Whether the index differs from its stamp. Had kmd written meanwhile, the stamp would be gone or new."""
    expected = recorded(path)
    return bool(expected) and stamp(path) != expected and recorded(path) == expected


def record(path: str) -> None:
    """Record the index's stamp. The caller holds the writers' lock."""
    if stamp(path) and not recorded(path):
        os.utime(path, (moment := time.time() - _BACKDATING, moment))
        replace_file(path + SUFFIX, stamp(path) or b"")


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        retry_on_windows(lambda: os.unlink(path + SUFFIX))
