"""Read what a branch, the index or a commit changes. Lines are streamed, so a diff may be of any size."""

import codecs
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from threading import Thread
from typing import IO, NamedTuple, cast

from kmd.system.checkout import merge_head
from kmd.system.git import MOST_NAMES, Checkout, Unknown, git, start

INDEX, WORKING_TREE = "--cached", ""  # where a diff ends, if not at a commit
_PIECE = 4 << 20  # bytes of one file's lines that are held at once
_KEPT = 8 << 20  # of a whole diff
_USUAL_DEFAULTS = ("main", "master", "trunk")
_UNSHALLOW = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
# These override settings with which a repository could change the output, or run a program.
_DIFF = (
    *("-c", "core.safecrlf=false", "-c", "diff.autoRefreshIndex=true", "diff", "-M", "-l1000"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--ignore-submodules=dirty"),
)
# Without `--text`, a line of `.gitattributes` would hide a file's changes.
_PATCH = (
    "-U0",
    "--inter-hunk-context=0",
    "--text",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)


class Entry(NamedTuple):
    """A changed file. Paths start at the checkout's top."""

    path: str
    old_path: str | None  # None for a new file
    is_plain: bool  # neither a symlink nor a submodule
    deleted_blob: str = ""


class Piece(NamedTuple):
    """Changed lines of one file, without their endings. An added line has its number."""

    path: str
    added: list[tuple[int, str]]
    removed: list[str]
    is_known: bool  # false once the file proves binary, or has a line too long to hold
    size: int = 0  # roughly, in bytes


class Commit(NamedTuple):
    id: str
    parent: str
    message: str


class Diff:
    """The change from a commit to another, the index or the working tree. Raises Unknown if git fails."""

    def __init__(self, checkout: Checkout, base: str | None, end: str) -> None:
        """With no `base`, everything is new."""
        self.checkout, self.top, self.end, self.has_base = checkout, checkout.top, end, bool(base)
        self.base = base or _git(self.top, "hash-object", "-t", "tree", "--stdin").strip()
        self._kept: list[Piece] | None = None
        self._ends = [self.base, end] if end else [self.base]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        found = _entries(self.top, self._ends)
        if self.merged:
            own = self.merged.entries
            return {
                path: entry._replace(old_path=entry.old_path or own[path].old_path)
                for path, entry in found.items()
                if path in own
            }
        deleted = {entry.deleted_blob: path for path, entry in found.items() if entry.deleted_blob}
        for path in self._untracked:
            file = os.path.join(self.top, path)
            is_plain = os.path.isfile(file) and not os.path.islink(file)
            old_path = path if path in found else None
            if deleted and is_plain and not old_path:  # it may have been moved without git
                from kmd.system.history import blob_ids  # with hashlib, which the stop hook can do without

                with suppress(FileNotFoundError), open(file, "rb") as opened:
                    ids = blob_ids(opened.read()).split() if os.path.getsize(file) < _PIECE else []
                    old_path = next((deleted[id] for id in ids if id in deleted), None)
            found[path] = Entry(path, old_path, is_plain)
        return found

    @cached_property
    def merged(self) -> "Diff | None":
        """The staged change as the other side of a merge sees it. What that side had is not new."""
        other = self.end == INDEX and self.base == self.checkout.head and merge_head(self.top)
        return Diff(self.checkout, other, INDEX) if other and other != self.base else None

    @cached_property
    def branch_paths(self) -> list[str]:
        """The paths of a staged change, with those of the branch's commits if its base is known."""
        if self.end == INDEX and (head := self.checkout.head):
            with suppress(Unknown):
                earlier = Diff(self.checkout, branch_diff(self.checkout, None).base, head)
                return sorted({*self.paths, *earlier.paths})
        return self.paths

    @cached_property
    def paths(self) -> list[str]:
        """Every changed path, with both names of a renamed file."""
        return sorted({name for it in self.entries.values() for name in (it.path, it.old_path) if name})

    def pieces(self) -> Iterator[Piece]:
        """Yield at least one piece for each plain file. A large diff is not kept, but read again."""
        if self._kept is not None:
            yield from self._kept
            return
        kept, size = [], 0
        for piece in self._read():
            size += piece.size
            if size <= _KEPT:
                kept.append(piece)
            yield piece
        self._kept = kept if size <= _KEPT else None

    def _read(self) -> Iterator[Piece]:
        plain = {path for path, entry in self.entries.items() if entry.is_plain}
        unseen = set(plain)
        own: defaultdict[str, set[int]] = defaultdict(set)
        for piece in self.merged.pieces() if self.merged else ():
            if piece.path in plain:
                own[piece.path].update(number for number, _ in piece.added)
        for piece in self._tracked_pieces():
            if piece.path in plain:
                unseen.discard(piece.path)
                if self.merged:
                    piece = piece._replace(added=[it for it in piece.added if it[0] in own[piece.path]])
                yield piece
        for path in filter(plain.__contains__, self._untracked):
            unseen.discard(path)
            # An editor's or a build's file may be gone by now.
            with suppress(FileNotFoundError), open(os.path.join(self.top, path), "rb") as file:
                gathered = _Gatherer(path)
                for number, line in enumerate(_lines(file), 1):
                    if gathered.take(number, line, is_added=True):
                        yield gathered.piece()
                yield gathered.piece()
        yield from (Piece(path, [], [], True) for path in sorted(unseen))

    def commits(self, folder: str = "") -> list[Commit]:
        """List the diff's commits, or those that touch a folder. Merges are left out."""
        if self.end == INDEX or not self.checkout.head:
            return []
        known = [f"^{self.base}"] if self.has_base else []
        return _commits(self.top, self.end or self.checkout.head, *known, folder=folder)

    @cached_property
    def _untracked(self) -> list[str]:
        listed = self.checkout.listed("--others", "--exclude-standard") if self.end == WORKING_TREE else []
        return [path.rstrip("/") for path in listed]

    def _tracked_pieces(self) -> Iterator[Piece]:
        with start(self.top, *_DIFF, *_PATCH, *self._ends, "--") as process:
            # Git would stop for good once its warnings had filled their pipe.
            warnings = Thread(target=cast(IO[bytes], process.stderr).read, daemon=True)
            warnings.start()
            try:
                yield from _parse(_lines(cast(IO[bytes], process.stdout)))
            except BaseException:
                process.kill()
                raise
            finally:
                warnings.join()
        if process.returncode:
            raise Unknown("git cannot read the changed files; in a partial clone, fetch them first")


def branch_diff(checkout: Checkout, named: str | None) -> Diff:
    """Return the change to the working tree from the merge base with a commit, or with the default branch."""
    if not (checkout.head or named):
        return Diff(checkout, None, WORKING_TREE)
    top = checkout.top
    name = named or _default_branch(top)
    if ".." in name:
        raise Unknown(f'the base "{name}" is a range; give --base only its start')
    asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if not (other := _git(top, *asked, may_miss=True).strip()):
        remedy = _UNSHALLOW if _is_shallow(top) else "fetch it, or name another with --base"
        raise Unknown(f'the base "{name}" is not in this clone; {remedy}')
    heads = filter(None, (checkout.head, merge_head(top)))
    if not (base := checkout.head and _git(top, "merge-base", other, *heads, may_miss=True).strip()):
        remedy = _UNSHALLOW if _is_shallow(top) else "name another with --base"
        raise Unknown(f'this clone has no commit that HEAD shares with "{name}"; {remedy}')
    return Diff(checkout, base, WORKING_TREE)


def last_commits(checkout: Checkout, count: int) -> list[Commit]:
    """List the newest commits that are not merges."""
    commits = _commits(checkout.top, f"--max-count={min(count, 2**30)}", "HEAD") if checkout.head else []
    if not all(commit.parent for commit in commits) and _is_shallow(checkout.top):
        raise Unknown(f"this shallow clone does not reach that far back; {_UNSHALLOW}")
    return commits


def moves(
    checkout: Checkout, base: str, end: str, only: Collection[str] | None = None
) -> dict[str, str | None]:
    """Map each file of `base` that a diff changes to its name at the end, if it has one.

    `only` limits it to some files, and should have both names of one that moved.
    """
    named = only if only and len(only) <= MOST_NAMES else ()  # which spares git a look at every other file
    found = _rows(checkout.top, [base, end] if end else [base], *named)
    return {
        old: None if letter == "D" else new
        for (*_, letter), old, new in found
        if letter != "A" and (only is None or old in only)
    }


def unlike_disk(checkout: Checkout, end: str, folder: str) -> dict[str, str | None]:
    """Map each file of a folder that is otherwise on disk to its blob in a commit, or in the index.

    It is None if that has no plain file of the name. What git ignores is left out.
    """
    within = folder or "."
    untracked = checkout.listed("--others", "--exclude-standard", "--", within)
    ends = [] if end == INDEX else [end]
    rows = _rows(checkout.top, ["--no-renames", *ends], within)
    blobs = {path: blob if mode.startswith("100") else None for (mode, _, blob, _, _), path, _ in rows}
    return dict.fromkeys(untracked) | blobs


def _default_branch(top: str) -> str:
    listed = _git(top, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = dict(line.split(" ") for line in listed.split("\n")[:-1])
    usual = [f"refs/{place}/{name}" for place in ("remotes/origin", "heads") for name in _USUAL_DEFAULTS]
    only = [name for name in refs if len(refs) == 1 and name.startswith("refs/heads/")]
    others = [target for name, target in refs.items() if target and name.endswith("/HEAD")]
    for name in (refs.get("refs/remotes/origin/HEAD"), *usual, *others, *([] if _is_shallow(top) else only)):
        if name in refs:
            return name.split("/", 2)[2] if name.startswith("refs/remotes/") else name
    remedy = _UNSHALLOW if _is_shallow(top) else "name it with --base"
    raise Unknown(f"the default branch is not in this clone; {remedy}")


def _is_shallow(top: str) -> bool:
    return _git(top, "rev-parse", "--is-shallow-repository").strip() == "true"


def _commits(top: str, *arguments: str, folder: str = "") -> list[Commit]:
    flags = ("-z", "--no-merges", "--no-show-signature", "--no-follow", "--encoding=UTF-8")
    within = ["--full-history", "--", folder] if folder else ["--"]
    log = _git(top, "log", *flags, "--format=%H %P %B", *arguments, *within)
    return [Commit(*record.split(" ", 2)) for record in log.split("\0")[:-1]]


def _entries(top: str, ends: list[str]) -> dict[str, Entry]:
    found = {}
    for (old_mode, mode, old_blob, _, letter), old_path, path in _rows(top, ends):
        is_plain = (old_mode if letter == "D" else mode).startswith("100")
        found[path] = Entry(
            path, None if letter == "A" else old_path, is_plain, old_blob if letter == "D" else ""
        )
    return found


def _rows(top: str, arguments: list[str], *within: str) -> Iterator[tuple[list[str], str, str]]:
    """Yield the fields of each line of a raw diff, with the file's old and new name."""
    fields = iter(_git(top, *_DIFF, "--raw", "--no-abbrev", "-z", *arguments, "--", *within).split("\0")[:-1])
    for about, old_path in zip(fields, fields, strict=True):
        row = about[1:].split()
        yield row, old_path, next(fields) if row[-1][0] == "R" else old_path


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield a stream's lines, each cut to the size of a piece."""
    is_start = True
    for line in iter(partial(stream.readline, _PIECE), b""):
        if is_start:
            yield line
        is_start = line[-1] == 10


def _parse(lines: Iterator[bytes]) -> Iterator[Piece]:
    gathered, path, old, new = None, "", 0, 0
    for line in lines:
        sign = line[:1]
        if gathered and sign in b"+-":
            is_added = sign == b"+"
            if gathered.take(new if is_added else old, line[1:], is_added=is_added):
                yield gathered.piece()
            old, new = (old, new + 1) if is_added else (old + 1, new)
        elif hunk := sign == b"@" and re.match(rb"@@ -(\d+)\S* \+(\d+)", line):
            gathered, old, new = gathered or _Gatherer(path), int(hunk[1]), int(hunk[2])
        elif gathered and sign in b" \n":
            old, new = old + 1, new + 1
        elif gathered and sign == b"d":  # the next file's `diff --git`
            yield gathered.piece()
            gathered = None
        elif line.startswith((b"--- ", b"+++ ")) and (name := line[4:].rstrip(b"\t\n")) != b"/dev/null":
            path = os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name[:1] == b'"' else name)[2:]
    if gathered:
        yield gathered.piece()


class _Gatherer:
    """Collects one file's lines into pieces."""

    def __init__(self, path: str) -> None:
        self._piece, self._size, self._is_binary = Piece(path, [], [], True), 0, False

    def take(self, number: int, line: bytes, *, is_added: bool) -> bool:
        """Add a line, and return whether the piece is full."""
        if self._is_binary or 0 in line:
            self._piece, self._is_binary = Piece(self._piece.path, [], [], False), True
            return False
        if len(line) >= _PIECE - 1:  # `_lines` cut it, and a diff's sign is gone
            self._piece = self._piece._replace(is_known=False)
        text = line.decode("utf-8", "replace")
        text = text.removeprefix("\ufeff") if number == 1 else text
        text = text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")
        if is_added:
            self._piece.added.append((number, text))
        else:
            self._piece.removed.append(text)
        self._size += len(line) + 32  # so that many short lines fill it too
        return self._size > _PIECE

    def piece(self) -> Piece:
        piece = self._piece._replace(size=self._size)
        self._piece, self._size = Piece(piece.path, [], [], piece.is_known), 0
        return piece


def _git(top: str, *arguments: str, may_miss: bool = False) -> str:
    try:
        return git(top, *arguments, success=(0, 1) if may_miss else (0,))
    except OSError as error:
        raise Unknown(f"git failed ({error})") from None
