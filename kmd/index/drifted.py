"""The pages that had drifted when they were last judged, for hooks, which cannot wait for history."""

import json

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.cache import Cached

if TYPE_CHECKING:
    from kmd.index.claimants import Claimant
    from kmd.index.snapshot import Snapshot


def known(snapshot: "Snapshot") -> dict[str, str]:
    """Map each such page that is still as it was judged to its evidence, in one line."""
    if not (marks := _cached(snapshot.config).read()):
        return {}
    select = "SELECT path, digest FROM pages WHERE path IN (SELECT value FROM json_each(?))"
    rows = snapshot.db.execute(select, (json.dumps(list(marks)),))
    return {path: marks[path][1] for path, digest in rows if digest == marks[path][0]}


def store(config: Config, judged: "list[Claimant]", drifted: dict[str, str]) -> None:
    from kmd.index.governing import drop_export

    old = _cached(config).read() or {}
    paths = {page.path for page in judged}
    new = {path: mark for path, mark in old.items() if path not in paths}
    new |= {page.path: [page.digest, drifted[page.path]] for page in judged if page.path in drifted}
    if new != old:
        _cached(config).write(new)
        drop_export(config)


def _cached(config: Config) -> Cached:
    return Cached(state_folder(config.root), "drifted", config.root)
