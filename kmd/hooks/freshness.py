"""`when: newer-than`: is one set of pages at least as recently updated as another."""

import json
import os
import time
from binascii import crc32
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kmd.config.state import state_folder
from kmd.errors import KmdError
from kmd.system.files import replace_file
from kmd.text import globs

_SETTLED_AFTER = 2  # seconds; sooner, a file can change again and keep its times


def verdict(root: str, when: str | dict[str, Any], *, keep: bool = True) -> str:
    """`vacuous`, `unmet` or `satisfied`."""
    if isinstance(when, str):
        raise KmdError(f'"{when}" is no condition that kmd knows; use {{name: newer-than, fresh, than}}')
    than = _latest(root, when["than"], keep)
    if than is None:
        return "vacuous"
    fresh = _latest(root, when["fresh"], keep)
    return "satisfied" if fresh is not None and fresh >= than else "unmet"


def _latest(root: str, wanted: list[str], keep: bool) -> float | None:
    """Pages outside the index count too, so each `updated` is cached here, under its file's fingerprint."""
    cache = os.path.join(
        state_folder(root), "cache", f"when-{crc32(ascii([root, wanted]).encode()):08x}.json"
    )
    known: dict[str, float | None] = {}
    with suppress(OSError, ValueError, TypeError), open(cache, "rb") as file:
        known = dict(json.load(file))
    instants, settled = [], {}
    for path, status in _pages(root, [each for glob in wanted for each in globs.alternatives(glob)]):
        key = f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        instants.append(known[key] if key in known else _updated(root, path))
        if max(status.st_ctime, status.st_mtime) < time.time() - _SETTLED_AFTER:
            settled[key] = instants[-1]
    if keep and settled != known:
        with suppress(OSError):
            replace_file(cache, json.dumps(settled).encode())
    return max((instant for instant in instants if instant is not None), default=None)


def _pages(root: str, wanted: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    prefixes = tuple(map(globs.literal_prefix, wanted))
    folders = [""]
    for folder in folders:
        for entry in list(os.scandir(os.path.join(root, folder))):
            path = folder + entry.name
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                if any(_may_hold_a_match(glob, path) for glob in wanted):
                    folders.append(f"{path}/")
            elif path.startswith(prefixes) and path.endswith(".md") and entry.is_file(follow_symlinks=False):  # noqa: SIM102
                if any(globs.matches(glob, path) for glob in wanted):
                    yield path, entry.stat()


def _may_hold_a_match(glob: str, folder: str) -> bool:
    segments, depth = glob.split("/"), folder.count("/") + 1
    head = "/".join(segments[:depth])
    if "**" in head:
        return globs.matches(head[: head.index("**") + 2], folder)
    return depth < len(segments) and globs.matches(head, folder)


def _updated(root: str, path: str) -> float | None:
    from kmd.text.timestamps import instant
    from kmd.vault.parse import parse_page, read_bytes

    try:
        return instant(parse_page(path, read_bytes(root, path)).updated)
    except OSError:
        return None
