"""The first step of a refresh: read what changed, and bring the cached findings up to date."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from kmd.config.settings import Config
from kmd.index import dates, link_deps, plans, versions
from kmd.index.changes import Changes, compare, is_page
from kmd.index.findings import CONFIG, PAGE, TREE, Progress, add_findings, date_warnings, replace_findings
from kmd.index.publish import withdraw_foreign
from kmd.index.snapshot import resolver
from kmd.index.store import Store
from kmd.rules import engine
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Neighbours
from kmd.rules.secrets import secret_flaws
from kmd.system.history import blob_ids
from kmd.system.parallel import PARALLEL_THRESHOLD, parallel_map
from kmd.text.secrets import without_secrets
from kmd.text.timestamps import instant
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.page import Flaw, Page
from kmd.vault.parse import parse_page, read_bytes, unparsed_page
from kmd.vault.resolve import Resolver
from kmd.vault.walk import DATED, LIBRARY, PRIVATE, Tree

_UNREADABLE = "unreadable"
_MOST_AT_ONCE = 1 << 20  # characters


class _Read(NamedTuple):
    path: str
    digest: str
    indexable: bool
    updated_at: float | None
    clock_matters_until: float
    row: versions.Row
    findings: list[Finding]
    links: link_deps.Checked | None  # None if they must wait until the pages that they reach are stored


def check(store: Store, config: Config, tree: Tree, progress: Progress) -> bool:
    """Parse the changed pages and update their findings.

    Return True if the walk may have raced a move: a page is gone, cannot be read, or has a new twin.
    """
    db = store.db
    changes, library, contents = compare(db, tree), Library(config), tree.contents or {}
    config_changed = store.get("config") != config.fingerprint
    rule_inputs = _rule_inputs(config)
    everything = store.get("rule_inputs") != rule_inputs
    if everything and store.get("rule_inputs"):
        changes.touched.update((path, mark) for path, mark in tree.fingerprints().items() if is_page(mark))
    # The clock keeps generations rising across a rebuild of the index.
    generation = max(time.time_ns(), (store.get("generation") or 0) + 1)

    _record_files(db, changes)
    for path in changes.dropped:
        _forget(db, path)
        dates.record(db, path, None)
    for path, is_wanted in changes.dated.items():
        updated = _parse(library, path, DATED, contents)[0].updated if is_wanted else ""
        dates.record(db, path, instant(updated))
    edited = set(changes.dropped)
    linked: set[str] = set()
    has_losses = bool(changes.dropped)
    new_digests: list[str] = []
    touched = sorted(changes.touched.items())
    names = Resolver.over(config, _files(db)) if len(touched) >= PARALLEL_THRESHOLD else resolver(db, config)
    for done, read in enumerate(
        parallel_map(partial(_read_pages, config, library, names, contents), touched)
    ):
        progress("Reading pages", done, len(touched))
        if read.digest == _UNREADABLE:
            has_losses = True
            _look_again(db, read.path, changes.touched[read.path])
        dates.record(db, read.path, read.updated_at)
        old = db.execute("SELECT version, digest FROM checked WHERE path = ?", (read.path,)).fetchone()
        if not old or old[1] != read.digest:
            if old:
                _forget(db, read.path)
            else:
                new_digests.append(read.digest)
            version = _record_version(db, read, generation)
            edited.add(read.path)
        elif everything:
            version = old[0]
            _forget_findings(db, read.path, version)
        else:
            continue
        add_findings(db, PAGE, read.findings)
        if read.links:
            link_deps.store(db, version, read.links)
            linked.add(read.path)

    renamed = changes.appeared + changes.vanished
    affected = set(changes.touched) if everything else link_deps.affected(db, edited, renamed)
    link_deps.recheck(db, config, affected - linked, progress)
    withdraw_foreign(db, config.root, edited | affected)
    plans.recheck(db, config, affected | edited)
    if config_changed:
        replace_findings(db, CONFIG, engine.check_config(config))
    if config_changed or renamed:
        replace_findings(db, TREE, engine.check_tree(config, _files(db)))
    if config_changed or renamed or edited:
        # What a new index finds was there before.
        date_warnings(db, generation if store.get("generation") else 0)
        store.set("generation", generation)
    store.set("config", config.fingerprint)
    store.set("rule_inputs", rule_inputs)
    return has_losses or _has_twins(db, new_digests)


def _has_twins(db: sqlite3.Connection, digests: list[str]) -> bool:
    query = "SELECT count(*) FROM checked WHERE digest IN (SELECT value FROM json_each(?))"
    return bool(digests) and db.execute(query, (json.dumps(digests),)).fetchone()[0] > len(set(digests))


def _rule_inputs(config: Config) -> str:
    """Return all of the config that a page's findings depend on."""
    words = (config.kinds, config.statuses, config.methodologies, config.tag_aliases)
    reach = [glob for glob in config.library if ".." in glob or glob.startswith("!")]
    mapped = [entry for entry in config.values.get("library", ()) if not isinstance(entry, str)]
    repos = [(name, scope.get("repo")) for name, scope in config.scopes.items()]
    return json.dumps([repos, list(config.described_kinds), words, config.rules, reach, mapped])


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


