"""Changes to a vault's files: planned in full, then shown or applied.

A plan of several steps is journalled first, so that the next writer finishes it if this one dies.
"""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from kmd.config.state import state_folder
from kmd.errors import KmdError
from kmd.system import files
from kmd.system.cache import sealed, unsealed
from kmd.system.checkout import checkout_root
from kmd.system.lock import locked
from kmd.system.paths import diff_names, openable
from kmd.text.secrets import redacted

_LONGEST_NAME = 255


class Change(NamedTuple):
    path: str  # as it is after the plan's move
    before: bytes | None  # None to create
    after: bytes | None  # None to delete


class Plan(NamedTuple):
    changes: Sequence[Change] = ()
    receipt: Sequence[str] = ()
    move: tuple[str, str] | None = None  # of a file or a folder, made first
    warnings: Sequence[str] = ()


class JournalEntry(NamedTuple):
    command: Sequence[str]
    receipt: Sequence[str]
    move: tuple[str, str, int] | None  # from, to, and the inode of what moves
    changes: Sequence[tuple[str, bytes | None, bytes | None]]


class Journal:
    """The record of a change in progress, from which the next writer finishes it, and of the last one."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.folder = Path(state_folder(root), f"edit-{os.stat(root).st_ino:x}")
        self.file, self._last = self.folder / "journal.json", self.folder / "last.json"

    def begin(self, entry: JournalEntry) -> None:
        files.make_folder(str(self.folder))
        record = json.dumps([self._identity(), *entry], default=lambda content: content.decode("latin-1"))
        files.write_atomically(self.file, sealed(record.encode()))

    def pending(self) -> JournalEntry | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            identity, command, receipt, move, changes = json.loads(unsealed(self.file.read_bytes()))
            if identity == self._identity():
                texts = [(path, _bytes(before), _bytes(after)) for path, before, after in changes]
                return JournalEntry(command, receipt, move and tuple(move), texts)
        return None

    def abandon(self) -> None:
        self.file.unlink(missing_ok=True)

    def end(self, entry: JournalEntry) -> None:
        if entry.command:
            gone = [path for path, _, after in entry.changes if after is None]
            made = [path for path, _, after in entry.changes if after is not None][:1]
            places = ([entry.move[0]], [entry.move[1]]) if entry.move else (gone, made)
            files.replace_file(str(self._last), json.dumps([entry.command, entry.receipt, *places]).encode())
        self.abandon()

    def receipt_of(self, command: Sequence[str]) -> list[str] | None:
        """Return the receipt of the last move or merge, if it was this command and is not undone."""
        with suppress(OSError, ValueError, TypeError):
            last, receipt, gone, made = json.loads(self._last.read_bytes())
            if last == list(command) and all(map(self._exists, made)) and not any(map(self._exists, gone)):
                return list(receipt)
        return None

    def _exists(self, path: str) -> bool:
        """Whether a path exists in this very spelling, even on a disk that ignores letter case."""
        location = Path(self._root, path)
        return location.exists() and location.name in os.listdir(location.parent)

    def _identity(self) -> str:
        """Identify this journal's place, so that one that came with a clone or a copy is ignored."""
        return f"{self._root} {self.folder.stat().st_ino}"


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")


def moved(path: str, old: str, new: str) -> str:
    """Return where a path is once `old` has moved to `new`."""
    return new + path[len(old) :] if path == old or path.startswith(f"{old}/") else path


def inside(root: str, path: str) -> Path:
    """Like `located`, but also raise KmdError if the path is hidden or outside the vault."""
    if any(part.startswith(".") for part in path.replace(os.sep, "/").split("/")):
        raise KmdError(f"{openable(root, path)} is hidden or outside the vault")
    return located(root, path)


def located(root: str, path: str) -> Path:
    """Locate a path for writing. Raises KmdError if it leaves the vault's checkout, or passes a symlink."""
    parts, location = path.replace(os.sep, "/").split("/"), root
    while parts[0] == ".." and parts[1:] and location != (checkout_root(root) or root):
        parts, location = parts[1:], os.path.dirname(location)
    barred = {".", "..", ".git", files.DOT_KMD}
    if os.path.splitdrive(path)[0] or not parts[0] or barred.intersection(map(str.lower, parts)):
        raise KmdError(f"{openable(root, path)} is hidden or outside the vault")
    for part in parts:
        if len(os.fsencode(part)) > _LONGEST_NAME:
            raise KmdError(
                f"{openable(root, path)} has a name of over {_LONGEST_NAME} bytes, which disks cannot hold"
            )
        if os.path.islink(location := os.path.join(location, part)):
            raise KmdError(f"{openable(root, path)} lies behind a symlink, which kmd does not follow")
    return Path(location)


