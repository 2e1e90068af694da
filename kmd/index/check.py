"""The first step of a refresh: read what changed, and bring the cached findings up to date."""

import hashlib
import json
import sqlite3
import time
from functools import partial
from typing import NamedTuple

from kmd.config.settings import Config
from kmd.index import links, versions
from kmd.index.changes import Changes, compare, is_page
from kmd.index.findings import CONFIG, PAGE, TREE, Progress, replace_findings
from kmd.index.parallel import spread
from kmd.index.store import Store
from kmd.rules import engine
from kmd.rules.finding import Finding
from kmd.vault import paths
from kmd.vault.page import Flaw
from kmd.vault.parse import parse_page, read_bytes, unparsed_page
from kmd.vault.walk import LIBRARY, Tree

_UNREADABLE = "unreadable"


class _Read(NamedTuple):
    path: str
    digest: str
    indexable: bool
    clock_matters_until: float
    row: versions.Row
    findings: list[Finding]


def check(store: Store, config: Config, tree: Tree, progress: Progress) -> None:
    db = store.db
    changes = compare(db, tree)
    config_changed = store.get("config") != config.fingerprint
    vocabulary = _vocabulary(config)
    everything = store.get("vocabulary") != vocabulary
    if everything:
        changes.touched.update((path, mark) for path, mark in tree.fingerprints().items() if is_page(mark))
    # The clock keeps generations rising across a rebuild of the index.
    generation = max(time.time_ns(), (store.get("generation") or 0) + 1)

    _record_files(db, changes)
    for path in changes.dropped:
        _forget(db, path)
    edited = {*changes.dropped, *_read_pages(db, config, changes.touched, generation, everything, progress)}
    renamed = changes.appeared + changes.vanished
    links.recheck(
        db, config, set(changes.touched) if everything else links.affected(db, edited, renamed), progress
    )
    if config_changed:
        replace_findings(db, None, CONFIG, engine.check_config(config))
    if config_changed or renamed:
        files = {path for (path,) in db.execute("SELECT path FROM files")}
        replace_findings(db, None, TREE, engine.check_tree(config, files))
    if config_changed or renamed or edited:
        store.set("generation", generation)
    store.set("config", config.fingerprint)
    store.set("vocabulary", vocabulary)


def _vocabulary(config: Config) -> str:
    """All of the config that a page's findings depend on."""
    words = (config.kinds, config.statuses, config.methodologies, config.tag_aliases)
    reach = [glob for glob in config.library if ".." in glob or glob.startswith("!")]
    return json.dumps([list(config.scopes), list(config.described_kinds), words, config.rules, reach])


def _record_files(db: sqlite3.Connection, changes: Changes) -> None:
    for folder, listing in changes.listings.items():
        if listing is None:
            db.execute("DELETE FROM folders WHERE path = ?", (folder,))
        else:
            db.execute("REPLACE INTO folders VALUES (?, ?)", (folder, listing))
    db.executemany("DELETE FROM files WHERE name = ? AND path = ?", _named(changes.vanished))
    db.executemany("REPLACE INTO files VALUES (?, ?)", _named(changes.appeared))


def _named(files: list[str]) -> list[tuple[str, str]]:
    return sorted((paths.name_of(path), path) for path in files)


def _read_pages(
    db: sqlite3.Connection,
    config: Config,
    touched: dict[str, str],
    generation: int,
    everything: bool,
    progress: Progress,
) -> list[str]:
    """Returns the pages whose text really changed."""
    edited = []
    now = time.time()
    for done, read in enumerate(spread(partial(_read, config), sorted(touched.items()))):
        old = db.execute("SELECT digest FROM checked WHERE path = ?", (read.path,)).fetchone()
        if old != (read.digest,):
            if old:
                _forget(db, read.path)
            version = db.execute("INSERT INTO versions VALUES (NULL, ?, ?, ?)", read.row).lastrowid
            until = read.clock_matters_until if read.clock_matters_until > now else None
            values = (read.path, version, read.digest, read.indexable, generation, until)
            db.execute("INSERT INTO checked VALUES (?, ?, ?, ?, ?, ?)", values)
            db.execute("INSERT OR IGNORE INTO pending VALUES (?)", (read.path,))
            edited.append(read.path)
        if read.findings or (everything and old):
            replace_findings(db, read.path, PAGE, read.findings)
        if read.digest == _UNREADABLE:
            _look_again(db, read.path, touched[read.path])
        progress("Reading pages", done, len(touched))
    return edited


def _read(config: Config, entry: tuple[str, str]) -> _Read:
    path, fingerprint = entry
    in_library = fingerprint.startswith(LIBRARY)
    try:
        content = read_bytes(config.root, path)
    except OSError as error:
        flaw = Flaw("unreadable", 1, f"the file cannot be read ({error.strerror}); mend its permissions")
        page, digest = unparsed_page(path, in_library, flaw), _UNREADABLE
    else:
        page = parse_page(path, content, in_library)
        digest = f"{page.library:d}{hashlib.sha256(content).hexdigest()[:32]}"
    until, findings = engine.clock_matters_until(page), engine.check_page(page, config)
    return _Read(path, digest, page.indexable, until, versions.to_row(page), findings)


def _forget(db: sqlite3.Connection, path: str) -> None:
    for (version,) in db.execute("SELECT version FROM checked WHERE path = ?", (path,)).fetchall():
        db.execute("DELETE FROM checked WHERE path = ?", (path,))
        db.execute("DELETE FROM links WHERE source = ?", (version,))
        versions.discard_if_unused(db, version, path)
    db.execute("DELETE FROM findings WHERE path = ?", (path,))
    db.execute("INSERT OR IGNORE INTO pending VALUES (?)", (path,))


def _look_again(db: sqlite3.Connection, path: str, fingerprint: str) -> None:
    """A file can become readable without changing, so its stored fingerprint is spoilt."""
    folder, name = path[: path.rfind("/") + 1], path.rpartition("/")[2]
    (listing,) = db.execute("SELECT listing FROM folders WHERE path = ?", (folder,)).fetchone()
    spoilt = listing.replace(f"{name}/{fingerprint}".encode(), f"{name}/{fingerprint[0]}".encode())
    db.execute("UPDATE folders SET listing = ? WHERE path = ?", (spoilt, folder))
