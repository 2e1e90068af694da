"""List a vault's files, with a fingerprint for each page.

A folder's listing is one byte string, so that an unchanged folder costs one comparison.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from unicodedata import normalize

from kmd.config.settings import CONFIG_FILE, DOMAINS, Config
from kmd.config.triggers import when_globs
from kmd.lean_typing import NamedTuple
from kmd.system.files import DOT_KMD
from kmd.system.fingerprint import fingerprint
from kmd.text.globs import Globs
from kmd.triggers.conditions import page_globs
from kmd.vault import instructions, paths
from kmd.vault.library import Library
from kmd.vault.page import Flaw
from kmd.vault.walk_cache import WalkCache

# The first letter of an entry's fingerprint. A file that is only a link target has an empty one.
MANAGED, LIBRARY, FOLDER = "m", "l", "d"
DATED = "t"  # not a page, but some trigger's `when` reads its `updated`
PRIVATE = "p"  # a page of a content folder that git ignores, and that `library` therefore cannot name

_NEVER_ENTERED = (".git", DOT_KMD)
OWN_FOLDERS = tuple(f"{folder}/" for folder in (*DOMAINS, "templates"))  # entered even if git ignores them
_PACKAGES = "node_modules/"
_BUILT = ("CACHEDIR.TAG", "pyvenv.cfg")  # with which a build folder, or a virtual environment, marks itself
_PAGE_ENDINGS = (f"/{LIBRARY}", f"/{DATED}")


class Folder(NamedTuple):
    listing: bytes | None  # None if the folder cannot be read, which is not the same as empty
    subfolders: list[str]
    flaws: list[tuple[str, Flaw]]
    settled: bool = True  # false while a further edit could leave a fingerprint as it is


class Tree(NamedTuple):
    folders: dict[str, Folder]  # by path, which is empty for the root and otherwise ends in `/`
    ignored: frozenset[str] | None  # None if git could not tell
    flaws: list[tuple[str, Flaw]]
    contents: dict[str, bytes] | None = None  # of the pages that are to be taken as other than on disk

    def fingerprints(self) -> dict[str, str]:
        listings = ((path, folder.listing) for path, folder in self.folders.items())
        return {path: mark for folder, listing in listings for path, mark in entries(folder, listing)}

    def with_files(self, fingerprints: dict[str, str]) -> "Tree":
        """Return a tree that lists these files and folders instead."""
        listed: dict[str, list[str]] = {}
        for path, mark in fingerprints.items():
            folder = path[: path.rfind("/", 0, -1) + 1]
            listed.setdefault(folder, []).append(f"{path[len(folder) :].rstrip('/')}/{mark}")
        folders = {path: Folder("\0".join(names).encode(), [], []) for path, names in listed.items()}
        return self._replace(folders=folders)


def entries(folder: str, listing: bytes | None) -> Iterator[tuple[str, str]]:
    """Yield each path in a listing, with its fingerprint. A folder's path ends in `/`."""
    for entry in listing.decode().split("\0") if listing else ():
        name, _, mark = entry.partition("/")
        yield f"{folder}{name}/" if mark == FOLDER else folder + name, mark


def walk(config: Config, unchanged: Tree | None = None) -> Tree:
    """List the vault. `unchanged` holds folders of an earlier walk, with this config, that are untouched."""
    library, dated = Library(config), page_globs(when_globs(config))
    flaws = [_out_of_reach(config, position) for position in dict.fromkeys(library.out_of_reach)]
    cache = WalkCache(config, library, [config.library, dated.lines]) if library.is_in_git else None
    lister = _Lister(config.root, library, dated, cache)
    folders = lister.tree(unchanged)
    flaws += [flaw for folder in folders.values() for flaw in folder.flaws]
    if cache and cache.failure:
        problem = (
            f"no library page is indexed, as git cannot say which are ignored ({cache.failure}); fix git"
        )
        flaws.append((CONFIG_FILE, Flaw("library-glob", config.line_of("library"), problem)))
    if cache:
        cache.save(folders)
    return Tree(folders, lister.ignored, flaws)