def read(root: str, path: str) -> bytes:
    """Read a file, raising KmdError. A planner's OSError would be taken for a fault of the index."""
    try:
        return located(root, path).read_bytes()
    except OSError as error:
        raise KmdError(f"{openable(root, path)} cannot be read ({error.strerror})") from None


def diff(root: str, plan: Plan) -> Iterator[str]:
    if plan.move:
        yield from (
            f"rename from {openable(root, plan.move[0])}",
            f"rename to {openable(root, plan.move[1])}",
        )
    for path, before, after in plan.changes:
        texts = (redacted((content or b"").decode(errors="replace")) for content in (before, after))
        old, new = map(str.splitlines, texts)
        names = diff_names(openable(root, path), before is not None, after is not None)
        yield from unified_diff(old, new, *names, lineterm="")


@contextmanager
def writing(root: str) -> Iterator[JournalEntry | None]:
    """Hold the edit lock, for planning and applying. First finish any interrupted change, and yield it."""
    journal = Journal(root)
    with locked(str(journal.folder)):
        try:
            finished = _resume(root, journal)
        except (KmdError, OSError) as error:
            remedy = f"fix that and run this again, or delete {journal.file} to give the change up"
            raise KmdError(f"an interrupted change cannot be finished ({error}); {remedy}") from error
        yield finished


def apply(root: str, plan: Plan, command: Sequence[str] = ()) -> None:
    """Write a plan. `command` is an idempotency key, by which a second run recognises the plan as its own."""
    _check(root, plan)
    move = (*plan.move, located(root, plan.move[0]).stat().st_ino) if plan.move else None
    journal, entry = Journal(root), JournalEntry(command, plan.receipt, move, plan.changes)
    if move or len(plan.changes) > 1:
        journal.begin(entry)
    try:
        if plan.move and not _move(root, *plan.move):
            raise KmdError(f"{openable(root, plan.move[1])} already exists; nothing was written")
    except (KmdError, OSError):
        journal.abandon()
        raise
    _write_all(root, [change for change in plan.changes if change.after is not None])
    _write_all(root, [change for change in plan.changes if change.after is None])
    journal.end(entry)


def _check(root: str, plan: Plan) -> None:
    for path, before, _ in plan.changes:
        located(root, path)
        location = located(root, present := moved(path, plan.move[1], plan.move[0]) if plan.move else path)
        if files.content_of(location) != before:
            raise KmdError(
                f"{openable(root, present)} changed after kmd read it; nothing was written, so run this again"
            )
        if before is not None and not os.access(location.parent, os.W_OK):
            folder = openable(root, str(location.parent))
            raise KmdError(f"{folder} is read-only, so nothing was written; fix its permissions")


def _write_all(root: str, changes: list[Change]) -> None:
    """Write the changes in parallel, since each mostly waits for the disk."""
    with ThreadPoolExecutor(16) as pool:
        writes = {change.path: pool.submit(_write, root, change) for change in changes}
    for path, write in writes.items():
        if not write.result():
            raise KmdError(
                f"{openable(root, path)} changed after kmd read it, and is kept; run this again to finish"
            )


def _move(root: str, old: str, new: str) -> bool:
    source, target = located(root, old), located(root, new)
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
    return files.write_if_unchanged(located(root, change.path), change.before, change.after)


def _resume(root: str, journal: Journal) -> JournalEntry | None:
    entry = journal.pending()
    if not entry or (entry.move and not _resume_move(root, *entry.move)):
        journal.abandon()
        return None
    kept: dict[str, str] = {}
    for change in sorted(map(Change._make, entry.changes), key=lambda change: change.after is None):
        if files.content_of(located(root, change.path)) == change.after:
            continue
        # A page is deleted only once its text is known to be safe elsewhere.
        if (change.after is None and kept) or not _write(root, change):
            file = openable(root, change.path)
            kept[change.path] = f"kept {file} as it is, because of an edit made meanwhile; see `kmd validate`"
    journal.end(entry._replace(receipt=[*entry.receipt, *kept.values()]))
    # The stored receipt's paths open from where the change was begun, which may not be here.
    lines = (
        [f"moved {openable(root, entry.move[0])} -> {openable(root, entry.move[1])}"] if entry.move else []
    )
    for path, _, after in entry.changes:
        lines.append(kept.get(path) or f"{'deleted' if after is None else 'wrote'} {openable(root, path)}")
    return entry._replace(receipt=lines)


def _resume_move(root: str, old: str, new: str, inode: int) -> bool:
    source, target = located(root, old), located(root, new)
    is_due = source.exists() and (source.stat().st_ino == inode or not target.exists())
    return _move(root, old, new) if is_due else target.exists()