def _files(db: sqlite3.Connection) -> set[str]:
    return {path for (path,) in db.execute("SELECT path FROM files")}


def _record_version(db: sqlite3.Connection, read: _Read, generation: int) -> int:
    version = db.execute("INSERT INTO versions VALUES (NULL, ?, ?, ?)", read.row).lastrowid or 0
    until = read.clock_matters_until if read.clock_matters_until > time.time() else None
    values = (read.path, version, read.digest, int(read.indexable), generation, until)
    db.execute("INSERT INTO checked VALUES (?, ?, ?, ?, ?, ?)", values)
    db.execute("INSERT OR IGNORE INTO pending VALUES (?)", (read.path,))
    return version


def _forget(db: sqlite3.Connection, path: str) -> None:
    for (version,) in db.execute("SELECT version FROM checked WHERE path = ?", (path,)).fetchall():
        db.execute("DELETE FROM checked WHERE path = ?", (path,))
        _forget_findings(db, path, version)
        versions.discard_if_unused(db, version, path)
    db.execute("INSERT OR IGNORE INTO pending VALUES (?)", (path,))


def _forget_findings(db: sqlite3.Connection, path: str, version: int) -> None:
    db.execute("DELETE FROM findings WHERE path = ? AND stage = ?", (path, PAGE))
    link_deps.forget(db, path, version)


def _look_again(db: sqlite3.Connection, path: str, fingerprint: str) -> None:
    """Spoil a file's stored fingerprint, since it can become readable without changing."""
    folder, name = path[: path.rfind("/") + 1], path.rpartition("/")[2]
    (listing,) = db.execute("SELECT listing FROM folders WHERE path = ?", (folder,)).fetchone()
    spoilt = listing.replace(f"{name}/{fingerprint}".encode(), f"{name}/{fingerprint[0]}".encode())
    db.execute("UPDATE folders SET listing = ? WHERE path = ?", (spoilt, folder))


def _read_pages(
    config: Config,
    library: Library,
    names: Resolver,
    contents: dict[str, bytes],
    batch: Sequence[tuple[str, str]],
) -> list[_Read]:
    """Parse and check pages, given with their fingerprints. A stage at a time is the quickest.

    This may run in a worker, so it must not touch the database.
    """
    parsed, size = [], 0
    for path, fingerprint in batch:
        parsed.append(_parse(library, path, fingerprint, contents))
        if (size := size + len(parsed[-1][0].body)) > _MOST_AT_ONCE:
            break
    pages = [page for page, _ in parsed]
    findings = [engine.check_page(page, config) for page in pages]
    rows = list(map(versions.to_row, pages))
    names_only = Neighbours(names, lambda path: None)
    checked = [
        None if link_deps.read_other_pages(page.links) else link_deps.check(page.outline, names_only, config)
        for page in pages
    ]
    return [
        _Read(
            page.path,
            digest,
            page.indexable,
            instant(page.updated),
            engine.clock_matters_until(page),
            row,
            found,
            linked,
        )
        for (page, digest), row, found, linked in zip(parsed, rows, findings, checked, strict=True)
    ]


def _parse(library: Library, path: str, fingerprint: str, contents: dict[str, bytes]) -> tuple[Page, str]:
    in_library = fingerprint.startswith(LIBRARY)
    try:
        content = contents[path] if path in contents else read_bytes(library.root, path)
    except OSError as error:
        flaw = Flaw("unreadable", 1, f"the file cannot be read ({error.strerror}); mend its permissions")
        return unparsed_page(path, in_library, flaw), _UNREADABLE
    page = library.parse(path, content) if in_library else parse_page(path, content)
    if fingerprint.startswith(PRIVATE) and not (page.title and page.updated) and not paths.is_primer(path):
        page = library.parse(path, content)  # it is not in kmd's form, and is nobody else's concern
    if flaws := secret_flaws(content):
        # Every answer comes from the index, so what it does not hold cannot be quoted, even in part.
        page = without_secrets(page)._replace(path=path, scope=page.scope)
        if not fingerprint.startswith(PRIVATE):
            page = page._replace(flaws=page.flaws + flaws)
    if not page.library:
        return page, blob_ids(content)  # by which git's history can be asked about a held page
    digest = hashlib.sha256(content)  # what vault.yaml says of a library page is part of its version
    digest.update(ascii([page.kind, page.scope, page.fields.get("applies_to")]).encode())
    return page, digest.hexdigest()[:32]
