"""Tell whether a file has changed, without reading it."""

import os

_SECOND = 10**9
_CLOCK_TICK = _SECOND // 50
_COARSE_CLOCK_TICK = 2 * _SECOND
_HAS_CHANGE_TIME = os.name != "nt"


def fingerprint(status: os.stat_result, started: int) -> int:
    """Hash a file's size, inode and times. `started` is when the caller began to look, in nanoseconds.

    A file changed within one clock tick of that can change again and keep its times, as git found. It gets
    `started` itself, which no later look will equal.
    """
    changed = status.st_ctime_ns if _HAS_CHANGE_TIME else status.st_mtime_ns
    if changed > started - _COARSE_CLOCK_TICK and (changed > started - _CLOCK_TICK or not changed % _SECOND):
        return started
    return hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))
