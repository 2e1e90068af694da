"""Where macOS and Windows spell a path differently from Linux."""

import os
import sys

from kmd.system.checkout import ancestors


def real(path: str) -> str:
    """Past any symlink, and spelled as the disk has it, so that two names of one place compare equal."""
    path = os.path.realpath(path)
    if sys.platform == "darwin":  # its disks ignore letter case, and there `realpath` keeps what was typed
        level = next(filter(os.path.exists, ancestors(path)))
        path = _as_stored(level) + path[len(level) :]
    return path


def relative(path: str, start: str) -> str:
    """With `/` on every system. No route leads to another drive, so a path there only reads as outside."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return "../" + path.replace(os.sep, "/")


def native(path: str) -> str:
    """Git Bash, in which agents work on Windows, writes `C:/code` as `/c/code`."""
    if os.sep != "/" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/"):
        return f"{path[1].upper()}:/{path[3:]}"
    return path


def is_device(name: str) -> bool:
    """Windows keeps these names for devices, whatever the extension, so no file or folder can have one."""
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
