"""List a vault's files, with a fingerprint for each page.

A folder's listing is one byte string, so that an unchanged folder costs one comparison.
"""

import os
import sys
import time
from collections.abc import Iterator
from unicodedata import normalize

from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.starter import DOMAINS
from kmd.config.triggers import when_globs
from kmd.lean_typing import NamedTuple
from kmd.system.files import DOT_KMD
from kmd.system.fingerprint import fingerprint
from kmd.text.globs import Globs
from kmd.triggers.conditions import page_globs
from kmd.vault import instructions, paths
from kmd.vault.library import Library
from kmd.vault.page import Flaw

# The first letter of an entry's fingerprint. A file that is only a link target has an empty one.
MANAGED, LIBRARY, FOLDER = "m", "l", "d"
DATED = "t"  # not a page, but some trigger's `when` reads its `updated`

_NEVER_ENTERED = (".git", DOT_KMD)


class Folder(NamedTuple):
    listing: bytes | None  # None if the folder cannot be read, which is not the same as empty
    subfolders: list[str]
    flaws: list[tuple[str, Flaw]]
    settled: bool = True  # false while a further edit could leave a fingerprint as it is


class Tree(NamedTuple):
    folders: dict[str, Folder]  # by path, which is empty for the root and otherwise ends in `/`
    ignored: frozenset[str] | None  # None if git could not tell
    flaws: list[tuple[str, Flaw]]

    def fingerprints(self) -> dict[str, str]:
        listings = ((path, folder.listing) for path, folder in self.folders.items())
        return {path: mark for folder, listing in listings for path, mark in entries(folder, listing)}


def entries(folder: str, listing: bytes | None) -> Iterator[tuple[str, str]]:
    """Yield each path in a listing, with its fingerprint. A folder's path ends in `/`."""
    for entry in listing.decode().split("\0") if listing else ():
        name, _, mark = entry.partition("/")
        yield f"{folder}{name}/" if mark == FOLDER else folder + name, mark


def walk(config: Config, unchanged: Tree | None = None) -> Tree:
    """List the vault. `unchanged` holds folders of an earlier walk, with this config, that are untouched."""
    library = Library(config)
    flaws = [_out_of_reach(config, position) for position in dict.fromkeys(library.out_of_reach)]
    ignored: frozenset[str] | None = None
    try:
        ignored = library.ignored()
    except OSError as error:
        problem = f"no library page is indexed, as git cannot say which are ignored ({error}); fix git"
        flaws.append((CONFIG_FILE, Flaw("library-glob", config.line_of("library"), problem)))
    known = unchanged.folders if unchanged and unchanged.ignored == ignored else {}
    lister = _Lister(config.root, library, page_globs(when_globs(config)), ignored)

    folders: dict[str, Folder] = {}
    pending = ["", *filter(lister.may_enter, library.outside_folders())]
    while pending:
        if (path := pending.pop()) not in folders:
            folder = folders[path] = known.get(path) or lister.folder(path)
            pending += folder.subfolders
            flaws += folder.flaws
    return Tree(folders, ignored, flaws)


