"""A vault as a running server sees it: current on every call."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from kmd.config.settings import Config, load_config
from kmd.errors import KmdError
from kmd.index.refresh import Answer, consult
from kmd.index.snapshot import Snapshot
from kmd.server.embedder import Embedder

if TYPE_CHECKING:
    from kmd.vault.watcher import Watcher


class LiveVault:
    def __init__(self, root: str, project: str) -> None:
        self.root = root
        self.project = project  # the folder that the agent works in
        self.embedder = Embedder()
        self._lock = threading.Lock()

    def config(self) -> Config:
        return load_config(self.root)

    def ask(self, question: Callable[[Snapshot], Answer]) -> Answer:
        with self._lock:
            config = self.config()
            answer = consult(config, question, walk=self._watcher.walk)
            self.embedder.schedule(config)
            return answer

    def warm_up(self) -> None:
        """Index ahead of the first call, which will itself report whatever is wrong."""
        with suppress(KmdError, OSError):
            self.ask(lambda snapshot: None)

    @cached_property
    def _watcher(self) -> "Watcher":
        from kmd.vault.watcher import Watcher

        return Watcher(self.root)
