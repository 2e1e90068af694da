"""Answers what a trigger's conditions ask about the vault and the session."""

from collections.abc import Mapping

from kmd.hooks.request import Request
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.cache import checksum
from kmd.triggers.trigger import Trigger

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot
    from kmd.text.globs import Globs


class Facts:
    def __init__(self, request: Request) -> None:
        self._request, self.call = request, request.call

    def last_updated(self, *lists: "Globs") -> list[float | None]:
        from kmd.index import dates
        from kmd.index.refresh import Step, consult

        def latest(snapshot: "Snapshot") -> list[float | None]:
            return [dates.latest(snapshot.db, globs) for globs in lists]

        # The call's other gates are answered with this one, and must not wait for the index's lock.
        return consult(self._request.config, latest, Step.CHECK, wait=False)

    def work(self) -> Mapping[str, float]:
        from kmd.hooks.work import changed_files

        return changed_files(self._request)

    def last_run(self, trigger: Trigger) -> float | None:
        return self._request.session.moment(run_key(trigger))


def run_key(trigger: Trigger) -> str:
    """Name the session's record of the command that a trigger awaits, without the command's text."""
    return f"ran@{trigger.id}@{checksum(trigger.awaited)}"
