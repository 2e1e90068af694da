"""Catch at stop the lines that a script added, which no call showed.

To blame the agent only for its own, pretool keeps a checksum of each line that is already accounted for.
"""

import os
from collections.abc import Iterable

from kmd.hooks.request import Request
from kmd.hooks.turns import BEGAN, idle_times
from kmd.system.cache import checksum
from kmd.system.files import text_of
from kmd.triggers.changes import FileChange, Offence, is_selected, lines_of, offences
from kmd.triggers.paths import selector
from kmd.triggers.trigger import Trigger

_MOST_FILES = 3000


def note_earlier_text(request: Request) -> None:
    """Before a turn's first edit of a file, record the lines that it had. They may be uncommitted."""
    _note_persons(request, {change.path for change in request.call.changes})


def note_dirty_text(request: Request, triggers: list[Trigger]) -> None:
    """Before a script runs, record what the person left uncommitted. Raises OSError if git fails."""
    from kmd.hooks.work import note_dirty_files

    covers, judging = selector(request.call), [it for it in triggers if it.judges_text]
    files = (FileChange(path, (), (), is_created=True) for path in note_dirty_files(request))
    _note_persons(
        request, [it.path for it in files if any(is_selected(each, it, covers) for each in judging)]
    )


def _note_persons(request: Request, paths: Iterable[str]) -> None:
    idle = idle_times(request)
    for path in filter(os.path.isfile, paths):
        moment = os.stat(path).st_ctime
        if any(start < moment < end for start, end in idle):
            _note(request, "", path, ["", *lines_of(text_of(path) or "")])


def note_offences(request: Request, trigger: Trigger, found: Iterable[Offence]) -> None:
    """Record lines that the agent was told of, or that the person was asked about."""
    by_path: dict[str, list[str]] = {}
    for offence in found:
        by_path.setdefault(offence.path, []).append(offence.text)
    for path, lines in by_path.items():
        _note(request, trigger.name, path, lines)


def unseen_offences(request: Request, trigger: Trigger) -> list[Offence]:
    """Judge the session's work by a trigger's `adds` and `lacks`, less what is accounted for."""
    from kmd.hooks.work import changed_files

    covers, memo = selector(request.call), request.call.memo
    files = sorted(changed_files(request))[:_MOST_FILES]
    if not any(is_selected(trigger, FileChange(path, (), (), is_created=True), covers) for path in files):
        return []
    if (key := ("work", request.call.roots[0])) not in memo:
        memo[key] = _changes(request, files)
    found = [offence for offence in offences(trigger, memo[key], covers) if not offence.is_excused]
    known = {
        path: _noted(request, "", path) | _noted(request, trigger.name, path)
        for path in {it.path for it in found}
    }
    return [offence for offence in found if _checksum(offence.text) not in known[offence.path]]


def _changes(request: Request, files: list[str]) -> list[FileChange]:
    from kmd.system.checkout import checkout_root
    from kmd.system.local_work import text_before
    from kmd.system.paths import relative

    if not (checkout := checkout_root(request.call.roots[0])):
        return []
    paths = {relative(path, checkout): path for path in files if not os.path.islink(path)}
    texts = text_before(checkout, list(paths), request.session.moment(BEGAN) or 0)
    pairs = ((paths[name], old, text_of(paths[name])) for name, old in texts.items())
    return [
        FileChange.between(path, old, new or "")
        for path, old, new in pairs
        if (old is not None or new is not None) and "\0" not in (new or "")
    ]


def _note(request: Request, name: str, path: str, lines: list[str]) -> None:
    if not request.is_probe:
        checksums = _noted(request, name, path).union(map(_checksum, lines))
        request.session.leave(_key(name, path), " ".join(checksums))


def _noted(request: Request, name: str, path: str) -> set[str]:
    return set(request.session.read(_key(name, path)).split())


def _key(name: str, path: str) -> str:
    return f"lines@{name}@{_checksum(os.path.realpath(path))}"


def _checksum(text: str) -> str:
    return checksum(text.strip())
