"""Climbing from a folder towards the root."""

import os
from collections.abc import Iterator
from stat import S_ISVTX


def ancestors(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def checkout_root(folder: str) -> str | None:
    """The top of the git checkout or worktree that holds a real path.

    Codex's sandbox puts an empty `.git` in each folder that it may write to, so an empty one counts only
    where there is no other, and never in a shared folder such as `/tmp`.
    """
    marked = None
    for level in ancestors(folder):
        if os.path.exists(os.path.join(level, ".git")):
            if is_repository(level):
                return level
            if not marked and not os.stat(level).st_mode & S_ISVTX:
                marked = level
    return marked


def is_repository(checkout: str) -> bool:
    """A worktree's `.git` is a file."""
    marker = os.path.join(checkout, ".git")
    return os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD"))
