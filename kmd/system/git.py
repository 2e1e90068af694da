"""Run git, and read a checkout's files and history."""

import os
import re
from collections.abc import Collection, Iterable

from kmd.lean_typing import NamedTuple
from kmd.system.checkout import checkout_root

# Git's complaints reach findings, which are shared. A path may hold spaces, so its end cannot be told.
_FROM_A_PATH_ON = r"""(?<![^\s(=])['"]?(?:[A-Za-z]:)?[/\\].*"""
_MOST_COMMITS = 1000  # read to date pages, where no time bounds the search
_MOST_PATHS = 100  # on one command line


class Unknown(Exception):
    """Git cannot tell. The message says why, and names no path, as it may be shared."""


class Commit(NamedTuple):
    time: int
    rank: int  # orders the commits of one second, a child above its parent
    id: str
    subject: str


def git(checkout: str, *arguments: str, stdin: str = "", success: Collection[int] = (0,)) -> str:
    """Run git and return its output. Raises OSError, naming no absolute path, if it is missing or fails."""
    import subprocess

    # A checkout's own config could name a file-system monitor for git to run.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
    # Inside a git hook these name that hook's repository, by relative paths.
    located = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    environment = {name: value for name, value in os.environ.items() if name not in located}
    done = subprocess.run(
        command, cwd=checkout, env=environment, input=os.fsencode(stdin), capture_output=True
    )
    if done.returncode not in success:
        raise OSError(re.sub(_FROM_A_PATH_ON, "…", os.fsdecode(done.stderr).strip().partition("\n")[0]))
    return os.fsdecode(done.stdout)


def last_changed(root: str, paths: Iterable[str], since: float | None) -> dict[str, float]:
    """Date each file under `root`, leaving out those last changed before `since`.

    A clone resets files' times, so a file goes by its last commit, unless it was edited or git cannot tell.
    """
    times = {path: moment for path in paths if (moment := _file_time(root, path)) >= (since or 0)}
    if not times:
        return {}
    try:
        checkout = Checkout(root, "the vault")
        committed = checkout.commit_times(since)
    except Unknown:
        return times
    times = {path: committed.get(checkout.name(f"{root}/{path}"), moment) for path, moment in times.items()}
    return {path: moment for path, moment in times.items() if moment >= (since or 0)}


class Checkout:
    """The checkout that holds a folder. Raises Unknown if there is none, or it lacks part of its history."""

    def __init__(self, folder: str, holds: str) -> None:
        """`holds` is what messages call the folder."""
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
        """Return an absolute path as git spells it; empty for the top."""
        name = os.path.relpath(path, self.top).replace(os.sep, "/")
        return "" if name == "." else name

    def committed_files(self) -> list[str]:
        if not self.head:
            return []
        return self._git("ls-tree", "-r", "-z", "--name-only", self.head).split("\0")[:-1]

    def present_files(self, folders: Collection[str]) -> list[str]:
        """List the files, committed or not, less those that git ignores."""
        flags = ["-z", "--cached", "--others", "--exclude-standard"]
        return self._git("ls-files", *flags, "--", *_limited_to(folders)).split("\0")[:-1]

    def touched_since(self, earlier: str | None) -> set[str] | None:
        """Return the files of the commits that only one of the two heads has. None if git cannot tell."""
        if earlier == self.head:
            return set()
        if not (earlier and self.head and earlier.isalnum()):
            return None
        try:
            return set(self._log("-c", f"{earlier}...{self.head}", "--"))
        except Unknown:
            return None

    def commits_by_file(self, folders: Collection[str], since: float) -> dict[str, list[Commit]]:
        """Return each file's commits, newest first. A merge counts as the commits that it brought."""
        if not self.head:
            return {}
        # Without the full history, what git leaves out would depend on the folders asked for.
        flags = ["--full-history", "--date-order", f"--max-age={max(0, int(since))}"]
        return self._log(*flags, self.head, "--", *_limited_to(folders))

    def commit_times(self, since: float | None) -> dict[str, float]:
        """Return the time of the last commit of each file that is not edited since. 0 stands for long ago."""
        if not self.head:
            return {}
        recent = self.commits_by_file((), since) if since else self._log(f"-{_MOST_COMMITS}", self.head, "--")
        edited = self._git("diff", "-z", "--name-only", "--no-renames", self.head, "--").split("\0")
        unedited = set(self.committed_files()).difference(edited)
        return {file: recent[file][0].time if file in recent else 0 for file in unedited}

    def _log(self, *arguments: str) -> dict[str, list[Commit]]:
        # These override settings with which a repository could change the output, or run a program.
        plain = ["--no-show-signature", "--no-renames", "--no-follow", "--root", "--encoding=UTF-8"]
        # No file's name starts with a slash, so one marks where a commit begins.
        log = self._git("log", "-z", "--name-only", *plain, "--format=/%ct %h %s", *arguments)
        found: dict[str, list[Commit]] = {}
        for position, record in enumerate(f"\0{log}".split("\0/")[1:]):
            header, _, files = record.partition("\0")
            time, id, subject = header.split(" ", 2)
            commit = Commit(int(time), -position, id, subject)
            for file in filter(None, files.removeprefix("\n").split("\0")):
                found.setdefault(file, []).append(commit)
        return found

    def _git(self, *arguments: str) -> str:
        try:
            return git(self.top, *arguments)
        except OSError as error:
            reason = "is not installed" if isinstance(error, FileNotFoundError) else f"failed ({error})"
            raise Unknown(f"git {reason}") from None


def _limited_to(folders: Collection[str]) -> list[str]:
    """Choose paths that spare git the rest of the tree. None at all means the whole of it."""
    for names in ({*folders}, {folder.partition("/")[0] for folder in folders}):
        if len(names) <= _MOST_PATHS and "" not in names:
            return sorted(names)
    return []


def _file_time(root: str, path: str) -> float:
    try:
        return os.stat(os.path.join(root, path)).st_mtime
    except OSError:
        return 0
