"""Atomic writes: a reader, or a crash, finds all of the old content or all of the new.

A user's file is synced to disk first. A state file is not, as hooks cannot wait for that.
Hooks import this module, so it loads nothing but os, sys and time.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

DOT_KMD = ".kmd"

_RETRIES = 100
_LONGEST_WRITE = 60  # seconds
_swept: "set[Path]" = set()


def content_of(path: "Path") -> bytes | None:
    """Read a file, or return None if it does not exist."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def text_of(path: str) -> str | None:
    """Read any file as text, or return None if it is missing, unreadable, over 16 MiB or no plain file."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > 16 << 20:
            return None
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return None


def write_atomically(path: "Path", content: bytes) -> None:
    """Write a user's file, keeping its permissions. A symlink is replaced, not followed."""
    _write(path, content, lambda draft: _replace(draft, path))


def write_if_absent(path: "Path", content: bytes) -> None:
    if not os.path.lexists(path):
        write_if_unchanged(path, None, content)


def write_if_unchanged(path: "Path", expected: bytes | None, content: bytes | None) -> bool:
    """Write a user's file only if it still holds `expected`, and return whether it did.

    None stands for no file: as `expected` it creates, as `content` it deletes.
    """
    if content is None:
        if unchanged := content_of(path) == expected:
            retry_on_windows(path.unlink)
        return unchanged
    if expected is None:
        return _write(path, content, lambda draft: rename_if_free(draft, path))
    # Compared after the sync, which is the slow part.
    return _write(path, content, lambda draft: content_of(path) == expected and _replace(draft, path))


def rename_if_free(old: "Path", new: "Path") -> bool:
    """Rename unless the new name is taken, and return whether it did."""
    try:
        os.link(old, new)  # unlike a rename, this fails when another writer has just taken the name
    except OSError:  # also for a folder, and on a disk that has no hard links
        if os.path.lexists(new):
            return False
        retry_on_windows(lambda: old.rename(new))
    else:
        retry_on_windows(old.unlink)
    return True


def replace_file(path: str, content: bytes) -> None:
    """Write a state file, creating its folder if need be."""
    make_folder(os.path.dirname(path))
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(content)
        _replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def make_folder(folder: str) -> None:
    """Create a folder for state. A cloned vault can hold symlinks, which must not carry writes elsewhere."""
    if os.path.realpath(folder) != folder and not folder.startswith(kmd_home() + os.sep):
        raise PermissionError(f"{folder} lies behind a symlink")
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    _hide_from_git(folder)


def kmd_home() -> str:
    """Return the machine's own folder for config and state."""
    return os.path.realpath(os.path.expanduser(os.environ.get("KMD_HOME") or f"~/{DOT_KMD}"))


def retry_on_windows(change: "Callable[[], object]") -> None:
    """Retry a rename or deletion, which Windows refuses while a reader or virus scanner has the file open."""
    for _ in range(_RETRIES if sys.platform == "win32" else 0):
        try:
            change()
            return
        except PermissionError:
            time.sleep(0.005)
    change()


def _replace(draft: "Path | str", path: "Path | str") -> bool:
    retry_on_windows(lambda: os.replace(draft, path))
    return True


def _write(path: "Path", content: bytes, publish: "Callable[[Path], bool]") -> bool:
    """Sync the content to a draft beside the file, and let `publish` put it in place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.parent not in _swept:
        _swept.add(path.parent)
        _sweep(path.parent)
    draft = path.with_name(f".kmd-{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode & 0o7777)
        return publish(draft)
    finally:
        draft.unlink(missing_ok=True)


def _sweep(folder: "Path") -> None:
    """Remove the drafts of writers that were killed, before someone commits them."""
    import re

    for name in os.listdir(folder):
        if draft := re.fullmatch(r"\.kmd-(\d{1,9})-[0-9a-f]{12}\.tmp", name):
            try:
                if not _may_be_writing(int(draft[1]), folder / name):
                    (folder / name).unlink()
            except OSError:
                continue


def _may_be_writing(process: int, draft: "Path") -> bool:
    if sys.platform == "win32":  # where no signal is harmless
        return draft.stat().st_mtime > time.time() - _LONGEST_WRITE
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _hide_from_git(folder: str) -> None:
    """Make the index's or the state's folder ignore itself, whatever `.kmd/.gitignore` says."""
    base, found, inside = folder.rpartition(f"{os.sep}{DOT_KMD}{os.sep}")
    if found:
        ignore = os.path.join(base + found, inside.split(os.sep)[0], ".gitignore")
        # An empty one is what a writer leaves if it is killed.
        if not os.path.lexists(ignore) or not os.lstat(ignore).st_size:
            with open(ignore, "wb") as file:
                file.write(b"*\n")
