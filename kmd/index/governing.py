"""The published pages that govern code, by `applies_to` or as instruction files, and their export.

pretool runs before every tool call, and cannot afford to open SQLite. It reads the export, which each
refresh that writes to the index drops.
"""

import json
import os
import time
from binascii import crc32
from collections.abc import Iterator, Sequence

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import TYPE_CHECKING, NamedTuple
from kmd.system.cache import Cached
from kmd.system.paths import relative, spellings

if TYPE_CHECKING:
    import sqlite3

    from kmd.index.snapshot import Snapshot

_LONGEST_TEXT, _LONGEST_OUTLINE = 400, 800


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
    # Of an instruction file. Its text is not exported, but read from the file when it is delivered.
    place: str = ""  # its path from the top of the checkout, where its globs start
    text_key: str = ""
    body_line: int = 1
    outline: str = ""
    drift: str = ""  # the evidence in one line, if it had drifted when it was last judged

    @property
    def key(self) -> str:
        """What it is delivered once under. Copies of one instruction file share it."""
        return self.text_key or self.path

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
    rows: list[str]  # the pages as JSON, the newest first. Not read unless a needle matches.

    def candidates(self, paths: Sequence[str] | None) -> list[GoverningPage]:
        """Return the live pages that may govern one of the absolute paths, or with None, any file."""
        owners = self.matches(paths) if self.rows else []
        pages = (GoverningPage(*row) for row in json.loads(f"[{','.join(self.rows[it] for it in owners)}]"))
        now = time.time()
        return [page for page in pages if page.stale_at is None or page.stale_at > now]

    def matches(self, paths: Sequence[str] | None) -> list[int]:
        text = "\n".join(spelt for path in paths or () for spelt in spellings(path)).replace(os.sep, "/")
        pairs = zip(self.needles, self.owners, strict=True)
        return sorted({owner for needle, owner in pairs if paths is None or needle in text})


def text_key(text: str) -> str:
    """Name a text by its words, whatever the spacing."""
    words = " ".join(text.split()).encode(errors="replace")
    return f"{len(words)}-{crc32(words):x}"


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
    from kmd.index.drifted import known
    from kmd.text.globs import longest_literal
    from kmd.vault.walk import entries

    pages = governing_pages(snapshot.db) + _never_valid(snapshot) + list(_instruction_files(snapshot))
    marks: dict[str, str] = {}
    for folder in {page.path[: page.path.rfind("/") + 1] for page in pages}:
        for (listing,) in snapshot.db.execute("SELECT listing FROM folders WHERE path = ?", (folder,)):
            marks.update(entries(folder, listing))
    export, drifted = Export(_state(snapshot), [], [], []), known(snapshot)
    for position, page in enumerate(pages):
        needles = [longest_literal(glob.removeprefix("./")) for glob in page.globs if glob[0] != "!"]
        export.needles.extend(needles)
        export.owners.extend(position for _ in needles)
        held = snapshot.held_mark(page.path)
        export.rows.append(
            json.dumps(
                page._replace(
                    held=held, drift=drifted.get(page.path, ""), fingerprint=marks.get(page.path, "")[1:]
                )
            )
        )
    return export


def read_export(config: Config, paths: Sequence[str] | None) -> Export | None:
    """Return as much of the export as these paths need, unless the index has been written since."""
    if not (stored := _cached(config).read(config.library)):
        return None
    source, needles, owners = stored
    export = Export(source, needles, owners, [])
    if not export.matches(paths):
        return export
    rows = _cached(config, "governors").read(source)
    return export._replace(rows=rows) if rows else None


def write_export(config: Config, export: Export) -> None:
    if export.rows:
        _cached(config, "governors").write(export.rows, export.source)
    _cached(config).write(export[:3], config.library)


def drop_export(config: Config) -> None:
    _cached(config).drop()


def _state(snapshot: "Snapshot") -> list[object]:
    return [snapshot.generation, snapshot.store.get("writes"), snapshot.held]


def _cached(config: Config, name: str = "governing") -> Cached:
    return Cached(state_folder(config.root), name, config.root)


def _instruction_files(snapshot: "Snapshot") -> Iterator[GoverningPage]:
    """Yield the live ones that are about some files. One that was given `applies_to` is an ordinary page."""
    from kmd.index.schema import LIVE
    from kmd.system.checkout import checkout_root
    from kmd.text.terminal import clipped, one_line
    from kmd.vault import instructions, lifecycle

    root = snapshot.config.root
    top = checkout_root(root) or root
    select = (
        f"SELECT id FROM pages WHERE kind = :kind AND library AND applies_to IS NULL AND {LIVE} ORDER BY path"
    )
    for (id,) in snapshot.db.execute(select, {"kind": instructions.KIND, "now": time.time()}).fetchall():
        page = snapshot.page(id)
        place = relative(os.path.join(root, page.path), top)
        if globs := instructions.governed_globs(page, place):
            headings = [it.text for it in page.headings if it.level <= 2]
            headings = headings if len(headings) > 3 else [it.text for it in page.headings]
            title, summary = page.title[:_LONGEST_TEXT], page.summary[:_LONGEST_TEXT]
            outline = clipped(one_line("; ".join(headings) or summary or title), _LONGEST_OUTLINE)
            card = (lifecycle.stale_at(page), title, summary, page.status, None, None)
            text = (place, text_key(page.body), page.body_line, outline)
            yield GoverningPage(page.path, page.scope, globs, "", None, *card, "", "", *text)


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
