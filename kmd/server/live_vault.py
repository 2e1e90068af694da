"""A vault as a running server sees it: current on every call, with its vectors kept up in the background."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from kmd.code.drift import drift
from kmd.config.scope import chosen_scope
from kmd.config.settings import Config, load_config
from kmd.errors import KmdError
from kmd.index.refresh import Answer, consult
from kmd.index.snapshot import Snapshot

if TYPE_CHECKING:
    from kmd.vault.watcher import Watcher

_PAUSE_AFTER_FAILURE = 60


class LiveVault:
    def __init__(self, root: str, project: str) -> None:
        self.root = root
        self.project = project  # the folder that the agent works in
        self.embedder = Embedder()
        self._lock = threading.Lock()

    def ask(self, question: Callable[[Snapshot], Answer]) -> Answer:
        with self._lock:
            config = load_config(self.root)
            answer = consult(config, question, walk=self._watcher.walk)
            self.embedder.schedule(config)
            return answer

    def warm_up(self) -> None:
        """Index ahead of the first call, which will itself report whatever is wrong. Then judge drift.

        Hooks read only the last verdicts, and the agent may call no tool. No call waits for the judging.
        """
        with suppress(KmdError, OSError):
            config = self.ask(lambda snapshot: snapshot.config)
            scopes = {chosen_scope(config, None, self.project, lambda warning: None), None}
            consult(config, lambda snapshot: drift(snapshot, self.project, scopes))

    @cached_property
    def _watcher(self) -> "Watcher":
        from kmd.vault.watcher import Watcher

        return Watcher(self.root)


class Embedder:
    def __init__(self) -> None:
        self.error_note = ""  # why the last run failed
        self._due = threading.Event()
        self._config: Config | None = None

    def schedule(self, config: Config) -> None:
        """Ask for a run, since pages may have changed. Not thread-safe: the caller holds the vault's lock."""
        from kmd.search.semantic import is_on

        if not is_on(config):
            self.error_note = ""
            return
        is_first, self._config = self._config is None, config
        self._due.set()
        if is_first:
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        from kmd.search.semantic import NotInstalled, embed

        while self._due.wait() and self._config:
            self._due.clear()
            try:
                embed(self._config)
                self.error_note = ""
            except NotInstalled:  # each search says so itself
                return
            except (KmdError, OSError) as error:
                self.error_note = f"Embedding failed: {error}."
                time.sleep(_PAUSE_AFTER_FAILURE)
