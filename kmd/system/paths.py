"""Absolute paths, spelt so that they compare alike on Linux, macOS and Windows."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence


def ancestors(folder: str) -> Iterator[str]:
    """Yield the folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def holds(outer: str | None, inner: str) -> bool:
    """Whether `inner` is the folder `outer`, or lies in it."""
    if outer is None:
        return False
    return os.path.normcase(os.path.join(inner, "")).startswith(os.path.normcase(os.path.join(outer, "")))


def real(path: str) -> str:
    """Resolve symlinks and letter case, so that two names of one place compare equal."""
    path = os.path.realpath(path)
    if sys.platform == "darwin":  # its disks ignore letter case, and there `realpath` keeps what was typed
        level = next(filter(os.path.exists, ancestors(path)))
        path = _as_stored(level) + path[len(level) :]
    return path


def relative(path: str, start: str) -> str:
    """Return the path from `start`, with `/` on every system. One on another drive reads as outside."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return "../" + path.replace(os.sep, "/")


def native(path: str) -> str:
    """Turn Git Bash's `/c/code` into `C:/code`, on Windows."""
    if os.sep != "/" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/"):
        return f"{path[1].upper()}:/{path[3:]}"
    return path


def nameable(text: str) -> str:
    """Return text without what no path can hold. As in a harness, half a surrogate pair becomes U+FFFD."""
    if not text.isascii():
        import re

        text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)  # the rest stand for a name's raw bytes
    return text.replace("\0", "")


def is_device(name: str) -> bool:
    """Whether Windows keeps this name for a device, whatever its extension."""
    stem = name.partition(".")[0].lower()
    return stem in ("con", "prn", "aux", "nul") or (stem[:-1] in ("com", "lpt") and stem[-1].isdigit())


def _as_stored(path: str) -> str:
    if sys.platform == "darwin" and (os.path.isdir(path) or os.path.isfile(path)):
        import fcntl
        from unicodedata import normalize

        try:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                stored = os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
            finally:
                os.close(descriptor)
        except OSError:
            return path
        # A file with hard links can come back under another of its names.
        if normalize("NFC", stored).casefold() == normalize("NFC", path).casefold():
            return stored
    return path


def spellings(path: str) -> list[str]:
    """Spell a path as written, and past any symlink."""
    return list(dict.fromkeys([path, real(path)]))


def path_from(folder: str, root: str, path: str) -> str:
    """Spell a path under `root` so that it opens from a real folder: relative if it is within."""
    return shortened(os.path.normpath(os.path.join(root, path)), folder)


def paths_from(folder: str, root: str, paths: Iterable[str]) -> list[str]:
    return [path_from(folder, root, path) for path in paths]


def respelt(message: str, paths: Sequence[str], folder: str, root: str) -> str:
    """Make the paths that a message lists, with commas between, open from a real folder."""
    if not paths:
        return message
    # The last mention, since a link that is quoted before it may read the same.
    return ", ".join(paths_from(folder, root, paths)).join(message.rsplit(", ".join(paths), 1))


def path_and_file(folder: str, root: str, path: str) -> dict[str, str]:
    """Name a page in JSON: by its `path` from the root, and by the `file` that opens from a real folder."""
    return {"path": path, "file": path_from(folder, root, path)}


def openable(root: str, path: str, folder: str = ".") -> str:
    """Spell a path under `root` for a line of text, so that it opens from the folder. A final `/` stays."""
    from kmd.text.terminal import one_line

    file = one_line(path_from(real(folder), root, path))
    return f"{file.removesuffix('/')}/" if path.endswith("/") else file


def diff_names(file: str, existed: bool, exists: bool) -> tuple[str, str]:
    """Name a file on the two sides of a diff. An absolute path would not open behind `a/` or `b/`."""
    old, new = (file, file) if os.path.isabs(file) else (f"a/{file}", f"b/{file}")
    return old if existed else "/dev/null", new if exists else "/dev/null"


def shortened(path: str, folder: str) -> str:
    """Spell an absolute path with `/`, from the folder if it lies there and whole otherwise."""
    return path.removeprefix(os.path.join(folder, "")).replace(os.sep, "/")
