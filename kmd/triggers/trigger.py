"""A trigger, as the hooks, the rules and the reports see it."""

from collections.abc import Mapping, Sequence

from kmd.lean_typing import Any, NamedTuple

ALL_SCOPES = "_all"
GATES = ("block", "ask")


class Trigger(NamedTuple):
    id: str
    on: str  # the event
    enforce: str
    message: str  # the `reason` of a block or a question, or else the `text`
    dedup: str | dict[str, int]
    written: Mapping[str, Any]  # the entry of vault.yaml, already checked
    scope: str = ALL_SCOPES  # the list that declares it

    @classmethod
    def read(cls, entry: Mapping[str, Any], scope: str = ALL_SCOPES) -> "Trigger":
        message = entry[message_key(entry["enforce"])]
        dedup = entry.get("dedup", "session")
        return cls(entry["id"], entry["on"], entry["enforce"], message, dedup, entry, scope)

    @property
    def name(self) -> str:
        """The id, made unique in the vault, since two scopes may share one."""
        return self.id if self.scope == ALL_SCOPES else f"{self.scope}@{self.id}"

    @property
    def judges_text(self) -> bool:
        return self.on == "pretool" and ("adds" in self.written or "lacks" in self.written)

    @property
    def blocks(self) -> bool:
        return self.enforce == "block"

    @property
    def is_gate(self) -> bool:
        """Whether it holds the agent up, and so fires every time."""
        return self.enforce in GATES

    @property
    def names_commands(self) -> bool:
        return "runs" in self.written or "command" in self.written

    @property
    def awaited(self) -> Sequence[str]:
        """The commands under `unless: ran`."""
        return listed(self.written.get("unless", {}).get("ran"))

    @property
    def description(self) -> str:
        """When it fires, in words. Values are in backticks."""
        from kmd.triggers.description import describe

        return describe(self)

    def values(self, key: str) -> Sequence[str]:
        """Return what a matcher was given, as a list."""
        return listed(self.written.get(key))


def message_key(enforce: str) -> str:
    return "reason" if enforce in GATES else "text"


def listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []
