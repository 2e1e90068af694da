"""The published pages that have `applies_to`, and their export to the cache.

pretool runs before every tool call, and cannot afford to open SQLite. It reads the export, which each
refresh that writes to the index drops.
"""

import json
import os
import time
from collections.abc import Sequence

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import TYPE_CHECKING, NamedTuple
from kmd.system.cache import Cached
from kmd.system.paths import spellings

if TYPE_CHECKING:
    import sqlite3

    from kmd.index.snapshot import Snapshot

_LONGEST_TEXT = 400


class GoverningPage(NamedTuple):
    path: str
    scope: str | None
    globs: list[str]
    updated: str
    updated_at: float | None
    stale_at: float | None
    title: str
    summary: str
    status: str
    memory: str | None
    confidence: float | None
    held: str = ""  # its mark, if it is held
    fingerprint: str = ""  # of its file, when it was exported

    def is_as_exported(self, root: str) -> bool:
        from kmd.system.fingerprint import fingerprint

        try:
            return self.fingerprint == f"{fingerprint(os.lstat(f'{root}/{self.path}'), time.time_ns()):x}"
        except OSError:
            return False


class Export(NamedTuple):
    """Laid out so that a hook parses only the pages that may match."""

    source: list[object]  # the state of the index that it was made from
    needles: list[str]  # for each glob, a piece of text that all its matches hold
    owners: list[int]  # for each needle, the position of its page
    rows: list[str]  # the pages as JSON, the newest first

    def candidates(self, paths: Sequence[str] | None) -> list[GoverningPage]:
        """Return the live pages that may govern one of the absolute paths, or with None, any file."""
        text = "\n".join(spelt for path in paths or () for spelt in spellings(path)).replace(os.sep, "/")
        pairs = zip(self.needles, self.owners, strict=True)
        owners = sorted({owner for needle, owner in pairs if paths is None or needle in text})
        pages = (GoverningPage(*row) for row in json.loads(f"[{','.join(self.rows[it] for it in owners)}]"))
        now = time.time()
        return [page for page in pages if page.stale_at is None or page.stale_at > now]


def governing_pages(
    db: "sqlite3.Connection", scopes: Sequence[str | None] | None = None
) -> list[GoverningPage]:
    """List the live ones, the newest first. None stands for every scope."""
    from kmd.index.schema import LIVE

    among = "1" if scopes is None else "coalesce(scope, '') IN (SELECT value FROM json_each(:scopes))"
    select = f"""SELECT path, scope, applies_to, updated, updated_at, stale_at, substr(title, 1, :length),
        substr(summary, 1, :length), status, memory, confidence FROM pages INDEXED BY governing
        WHERE applies_to IS NOT NULL AND {among} AND {LIVE} ORDER BY updated_at DESC, path"""
    names = json.dumps([scope or "" for scope in scopes or ()])
    rows = db.execute(select, {"now": time.time(), "scopes": names, "length": _LONGEST_TEXT})
    return [GoverningPage(path, scope, globs.split("\n"), *rest) for path, scope, globs, *rest in rows]


def build_export(snapshot: "Snapshot", stored: Export | None = None) -> Export:
    """Export the snapshot's governing pages. `stored` is returned if it is still current."""
    if stored and stored.source == _state(snapshot):
        return stored
    from kmd.text.globs import longest_literal
    from kmd.vault.walk import entries

    pages = governing_pages(snapshot.db) + _never_valid(snapshot)
    marks: dict[str, str] = {}
    for folder in {page.path[: page.path.rfind("/") + 1] for page in pages}:
        for (listing,) in snapshot.db.execute("SELECT listing FROM folders WHERE path = ?", (folder,)):
            marks.update(entries(folder, listing))
    export = Export(_state(snapshot), [], [], [])
    for position, page in enumerate(pages):
        needles = [longest_literal(glob.removeprefix("./")) for glob in page.globs if glob[0] != "!"]
        export.needles.extend(needles)
        export.owners.extend(position for _ in needles)
        held = snapshot.held_mark(page.path)
        export.rows.append(json.dumps(page._replace(held=held, fingerprint=marks.get(page.path, "")[1:])))
    return export


def read_export(config: Config) -> Export | None:
    """Return the export, unless the index has been written since it was made."""
    stored = _cached(config).read(config.library)
    return Export(*stored) if stored else None


def write_export(config: Config, export: Export) -> None:
    _cached(config).write(export, config.library)


def drop_export(config: Config) -> None:
    _cached(config).drop()


def _state(snapshot: "Snapshot") -> list[object]:
    return [snapshot.generation, snapshot.store.get("writes"), snapshot.held]


def _cached(config: Config) -> Cached:
    return Cached(state_folder(config.root), "governing", config.root)


def _never_valid(snapshot: "Snapshot") -> list[GoverningPage]:
    """List the held pages that have no valid version, as in a fresh clone, without any of their words."""
    if not snapshot.held:
        return []
    from kmd.vault import lifecycle, paths
    from kmd.vault.applies_to import applies_to

    current = (snapshot.current_page(path) for path in snapshot.held if not snapshot.published_page(path))
    return [
        GoverningPage(
            page.path, paths.scope_of(page.path), globs.lines, "", None, None, "", "", "", None, None
        )
        for page in current
        if page and (globs := applies_to(page)) and lifecycle.is_live(page, time.time())
    ]
