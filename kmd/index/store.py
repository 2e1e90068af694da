"""The index file: opening it, taking turns to write it, and replacing it when it is not ours."""

import os
import sqlite3
import sys
import time
from binascii import crc32
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kmd import __version__
from kmd.config.state import index_path, make_folder
from kmd.index.schema import STATEMENTS

_PATIENCE = 300
_SIDE_FILES = ("-wal", "-shm", "-journal", "")


class Store:
    """One connection. Readers never wait; writers queue on a lock that the system frees if they die."""

    def __init__(self, root: str, in_memory: bool = False) -> None:
        self.path = None if in_memory else index_path(root)
        # A copied or cloned index has another inode, so one that a repository brings is never believed.
        self._identity = (
            f"{__version__} {crc32(''.join(STATEMENTS).encode())} {root!a} {os.stat(root).st_ino}"
        )
        self._root = root
        self._inode = 0
        self._db: sqlite3.Connection | None = None

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None and (self.path is None or not self.open_existing()):
            with self._turn():
                if not self.open_existing():
                    self._create()
        assert self._db is not None
        return self._db

    def open_existing(self) -> bool:
        """Connect, if there is an index of this vault that this version wrote. Never waits for a writer."""
        if self.path is None or not os.path.isfile(self.path) or os.path.realpath(self.path) != self.path:
            return False
        self._connect()
        try:
            if self.get("identity") == self._identity:
                return True
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self.close()
        return False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. It leaves a read open, which sees what it wrote and nothing later."""
        db = self.db
        with self._turn():
            if self.path and _inode(self.path) != self._inode:
                raise Replaced
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield
            db.execute("BEGIN")
            self.get("identity")

    def get(self, key: str) -> Any:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def set(self, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def discard(self) -> None:
        """Delete a damaged index, unless another process has already replaced it."""
        with self._turn():
            if self.path and _inode(self.path) == self._inode:
                _remove(self.path)
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _connect(self) -> sqlite3.Connection:
        self._inode = _inode(self.path) if self.path else 0
        self._db = sqlite3.connect(self.path or ":memory:", isolation_level=None, timeout=30)
        return self._db

    def _create(self) -> None:
        if self.path:
            _remove(self.path)
            open(self.path, "xb").close()
        db = self._connect()
        db.executescript(
            "PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN"
        )
        with db:
            for statement in STATEMENTS:
                db.execute(statement)
            self.set("identity", self._identity)
            self.set("vault_root", os.fsencode(self._root))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if self.path is None:
            yield
            return
        with locked(os.path.dirname(self.path)):
            yield


class Replaced(Exception):
    """The index was reset or rebuilt since this connection opened it."""


def is_damage(error: sqlite3.Error) -> bool:
    """Whether rebuilding could help, as opposed to a disk that is full or read-only."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
    return code & 0xFF in damage or code == sqlite3.SQLITE_IOERR_SHORT_READ


def recorded(path: str) -> tuple[str | None, str | None]:
    """The vault that an index file is for, and when it was last synced. Creates nothing."""
    if not os.path.isfile(path):
        return None, None
    db = sqlite3.connect(path)
    try:
        meta = dict(db.execute("SELECT key, value FROM meta"))
    except sqlite3.Error:
        return None, None
    finally:
        db.close()
    return os.fsdecode(meta.get("vault_root", "")) or None, meta.get("last_synced")


def reset(root: str) -> bool:
    """Delete a vault's index. Other vaults' indexes may lie in subfolders, and stay."""
    folder = os.path.dirname(index_path(root))
    if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
        return False
    with locked(folder):
        files = [entry.path for entry in os.scandir(folder) if not entry.is_dir(follow_symlinks=False)]
        for file in sorted(files, reverse=True):
            if not file.endswith(".lock"):
                with suppress(FileNotFoundError):
                    os.unlink(file)
    with suppress(OSError):
        os.unlink(os.path.join(folder, "index.lock"))
        os.rmdir(folder)
    return len(files) > 1


@contextmanager
def locked(folder: str) -> Iterator[None]:
    path = os.path.join(folder, "index.lock")
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        make_folder(folder)
        try:
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR | getattr(os, "O_NOFOLLOW", 0), 0o666)
        except FileNotFoundError:
            continue
        try:
            # A reset removes the lock file, and a lock on a removed file keeps nobody out.
            if _try_lock(descriptor) and os.fstat(descriptor).st_ino == _inode(path):
                yield
                return
        finally:
            os.close(descriptor)
        time.sleep(0.005)
    raise TimeoutError(f"another process has held {path} for {_PATIENCE} s")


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


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return 0


def _remove(path: str) -> None:
    for suffix in _SIDE_FILES:
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)
