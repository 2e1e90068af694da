"""Keep a served vault's vectors current, in the background."""

import threading
import time

from kmd.config.settings import Config
from kmd.errors import KmdError

_PAUSE_AFTER_FAILURE = 60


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
