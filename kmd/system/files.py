"""Write a file so that a crash leaves all of the old text or all of the new."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from kmd.config.state import once_closed

_DRAFT = re.compile(r"\.kmd-(\d{1,9})-[0-9a-f]{12}\.tmp")
_LONGEST_WRITE = 60  # seconds


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's permissions. Replaces a symlink rather than writing through it."""
    with _draft(path, content) as draft:
        once_closed(lambda: draft.replace(path))


def write_if_absent(path: Path, content: bytes) -> None:
    if not os.path.lexists(path):
        write_if_unchanged(path, None, content)


def write_if_unchanged(path: Path, expected: bytes | None, content: bytes) -> bool:
    """`expected` is None for a file that must not exist. It is compared after the slow part, the sync."""
    with _draft(path, content) as draft:
        if expected is None:
            return rename_if_free(draft, path)
        if unchanged := content_of(path) == expected:
            once_closed(lambda: draft.replace(path))
        return unchanged


def rename_if_free(old: Path, new: Path) -> bool:
    """A hard link, unlike a rename, fails when another writer has just taken the name."""
    try:
        os.link(old, new)
    except OSError:  # also for a folder, and on a disk that has no hard links
        if os.path.lexists(new):
            return False
        once_closed(lambda: old.rename(new))
    else:
        once_closed(old.unlink)
    return True


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(path.parent)
    draft = path.with_name(f".kmd-{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@cache
def _sweep(folder: Path) -> None:
    """Remove the drafts of writers that were killed, before someone commits them."""
    for name in os.listdir(folder):
        if draft := _DRAFT.fullmatch(name):
            with suppress(OSError):
                if not _may_be_writing(int(draft[1]), folder / name):
                    (folder / name).unlink()


def _may_be_writing(process: int, draft: Path) -> bool:
    if sys.platform == "win32":  # where no signal is harmless
        return draft.stat().st_mtime > time.time() - _LONGEST_WRITE
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
