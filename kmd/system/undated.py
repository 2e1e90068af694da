"""When a page that has no `updated` last changed."""

import os
import posixpath
from collections.abc import Iterable

_MOST_COMMITS = 1000


def last_changed(root: str, paths: Iterable[str], since: float | None) -> dict[str, float]:
    """Its last commit, as a clone resets files' times; or its file's time, if git does not have this text.

    Pages last changed before `since` are left out.
    """
    times = {path: moment for path in paths if (moment := _file_time(root, path)) >= (since or 0)}
    if times:
        committed = _commit_times(root, times, since)
        times = {path: committed.get(path, moment) for path, moment in times.items()}
    return {path: moment for path, moment in times.items() if moment >= (since or 0)}


def _file_time(root: str, path: str) -> float:
    try:
        return os.stat(os.path.join(root, path)).st_mtime
    except OSError:
        return 0


def _commit_times(root: str, paths: Iterable[str], since: float | None) -> dict[str, float]:
    """For those that are as they were committed. 0 stands for long ago."""
    from kmd.system.git import git

    recent = [f"--max-count={_MOST_COMMITS}"] if since is None else [f"--max-age={max(0, int(since))}"]
    names = ("--name-only", "--no-renames", "-z")
    try:
        top, folder = git(root, "rev-parse", "--show-toplevel", "--show-prefix").split("\n")[:2]
        tracked = git(top, "ls-files", "-z").split("\0")
        edited = set(git(top, "diff", *names, "HEAD", "--").split("\0"))
        log = git(top, "log", *names, *recent, "--no-show-signature", "--format=%x01%ct")
    except OSError:
        return {}
    times = dict.fromkeys(tracked, 0.0)
    for commit in reversed(log.split("\x01")[1:]):
        moment, _, files = commit.partition("\0")
        times |= dict.fromkeys(files.lstrip("\n").split("\0"), float(moment))
    from_top = ((path, posixpath.normpath(folder + path)) for path in paths)
    return {path: times[name] for path, name in from_top if name in times and name not in edited}
