"""Run git, and read a checkout's files and history."""

import os
import re
from collections.abc import Collection, Iterable

from kmd.lean_typing import TYPE_CHECKING
from kmd.system.checkout import checkout_root, git_folder
from kmd.system.paths import real

if TYPE_CHECKING:
    from subprocess import Popen

# Git's complaints reach findings, which are shared. A path may hold spaces, so its end cannot be told.
_FROM_A_PATH_ON = r"""(?<![^\s(=])['"]?(?:[A-Za-z]:)?[/\\].*"""
_MOST_COMMITS = 1000  # read to date pages, where no time bounds the search
MOST_NAMES = 100  # on one command line


class Unknown(Exception):
    """Git cannot tell. The message says why, and names no path, as it may be shared."""


def git(checkout: str, *arguments: str, stdin: str = "", success: Collection[int] = (0,)) -> str:
    """Run git and return its output. Raises OSError, naming no absolute path, if it is missing or fails."""
    with start(checkout, *arguments) as process:
        output, complaint = process.communicate(os.fsencode(stdin))
    if process.returncode not in success:
        raise OSError(re.sub(_FROM_A_PATH_ON, "…", os.fsdecode(complaint).strip().partition("\n")[0]))
    return os.fsdecode(output)


def start(checkout: str, *arguments: str) -> "Popen[bytes]":
    """Start git, with a pipe for each of its streams."""
    from subprocess import PIPE, Popen

    # A checkout's own config could name a file-system monitor to run, and a partial clone would fetch.
    settings = ["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"]
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *settings, *arguments]
    # Inside a git hook these name that hook's repository, by relative paths.
    located = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    environment = {name: value for name, value in os.environ.items() if name not in located}
    # `git commit -a` gives its hooks an index of its own, which holds what is about to be committed.
    index = os.environ.get("GIT_INDEX_FILE")
    if index and os.path.dirname(index := real(index)) == git_folder(checkout):
        environment["GIT_INDEX_FILE"] = index
    return Popen(command, cwd=checkout, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)


def log(checkout: str, format: str, *arguments: str, files: bool = True) -> list[tuple[str, dict[str, str]]]:
    """List commits in a format, each with git's letter for its files. A merge has those that it wrote."""
    # These override settings with which a repository could change the output, or run a program.
    plain = ["--no-show-signature", "--no-renames", "--no-follow", "--root", "--encoding=UTF-8"]
    listing = ["-c", "--name-status"] if files else []
    # No file's name starts with a slash, so one marks where a commit begins.
    output = git(checkout, "log", "-z", *listing, *plain, f"--format=/{format}", *arguments, "--")
    found = []
    for record in f"\0{output}".split("\0/")[1:]:
        header, _, rest = record.partition("\0")
        fields = rest.strip("\0").removeprefix("\n").split("\0")
        found.append((header, {path: it[0] for it, path in zip(fields[::2], fields[1::2], strict=False)}))
    return found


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

    def __init__(self, folder: str, holds: str, *, needs_history: bool = True) -> None:
        """`holds` is what messages call the folder."""
        if not os.path.isdir(folder):
            raise Unknown(f"{holds} is not on this machine")
        if not (top := checkout_root(folder)):
            raise Unknown(f"{holds} is not in a git checkout")
        self.top = top
        shallow, *head = self._git("rev-parse", "--is-shallow-repository", "--revs-only", "HEAD").split()
        if needs_history and shallow == "true":
            raise Unknown(f"{holds} is in a shallow clone; `git fetch --unshallow` gets its history")
        self.head = head[0] if head else None  # None before the first commit

    def name(self, path: str) -> str:
        """Return an absolute path as git spells it; empty for the top."""
        name = os.path.relpath(path, self.top).replace(os.sep, "/")
        return "" if name == "." else name

    def tree(self, commit: str) -> dict[str, str]:
        """Map each file of a commit to its blob's id. That of a submodule is empty."""
        entries = (
            entry.split("\t", 1) for entry in self._git("ls-tree", "-r", "-z", commit).split("\0")[:-1]
        )
        return {path: "" if about.startswith("160000") else about[12:] for about, path in entries}

    def listed(self, *flags: str) -> list[str]:
        """List files as `git ls-files` does."""
        return self._git("ls-files", "-z", *flags).split("\0")[:-1]

    def grep(self, words: Iterable[str], place: str) -> list[tuple[str, str]]:
        """List each use of some words, with its file. `place` is `--cached` or `--untracked`."""
        flags = ["-FIowz", "--no-color", "--no-line-number", "--no-column", "--no-textconv", place]
        found = self._git("grep", *flags, "-f", "-", stdin="\n".join(words), success=(0, 1))
        return re.findall(r"([^\0]*)\0(\w+)\n", found)

    def files_with(self, text: str, commit: str) -> list[str]:
        """List the files of a commit that hold a text."""
        found = self._git("grep", "-FIlz", "--no-color", "--no-textconv", "-e", text, commit, success=(0, 1))
        return [name.partition(":")[2] for name in found.split("\0")[:-1]]

    def touched_since(self, earlier: str | None) -> dict[str, str] | None:
        """Return the files of the commits that only one of two heads has. None if git cannot tell.

        A file has the letter `M` if those commits did no more than modify it.
        """
        if earlier == self.head:
            return {}
        if not (earlier and self.head and earlier.isalnum()):
            return None
        try:
            commits = self.log("%H", f"{earlier}...{self.head}")
        except Unknown:
            return None
        changes = [change for _, files in commits for change in files.items()]
        return dict(changes) | {path: letter for path, letter in changes if letter != "M"}

    def describe(self, commits: Collection[str]) -> dict[str, dict[str, str]]:
        """Give each commit's short `id`, `date` and `subject`, the newest first."""
        from kmd.text.timestamps import stamp

        ids, found = sorted(commits), []
        for first in range(0, len(ids), MOST_NAMES):
            listed = self.log("%at %H %h %s", "--no-walk", *ids[first : first + MOST_NAMES], files=False)
            found += [header.split(" ", 3) for header, _ in listed]
        return {
            id: {"id": short, "date": stamp(int(time)), "subject": subject}
            for time, id, short, subject in sorted(found, key=lambda each: -int(each[0]))
        }

    def commit_times(self, since: float | None) -> dict[str, float]:
        """Return the time of the last commit of each file that is not edited since. 0 stands for long ago."""
        if not self.head:
            return {}
        limit = f"--max-age={max(0, int(since))}" if since else f"-{_MOST_COMMITS}"
        commits = reversed(self.log("%ct", "--date-order", limit, self.head))
        recent = {file: int(time) for time, files in commits for file in files}
        edited = self._git("diff", "-z", "--name-only", "--no-renames", self.head, "--").split("\0")
        return {file: recent.get(file, 0) for file in self.tree(self.head).keys() - edited}

    def log(self, format: str, *arguments: str, files: bool = True) -> list[tuple[str, dict[str, str]]]:
        try:
            return log(self.top, format, *arguments, files=files)
        except OSError as error:
            raise _unknown(error) from None

    def _git(self, *arguments: str, stdin: str = "", success: Collection[int] = (0,)) -> str:
        try:
            return git(self.top, *arguments, stdin=stdin, success=success)
        except OSError as error:
            raise _unknown(error) from None


def _unknown(error: OSError) -> Unknown:
    return Unknown(
        "git is not installed" if isinstance(error, FileNotFoundError) else f"git failed ({error})"
    )


def _file_time(root: str, path: str) -> float:
    try:
        return os.stat(os.path.join(root, path)).st_mtime
    except OSError:
        return 0
