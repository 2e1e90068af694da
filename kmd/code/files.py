"""The files of one state of a checkout, and which of them a reference means."""

import json
import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kmd.code.references import TARGET, Reference
from kmd.code.source import MAKEFILE
from kmd.system.git import Checkout, git
from kmd.text import globs
from kmd.vault.applies_to import written_globs
from kmd.vault.instructions import form_of, home_of
from kmd.vault.page import Page

_RULE = re.compile(rb"(?m)^([^\s:=#][^\n:=#]*+)::?(?!=)")


class Place(NamedTuple):
    """Where a page's paths may start, from the top of the checkout. Each is empty, or ends in `/`."""

    root: str
    folder: str | None  # the page's own, if it lies in this checkout

    def spellings(self, path: str) -> list[str]:
        """List what a path may stand for, the nearest reading first."""
        parts = (self.folder or "").split("/")[:-1]
        above = ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]
        starts = above[:1] if path.startswith("../") else [*above, self.root, ""]
        found = (posixpath.normpath(posixpath.join(start, path.lstrip("/"))) for start in starts)
        return [name for name in dict.fromkeys(found) if name.strip(".") and not name.startswith("../")]


def place_of(code: Checkout, root: str, page: Page, name: str | None) -> Place:
    """`name` is the page's path in the checkout, if it lies there. A rule file's globs start at its home."""
    start = f"{code.name(root)}/".lstrip("/")
    if name is None:
        return Place(start, None)
    if page.is_instructions and not written_globs(page) and (form := form_of(name)) and form.globs_key:
        start = home_of(name, form)
    return Place(start, f"{posixpath.dirname(name)}/".lstrip("/"))


class Files:
    """Names in order, so that a folder or a glob is tried only on those that start as it does."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(names)
        self._set = set(self._names)

    def __bool__(self) -> bool:
        return bool(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __contains__(self, name: str) -> bool:
        return name in self._set

    def at(self, path: str) -> list[str]:
        """Return the file of this name, or those in this folder."""
        return [path] if path in self._set else self._starting(f"{path}/")

    def ending(self, path: str) -> list[str]:
        """List the files and folders, at any depth, whose names end with a path."""
        tail = f"/{posixpath.normpath(path).lstrip('/')}"
        return [name for name in self._by_last_name.get(tail.rpartition("/")[2], ()) if name.endswith(tail)]

    def covered(self, root: str, written: Iterable[str]) -> list[str]:
        """List the files that globs take in, which start at `root`."""
        return list(dict.fromkeys(self._covered(root, written)))

    def first_covered(self, root: str, glob: str) -> str | None:
        return next(self._covered(root, [glob]), None)

    def _covered(self, root: str, written: Iterable[str]) -> Iterator[str]:
        wanted = globs.Globs(written)
        for glob in wanted.included:
            start, needle = globs.literal_prefix(glob), globs.longest_literal(glob)
            if needle == start or needle in self._text:
                names = (name[len(root) :] for name in self._starting(root + start) if needle in name)
                is_folder = glob == f"{start}**"
                found = (name for name in names if is_folder or globs.covers(glob, name))
                yield from (root + name for name in found if not wanted.excludes(name))

    def manifests(self, kind: str) -> list[str]:
        """List the files that can define make targets, or package scripts."""
        return self._makefiles if kind == TARGET else self._packages

    def _starting(self, start: str) -> list[str]:
        return self._names[bisect_left(self._names, start) : bisect_left(self._names, f"{start}\U0010ffff")]

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._names)

    @cached_property
    def _makefiles(self) -> list[str]:
        return [
            name for name in self._names if ("akefile" in name or ".mk" in name) and MAKEFILE.search(name)
        ]

    @cached_property
    def _packages(self) -> list[str]:
        return [name for name in self._names if name.endswith("/package.json") or name == "package.json"]

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        folders = set()
        for name in self._names:
            while name and name not in folders:
                folders.add(name)
                folder, _, last = name.rpartition("/")
                found.setdefault(last, []).append(name)
                name = folder
        return found


class WorkingFiles:
    """The files under a folder of a checkout, committed or not."""

    def __init__(self, root: str) -> None:
        self._root = root

    def match(self, wanted: globs.Globs) -> bool:
        """Whether the globs take in any of them. Raises OSError if git cannot list them."""
        is_there = (os.path.lexists(f"{self._root}/{glob.removesuffix('/**')}") for glob in wanted.included)
        return any(is_there) or bool(self._listed.covered("", wanted.lines))

    @cached_property
    def _listed(self) -> Files:
        listed = git(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return Files(listed.split("\0")[:-1])


def lost_path(
    reference: Reference,
    place: Place,
    is_strict: bool,
    now: Files,
    then: Files,
    was_there: Callable[[str], bool],
) -> str | None:
    """Return the file or folder that a path meant, if that is gone.

    A page about the code may give only the end of a path. Other pages often name their readers' files, so
    there a lone name such as `config.yml` means nothing.
    """
    path, spellings = reference.name, place.spellings(reference.name)
    is_link, is_lone = reference.start < 0, "/" not in path.strip("/")
    if any(map(now.at, spellings)):
        return None
    if is_lone and not is_link and (now.ending(path) or not is_strict):
        return None
    if exact := next(filter(was_there, filter(then.at, spellings)), None):
        return exact
    if is_link or not is_strict or now.ending(path):
        return None
    partial = list(filter(was_there, then.ending(path)))
    return partial[0] if len(partial) == 1 else None


def destination(lost: str, moves: dict[str, str | None]) -> str | None:
    """Return where a file or folder went, given where its files did. Most of a folder's must agree."""
    if lost in moves:
        return moves[lost]
    homes = [
        new.removesuffix(rest)
        for old, new in moves.items()
        if new and new.endswith(rest := old[len(lost) :]) and rest
    ]
    best = max(sorted(set(homes)), key=homes.count, default=None)
    return best if best and homes.count(best) * 2 > len(moves) else None


def defines(reference: Reference, manifest: bytes | None) -> bool:
    """Whether a makefile has the target, or a `package.json` the script."""
    if not manifest:
        return False
    if reference.kind == TARGET:
        targets = (
            name for names in _RULE.findall(manifest) for name in names.decode(errors="ignore").split()
        )
        return any(globs.matches(name.replace("%", "**"), reference.name) for name in targets if name != "%")
    try:
        return reference.name in json.loads(manifest)["scripts"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
