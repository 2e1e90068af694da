"""Compare a walk with what the index last saw."""

import sqlite3

from kmd.lean_typing import NamedTuple
from kmd.vault.walk import DATED, LIBRARY, MANAGED, PRIVATE, Tree, entries


class Changes(NamedTuple):
    listings: dict[str, bytes | None]  # the folders that differ; None for one that is gone
    appeared: list[str]  # files and folders
    vanished: list[str]
    touched: dict[str, str]  # pages to read, with their fingerprints
    dropped: list[str]  # paths that are no longer pages
    dated: dict[str, bool]  # other files whose date may have changed, and whether it is still wanted


def differing_listings(db: sqlite3.Connection, tree: Tree) -> dict[str, tuple[bytes | None, bytes | None]]:
    """Return each folder's old and new listing, where they differ. An unreadable folder is left be."""
    stored: dict[str, bytes] = dict(db.execute("SELECT path, listing FROM folders"))
    unreadable = tuple(path for path, folder in tree.folders.items() if folder.listing is None)
    differing: dict[str, tuple[bytes | None, bytes | None]] = {
        path: (stored.get(path), folder.listing)
        for path, folder in tree.folders.items()
        if folder.listing is not None and folder.listing != stored.get(path)
    }
    gone = (path for path in stored.keys() - tree.folders.keys() if not path.startswith(unreadable))
    return differing | {path: (stored[path], None) for path in gone}


def compare(db: sqlite3.Connection, tree: Tree) -> Changes:
    changes = Changes({}, [], [], {}, [], {})
    for folder, (old_listing, new_listing) in differing_listings(db, tree).items():
        changes.listings[folder] = new_listing
        old, new = dict(entries(folder, old_listing)), dict(entries(folder, new_listing))
        changes.appeared.extend(new.keys() - old.keys())
        changes.vanished.extend(old.keys() - new.keys())
        for path, mark in old.items() - new.items():
            if is_page(mark) and not is_page(new.get(path, "")):
                changes.dropped.append(path)
            elif mark[:1] == DATED:
                changes.dated[path] = False
        for path, mark in new.items() - old.items():
            if is_page(mark):
                changes.touched[path] = mark
            elif mark[:1] == DATED:
                changes.dated[path] = True
    return changes


def is_page(fingerprint: str) -> bool:
    return fingerprint.startswith((MANAGED, LIBRARY, PRIVATE))
