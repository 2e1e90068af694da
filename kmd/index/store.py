"""The index file: opening it, writing it in one transaction, and replacing it when it is not ours."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress

from kmd.config.state import index_path, state_folder
from kmd.index import integrity
from kmd.index.schema import STATEMENTS
from kmd.lean_typing import Any
from kmd.system.cache import code_key
from kmd.system.lock import LOCK_FILE, TIMEOUT, inode_of, locked
from kmd.text.words import require_fts5

_PAGE_SIZE = "PRAGMA page_size = 8192"
# The database goes first, so that nobody opens it without its log.
_FILES = ("", "-wal", "-shm", "-journal", integrity.SUFFIX)
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_OBSTACLES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


class Store:
    """One connection. Readers never wait; writers queue on a lock that the system frees if they die."""

    def __init__(self, root: str, in_memory: bool = False) -> None:
        self.path = None if in_memory else index_path(root)
        # A copied or cloned index has another inode, so one that a repository brings is never believed.
        self._identity = f"{code_key(state_folder(root))} {root!a} {os.stat(root).st_ino}"
        self.timeout: float = TIMEOUT  # seconds to wait for a turn
        self._root = root
        self._inode = 0
        self._db: sqlite3.Connection | None = None

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None and not self.open_existing():
            with self._locked():
                if not self.open_existing():
                    self._create()
        assert self._db is not None
        return self._db

    def open_existing(self) -> bool:
        """Connect, if there is an index of this vault that this version wrote. Never waits for a writer."""
        if self.path is None or not _is_sound(self.path):
            return False
        try:
            # SQLite finds the log by name, so after a reset it could pair the old file with the new log.
            if self._is_ours(self._connect()) and not self.was_replaced():
                return True
        except sqlite3.Error as error:
            if is_obstacle(error) and not self.was_replaced():
                raise
        self.close()
        return False

    def copy_from_disk(self) -> None:
        """Start an index in memory from the stored one, if that can be read."""
        if not _is_sound(path := index_path(self._root)):
            return
        # Where SQLite cannot create its side files, it reads only a file that it is told will not change.
        with suppress(sqlite3.Error, OSError):
            before = integrity.stamp(path)
            with closing(_open(path, "immutable=1" if before else "mode=ro")) as source:
                if self._is_ours(source):
                    source.backup(self._connect())
                    if not before or before == integrity.stamp(path):
                        return
        self.close()

    def was_replaced(self) -> bool:
        """Whether the file that this store last opened has been removed since."""
        return self.path is not None and self._inode not in (0, inode_of(self.path))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Write in one transaction. It leaves a read open, which sees what it wrote and nothing later."""
        db = self.db
        with self._locked():
            if self.was_replaced():
                raise Replaced
            if self.path:
                integrity.remove(self.path)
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
        with self._locked():
            if self.path and not self.was_replaced():
                _remove(self.path)
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def close_and_stamp(self) -> None:
        """Close, and stamp the index if nobody else is using it. Otherwise the last of them does."""
        self.close()
        if self.path and not integrity.recorded(self.path) and not self.was_replaced():
            with suppress(OSError), locked(os.path.dirname(self.path), timeout=0):
                integrity.record(self.path)

    def _is_ours(self, db: sqlite3.Connection) -> bool:
        """Whether this code wrote the index, for this vault, and no other program has altered its schema."""
        (schema,) = db.execute("PRAGMA schema_version").fetchone()
        identity = db.execute("SELECT value FROM meta WHERE key = 'identity'").fetchone()
        return bool(identity == (f"{self._identity} {schema}",))

    def _connect(self) -> sqlite3.Connection:
        if self.path:
            self._inode = inode_of(self.path) or -1
            self._db = _open(self.path, "mode=rw")
        else:
            self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._db.execute(_PAGE_SIZE)
        return self._db

    def _create(self) -> None:
        require_fts5()
        if self.path:
            self._inode = 0
            _remove(self.path)
            open(self.path, "xb").close()
        db = self._connect()
        db.executescript(f"{_PAGE_SIZE}; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN")
        with db:
            for statement in STATEMENTS:
                db.execute(statement)
            (schema,) = db.execute("PRAGMA schema_version").fetchone()
            self.set("identity", f"{self._identity} {schema}")
            self.set("vault_root", os.fsencode(self._root))

    def _locked(self) -> AbstractContextManager[object]:
        return locked(os.path.dirname(self.path), self.timeout) if self.path else nullcontext()


class Replaced(Exception):
    """The index was reset or rebuilt since this connection opened it."""


def is_damage(error: Exception) -> bool:
    """Whether the file is certainly at fault. Damage can also pass for a bug, such as bad SQL or bad JSON."""
    code = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ


def is_obstacle(error: Exception) -> bool:
    """Whether the disk is full, read-only or in another's hands, which no rebuild would fix."""
    code = getattr(error, "sqlite_errorcode", 0)
    return isinstance(error, OSError) or (code & 0xFF in _OBSTACLES and not is_damage(error))


def stored_generation(root: str) -> int:
    """Return the generation that the index holds, without refreshing it. 0 if there is no index."""
    with closing(Store(root)) as store:
        return int(store.get("generation") or 0) if store.open_existing() else 0


def recorded(path: str) -> tuple[str | None, str | None]:
    """Return the vault that an index file is for, and when it was last synced. Creates nothing."""
    if not os.path.isfile(path):
        return None, None
    try:
        with closing(_open(path, "mode=rw")) as db:
            meta = dict(db.execute("SELECT key, value FROM meta"))
    except sqlite3.Error:
        return None, None
    return os.fsdecode(meta.get("vault_root", "")) or None, meta.get("last_synced")


def reset(root: str) -> bool:
    """Delete a vault's index. Other vaults' indexes may lie in subfolders, and stay."""
    folder = os.path.dirname(index_path(root))
    if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
        return False
    with locked(folder):
        files = [entry.path for entry in os.scandir(folder) if not entry.is_dir(follow_symlinks=False)]
        kept = (".lock", ".gitignore") if len(os.listdir(folder)) > len(files) else ".lock"
        for file in sorted(files):
            if not file.endswith(kept):
                with suppress(FileNotFoundError):
                    os.unlink(file)
        # Removing it later could take it from under its next holder. Windows refuses, and so keeps it.
        with suppress(OSError):
            os.unlink(os.path.join(folder, LOCK_FILE))
            os.rmdir(folder)
    return any(not file.endswith((LOCK_FILE, ".gitignore")) for file in files)


def _open(path: str, options: str) -> sqlite3.Connection:
    """Open through a URI, since a plain path would create the file anew after a reset."""
    escaped = os.fsencode(path).replace(b"%", b"%25").replace(b"?", b"%3f").replace(b"#", b"%23")
    prefix = b"file://" if escaped.startswith(b"/") else b"file:"
    uri = prefix + escaped + b"?" + options.encode()
    return sqlite3.connect(uri, timeout=30, isolation_level=None, uri=True)


def _is_sound(path: str) -> bool:
    return os.path.isfile(path) and os.path.realpath(path) == path and not integrity.was_tampered_with(path)


def _remove(path: str) -> None:
    for suffix in _FILES:
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)
