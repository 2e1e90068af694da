"""What has been done in a checkout itself, as against what a pull, a merge or a switch brought."""

import os

from kmd.system.checkout import git_folder, merge_head
from kmd.system.git import Unknown, git, log

_MAKING = (b"commit: ", b"commit (amend): ", b"commit (initial): ", b"revert: ", b"cherry-pick: ")
_LOOKED_BACK = 1 << 20  # bytes of the reflog
_MOST_COMMITS = 500


def files_worked_on(checkout: str, since: float) -> set[str]:
    """Return the files that are uncommitted, and those of the commits made here since. Raises OSError."""
    flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    entries = git(checkout, "status", *flags).split("\0")[:-1]
    if merge_head(checkout):  # it staged the other side's files
        entries = [entry for entry in entries if entry[1] != " "]
    return {entry[3:] for entry in entries}.union(*(files for _, files in _made(checkout, since)))


def text_before(checkout: str, names: list[str], since: float) -> dict[str, str | None]:
    """Return each file's text without the work since then, or None if it was not there. Raises OSError.

    That is its text before the first commit made here that touched it, or else in the last commit.
    """
    from contextlib import closing

    from kmd.system.contents import Contents

    base = {name: f"{commit}^" for commit, files in reversed(_made(checkout, since)) for name in files}
    try:
        with closing(Contents(checkout, largest=float("inf"))) as contents:
            found = {name: contents.read(base.get(name, "HEAD"), name) for name in names if "\n" not in name}
    except Unknown as reason:
        raise OSError(str(reason)) from None
    return {name: None if it is None else it.decode(errors="replace") for name, it in found.items()}


def _made(checkout: str, since: float) -> list[tuple[str, dict[str, str]]]:
    commits = commits_made(checkout, since)
    return log(checkout, "%H", "--no-walk=unsorted", "--ignore-submodules", *commits) if commits else []


def commits_made(checkout: str, since: float) -> list[str]:
    """List the commits that were made in this checkout since then, oldest first, from its reflog."""
    try:
        with open(os.path.join(git_folder(checkout), "logs", "HEAD"), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _LOOKED_BACK))
            lines = file.read().split(b"\n")
    except FileNotFoundError:
        return []
    found: list[str] = []
    for line in reversed(lines):
        entry, _, action = line.partition(b"\t")
        if len(fields := entry.split()) > 4 and fields[-2].isdigit() and fields[1].isalnum():
            if int(fields[-2]) < int(since) or len(found) == _MOST_COMMITS:
                break
            if action.startswith(_MAKING):
                found.append(fields[1].decode())
    return found[::-1]
