"""Judge changes to files and messages, whether they come from a tool call or from a diff. Reads no file."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from kmd.text.globs import Globs
from kmd.triggers import regexes
from kmd.triggers.trigger import Trigger, listed

Line = tuple[int, str]  # its number, from 1, and its text without the line ending
Selects = Callable[[Sequence[str], str], bool]  # whether a list of globs takes in a path


class FileChange:
    """What happens to one file. A created file's `added` lines are all of it."""

    def __init__(
        self, path: str, added: Sequence[Line], removed: Sequence[str], *, is_created: bool = False
    ) -> None:
        self.path, self.added, self.removed, self.is_created = path, added, removed, is_created
        self.is_whole = True  # false if it gets more text than can be known

    @classmethod
    def between(cls, path: str, old: str | None, new: str) -> "FileChange":
        """Compare two texts. `old` is None for a file that did not exist."""
        spare: dict[str, int] = {}
        for line in lines_of(old or ""):
            spare[line] = spare.get(line, 0) + 1
        added = []
        for number, line in enumerate(lines_of(new), 1):
            if spare.get(line):
                spare[line] -= 1
            else:
                added.append((number, line))
        removed = [line for line, count in spare.items() for _ in range(count)]
        return cls(path, added, removed, is_created=old is None)


class Offence:
    """A line that `adds` matches, or a created file in which `lacks` finds nothing."""

    def __init__(self, path: str, line: Line, *, is_excused: bool) -> None:
        self.path, (self.line, self.text), self.is_excused = path, line, is_excused


class Message:
    """A commit's message, or a pull request's title and body with a blank line between them."""

    def __init__(self, text: str, *, is_whole: bool = True) -> None:
        """Where only a part can be known, nothing can be said to be missing."""
        self.text, self.is_whole = text.replace("\r\n", "\n").strip(), is_whole


def lines_of(text: str) -> list[str]:
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def in_globs(written: Sequence[str], path: str) -> bool:
    return path in _globs(tuple(written))


def offences(trigger: Trigger, changes: Sequence[FileChange], selects: Selects = in_globs) -> list[Offence]:
    """Apply a trigger's `adds` and `lacks` to the changes that its `writes`, `creates` and `files` select.

    Pass every change of the call or commit, since a line that left one file and entered another only moved.
    By default, paths start where the globs do. Raises `regexes.Unusable`.
    """
    adds, lacks = trigger.values("adds"), trigger.values("lacks")
    chosen = [change for change in changes if is_selected(trigger, change, selects)]
    if lacks:
        chosen = [change for change in chosen if change.is_created and _is_lacking(lacks, change)]
    if adds:
        return list(_added(trigger, chosen, changes))
    return [
        Offence(it.path, (1, ""), is_excused=any(excuses(line, trigger.id) for _, line in it.added))
        for it in chosen
        if lacks
    ]


def is_selected(trigger: Trigger, change: FileChange, selects: Selects = in_globs) -> bool:
    if trigger.values("creates") and not change.is_created:
        return False
    lists = (trigger.values(key) for key in ("writes", "creates", "files"))
    return all(selects(written, change.path) for written in lists if written)


def breaks_message_rule(trigger: Trigger, message: Message) -> bool:
    """Whether the message holds what `message.has` matches, and nothing that `message.lacks` does."""
    has, lacks = (listed(trigger.written["message"].get(key)) for key in ("has", "lacks"))
    if has and not (message.text and regexes.found(has, [message.text])):
        return False
    return not lacks or (message.is_whole and not regexes.found(lacks, [message.text]))


def excuses(line: str, trigger_id: str) -> bool:
    """Whether the line has the comment `kmd: allow <id>`, which may list several ids with commas."""
    lists = re.findall(r"\bkmd: ?allow +([^\s,]+(?:, *[^\s,]+)*)", line) if "kmd:" in line else ()
    names = (name.strip() for each in lists for name in each.split(","))
    return any(trigger_id in (name, re.sub(r"(\*/\}?|-->|[#%]\}|[.:;)])$", "", name)) for name in names)


def _is_lacking(sources: Sequence[str], change: FileChange) -> bool:
    lines = [line for _, line in change.added]
    return change.is_whole and not regexes.found(sources, ["".join(f"{line}\n" for line in lines), *lines])


def _added(trigger: Trigger, chosen: list[FileChange], changes: Sequence[FileChange]) -> Iterator[Offence]:
    sources = trigger.values("adds")
    hits = [(it, regexes.matching(sources, [line for _, line in it.added])) for it in chosen]
    if not (texts := {line.strip() for _, lines in hits for line in lines}):
        return
    # A line that was only indented anew has moved too, unless the pattern is about its indentation.
    gone = [line for change in changes for line in change.removed if line.strip() in texts]
    matched = regexes.matching(sources, gone)
    moved: dict[str, int] = {}
    for line in filter(matched.__contains__, gone):
        moved[line.strip()] = moved.get(line.strip(), 0) + 1
    for change, lines in hits:
        for number, line in (each for each in change.added if each[1] in lines):
            if moved.get(line.strip()):
                moved[line.strip()] -= 1
            else:
                yield Offence(change.path, (number, line), is_excused=excuses(line, trigger.id))


@lru_cache(maxsize=1024)
def _globs(written: tuple[str, ...]) -> Globs:
    return Globs(written)
