"""The table of conditions: the keys of a trigger that test the state of things once its matchers have hit."""

from collections.abc import Callable, Mapping

from kmd.errors import KmdError
from kmd.lean_typing import TYPE_CHECKING
from kmd.triggers.trigger import Trigger, listed

if TYPE_CHECKING:
    from typing import Protocol

    from kmd.text.globs import Globs
    from kmd.triggers.call import Call

    class Facts(Protocol):
        """What a condition can ask."""

        @property
        def call(self) -> Call:
            """The call that is judged. At stop it is an empty one, which still knows where globs start."""

        def work(self) -> Mapping[str, float]:
            """Return the absolute paths that the session's work changed, each with when it last did."""

        def last_run(self, trigger: Trigger) -> float | None:
            """Return when the command that the trigger awaits last ended without failing."""

        def last_updated(self, *lists: "Globs") -> list[float | None]:
            """Return the latest `updated` among the pages of each list of globs."""


UNMET = "unmet"  # the trigger fires only if each of its conditions says this


def page_globs(written: list[str]) -> "Globs":
    """Read `fresh` or `than`."""
    from kmd.text.globs import Globs

    return Globs(written, skips_hidden=True)


def _newer_than(trigger: Trigger, facts: "Facts") -> str:
    when = trigger.written["when"]
    if isinstance(when, str):
        raise KmdError(f'"{when}" is no condition that kmd knows; use {{name: newer-than, fresh, than}}')
    fresh, than = facts.last_updated(page_globs(when["fresh"]), page_globs(when["than"]))
    if than is None:
        return "vacuous"
    return "satisfied" if fresh is not None and fresh >= than else UNMET


def _changed(trigger: Trigger, facts: "Facts") -> str:
    from kmd.triggers import order

    return UNMET if order.has_changed(trigger, trigger.values("changed"), facts) else "unchanged"


def _unless(trigger: Trigger, facts: "Facts") -> str:
    from kmd.triggers import order

    if trigger.on == "stop" and not (
        trigger.values("changed") or order.has_changed(trigger, order.EVERYTHING, facts)
    ):
        return "unchanged"
    if trigger.awaited and order.has_run(trigger, facts):
        return "ran"
    also = listed(trigger.written["unless"].get("changed"))
    return "changed" if also and order.has_changed(trigger, also, facts) else UNMET


class Condition:
    def __init__(
        self, key: str, events: str, test: Callable[[Trigger, "Facts"], str], wording: str | dict[str, str]
    ) -> None:
        self.key, self.events, self.test, self.wording = key, events.split(), test, wording


CONDITIONS = (
    Condition("changed", "pretool stop", _changed, "once the work has changed {}"),
    Condition(
        "unless",
        "pretool stop",
        _unless,
        {"ran": "unless {} has run since", "changed": "unless {} changed too"},
    ),
    Condition(
        "when",
        "prompt pretool stop",
        _newer_than,
        {"fresh": "while {} is out of date", "than": "compared with {}"},
    ),
)


def conditions_of(trigger: Trigger) -> list[Condition]:
    return [it for it in CONDITIONS if it.key in trigger.written and trigger.on in it.events]
