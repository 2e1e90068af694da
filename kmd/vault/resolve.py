"""Resolve a link to the file that it reaches, as Obsidian does."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from unicodedata import normalize

from kmd.config.settings import Config
from kmd.lean_typing import NamedTuple
from kmd.system.checkout import checkout_root
from kmd.system.paths import relative
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.page import MARKDOWN, REFERENCE_FIELDS, Link, Outline, Page

_Key = Callable[[str], Hashable]


class Resolution(NamedTuple):
    path: str | None  # as on disk; a folder's ends in `/`
    rivals: Sequence[str] = ()  # with a path: all that it could mean. Without: files of that name elsewhere
    unknown: bool = False  # the target lies where kmd does not look
    miscased: bool = False  # a Markdown link that reaches it only where letter case does not matter


class Resolver:
    def __init__(self, config: Config, owners: Callable[[str], Sequence[str]]) -> None:
        """Take `owners`, which lists the files and folders that have a given `paths.name_of`."""
        self._config = config
        self._root = "/" + config.root.replace(os.sep, "/").lstrip("/")
        self._namesakes = cache(lambda name: _Namesakes(owners(name)))
        self._endings = cache(lambda end: _Namesakes(self._namesakes(paths.name_of(end)).ending_in(end)))
        self._library = cache(lambda: Library(config))
        self._checkout = cache(lambda: relative(checkout_root(config.root) or config.root, config.root))
        self._generated: set[tuple[str, str]] = set()  # links, by their page and target

    @classmethod
    def over(cls, config: Config, files: Iterable[str]) -> "Resolver":
        by_name = defaultdict(list)
        for path in files:
            by_name[paths.name_of(path)].append(path)
        return cls(config, lambda name: by_name.get(name, ()))

    def knowing_generated(self, pages: Iterable[Page]) -> "Resolver":
        """Return a copy to which these pages' links to generated files are unknown. It asks git."""
        from copy import copy

        from kmd.system.ignored import generated_among

        asked = {
            (page.path, link.target): (page.path, path)
            for page in pages
            for link in page.links
            if (path := spelt_path(page, link))
            and not ((found := self.resolve(page.path, link)).path or found.unknown)
        }
        generated, knowing = generated_among(self._config.root, asked.values()), copy(self)
        knowing._generated = {link for link, ends in asked.items() if ends in generated}
        return knowing

    def resolve(self, source: str, link: Link) -> Resolution:
        target = link.target
        if not target:
            return Resolution(source)
        if link.style != MARKDOWN:
            return self._find(source, link)
        if target.startswith(("@/", "@site/")) or "{{" in target or "{%" in target:
            return Resolution(None, unknown=True)  # a site's generator fills it in
        if (source, target) in self._generated:
            return Resolution(None, unknown=True)
        found = self._find(source, link)
        return found._replace(miscased=True) if found.path and _is_miscased(target, found.path) else found

    def _find(self, source: str, link: Link) -> Resolution:
        target = link.target
        namesakes = self._namesakes(paths.name_of(target))
        is_bare = "/" not in target
        if is_bare and link.style != MARKDOWN:
            return namesakes.by_name(source, target)
        places = self._places(source, link)
        if path := next(filter(None, map(namesakes.at, places)), None):
            return Resolution(path)
        if link.style == MARKDOWN and self._is_unknown(source, target, places[0]):
            return Resolution(None, unknown=True)
        if paths.has_page_extension(target) and not any(
            _has_extension_of(target, it) for it in namesakes.files
        ):
            return Resolution(None, namesakes.files, self._may_start_at_checkout(source, target))
        if is_bare:
            return namesakes.by_name(source, target)
        if (ending := self._endings(target)).files:
            return ending.by_name(source, target.rpartition("/")[2])
        if link.field in REFERENCE_FIELDS:
            return namesakes.by_name(source, target.rpartition("/")[2])
        if link.style == MARKDOWN and self._may_start_at_checkout(source, target):
            return Resolution(None, unknown=True)
        if paths.is_outside(source) and paths.name_of(target) in ("index", "readme"):
            return Resolution(None)  # every folder has one, so another is no hint of where it went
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
            if link.style == MARKDOWN and paths.is_outside(source) and not target.startswith("."):
                bases.append(self._checkout())
        return [self._normalised(posixpath.join(base, target.lstrip("/"))) for base in bases]

    def _normalised(self, path: str) -> str:
        path = posixpath.normpath(path)
        return posixpath.relpath(f"{self._root}/{path}", self._root) if paths.is_outside(path) else path

    def _is_unknown(self, source: str, target: str, place: str) -> bool:
        if target.startswith("/"):
            return paths.is_outside(source) or not target.endswith(".md")
        if re.search(r"(^|/)\.(?!\./)", place) or not paths.name_of(target).strip("."):
            return True
        return paths.is_outside(place) and not (paths.has_page_extension(place) and place in self._library())

    def _may_start_at_checkout(self, source: str, target: str) -> bool:
        """Whether a path may lead from the top of the checkout into a folder that kmd does not list."""
        place = self._normalised(f"{self._checkout()}/{target}")
        top = os.path.join(self._config.root, self._checkout(), target.partition("/")[0])
        is_listed = not paths.is_outside(place) or place in self._library()
        return paths.is_outside(source) and target[0] != "." and not is_listed and os.path.isdir(top)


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
        if paths.has_page_extension(place):
            found = [path for path in found if _has_extension_of(place, path)]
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
        location, slug = paths.location_of(source), paths.without_extension(name)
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
    return paths.without_extension(paths.folded(path).rstrip("/"))


def _has_extension_of(target: str, path: str) -> bool:
    return path.lower().endswith(target[target.rindex(".") :])


def _is_miscased(target: str, path: str) -> bool:
    """Only a file's name counts: without an extension it may be a site's address, which is in lower case."""
    if path.endswith(target) or "." not in target.rpartition("/")[2]:
        return False
    names = (reversed(normalize("NFC", posixpath.normpath(it)).split("/")) for it in (target, path))
    return any(typed != real and typed.lower() == real.lower() for typed, real in zip(*names, strict=False))


def _home(path: str) -> str | None:
    """Return a file's scope or topic. A folder has none, as a bare name never means one."""
    return None if path.endswith("/") else paths.location_of(path)


def _home_and_slug(path: str) -> tuple[str | None, str]:
    return _home(path), paths.slug_of(path)


def _parent(path: str) -> str:
    return paths.name_of(paths.folder_of(path))


def spelt_path(page: Page | Outline, link: Link) -> str:
    """Return the path that a library page's Markdown link spells out, which a build may yet write."""
    if not (page.library and link.style == MARKDOWN) or link.target[:1] in ("", "/") or "\0" in link.target:
        return ""
    return posixpath.normpath(posixpath.join(paths.folder_of(page.path), link.target))


def is_page_target(target: str) -> bool:
    """Whether a target reads as a page's name rather than as a file with another extension."""
    _, dot, extension = target.rpartition(".")
    return not (dot and extension.isascii() and extension.isalnum()) or paths.has_page_extension(target)


def anchor_key(anchor: str) -> str:
    """Reduce a heading to its letters and digits, so that Obsidian's and GitHub's spellings both match."""
    text = paths.folded(anchor)
    return text if text.startswith("^") else "".join(filter(str.isalnum, text))
