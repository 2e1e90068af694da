"""Changes to a vault's files: planned in full, then shown or applied.

A plan of several steps is journalled first, so that the next writer finishes it if this one dies.
"""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher, unified_diff
from pathlib import Path
from typing import NamedTuple

from kmd.config.state import make_folder, state_folder
from kmd.edit import files
from kmd.errors import KmdError
from kmd.index.store import locked


class Change(NamedTuple):
    path: str  # as it is after the plan's move
    before: bytes | None  # None to create
    after: bytes | None  # None to delete


class Plan(NamedTuple):
    changes: Sequence[Change] = ()
    receipt: Sequence[str] = ()
    move: tuple[str, str] | None = None  # of a file or a folder, made first
    warnings: Sequence[str] = ()


class Finished(NamedTuple):
    command: list[str]
    receipt: list[str]


def moved(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if path == old or path.startswith(f"{old}/") else path


def inside(root: str, path: str) -> Path:
    """Where to write a path, which must neither leave the vault nor pass through a symlink."""
    location = Path(root, path)
    hidden = any(part.startswith(".") for part in Path(path).parts)
    if hidden or not location.is_relative_to(root):
        raise KmdError(f"{path} is hidden or outside the vault")
    if any(Path(root, part).is_symlink() for part in [Path(path), *Path(path).parents]):
        raise KmdError(f"{path} lies behind a symlink, which kmd does not follow")
    return location


def diff(plan: Plan) -> Iterator[str]:
    if plan.move:
        yield from (f"rename from {plan.move[0]}", f"rename to {plan.move[1]}")
    for path, before, after in plan.changes:
        old, new = ((content or b"").decode(errors="replace").splitlines() for content in (before, after))
        names = "/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}"
        yield from unified_diff(old, new, *names, lineterm="")


@contextmanager
def writing(root: str) -> Iterator[Finished | None]:
    """Hold this while planning and applying. It gives the interrupted plan that it had to finish, if any."""
    with locked(str(_journal(root).parent)):
        yield _resume(root)


def apply(root: str, plan: Plan, command: Sequence[str] = ()) -> None:
    """`command` lets a second run recognise the plan as its own."""
    for path, before, _ in plan.changes:
        inside(root, path)
        present = moved(path, plan.move[1], plan.move[0]) if plan.move else path
        if files.content_of(inside(root, present)) != before:
            raise KmdError(f"{present} changed after kmd read it; nothing was written, so run this again")
    if len(plan.changes) + bool(plan.move) > 1:
        _record(root, plan, command)
    if plan.move and not _move(root, *plan.move):
        _journal(root).unlink(missing_ok=True)
        raise KmdError(f"{plan.move[1]} already exists; nothing was written")
    _write_all(root, [change for change in plan.changes if change.after is not None])
    _write_all(root, [change for change in plan.changes if change.after is None])
    _journal(root).unlink(missing_ok=True)


def _write_all(root: str, changes: list[Change]) -> None:
    """Side by side, since each write mostly waits for the disk."""
    with ThreadPoolExecutor(16) as pool:
        writes = {change.path: pool.submit(_write, root, change) for change in changes}
    for path, write in writes.items():
        if not write.result():
            raise KmdError(f"{path} changed after kmd read it, and is kept; run this again to finish")


def _move(root: str, old: str, new: str) -> bool:
    source, target = inside(root, old), inside(root, new)
    if not (target.exists() and source.samefile(target)):
        target.parent.mkdir(parents=True, exist_ok=True)
        return files.rename_if_free(source, target)
    if {source.name, target.name} <= {*os.listdir(source.parent), *os.listdir(target.parent)} and (
        source.is_file() and source.stat().st_nlink > 1
    ):
        source.unlink()  # an earlier run died between linking and unlinking
    else:
        source.rename(target)  # only the letter case differs, on a disk that ignores it
    return True


def _write(root: str, change: Change) -> bool:
    location = inside(root, change.path)
    if change.after is not None:
        return files.write_if_unchanged(location, change.before, change.after)
    if unchanged := files.content_of(location) == change.before:
        location.unlink()
    return unchanged


def _journal(root: str) -> Path:
    return Path(state_folder(root), f"edit-{os.stat(root).st_ino:x}", "journal.json")


def _record(root: str, plan: Plan, command: Sequence[str]) -> None:
    changes = [
        [path, *(None if content is None else content.decode("latin-1") for content in contents)]
        for path, *contents in plan.changes
    ]
    inode = plan.move and inside(root, plan.move[0]).stat().st_ino
    make_folder(str(_journal(root).parent))
    record = [_identity(root), command, plan.receipt, plan.move, inode, changes]
    files.write_atomically(_journal(root), json.dumps(record).encode())


def _identity(root: str) -> str:
    """A journal that comes with a clone or a copy is never believed."""
    return f"{root} {_journal(root).parent.stat().st_ino}"


def _resume(root: str) -> Finished | None:
    journal, finished = _journal(root), None
    with suppress(FileNotFoundError, ValueError):
        identity, command, receipt, move, inode, changes = json.loads(journal.read_bytes())
        if identity == _identity(root) and (not move or _resume_move(root, move[0], move[1], inode)):
            finished = Finished(command, receipt + _resume_changes(root, changes))
    journal.unlink(missing_ok=True)
    return finished


def _resume_move(root: str, old: str, new: str, inode: int) -> bool:
    source, target = inside(root, old), inside(root, new)
    is_due = source.exists() and (source.stat().st_ino == inode or not target.exists())
    return _move(root, old, new) if is_due else target.exists()


def _resume_changes(root: str, changes: list[list[str]]) -> list[str]:
    left: list[str] = []
    for path, *contents in changes:
        before, after = (None if text is None else text.encode("latin-1") for text in contents)
        if (current := files.content_of(inside(root, path))) == after:
            continue
        wanted = after if current == before else _carried_over(before, after, current)
        # A page is deleted only once its text is known to be safe elsewhere.
        may_write = wanted is not None or (current == before and not left)
        if not (may_write and _write(root, Change(path, current, wanted))):
            left.append(f"kept {path} as it is, because of an edit made meanwhile; see `kmd validate`")
    return left


def _carried_over(before: bytes | None, after: bytes | None, current: bytes | None) -> bytes | None:
    """The same edit on a text that has changed since, unless both touch one line."""
    if before is None or after is None or current is None:
        return None
    base, ours, theirs = (content.splitlines(keepends=True) for content in (before, after, current))
    mine, others = _hunks(base, ours), _hunks(base, theirs)
    hunks = sorted(mine + [hunk for hunk in others if hunk not in mine], reverse=True)
    limit = len(base)
    for start, end, lines in hunks:
        if end > limit:
            return None
        base[start:end], limit = lines, start
    return b"".join(base)


def _hunks(base: list[bytes], edited: list[bytes]) -> list[tuple[int, int, list[bytes]]]:
    steps = SequenceMatcher(None, base, edited).get_opcodes()
    return [(start, end, edited[first:last]) for tag, start, end, first, last in steps if tag != "equal"]
