"""A lock between processes, which the system frees if its holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kmd.system.files import make_folder

LOCK_FILE = "index.lock"
TIMEOUT = 300  # seconds


@contextmanager
def locked(folder: str, timeout: float = TIMEOUT) -> Iterator[None]:
    """Hold the folder's lock. Raises TimeoutError if it is not free in time."""
    path = os.path.join(folder, LOCK_FILE)
    deadline = time.monotonic() + timeout
    while True:
        descriptor = _open_lock(path)
        try:
            # A reset removes the lock file, and a lock on a removed file keeps nobody out.
            if _try_lock(descriptor) and os.fstat(descriptor).st_ino == inode_of(path):
                yield
                return
        finally:
            os.close(descriptor)
        if time.monotonic() >= deadline:
            raise TimeoutError(f"another process has held {path} for {timeout:.0f} s")
        time.sleep(0.005)


def _open_lock(path: str, retries: int = 20) -> int:
    try:
        make_folder(os.path.dirname(path))
        return os.open(path, os.O_CREAT | os.O_RDWR | getattr(os, "O_NOFOLLOW", 0), 0o666)
    except (FileNotFoundError, FileExistsError):  # a reset may just have removed the folder
        if not retries:
            raise
    return _open_lock(path, retries - 1)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def inode_of(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0
