"""The files that a session's own work has changed, by any means, committed or not.

Git is not asked when a session begins. Instead a file counts if it differs from the last commit, or is in a
commit that was made here, and its times are later than the session's start. That leaves out what was dirty
before, and what a pull or a switch brought. A file last changed between two turns is the person's.
So is one that `note_dirty_files` recorded, while its content is the same.
"""

import os
from binascii import crc32
from functools import lru_cache
from itertools import islice

from kmd.hooks.request import Request
from kmd.hooks.turns import BEGAN, idle_times
from kmd.system.checkout import checkout_root
from kmd.system.paths import ancestors

_MOST_FILES = 20_000  # looked at in a project without git
_MOST_DIRTY = 3000
_MOST_BYTES = 1 << 20  # of a file that is known by its content
_CONTENTS = "dirty-contents"


def changed_files(request: Request) -> dict[str, float]:
    """Return the absolute paths, each with when it last changed. Raises OSError if git fails."""
    session = request.session
    if (began := session.moment(BEGAN)) is None:
        return {}
    idle, contents = idle_times(request), _noted_contents(request)
    return {
        path: at
        for path, at in _changed(request.event, request.call.roots[0], began).items()
        if not any(start < at < end for start, end in idle)
        and not (contents and (noted := contents.get(_name(path))) and noted == _content(path))
    }


def note_dirty_files(request: Request) -> list[str]:
    """Record the person's uncommitted files by their content, and list them. Raises OSError if git fails."""
    if not checkout_root(root := request.call.roots[0]):
        return []
    idle = idle_times(request)
    moments = _dated(root, idle[0][1], 0).items()
    dirty = sorted(path for path, at in moments if any(start < at < end for start, end in idle))[:_MOST_DIRTY]
    contents = _noted_contents(request) | {_name(path): _content(path) for path in dirty}
    request.session.leave(_CONTENTS, " ".join(f"{name}:{it}" for name, it in contents.items()))
    return dirty


def _noted_contents(request: Request) -> dict[str, str]:
    return dict(entry.partition(":")[::2] for entry in request.session.read(_CONTENTS).split())


def _name(path: str) -> str:
    return f"{crc32(os.fsencode(path)):08x}"


def _content(path: str) -> str:
    """Return a checksum, or nothing for a file that is not read."""
    if not os.path.lexists(path):
        return "gone"
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _MOST_BYTES:
        return ""
    try:
        with open(path, "rb") as file:
            return f"{crc32(file.read()):08x}"
    except OSError:
        return ""


@lru_cache(maxsize=4)
def _changed(_: object, root: str, began: float) -> dict[str, float]:
    """Look once for each event and project."""
    return _dated(root, began, began)


def _dated(root: str, began: float, earliest: float) -> dict[str, float]:
    """Date the files that may be the session's work, leaving out those changed before `earliest`."""
    if checkout := checkout_root(root):
        from kmd.system.local_work import files_worked_on

        top = os.path.join(checkout, "")
        paths = [top + name for name in files_worked_on(checkout, began)]
    else:
        from kmd.triggers.paths import files_under

        paths = list(islice(files_under(root), _MOST_FILES))
    return {
        os.path.normpath(path): moment
        for path in paths
        if (moment := last_changed(path)) >= earliest
        and "/.kmd/" not in path.replace(os.sep, "/")[len(root) :]
    }


def last_changed(path: str) -> float:
    """Date a file. A deleted one goes by its folder, and a moved one by its change time."""
    try:
        status = os.lstat(path)
    except OSError:
        status = os.lstat(next(filter(os.path.lexists, ancestors(path))))
    return status.st_ctime if os.name != "nt" else max(status.st_ctime, status.st_mtime)
