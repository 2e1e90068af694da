"""Where a typed name says that a file or folder should go, and whether it may."""

import os
import posixpath
import re
from pathlib import Path

from kmd.config.settings import CONFIG_FILE, DOMAINS
from kmd.config.starter import SCHEMA_FILE
from kmd.edit.transaction import inside, located
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.search import lookup
from kmd.system.paths import is_device, openable
from kmd.vault import paths
from kmd.vault.library import Library

_UNLINKABLE = re.compile(r'[#^|\[\]:*?"<>\\\0-\x1f\ud800-\udfff]|%%|^\s|[\s.]$|[\s.]\.md$')


def destination(snapshot: Snapshot, found: str, old: str, new: str) -> str:
    """Return the path to move to. `found` is what the typed `old` names; a folder's ends in `/`."""
    root, source = snapshot.config.root, found.rstrip("/")
    if not new.strip():
        raise KmdError("the new name is empty")
    path = _place(root, source, old, new)
    receives = _is_folder(root, path) or (new.endswith(("/", os.sep)) and found == source)
    if receives and paths.folded(path) != paths.folded(source):
        path = posixpath.normpath(posixpath.join(path, posixpath.basename(source)))
    elif (extension := posixpath.splitext(found)[1]) and not _has_extension(path, extension):
        path += extension
    if path != source:
        _check(snapshot, source, path)
    return path


def occupant(snapshot: Snapshot, path: str) -> str | None:
    """Return what already holds a path, here or in a clone on a disk that ignores letter case."""
    locate = located if path in Library(snapshot.config) else inside
    return _occupant(snapshot, path, locate(snapshot.config.root, path))


def _occupant(snapshot: Snapshot, path: str, location: Path) -> str | None:
    if os.path.lexists(location) and not lookup.owners(snapshot, path):
        return path
    owners = sorted((owner.rstrip("/") for owner in lookup.owners(snapshot, path)), key=path.__ne__)
    return next((owner for owner in owners if paths.folded(owner) == paths.folded(path)), None)


def _place(root: str, source: str, old: str, new: str) -> str:
    """Read the typed `new` as a path. It starts where the old one did; a bare name renames in place."""
    here, spelt = lookup.from_here(root, new), posixpath.normpath(new.replace(os.sep, "/"))
    if os.path.isabs(new) or new.startswith((".", "~")):
        return here
    first = spelt.partition("/")[0]
    is_inside = not paths.is_outside(here)
    if (is_inside or paths.is_outside(source)) and os.path.isdir(first):
        return here
    if _is_folder(root, first):
        return spelt
    if "/" not in spelt and not new.endswith(("/", os.sep)):
        return posixpath.join(paths.folder_of(source), spelt)
    typed_from_here = source in (lookup.from_here(root, old), lookup.from_here(root, f"{old}.md"))
    return here if typed_from_here or is_inside else spelt


def _is_folder(root: str, path: str) -> bool:
    """Whether a path is a folder. A content folder counts even if absent, as git keeps no empty one."""
    return path in DOMAINS or os.path.isdir(os.path.join(root, path))


def _has_extension(path: str, extension: str) -> bool:
    """Whether a path has its extension already. A page's name may hold a dot, as `release-1.2` does."""
    if extension in paths.PAGE_EXTENSIONS:
        return paths.has_page_extension(path)
    return bool(re.search(r"\.[A-Za-z]\w*$", path))


def _check(snapshot: Snapshot, source: str, target: str) -> None:
    root = snapshot.config.root
    located(root, source)
    # A file leaves the vault, or goes into hiding, only for the library.
    library = Library(snapshot.config)
    is_at_large = paths.is_outside(target) and (paths.is_outside(source) or source in library)
    is_listed = target in library or f"{target}/any.md" in library
    location = (located if is_at_large or is_listed else inside)(root, target)
    if {CONFIG_FILE, SCHEMA_FILE} & {source, target} or target.startswith(f"{source}/"):
        raise KmdError(f"{openable(root, source)} cannot be moved to {openable(root, target)}")
    if (taken := _occupant(snapshot, target, location)) and taken != source:
        remedy = "choose another name, or fold a page into it with --merge"
        raise KmdError(f"{openable(root, taken)} already exists; {remedy}")
    if blocker := next((folder for folder in location.parents if folder.is_file()), None):
        raise KmdError(f"{openable(root, str(blocker))} is a file, and cannot hold {location.name}")
    new_folders = [folder.name for folder in location.parents if not folder.exists()]
    for part in {location.name, *new_folders} - set(source.split("/")):
        if _UNLINKABLE.search(part) or is_device(part):
            raise KmdError(f'"{part}" is a name that links or other systems cannot hold; choose another')
