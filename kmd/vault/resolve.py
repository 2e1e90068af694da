"""Resolve a link to the file that it reaches, as Obsidian does."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache

from kmd.config.settings import Config
from kmd.lean_typing import NamedTuple
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.page import MARKDOWN, REFERENCE_FIELDS, Link

_Key = Callable[[str], Hashable]


class Resolution(NamedTuple):
    path: str | None  # as on disk; a folder's ends in `/`
    rivals: Sequence[str] = ()  # with a path: all that it could mean. Without: files of that name elsewhere
    unknown: bool = False  # the target lies where kmd does not look


class Resolver:
    def __init__(self, config: Config, owners: Callable[[str], Sequence[str]]) -> None:
        """Take `owners`, which lists the files and folders that have a given `paths.name_of`."""
        self._config = config
        self._root = "/" + config.root.replace(os.sep, "/").lstrip("/")
        self._namesakes = cache(lambda name: _Namesakes(owners(name)))
        self._endings = cache(lambda end: _Namesakes(self._namesakes(paths.name_of(end)).ending_in(end)))
        self._library = cache(lambda: Library(config))

    @classmethod
    def over(cls, config: Config, files: Iterable[str]) -> "Resolver":
        by_name = defaultdict(list)
        for path in files:
            by_name[paths.name_of(path)].append(path)
        return cls(config, lambda name: by_name.get(name, ()))

    def resolve(self, source: str, link: Link) -> Resolution:
        target = link.target
        if not target:
            return Resolution(source)
        namesakes = self._namesakes(paths.name_of(target))
        is_bare = "/" not in target
        if is_bare and link.style != MARKDOWN:
            return namesakes.by_name(source, target)
        places = self._places(source, link)
        if path := next(filter(None, map(namesakes.at, places)), None):
            return Resolution(path)
        if link.style == MARKDOWN and self._is_unknown(source, target, places[0]):
            return Resolution(None, unknown=True)
        if is_bare:
            return namesakes.by_name(source, target)
        if (ending := self._endings(target)).files:
            return ending.by_name(source, target.rpartition("/")[2])
        if link.field in REFERENCE_FIELDS:
            return namesakes.by_name(source, target.rpartition("/")[2])
        return Resolution(None, namesakes.files)

    def _places(self, source: str, link: Link) -> list[str]:
        """List the paths that a target may spell out, the likeliest first."""
        folder, target = paths.folder_of(source), link.target
        if target.startswith("/"):
            # A bundle or a site inside the vault is its own root.
            parts = folder.split("/")
            bases = ["", *("/".join(parts[:length]) for length in range(len(parts), 0, -1))]
        else:
            bases = [folder, ""] if link.style == MARKDOWN or target.startswith(".") else ["", folder]
        return [self._normalised(posixpath.join(base, target.lstrip("/"))) for base in bases]

    def _normalised(self, path: str) -> str:
        path = posixpath.normpath(path)
        return posixpath.relpath(f"{self._root}/{path}", self._root) if paths.is_outside(path) else path

    def _is_unknown(self, source: str, target: str, place: str) -> bool:
        if target.startswith("/"):
            return paths.is_outside(source) or not target.endswith(".md")
        if re.search(r"(^|/)\.(?!\./)", place) or not paths.name_of(target).strip("."):
            return True
        return paths.is_outside(place) and not (place.endswith(".md") and place in self._library())


class _Namesakes:
    """The files that share a name. A vault can have thousands of `index.md`, so look-ups do not scan them."""

    def __init__(self, owners: Sequence[str]) -> None:
        self._owners = owners = sorted(owners, key=_nearness) if len(owners) > 1 else owners
        files = [path for path in owners if not path.endswith("/")]
        self.files = [path for path in files if not paths.is_outside(path)] or files
        self._only = Resolution(self.files[0] if self.files else None) if len(self.files) < 2 else None
        self._groups: dict[_Key, dict[Hashable, list[str]]] = {}

    def at(self, place: str) -> str | None:
        found = self._grouped(_spelling).get(_spelling(place), ())
        return next((path for path in found if path in (place, f"{place}.md")), found[0] if found else None)

    def ending_in(self, target: str) -> list[str]:
        suffix = "/" + _spelling(target)
        if target.startswith((".", "/")):
            return []
        return [
            path
            for path in self._grouped(_parent).get(_parent(target), ())
            if _spelling(path).endswith(suffix) and not path.endswith("/")
        ]

    def by_name(self, source: str, name: str) -> Resolution:
        if self._only:
            return self._only
        location, slug = paths.location_of(source), name.removesuffix(".md")
        own = self._grouped(_home).get(location, []) if location else []
        exact = self._grouped(paths.slug_of).get(slug, [])
        if not own and len(exact) == 1 and not paths.is_outside(exact[0]):
            return Resolution(exact[0])
        beside = self.at(posixpath.join(paths.folder_of(source), name))
        spelt = own and self._grouped(_home_and_slug).get((location, slug))
        best = beside if beside and not beside.endswith("/") else (spelt or own or self.files)[0]
        return Resolution(best, () if own else self.files)

    def _grouped(self, key: _Key) -> dict[Hashable, list[str]]:
        if key not in self._groups:
            groups = self._groups[key] = defaultdict(list)
            for path in self._owners:
                groups[key(path)].append(path)
        return self._groups[key]


def _nearness(path: str) -> tuple[bool, bool, int, str]:
    return paths.is_outside(path), not path.endswith(".md"), path.count("/"), path


def _spelling(path: str) -> str:
    return paths.folded(path).rstrip("/").removesuffix(".md")


def _home(path: str) -> str | None:
    """Return a file's scope or topic. A folder has none, as a bare name never means one."""
    return None if path.endswith("/") else paths.location_of(path)


def _home_and_slug(path: str) -> tuple[str | None, str]:
    return _home(path), paths.slug_of(path)


def _parent(path: str) -> str:
    return paths.name_of(paths.folder_of(path))


def is_page_target(target: str) -> bool:
    """Whether a target reads as a page's name rather than as a file with another extension."""
    _, dot, extension = target.rpartition(".")
    return not (dot and extension.isascii() and extension.isalnum()) or extension == "md"


def anchor_key(anchor: str) -> str:
    """Reduce a heading to its letters and digits, so that Obsidian's and GitHub's spellings both match."""
    text = paths.folded(anchor)
    return text if text.startswith("^") else "".join(filter(str.isalnum, text))
