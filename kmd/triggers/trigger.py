"""A trigger, as the hooks, the rules and the reports see it."""

from collections.abc import Mapping, Sequence

from kmd.lean_typing import Any, NamedTuple


class Trigger(NamedTuple):
    id: str
    on: str  # the event
    enforce: str
    message: str  # a block's `reason`, or else the `text`
    dedup: str | dict[str, int]
    written: Mapping[str, Any]  # the entry of vault.yaml, already checked

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> "Trigger":
        message = entry["reason" if entry["enforce"] == "block" else "text"]
        return cls(entry["id"], entry["on"], entry["enforce"], message, entry.get("dedup", "session"), entry)

    @property
    def blocks(self) -> bool:
        return self.enforce == "block"

    def values(self, key: str) -> Sequence[str]:
        """Return what a matcher was given, as a list."""
        return listed(self.written.get(key))


def listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []
