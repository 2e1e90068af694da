"""Track a shell's working directory through a line."""

import os
from collections.abc import Sequence

from kmd.shell.commands import Command

Folders = list[str | None]  # None is somewhere that only the running shell knows

_MOST_FOLDERS = 8
_LOOKBACK = 64  # commands, looked at for the one that made a folder
_READ_ONLY = {"cd", "pushd", "test", "ls", "stat", "echo"}


class CwdTracker:
    """The folders that a shell may be in. A `cd` that may fail leaves several, and so does one in a loop."""

    def __init__(self, folders: Folders) -> None:
        self.folders = self._list_began = self._previous = folders
        self._pushed: list[Folders] = []
        self._if_failed: Folders = []  # where it is if a `cd` of this `&&` chain failed
        self._handled: Folders = []  # those of them that went on to an `||`
        self.stops_on_error = False

    def follow(self, ran: Sequence[Command], earlier: Sequence[Command]) -> None:
        """Apply one command of the line. `ran` holds it once for each folder and each turn of a loop."""
        program, words = ran[0].program.lower(), ran[0].words[1:]
        if program == "set":
            self.stops_on_error |= any(word == "errexit" or word.startswith("-e") for word in words)
        elif program in ("exit", "return"):
            self.folders = [folder for folder in self.folders if folder not in self._handled] or self.folders
        elif program == "popd" and self._pushed:
            self.folders = self._pushed.pop()
        elif program in ("cd", "pushd", "set-location"):
            if program == "pushd":
                self._pushed.append(self.folders)
            arrivals = self._previous if "-" in words else [self._enter(cd, earlier) for cd in ran]
            self._previous, self.folders = self.folders, _distinct(arrivals)

    def follow_separator(self, separator: str) -> None:
        if separator == "&":
            self.folders, self._if_failed = self._list_began, []
        elif separator in ("||", "end"):
            if separator == "||":
                self._handled = self._if_failed
            elif self.stops_on_error:
                self._if_failed = []
            self.folders, self._if_failed = _distinct(self.folders + self._if_failed), []
            if separator == "end":
                self._list_began = self.folders

    def _enter(self, cd: Command, earlier: Sequence[Command]) -> str | None:
        target = cd.locate(next((word for word in cd.words[1:] if word[:1] != "-"), "~"))
        is_missing = target and os.path.isdir(cd.folder or "") and not os.path.isdir(target)
        if target and is_missing and not _may_have_made(earlier[-_LOOKBACK:], os.path.basename(target)):
            self._if_failed.append(cd.folder)
        return target


def _may_have_made(commands: Sequence[Command], name: str) -> bool:
    """Whether a command names the folder, as `mkdir app`, `git clone …/app.git` and `tar xf app.tgz` do."""
    words = (word for command in commands if command.program not in _READ_ONLY for word in command.words[1:])
    return any(f"{part}.".startswith(f"{name}.") for word in words for part in word.split("/"))


def _distinct(folders: Folders) -> Folders:
    """Remove duplicates, and keep at most `_MOST_FOLDERS`: the earliest ones and the last."""
    distinct = list(dict.fromkeys(folders))
    return distinct if len(distinct) <= _MOST_FOLDERS else [*distinct[: _MOST_FOLDERS - 1], distinct[-1]]