class _Lister:
    def __init__(self, root: str, library: Library, dated: Globs, ignored: frozenset[str] | None) -> None:
        self._root = root
        self._library = library
        self._dated = dated
        self._ignored = ignored
        # On macOS git composes the accents in the names that it lists, whatever the disk holds.
        self._composed = {path for path in ignored or () if not path.isascii() and sys.platform == "darwin"}
        self._started = time.time_ns()

    def folder(self, path: str) -> Folder:
        location = os.path.join(self._root, path)
        try:
            if sys.platform == "win32":
                return self._list(path, list(os.scandir(location)))
            # Naming a file relative to its open folder spares the kernel a path lookup for each one.
            descriptor = os.open(location, os.O_RDONLY | os.O_DIRECTORY)
            try:
                return self._list(path, list(os.scandir(descriptor)))
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError):
            return Folder(b"", [], [], settled=False)
        except OSError as error:
            problem = f"the folder cannot be read ({error.strerror}); fix its permissions"
            flaw = Flaw("unreadable" if not path or paths.in_domain(path) else "not-indexed", 1, problem)
            return Folder(None, [], [(path or "./", flaw)], settled=False)

    def may_enter(self, folder: str) -> bool:
        """Whether a folder that a glob leads into may be walked."""
        location = os.path.normpath(os.path.join(self._root, folder))
        barred = any(name in _NEVER_ENTERED for name in folder.split("/")) or self._is_ignored(folder)
        return location != self._root and os.path.realpath(location) == location and not barred

    def _list(self, path: str, found: list[os.DirEntry[str]]) -> Folder:
        is_hidden = "/." in f"/{path}"
        role = MANAGED if paths.in_domain(path) and not is_hidden else ""
        selects = self._library.selector(path) if self._library and not self._is_ignored(path) else None
        ignored = self._ignored or ()
        composed, extensions = self._composed, paths.PAGE_EXTENSIONS
        dates = self._dated.selector(path) if not (role or paths.is_outside(path)) and self._dated else None
        listed, subfolders, flaws, settled = [], [], [], True
        for entry in found:
            name = entry.name
            letter = ""
            if name.endswith(".md"):
                letter = DATED if dates and dates(path + name) else "" if name[0] == "." else role
            if selects and name.endswith(extensions) and selects(path + name) and path + name not in ignored:
                letter = letter if composed and normalize("NFC", path + name) in composed else LIBRARY
            if name[0] == "." and not letter and not self._is_spelt_out(path, entry):
                continue
            if not name.isascii() and any("\ud800" <= character <= "\udfff" for character in name):
                if letter or (role and entry.is_dir(follow_symlinks=False)):
                    flaws.append((path + name, Flaw("not-indexed", 1, "the name is not UTF-8; rename it")))
            elif letter and entry.is_file(follow_symlinks=False):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                mark = fingerprint(status, self._started)
                settled &= mark != self._started
                listed.append(f"{name}/{letter}{mark:x}")
            elif entry.is_dir(follow_symlinks=False):
                listed.append(f"{name}/{FOLDER}")
                subfolders.append(f"{path}{name}/")
            elif entry.is_file(follow_symlinks=False):
                listed.append(f"{name}/")
                if role and name.lower().endswith((".md", ".markdown")):
                    problem = "only files that end in lower-case .md are pages; rename it"
                    flaws.append((path + name, Flaw("not-indexed", 1, problem)))
            elif letter == LIBRARY and entry.is_symlink() and instructions.form_of(path + name):
                listed.append(f"{name}/")  # one text under each tool's name, which is indexed once
            elif letter or self._would_hold_pages(path, entry):
                flaws.append((path + name, _irregular(entry)))
        if is_hidden:
            subfolders = list(filter(self._is_wanted, subfolders))
        # The watcher passes over hidden folders, so they are listed every time.
        return Folder("\0".join(listed).encode(), subfolders, flaws, settled and not is_hidden)

    def _is_spelt_out(self, path: str, entry: os.DirEntry[str]) -> bool:
        return entry.is_dir(follow_symlinks=False) and self._is_wanted(f"{path}{entry.name}/")

    def _is_wanted(self, folder: str) -> bool:
        """Whether some glob leads into a folder that is hidden, or outside the vault."""
        is_dated = not paths.is_outside(folder) and self._dated.reaches(folder)
        return (is_dated or self._library.reaches(folder)) and self.may_enter(folder)

    def _is_ignored(self, folder: str) -> bool:
        if self._ignored is None:
            return True
        holders = (folder[: end + 1] for end, mark in enumerate(folder) if mark == "/")
        return any(
            holder in self._ignored or normalize("NFC", holder) in self._composed for holder in holders
        )

    def _would_hold_pages(self, path: str, entry: os.DirEntry[str]) -> bool:
        folder = f"{path}{entry.name}/"
        wanted = folder.partition("/")[0] in DOMAINS or (
            self._library.reaches(folder) and not self._is_ignored(folder)
        )
        return wanted and os.path.isdir(os.path.join(self._root, folder))


def _irregular(entry: os.DirEntry[str]) -> Flaw:
    if entry.is_symlink():
        return Flaw(
            "not-a-file",
            1,
            "kmd does not follow a symlink; put the real thing here, or list it under library",
        )
    return Flaw("not-a-file", 1, "a pipe, socket or device is not a page; remove it")


def _out_of_reach(config: Config, position: int) -> tuple[str, Flaw]:
    problem = f'"{config.library[position]}" leaves the vault and its git checkout; write a path within them'
    return CONFIG_FILE, Flaw("library-glob", config.line_of("library", position), problem)
