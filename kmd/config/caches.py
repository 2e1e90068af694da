"""When a cache may be believed."""

import os
from binascii import crc32

from kmd import __version__
from kmd.config.state import state_folder

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


def build(*parts: str) -> str:
    """Names the code in these of kmd's folders and modules.

    Two commits can share a version, yet derive different things. Sizes tell them apart at little cost. Take
    it at import, so that a server that outlives an upgrade does not pass for the new code.
    """
    sizes = []
    for path in (os.path.join(_PACKAGE, part) for part in parts):
        files = [path] if path.endswith(".py") else sorted(entry.path for entry in os.scandir(path))
        sizes += [os.stat(file).st_size for file in files if file.endswith(".py")]
    return f"{__version__} {crc32(repr(sizes).encode()):08x}"


def governing_table(root: str) -> str:
    """The file from which pretool points to pages. Its time is when every page was last compared with it."""
    return os.path.join(state_folder(root), "cache", f"governing-{crc32(os.fsencode(root)):08x}")


def date_governing_table(root: str, compared_at: float) -> None:
    if os.path.isfile(path := governing_table(root)) and os.path.realpath(path) == path:
        try:  # noqa: SIM105 (importing contextlib would cost every hook)
            os.utime(path, (compared_at, compared_at))
        except OSError:
            pass


def doubt_governing_table(root: str) -> None:
    """A page may have been edited in place, so the next reader must look at them all."""
    date_governing_table(root, 0)
