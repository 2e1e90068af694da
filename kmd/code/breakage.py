"""The references that one change breaks, for `kmd check` and the stop hook. No history is read."""

import os
import posixpath
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cache, cached_property
from typing import Any

from kmd.code.drift import root_of
from kmd.code.files import Files, Place, defines, destination, lost_path, place_of
from kmd.code.findings import Evidence, fixed_part, removal
from kmd.code.references import (
    GLOB,
    IDENTIFIER,
    PATH,
    Reference,
    has_line,
    is_about_code,
    line_of,
    references,
)
from kmd.code.source import is_code, is_english, is_manifest, is_outside_comments, spanned_names, words_of
from kmd.index.claimants import mentioning
from kmd.index.snapshot import Snapshot
from kmd.system import diffs
from kmd.system.checkout import checkout_root
from kmd.system.contents import LARGEST_FILE, Contents
from kmd.system.diffs import INDEX, WORKING_TREE
from kmd.system.git import Checkout
from kmd.system.ignored import generated
from kmd.vault.page import Page

_MOST_NEEDLES = 50


def broken_by(
    snapshot: Snapshot, folder: str, base: str, *, staged: bool = False, only: Collection[str] | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Return the live pages whose references the change from `base` breaks, each with its evidence.

    The change is to the working tree of the checkout that holds `folder`, or with `staged` to its index.
    `only` limits it to some files, from the checkout's top, with both names of one that moved. Evidence has
    the keys that `reflect` gives, with no `commit`, and `code.drift.sentence` words it. Raises `Unknown`.
    """
    checkout = Checkout(folder, "the project", needs_history=False)
    if not checkout.head:
        return {}
    moves = diffs.moves(checkout, base, INDEX if staged else WORKING_TREE, only)
    if not moves:
        return {}
    with closing(Contents(checkout.top)) as contents:
        change = _Change(checkout, contents, base, staged, moves)
        suspects = [
            (page, reference, evidence)
            for page, place, name, texts in _candidates(snapshot, folder, change)
            for reference in references(page, texts)
            if (evidence := change.breaks(reference, place, is_about_code(page)))
            and change.was_written_before(page, name, reference)
        ]
    elsewhere = change.still_used({it.name for _, it, _ in suspects if it.kind == IDENTIFIER})
    found: dict[str, list[dict[str, Any]]] = {}
    for page, reference, evidence in suspects:
        listed = found.get(page.path, [])
        if (
            not (reference.kind == IDENTIFIER and reference.name in elsewhere)
            and evidence._asdict() not in listed
        ):
            found[page.path] = [*listed, evidence._asdict()]
    return dict(sorted(found.items()))


def _candidates(
    snapshot: Snapshot, folder: str, change: "_Change"
) -> Iterator[tuple[Page, Place, str | None, list[str] | None]]:
    """Yield the pages that the change may bear on.

    Each comes with its place, its name in the checkout, and the texts of which a broken line must hold one.
    """
    config, checkout, needles = snapshot.config, change.checkout, change.needles()
    is_shared = checkout_root(config.root) == checkout.top
    roots: dict[str | None, str | None] = {}
    are_few = len(needles) <= _MOST_NEEDLES
    for row, body in mentioning(snapshot, needles if are_few else None):
        names = spanned_names(body)
        texts = needles + [word.decode() for word in names and names & change.dropped_words]
        if not texts:
            continue
        if row.scope not in roots:
            root = root_of(config, row.scope, folder)
            roots[row.scope] = root if root and checkout_root(root) == checkout.top else None
        if root := roots[row.scope]:
            name = checkout.name(os.path.join(config.root, row.path)) if is_shared else None
            page = snapshot.page(row.id)
            yield page, place_of(checkout, root, page, name), name, texts if are_few else None


class _Change:
    def __init__(
        self, checkout: Checkout, contents: Contents, base: str, staged: bool, moves: dict[str, str | None]
    ) -> None:
        self.checkout, self._contents, self._base, self._staged = checkout, contents, base, staged
        self._moves = moves
        self._is_real = cache(lambda folder: os.path.realpath(folder) == os.path.normpath(folder))
        self._earlier: dict[str, Page | None] = {}
        self._gone = [old for old, new in moves.items() if old != new]
        self._manifests = Files(filter(is_manifest, moves))

    def needles(self) -> list[str]:
        """List texts of which a page must hold one, for a path or command that it names to break."""
        commands = {"make ", "npm ", "yarn ", "bun "} if self._manifests else set()
        return sorted(commands.union(map(posixpath.basename, self._lost_paths)))

    def breaks(self, reference: Reference, place: Place, is_strict: bool) -> Evidence | None:
        """An identifier is only suspected, as another file may have it."""
        if reference.kind == IDENTIFIER:
            is_lost = reference.name.encode() in self.dropped_words and self._was_a_name(reference.name)
        elif reference.kind in (PATH, GLOB):
            return self._lost_files(reference, place, is_strict) if self._gone else None
        else:
            before = (self._contents.read(self._base, it) for it in self._manifests.manifests(reference.kind))
            is_lost = any(defines(reference, it) for it in before) and not any(
                defines(reference, self._read(it)) for it in self._now.manifests(reference.kind)
            )
        return removal(reference, place, None, "", None) if is_lost else None

    def was_written_before(self, page: Page, name: str | None, reference: Reference) -> bool:
        """A line that the change itself wrote may well be about what it removed."""
        if not name or reference.kind == GLOB:
            return True
        if name not in self._earlier:
            content = self._contents.read(self._base, name)
            self._earlier[name] = None
            if content and not content.endswith(page.body.encode()):
                from kmd.vault.parse import parse_page

                self._earlier[name] = parse_page(page.path, content, True)
        version = self._earlier[name]
        if not version or reference.text not in version.body:
            return True
        return has_line(version.body, line_of(page, reference), reference)

    def still_used(self, words: set[str]) -> set[str]:
        found = self.checkout.grep(words, "--cached" if self._staged else "--untracked") if words else []
        return {word for path, word in found if is_code(path)}

    @cached_property
    def dropped_words(self) -> set[bytes]:
        """The words that have left a file."""
        dropped: set[bytes] = set()
        for old, new in self._moves.items():
            if is_code(old):
                after = self._read(new) if new else None
                dropped |= words_of(self._contents.read(self._base, old)) - words_of(after)
        return dropped

    def _was_a_name(self, word: str) -> bool:
        before = (self._contents.read(self._base, old) for old in self._moves if is_code(old))
        return not is_english(word) or any(is_outside_comments(content, word) for content in before)

    def _lost_files(self, reference: Reference, place: Place, is_strict: bool) -> Evidence | None:
        if reference.kind == PATH:
            lost = lost_path(reference, place, is_strict, self._now, self._lost, lambda _: True)
            files = self._lost.at(lost) if lost else []
        else:
            lost, files = fixed_part(reference, place), self._lost.covered(place.root, [reference.text])
            files = [] if files and self._now.first_covered(place.root, reference.text) else files
        if lost is None or not files:
            return None
        if self._ignored_now(lost):
            return None
        moves = {file: self._moves[file] or self._untracked_copy(file) for file in files}
        if not (home := destination(lost, moves)) and lost in self._generated:
            return None
        return removal(reference, place, None, lost, home)

    def _ignored_now(self, path: str) -> bool:
        """Whether a file was only taken out of git."""
        return path in self._lost and not self._staged and os.path.lexists(f"{self.checkout.top}/{path}")

    def _untracked_copy(self, path: str) -> str | None:
        """Find where a file was moved without git."""
        return self._untracked_by_content.get(self._contents.read(self._base, path) or b"")

    @cached_property
    def _lost_paths(self) -> set[str]:
        """The files that are gone, and the folders that have no tracked file left."""
        lost = set()
        for path in self._gone:
            while path and not self._tracked.at(path):
                lost.add(path)
                path = posixpath.dirname(path)
        return lost

    @cached_property
    def _generated(self) -> set[str]:
        return generated(self.checkout.top, self._lost_paths)

    @cached_property
    def _untracked_by_content(self) -> dict[bytes, str]:
        return {content: path for path in self._untracked[:1000] if (content := self._read(path))}

    @cached_property
    def _untracked(self) -> list[str]:
        return [] if self._staged else self.checkout.listed("--others", "--exclude-standard")

    @cached_property
    def _lost(self) -> Files:
        return Files(self._gone)

    @cached_property
    def _tracked(self) -> Files:
        return Files({*self.checkout.listed("--cached")}.difference(self._gone))

    @cached_property
    def _now(self) -> Files:
        return Files({*self._tracked, *self._untracked}) if self._untracked else self._tracked

    def _read(self, path: str) -> bytes | None:
        if self._staged:
            return self._contents.read("", path)
        file = os.path.join(self.checkout.top, path)
        if not os.path.isfile(file) or os.path.islink(file) or not self._is_real(os.path.dirname(file)):
            return None
        with open(file, "rb") as opened:
            return opened.read(LARGEST_FILE)
