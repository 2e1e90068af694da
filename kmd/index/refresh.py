"""The one way to the index: bring it up to date with the files, then ask it a question."""

import time
from collections.abc import Callable
from contextlib import closing
from enum import Enum

from kmd.config.settings import Config
from kmd.errors import KmdError
from kmd.index.changes import differing_listings
from kmd.index.findings import Progress, uncached_findings
from kmd.index.governing import drop_export
from kmd.index.snapshot import Snapshot
from kmd.index.store import Replaced, Store, is_damage, is_obstacle
from kmd.lean_typing import TypeVar
from kmd.text.timestamps import stamp
from kmd.vault.walk import Tree, walk

Answer = TypeVar("Answer")
Walk = Callable[[Config], Tree]

_ATTEMPTS = 8
_MOST_WALKS = 8
# Seconds that a read waits for a writer, which may have been suspended, before it builds its own index.
_TIMEOUT, _TIMEOUT_PER_FILE = 20, 0.002
_COSTLY_FAILURE, _PAUSE_AFTER_IT = 1, 60

# By vault: the index in memory that last replaced the stored one, and when to try the disk again.
_in_memory: dict[str, tuple[Store, float]] = {}


class Step(Enum):
    CHECK = "cache findings, and publish nothing"
    PUBLISH = "also publish each page that has no errors"
    SYNC = "publish only if the whole vault has no errors"


def consult(
    config: Config,
    question: Callable[[Snapshot], Answer],
    step: Step = Step.PUBLISH,
    walk: Walk = walk,
    progress: Progress = lambda label, done, total: None,
    wait: bool = True,
) -> Answer:
    """Refresh the index, and answer a question from it in one read transaction.

    The question may be asked again, so it must change nothing. Where the index cannot be written, all but a
    sync is answered from a copy in memory. Without `wait`, so it is while another process holds the lock.
    """

    def ask(store: Store) -> Answer:
        return question(_refresh(store, config, step, walk, progress))

    fallback, resume_at = _in_memory.pop(config.root, (None, 0.0))
    if step is Step.SYNC or time.monotonic() >= resume_at:
        store, started = Store(config.root), time.monotonic()
        if not wait:
            store.timeout = 0
        try:
            answer = _repairing(store, config, ask)
            store.close_and_stamp()
            return answer
        except Exception as error:
            if not is_obstacle(error):
                raise
            if step is Step.SYNC:
                remedy = "make room or fix its permissions"
                raise KmdError(f"cannot write the index at {store.path} ({error}); {remedy}") from error
        finally:
            store.close()
        if time.monotonic() > started + _COSTLY_FAILURE:
            resume_at = time.monotonic() + _PAUSE_AFTER_IT
    if not fallback:
        fallback = Store(config.root, in_memory=True)
        fallback.copy_from_disk()
    try:
        return _repairing(fallback, config, ask)
    finally:
        fallback.db.rollback()
        _in_memory[config.root] = fallback, resume_at


def consult_tree(config: Config, tree: Tree, question: Callable[[Snapshot], Answer], step: Step) -> Answer:
    """Answer a question about files that are not as on disk, from a copy of the index in memory."""

    def ask(store: Store) -> Answer:
        return question(_refresh(store, config, step, lambda _: tree, lambda label, done, total: None))

    with closing(Store(config.root, in_memory=True)) as copy:
        copy.copy_from_disk()
        return _repairing(copy, config, ask)


def _repairing(store: Store, config: Config, ask: Callable[[Store], Answer]) -> Answer:
    for _ in range(_ATTEMPTS):
        try:
            return ask(store)
        except (KmdError, MemoryError):
            raise
        except Exception as error:
            if isinstance(error, Replaced) or store.was_replaced():
                store.close()
                continue
            if is_obstacle(error):
                raise
            if not is_damage(error):
                # A bug fails on a fresh index too, and must not cost held pages their last valid version.
                with closing(Store(config.root, in_memory=True)) as fresh:
                    ask(fresh)
            store.discard()
    raise OSError("it is damaged or replaced each time that it is built")


def _refresh(store: Store, config: Config, step: Step, walk: Walk, progress: Progress) -> Snapshot:
    db = store.db
    writes = store.get("writes")
    tree = walk(config)
    db.execute("BEGIN")
    if step is not Step.SYNC and _is_checked(store, config, tree):
        snapshot = Snapshot(store, config, uncached_findings(db, config, tree))
        if step is Step.CHECK or not _has_work(snapshot):
            return snapshot
    db.execute("COMMIT")

    # A crash or power cut may lose the last refresh, which the next one redoes, but cannot tear it.
    # A first one need not wait for the disk: it overwrites nothing, so a part left unwritten shows as damage.
    db.executescript(f"PRAGMA synchronous = {'NORMAL' if writes else 'OFF'}; PRAGMA cache_size = -16000")
    if step is not Step.SYNC and store.timeout:
        files = sum((folder.listing or b"").count(0) + 1 for folder in tree.folders.values())
        store.timeout = _TIMEOUT + _TIMEOUT_PER_FILE * files
    with store.writing():
        if store.get("writes") != writes:
            # Another process got in first, and may have seen newer files than that walk did.
            tree = walk(config)
        if not _is_checked(store, config, tree):
            tree = _check(store, config, tree, walk, progress)
        snapshot = Snapshot(store, config, uncached_findings(db, config, tree))
        if step is Step.PUBLISH or (step is Step.SYNC and not snapshot.errors):
            _publish(snapshot, step, progress)
    if store.get("writes") != writes or step is not Step.SYNC or any(snapshot.published):
        drop_export(config)
    return snapshot


def _check(store: Store, config: Config, tree: Tree, walk: Walk, progress: Progress) -> Tree:
    """Check the tree, and walk again on doubt: a page that moves can be listed in both places or neither."""
    from kmd.index.check import check

    writes = store.get("writes") or 0
    store.set("writes", writes + 1)
    in_doubt = check(store, config, tree, progress) or not writes
    for _ in range(_MOST_WALKS - 1):
        if not in_doubt or (latest := walk(config)) == tree:
            break
        if latest.fingerprints().keys() == tree.fingerprints().keys() and _is_checked(store, config, tree):
            break
        tree = latest
        in_doubt = check(store, config, tree, progress)
    return tree


def _is_checked(store: Store, config: Config, tree: Tree) -> bool:
    return store.get("config") == config.fingerprint and not differing_listings(store.db, tree)


def _has_work(snapshot: Snapshot) -> bool:
    newly_clean = not snapshot.errors and snapshot.store.get("synced_generation") != snapshot.generation
    return newly_clean or snapshot.has_pending()


def _publish(snapshot: Snapshot, step: Step, progress: Progress) -> None:
    from kmd.index.publish import publish

    store = snapshot.store
    snapshot.published = publish(store.db, snapshot.resolver, set(snapshot.held), progress)
    if not snapshot.errors:
        now = time.time()
        store.set("last_synced", f"{stamp(now).removesuffix('Z')}.{int(now % 1 * 1000):03}Z")
        store.set("synced_generation", snapshot.generation)
    if step is Step.SYNC:
        snapshot.previous_sync = store.get("strict_generation") or 0
        store.set("strict_generation", snapshot.generation)
