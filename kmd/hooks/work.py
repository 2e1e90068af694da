"""The files that a session's own work has changed, by any means, committed or not.

Git is not asked when a session begins. Instead a file counts if it differs from the last commit, or is in a
commit that was made here, and its times are later than the session's start. That leaves out what was dirty
before, and what a pull or a switch brought. A file last changed between two turns is the person's.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from kmd.hooks.request import Request
from kmd.hooks.turns import BEGAN, IDLE
from kmd.system.checkout import checkout_root
from kmd.system.paths import ancestors

_MOST_FILES = 20_000  # looked at in a project without git


def changed_files(request: Request) -> dict[str, float]:
    """Return the absolute paths, each with when it last changed. Raises OSError if git fails."""
    session = request.session
    if (began := session.moment(BEGAN)) is None:
        return {}
    idle = [(float(key), session.moment(IDLE + key) or 0) for key in session.keys(IDLE, lasting=True)]
    files = _changed(request.event, request.call.roots[0], began)
    return {path: at for path, at in files.items() if not any(start < at < end for start, end in idle)}


@lru_cache(maxsize=4)
def _changed(_: object, root: str, began: float) -> dict[str, float]:
    """Look once for each event and project."""
    moments = ((path, last_changed(path)) for path in _candidates(root, began))
    return {path: moment for path, moment in moments if moment >= began}


def _candidates(root: str, began: float) -> Iterator[str]:
    if checkout := checkout_root(root):
        from kmd.system.local_work import files_worked_on

        paths: Iterator[str] = (os.path.join(checkout, name) for name in files_worked_on(checkout, began))
    else:
        from kmd.triggers.paths import files_under

        paths = islice(files_under(root), _MOST_FILES)
    return (
        os.path.normpath(path) for path in paths if "/.kmd/" not in path.replace(os.sep, "/")[len(root) :]
    )


def last_changed(path: str) -> float:
    """Date a file. A deleted one goes by its folder, and a moved one by its change time."""
    status = os.lstat(next(filter(os.path.lexists, ancestors(path))))
    return status.st_ctime if os.name != "nt" else max(status.st_ctime, status.st_mtime)
