"""Climbing from a folder towards the root."""

import os
from collections.abc import Iterator


def ancestors(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def checkout_root(folder: str) -> str | None:
    """The top of the git checkout or worktree that holds a real path."""
    return next((level for level in ancestors(folder) if _is_git(os.path.join(level, ".git"))), None)


def _is_git(path: str) -> bool:
    """Codex's sandbox puts an empty `.git` in each folder that it may write to, `/tmp` included."""
    try:
        return bool(os.listdir(path))
    except OSError:  # a worktree's is a file
        return os.path.exists(path)
