"""What git knows of a checkout's past."""

import os
from collections.abc import Collection
from typing import NamedTuple

from kmd.system.checkout import checkout_root
from kmd.system.git import git

_MOST_PATHS = 100  # on one command line
# Most of these override a setting with which a repository could change the output, or run a program.
_PLAIN_LOG = (
    "-z",
    "--name-only",
    "--no-show-signature",
    "--no-renames",
    "--no-follow",
    "--root",
    "--encoding=UTF-8",
)


class Unknown(Exception):
    """Git cannot tell. The message says why, and names no path, as it may be shared."""


class Commit(NamedTuple):
    time: int
    rank: int  # orders the commits of one second, a child above its parent
    id: str
    subject: str


class Checkout:
    def __init__(self, folder: str, holds: str) -> None:
        """Raises Unknown unless the folder lies in a checkout that has all of its history.

        `holds` is what the message calls the folder.
        """
        if not os.path.isdir(folder):
            raise Unknown(f"{holds} is not on this machine")
        if not (top := checkout_root(folder)):
            raise Unknown(f"{holds} is not in a git checkout")
        self.top = top
        shallow, *head = self._git("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD").split()
        if shallow == "true":
            raise Unknown(f"{holds} is in a shallow clone; `git fetch --unshallow` gets its history")
        self.head = head[0] if head else None  # None before the first commit

    def name(self, path: str) -> str:
        """An absolute path as git spells it; empty for the top."""
        name = os.path.relpath(path, self.top).replace(os.sep, "/")
        return "" if name == "." else name

    def committed_files(self) -> list[str]:
        if not self.head:
            return []
        return self._git("ls-tree", "-r", "-z", "--name-only", self.head).split("\0")[:-1]

    def present_files(self, folders: Collection[str]) -> list[str]:
        """Committed or not, less those that git ignores."""
        flags = ["-z", "--cached", "--others", "--exclude-standard"]
        return self._git("ls-files", *flags, "--", *_limited_to(folders)).split("\0")[:-1]

    def touched_since(self, earlier: str | None) -> set[str] | None:
        """The files of the commits that only one of the two heads has. None if git cannot tell."""
        if earlier == self.head:
            return set()
        if not (earlier and self.head and earlier.isalnum()):
            return None
        try:
            log = self._git("log", *_PLAIN_LOG, "-c", "--format=", f"{earlier}...{self.head}", "--")
        except Unknown:
            return None
        return set(log.split("\0")) - {""}

    def commits_by_file(self, folders: Collection[str], since: float) -> dict[str, list[Commit]]:
        """Newest first. A merge counts as the commits that it brought."""
        if not self.head:
            return {}
        # Without the full history, what git leaves out would depend on the folders asked for.
        flags = [
            "--full-history",
            "--date-order",
            "--format=%x00%ct %h %s",
            f"--max-age={max(0, int(since))}",
        ]
        log = self._git("log", *_PLAIN_LOG, *flags, self.head, "--", *_limited_to(folders))
        found: dict[str, list[Commit]] = {}
        for position, record in enumerate(f"\0{log}".split("\0\0")[1:]):
            header, *files = record.rstrip("\0").replace("\0\n", "\0", 1).split("\0")
            time, id, subject = header.split(" ", 2)
            commit = Commit(int(time), -position, id, subject)
            for file in files:
                found.setdefault(file, []).append(commit)
        return found

    def _git(self, *arguments: str) -> str:
        try:
            return git(self.top, *arguments)
        except OSError as error:
            reason = "is not installed" if isinstance(error, FileNotFoundError) else f"failed ({error})"
            raise Unknown(f"git {reason}") from None


def _limited_to(folders: Collection[str]) -> list[str]:
    """Paths that spare git the rest of the tree. None at all means the whole of it."""
    for names in ({*folders}, {folder.partition("/")[0] for folder in folders}):
        if len(names) <= _MOST_PATHS and "" not in names:
            return sorted(names)
    return []
