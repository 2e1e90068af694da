"""Write the table that `governing.py` reads, reading only the pages that changed since the last one.

So that a hook reads little of it, it has in turn: the vault's identity; a header, with the sizes of the next
three parts; each glob's *needle*, a piece of text that all its matches hold; each needle's place among the
entries; the entries; the pages by folder; their fingerprints.
"""

import json
import os
import time
from contextlib import suppress
from itertools import accumulate

from kmd.code.governing import PLACE_WIDTH, Entry, change_times, identity, open_table
from kmd.config.caches import governing_table
from kmd.config.settings import Config
from kmd.system.files import replace_file
from kmd.text import globs
from kmd.text.terminal import clipped
from kmd.vault import one_liner, paths
from kmd.vault.applies_to import applies_to
from kmd.vault.library import Library
from kmd.vault.walk import GOVERNED, LIBRARY, Tree, is_racy, walk


def rebuild(config: Config, keep: bool) -> list[Entry]:
    started = time.time_ns()
    tree = walk(config)
    marks = {path: mark for path, mark in tree.fingerprints().items() if mark.startswith((GOVERNED, LIBRARY))}
    old_entries, old_marks = _previous(config)
    entries = []
    for path, mark in marks.items():
        if entry := old_entries.get(path) if old_marks.get(path) == mark else _entry(config, path, mark):
            entries.append(entry)
    entries.sort(key=lambda entry: (-entry["updated_at"], entry["path"]))
    if keep:
        with suppress(OSError):
            replace_file(governing_table(config.root), _table(config, tree, marks, entries, started))
    return entries


def _previous(config: Config) -> tuple[dict[str, Entry], dict[str, str]]:
    try:
        with open_table(config) as table:
            header = json.loads(table.readline())
            table.seek(header["needles"] + header["places"], os.SEEK_CUR)
            *rows, _, marks = table.readlines()
        entries = json.loads(b"[%b]" % b",".join(rows))
        return {entry["path"]: entry for entry in entries}, dict(json.loads(marks))
    except (OSError, ValueError, TypeError, LookupError):
        return {}, {}


def _entry(config: Config, path: str, mark: str) -> Entry | None:
    from kmd.text.timestamps import instant
    from kmd.vault import lifecycle, memory
    from kmd.vault.parse import parse_page, read_bytes

    try:
        content = read_bytes(config.root, path)
    except OSError:
        return None
    if b"applies_to" not in content:
        return None
    page = parse_page(path, content, mark.startswith(LIBRARY))
    if not page.indexable or lifecycle.is_retired(page) or not (tidied := applies_to(page)):
        return None
    standing = one_liner.standing(page.status, memory.memory_type(page), memory.confidence(page))
    return {
        "path": path,
        "scope": paths.scope_of(path),
        "globs": tidied.lines,
        "updated_at": instant(page.updated) or 0,
        "stale_at": instant(page.text("stale_after")),
        "title": clipped(page.title, 400),
        "summary": clipped(page.summary, 400) or None,
        "card": one_liner.card(page.title, page.summary, standing),
    }


def _table(config: Config, tree: Tree, marks: dict[str, str], entries: list[Entry], started: int) -> bytes:
    by_folder: dict[str, list[str]] = {}
    for path in marks:
        folder, _, name = path.rpartition("/")
        by_folder.setdefault(folder, []).append(name)
    changed = {
        f"{folder}/{name}".removeprefix("/"): moment
        for folder, names in by_folder.items()
        for name, moment in zip(names, change_times(f"{config.root}/{folder}", names), strict=True)
    }
    folders = _watched_folders(config, tree, list(by_folder))
    folder_times = change_times(config.root, folders)
    # A change since the walk began may be missing from it, so the next reader must find the table behind.
    is_settled = not any(is_racy(moment, started) for moment in [*folder_times, *changed.values()])
    parts = _parts([entry | {"changed": changed[entry["path"]]} for entry in entries])
    header = {
        "folders": folders,
        "folders_changed": sum(folder_times) if is_settled else None,
        "pages": len(marks),
        "pages_changed": sum(changed.values()),
        **{name: len(part) for name, part in parts.items()},
    }
    return b"".join([identity(config), _line(header), *parts.values(), _line(by_folder), _line(marks)])


def _parts(entries: list[Entry]) -> dict[str, bytes]:
    rows = list(map(_line, entries))
    needles = [
        (globs.longest_literal(glob), place)
        for entry, place in zip(entries, accumulate(map(len, rows), initial=0), strict=False)
        for glob in entry["globs"]
        if glob[0] != "!"
    ]
    return {
        "needles": "".join(f"{needle}\n" for needle, _ in needles).encode(),
        "places": "".join(f"{place:{PLACE_WIDTH}}" for _, place in needles).encode(),
        "entries": b"".join(rows),
    }


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _watched_folders(config: Config, tree: Tree, holders: list[str]) -> list[str]:
    """Those in which a page could appear. For one that does not exist yet, the nearest that does."""
    library = Library(config)
    ignored = tuple(tree.ignored or ())
    wanted = {"", *(f"{holder}/" for holder in holders if holder)}
    wanted |= {
        path
        for path in tree.folders
        if paths.in_domain(path) or (library.reaches(path) and not path.startswith(ignored))
    }
    watched = set()
    for path in wanted:
        while not os.path.isdir(os.path.join(config.root, path)) and path:
            path = path[: path.rfind("/", 0, -1) + 1]
        watched.add(path or ".")
    return sorted(watched)
