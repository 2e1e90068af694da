"""Work out what a `find` with exclusions selects, by applying its tests to the files that are there."""

import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice, takewhile

from kmd.shell.commands import Command

_MOST_ENTRIES = 20_000
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_ACTIONS = ("-delete", "-print", "-print0", "-ls", "-printf", *_RUNNING)
_BARE = (
    "-depth",
    "-d",
    "-empty",
    "-xdev",
    "-mount",
    "-follow",
    "-readable",
    "-writable",
    "-executable",
    "-quit",
)


class _Entry:
    def __init__(self, path: str, is_folder: bool) -> None:
        self.path, self.is_folder = path, is_folder
        self.is_pruned = self.is_selected = False


# None is a test that kmd does not apply, such as `-mtime`, which may go either way.
Test = Callable[[_Entry], bool | None]


def selected(find: Command, starts: list[str], words: list[str]) -> list[str] | None:
    """List the paths that `find` would act on, as it prints them. None if its folders cannot all be read."""
    has_action = not {*_ACTIONS}.isdisjoint(words)
    test = _either(list(words) if has_action else ["(", *words, ")", "-print"])
    limits = {name: int(value) for name, value in zip(words, words[1:], strict=False) if value.isdecimal()}  # noqa: RUF007
    places = [(start, find.locate(start) or "") for start in starts]
    if not all(os.path.exists(place) for _, place in places):
        return None
    depths = limits.get("-mindepth", 0), limits.get("-maxdepth", _MOST_ENTRIES)
    entries = list(islice((it for start in places for it in _walk(*start, test, *depths)), _MOST_ENTRIES))
    if len(entries) == _MOST_ENTRIES:
        return None
    # A folder that still holds something is not deleted.
    return [it.path for it in entries if it.is_selected and not (it.is_folder and "-delete" in words)]


def _walk(start: str, place: str, test: Test, least: int, most: int) -> Iterator[_Entry]:
    pending = [(_Entry(start, os.path.isdir(place)), place, 0)]
    while pending:
        entry, place, depth = pending.pop()
        if depth >= least:
            test(entry)
        yield entry
        if entry.is_folder and not entry.is_pruned and depth < most and os.access(place, os.R_OK):
            for each in (each for each in os.scandir(place) if each.name != ".git"):
                inner = _Entry(f"{entry.path.rstrip('/')}/{each.name}", each.is_dir(follow_symlinks=False))
                pending.append((inner, each.path, depth + 1))


def _either(words: list[str]) -> Test:
    """Parse and consume an expression: lists of tests that must all hold, between `-o`s."""
    choices: list[list[Test]] = [[]]
    while words and (word := words.pop(0)) != ")":
        if word in ("-o", "-or"):
            choices.append([])
        elif word not in ("-a", "-and"):
            choices[-1].append(_one(word, words))
    return lambda entry: _first(True, (_first(False, (test(entry) for test in tests)) for tests in choices))


def _first(decisive: bool, results: Iterator[bool | None]) -> bool | None:
    outcome: bool | None = not decisive
    for result in results:
        if result is decisive:
            return decisive
        if result is None:
            outcome = None
    return outcome


def _one(word: str, words: list[str]) -> Test:
    if word == "(":
        return _either(words)
    if word in ("!", "-not") and words:
        inner = _one(words.pop(0), words)
        return lambda entry: None if (result := inner(entry)) is None else not result
    if word in _RUNNING:
        del words[: len(list(takewhile(lambda part: part not in (";", "+"), words))) + 1]
    is_bare = word in (*_ACTIONS, *_BARE, "-prune") and word != "-printf"
    value = "" if is_bare or not words else words.pop(0)
    return lambda entry: _apply(word, value, entry)


def _apply(word: str, value: str, entry: _Entry) -> bool | None:
    if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
        text = entry.path.rpartition("/")[2] if word in ("-name", "-iname") else entry.path
        return fnmatchcase(text.lower(), value.lower()) if word[1] == "i" else fnmatchcase(text, value)
    if word == "-type" and value in ("f", "d"):
        return entry.is_folder == (value == "d")
    entry.is_pruned |= word == "-prune"
    entry.is_selected |= word in _ACTIONS
    return True if word in (*_ACTIONS, "-prune", "-maxdepth", "-mindepth") else None
