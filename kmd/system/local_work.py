"""What has been done in a checkout itself, as against what a pull, a merge or a switch brought."""

import os

from kmd.system.checkout import git_folder
from kmd.system.git import git

_MAKING = (b"commit: ", b"commit (amend): ", b"commit (initial): ", b"revert: ", b"cherry-pick: ")
_LOOKED_BACK = 1 << 20  # bytes of the reflog
_MOST_COMMITS = 500
# These override settings with which a repository could change the output, or run a program.
_PLAIN = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules")
_LOG = ("log", "--no-walk=unsorted", "--root", "--no-show-signature", "--format=", *_PLAIN)


def files_worked_on(checkout: str, since: float) -> set[str]:
    """Return the files that are uncommitted, and those of the commits made here since. Raises OSError."""
    flags = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    entries = git(checkout, "status", *flags).split("\0")[:-1]
    if os.path.exists(os.path.join(git_folder(checkout), "MERGE_HEAD")):  # it staged the other side's files
        entries = [entry for entry in entries if entry[1] != " "]
    files = {entry[3:] for entry in entries}
    if commits := commits_made(checkout, since):
        files.update(
            name.lstrip("\n")
            for name in git(checkout, *_LOG, "-z", "--name-only", *commits, "--").split("\0")
        )
    return files - {""}


def text_before(checkout: str, names: list[str], since: float) -> dict[str, str | None]:
    """Return each file's text without the work since then, or None if it was not there. Raises OSError.

    That is its text before the first commit made here that touched it, or else in the last commit.
    """
    base = dict.fromkeys(names, "HEAD")
    if commits := commits_made(checkout, since):
        log = git(checkout, *_LOG, "--format=/%H", "-z", "--name-only", *commits[::-1], "--")
        for record in f"\0{log}".split("\0/")[1:]:
            commit, *touched = record.split("\0")
            base |= {name: f"{commit}^" for each in touched if (name := each.lstrip("\n")) in base}
    asked = [name for name in names if "\n" not in name]
    output = os.fsencode(
        git(checkout, "cat-file", "--batch", stdin="".join(f"{base[it]}:{it}\n" for it in asked))
    )
    texts: dict[str, str | None] = {}
    start = 0
    for name in asked:
        header = output[start : (start := output.index(b"\n", start) + 1)].split()
        texts[name] = None
        if header[-1].isdigit():
            texts[name] = output[start : start + int(header[-1])].decode(errors="replace")
            start += int(header[-1]) + 1
    return texts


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
