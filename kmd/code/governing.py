"""The pages that govern a file.

This is asked before every file tool, so it uses neither the index nor its lock. It reads a table that
`governing_table.py` writes, and believes it only while the vault's files keep the times that they had.
"""

import json
import os
import time
from collections.abc import Iterable, Sequence
from io import BufferedReader
from itertools import compress

from kmd.config.caches import build, date_governing_table, governing_table
from kmd.config.settings import Config
from kmd.lean_typing import Any
from kmd.system.checkout import checkout_root
from kmd.system.paths import real

Entry = dict[str, Any]  # path, scope, globs, stale_at, title, summary, card; and `file`, once it has matched

PLACE_WIDTH = 10  # digits

_ALWAYS_SWEPT = 1500  # pages
_SWEEP_EVERY = 30  # seconds
_BUILD = build(
    "code/governing_table.py",
    "vault/one_liner.py",
    "text/globs.py",
    "vault/memory.py",
    "vault/parse.py",
)


def candidates(config: Config, files: Sequence[str] | None, keep: bool = True) -> list[Entry]:
    """The live pages that may govern one of the files, or with None, any file.

    A page that is returned is always current, and so is the set of pages. Only an edit in place to some
    other page needs a look at all of them, which a large vault makes once the table is old or doubted.
    """
    entries = _from_table(config, files, keep)
    if entries is None:
        from kmd.code.governing_table import rebuild

        entries = rebuild(config, keep)
    now = time.time()
    return [entry for entry in entries if entry["stale_at"] is None or entry["stale_at"] > now]


def open_table(config: Config) -> BufferedReader:
    """The table, past its first line. Raises OSError unless it was written for this vault."""
    if os.path.isfile(path := governing_table(config.root)) and not os.path.islink(path):
        table = open(path, "rb")  # noqa: SIM115
        if table.readline() == identity(config):
            return table
        table.close()
    raise FileNotFoundError(path)


def identity(config: Config) -> bytes:
    """The inode keeps out a table that a clone brings."""
    return json.dumps([_BUILD, config.root, os.stat(config.root).st_ino, config.library]).encode() + b"\n"


def change_times(folder: str, names: Iterable[str]) -> list[int]:
    """Raises OSError if a file is gone."""
    if os.stat not in os.supports_dir_fd:
        return [os.stat(os.path.join(folder, name)).st_mtime_ns for name in names]
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return [os.stat(name, dir_fd=descriptor).st_ctime_ns for name in names]
    finally:
        os.close(descriptor)


def _from_table(config: Config, files: Sequence[str] | None, keep: bool) -> list[Entry] | None:
    """The entries that may match. None if the table is missing or behind."""
    try:
        with open_table(config) as table:
            header = json.loads(table.readline())
            if sum(change_times(config.root, header["folders"])) != header["folders_changed"]:
                return None
            needles, places, start = table.read(header["needles"]), table.read(header["places"]), table.tell()
            entries = []
            for place in _places(needles, places, files):
                table.seek(start + place)
                entries.append(json.loads(table.readline()))
            is_large, now = header["pages"] > _ALWAYS_SWEPT, time.time()
            if is_large and 0 <= now - os.fstat(table.fileno()).st_mtime < _SWEEP_EVERY:
                changed = change_times(config.root, [entry["path"] for entry in entries])
                return entries if changed == [entry["changed"] for entry in entries] else None
            table.seek(start + header["entries"])
            pages = json.loads(table.readline()).items()
            times = (change_times(f"{config.root}/{folder}", names) for folder, names in pages)
            if sum(map(sum, times)) != header["pages_changed"]:
                return None
        if is_large and keep:
            date_governing_table(config.root, now)
        return entries
    except (OSError, ValueError, TypeError, LookupError):
        return None


def _places(needles: bytes, places: bytes, files: Sequence[str] | None) -> list[int]:
    """Where the entries start whose needle is in one of the files' paths."""
    spelled = "\n".join(form for file in files or () for form in _forms(file)).replace(os.sep, "/")
    listed = needles.decode().split("\n")[:-1]
    numbers = range(len(listed))
    found = numbers if files is None else compress(numbers, map(spelled.__contains__, listed))
    return sorted({int(places[number * PLACE_WIDTH : (number + 1) * PLACE_WIDTH]) for number in found})


def matching(
    config: Config, entries: list[Entry], files: Sequence[str], named_scope: str | None
) -> list[Entry]:
    """Those whose `applies_to` takes in one of the absolute paths, the most specific first.

    A scope that the user names, and that has no repository on this machine, is about the checkout at hand.
    """
    from kmd.text.globs import Globs

    roots: dict[tuple[str | None, str], str | None] = {}
    found: dict[str, tuple[int, Entry]] = {}
    for file in files:
        for form in _forms(file):
            for entry in entries:
                if (place := (entry["scope"], os.path.dirname(form))) not in roots:
                    roots[place] = _root(config, *place, named_scope)
                if not (root := roots[place]) or not form.startswith(inside := os.path.join(root, "")):
                    continue
                close = Globs(entry["globs"]).specificity(form[len(inside) :].replace(os.sep, "/"))
                if close is not None and entry["path"] not in found:
                    found[entry["path"]] = close, entry | {"file": file}
    # The table has the newest page first, and sorting keeps that among equals.
    return [entry for _, entry in sorted(found.values(), key=lambda each: -each[0])]


def _root(config: Config, scope: str | None, folder: str, named_scope: str | None) -> str | None:
    from kmd.config.scope import code_root

    root = code_root(config, scope, folder)
    is_homeless = scope and scope == named_scope and not (root and os.path.isdir(root))
    return checkout_root(real(folder)) if is_homeless else root


def _forms(file: str) -> list[str]:
    """As written, and past any symlink."""
    return list(dict.fromkeys([file, real(file)]))
