"""The pages that had drifted when they were last judged, for hooks, which cannot wait for history."""

import json
from binascii import crc32
from collections.abc import Iterable

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.cache import Cached

if TYPE_CHECKING:
    from kmd.index.claimants import Claimant
    from kmd.index.snapshot import Snapshot


def known(snapshot: "Snapshot") -> dict[str, str]:
    """Map each such page that still claims what it did then to its evidence, in one line."""
    if not (marks := _cached(snapshot.config).read()):
        return {}
    return {path: marks[path][1] for path, key in _claims(snapshot, marks).items() if key == marks[path][0]}


def store(snapshot: "Snapshot", judged: "list[Claimant]", drifted: dict[str, str]) -> None:
    from kmd.index.governing import drop_export

    config = snapshot.config
    old = _cached(config).read() or {}
    paths = {page.path for page in judged}
    new = {path: mark for path, mark in old.items() if path not in paths}
    new |= {path: [key, drifted[path]] for path, key in _claims(snapshot, drifted).items()}
    if new != old:
        _cached(config).write(new)
        drop_export(config)


def stamp(config: Config) -> int:
    """Return a number that changes when the marks do."""
    return crc32(json.dumps(_cached(config).read() or {}, sort_keys=True).encode())


def _claims(snapshot: "Snapshot", paths: Iterable[str]) -> dict[str, int]:
    """Sum up the parts of each page that a verdict rests on. An edit of its tags changes none."""
    select = """SELECT path, scope, updated, applies_to, iif(library, digest, body)
        FROM pages CROSS JOIN versions USING (id) WHERE path IN (SELECT value FROM json_each(?))"""
    rows = snapshot.db.execute(select, (json.dumps(list(paths)),))
    return {path: crc32(ascii(parts).encode()) for path, *parts in rows}


def _cached(config: Config) -> Cached:
    return Cached(state_folder(config.root), "drifted", config.root)