class _Lister:
    def __init__(self, root: str, library: Library, dated: Globs, cache: WalkCache | None) -> None:
        self._root = root
        self._library = library
        self._dated = dated
        self._cache = cache
        self._started = time.time_ns()

    @property
    def ignored(self) -> frozenset[str] | None:
        if not self._cache:
            return frozenset()
        return None if self._cache.failure else self._cache.ignored

    def tree(self, unchanged: Tree | None) -> dict[str, Folder]:
        ignored = self.ignored
        known = unchanged.folders if unchanged and unchanged.ignored == ignored else {}
        folders: dict[str, Folder] = {}
        pending = ["", *filter(self._may_enter, self._library.outside_folders())]
        while pending:
            if (path := pending.pop()) not in folders:
                folder = folders[path] = known.get(path) or self._recalled(path) or self._read(path)
                pending += folder.subfolders
                # Git is asked once at most, and its answer may bear on the folders listed before it.
                if self._cache and self.ignored is not ignored and self.ignored != ignored:
                    return self.tree(None)
        return folders

    def _recalled(self, path: str) -> Folder | None:
        """Rebuild the listing of a folder whose names have not changed, by looking at its pages alone."""
        seen = self._cache.unchanged(path) if self._cache else None
        if not seen or seen.listing is None:
            return None
        listed, settled = seen.listing.split("\0"), "/." not in f"/{path}"
        for position, entry in enumerate(listed):
            if entry.endswith(_PAGE_ENDINGS):
                try:
                    mark = fingerprint(os.lstat(f"{self._root}/{path}{entry[:-2]}"), self._started)
                except OSError:
                    return None
                settled &= mark != self._started
                listed[position] = f"{entry}{mark:x}"
        return Folder("\0".join(listed).encode(), seen.subfolders or [], [], settled)

    def _read(self, path: str) -> Folder:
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

    def _may_enter(self, folder: str) -> bool:
        """Whether a folder that a glob leads into may be walked."""
        location = os.path.normpath(os.path.join(self._root, folder))
        barred = any(name in _NEVER_ENTERED for name in folder.split("/")) or self._is_ignored(folder)
        return location != self._root and not barred and os.path.realpath(location) == location

    def _list(self, path: str, found: list[os.DirEntry[str]]) -> Folder:
        if self._cache:
            self._cache.vet(path, found)
        is_hidden = "/." in f"/{path}"
        role = MANAGED if paths.in_domain(path) and not is_hidden else ""
        selects = self._library.selector(path) if self._library and self.ignored is not None else None
        # A glob such as `../**/AGENTS.md` passes through every folder of the code, and wants little of it.
        is_passage = paths.is_outside(path) and not (selects and selects(f"{path}any.md"))
        if is_passage and path.strip("./") and any(entry.name == ".git" for entry in found):
            found = []  # a submodule, or a worktree
        elif path and not (role or self._library or path.startswith(OWN_FOLDERS)):
            found = [] if any(entry.name in _BUILT for entry in found) else found
        is_private = self._privacy(path)
        dates = self._dated.selector(path) if not (role or paths.is_outside(path)) and self._dated else None
        listed, subfolders, flaws, settled = [], [], [], True
        extensions = paths.PAGE_ENDINGS
        for entry in found:
            name = entry.name
            letter = ""
            if name.endswith(".md"):
                letter = DATED if dates and dates(path + name) else "" if name[0] == "." else role
            if selects and name.endswith(extensions):
                if is_private and is_private(name):
                    letter = PRIVATE if letter == MANAGED else letter
                elif selects(path + name):
                    letter = LIBRARY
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
                if not is_passage:
                    listed.append(f"{name}/{FOLDER}")
                subfolders.append(f"{path}{name}/")
            elif entry.is_file(follow_symlinks=False):
                if not is_passage:
                    listed.append(f"{name}/")
                if role and name.lower().endswith((".md", ".markdown")):
                    problem = "only files that end in lower-case .md are pages; rename it"
                    flaws.append((path + name, Flaw("not-indexed", 1, problem)))
            elif letter == LIBRARY and entry.is_symlink() and instructions.form_of(path + name):
                listed.append(f"{name}/")  # one text under each tool's name, which is indexed once
            elif letter or (not is_passage and self._would_hold_pages(path, entry)):
                flaws.append((path + name, _irregular(entry)))
        if is_hidden:
            subfolders = list(filter(self._is_wanted, subfolders))
        elif self.ignored and not role:
            subfolders = [it for it in subfolders if it.startswith(OWN_FOLDERS) or not self._is_ignored(it)]
        elif not (role or self._cache):  # without a library git is not asked, but this one is seldom small
            subfolders = [it for it in subfolders if it != path + _PACKAGES]
        if self._cache and not (role or flaws):
            unmarked = (entry[: entry.index("/") + 2] for entry in listed)
            self._cache.keep(path, "\0".join(unmarked), subfolders)
        # The watcher passes over hidden folders, so they are listed every time.
        return Folder("\0".join(listed).encode(), subfolders, flaws, settled and not is_hidden)

    def _privacy(self, folder: str) -> Callable[[str], bool] | None:
        """Return a test of whether git ignores a file of a folder, by its name. None if it ignores none."""
        if not self.ignored:
            return None
        if self._is_ignored(folder):
            return lambda name: True
        ignored = self.ignored
        return lambda name: _as_git_spells(folder + name) in ignored

    def _is_spelt_out(self, path: str, entry: os.DirEntry[str]) -> bool:
        return entry.is_dir(follow_symlinks=False) and self._is_wanted(f"{path}{entry.name}/")

    def _is_wanted(self, folder: str) -> bool:
        """Whether some glob leads into a folder that is hidden, or outside the vault."""
        is_dated = not paths.is_outside(folder) and self._dated.reaches(folder)
        return (is_dated or self._library.reaches(folder)) and self._may_enter(folder)

    def _is_ignored(self, folder: str) -> bool:
        if (ignored := self.ignored) is None:
            return True
        folder = _as_git_spells(folder)
        return any(folder[: end + 1] in ignored for end, mark in enumerate(folder) if mark == "/")

    def _would_hold_pages(self, path: str, entry: os.DirEntry[str]) -> bool:
        folder = f"{path}{entry.name}/"
        wanted = folder.partition("/")[0] in DOMAINS or (
            self._library.reaches(folder) and not self._is_ignored(folder)
        )
        return wanted and os.path.isdir(os.path.join(self._root, folder))


def _as_git_spells(path: str) -> str:
    """On macOS git composes the accents in the names that it lists, whatever the disk holds."""
    return normalize("NFC", path) if sys.platform == "darwin" else path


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
