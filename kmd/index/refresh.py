"""The one way to the index: bring it up to date with the files, then ask it a question."""

import sqlite3
import time
from collections.abc import Callable
from enum import Enum
from json import JSONDecodeError
from typing import TypeVar

from kmd.config.settings import Config
from kmd.errors import KmdError
from kmd.index.changes import differing_listings
from kmd.index.findings import Progress, uncached_findings
from kmd.index.publish import publish, publishable
from kmd.index.snapshot import Snapshot
from kmd.index.store import Replaced, Store, is_damage
from kmd.text.timestamps import stamp
from kmd.vault.walk import Tree, walk

Answer = TypeVar("Answer")
Survey = Callable[[Config], Tree]

_ATTEMPTS = 4


class Step(Enum):
    CHECK = "cache findings, and publish nothing"
    PUBLISH = "also publish each page that has no errors"
    SYNC = "publish only if the whole vault has no errors"


def consult(
    config: Config,
    question: Callable[[Snapshot], Answer],
    step: Step = Step.PUBLISH,
    survey: Survey = walk,
    progress: Progress = lambda label, done, total: None,
) -> Answer:
    """The question runs in one read transaction. It may be asked again, so it must change nothing.

    Where the index cannot be written, all but a sync is answered from one built in memory.
    """

    def ask(store: Store) -> Answer:
        return question(_refresh(store, config, step, survey, progress))

    store = Store(config.root)
    try:
        return _repairing(store, ask)
    except (sqlite3.Error, OSError) as error:
        if step is Step.SYNC:
            remedy = "make room or mend its permissions"
            raise KmdError(f"cannot write the index at {store.path} ({error}); {remedy}") from error
    return _repairing(Store(config.root, in_memory=True), ask)


def _repairing(store: Store, ask: Callable[[Store], Answer]) -> Answer:
    try:
        for _ in range(_ATTEMPTS):
            try:
                return ask(store)
            except Replaced:
                store.close()
            except (sqlite3.DatabaseError, JSONDecodeError) as error:
                if isinstance(error, sqlite3.Error) and not is_damage(error):
                    raise
                store.discard()
        raise sqlite3.OperationalError("it is damaged or replaced each time that it is built")
    finally:
        store.close()


def _refresh(store: Store, config: Config, step: Step, survey: Survey, progress: Progress) -> Snapshot:
    db = store.db
    writes = store.get("writes")
    tree = survey(config)
    db.execute("BEGIN")
    if step is not Step.SYNC and _is_checked(store, config, tree):
        snapshot = Snapshot(store, config, uncached_findings(db, config, tree))
        if step is Step.CHECK or not _has_work(snapshot):
            return snapshot
    db.execute("COMMIT")

    # A crash or power cut may lose the last refresh, which the next one redoes, but cannot tear it.
    # A first one need not wait for the disk: it overwrites nothing, so a part left unwritten shows as damage.
    db.executescript(f"PRAGMA synchronous = {'NORMAL' if writes else 'OFF'}; PRAGMA cache_size = -16000")
    with store.writing():
        if store.get("writes") != writes:
            # Another process got in first, and may have seen newer files than that walk did.
            tree = survey(config)
        if not _is_checked(store, config, tree):
            from kmd.index.check import check

            check(store, config, tree, progress)
            store.set("writes", (store.get("writes") or 0) + 1)
        snapshot = Snapshot(store, config, uncached_findings(db, config, tree))
        if step is Step.PUBLISH or (step is Step.SYNC and not snapshot.errors):
            _publish(snapshot, step, progress)
    return snapshot


def _is_checked(store: Store, config: Config, tree: Tree) -> bool:
    return store.get("config") == config.fingerprint and not differing_listings(store.db, tree)


def _has_work(snapshot: Snapshot) -> bool:
    newly_clean = not snapshot.errors and snapshot.store.get("synced_generation") != snapshot.generation
    return newly_clean or bool(publishable(snapshot.db, set(snapshot.held)))


def _publish(snapshot: Snapshot, step: Step, progress: Progress) -> None:
    store = snapshot.store
    snapshot.published = publish(store.db, set(snapshot.held), progress)
    if not snapshot.errors:
        now = time.time()
        store.set("last_synced", f"{stamp(now).removesuffix('Z')}.{int(now % 1 * 1000):03}Z")
        store.set("synced_generation", snapshot.generation)
    if step is Step.SYNC:
        snapshot.previous_sync = store.get("strict_generation") or 0
        store.set("strict_generation", snapshot.generation)
