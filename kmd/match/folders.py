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
    return next((level for level in ancestors(folder) if os.path.exists(os.path.join(level, ".git"))), None)
