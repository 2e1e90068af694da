"""The table of conditions: the keys of a trigger that test the state of things once its matchers have hit."""

from collections.abc import Callable

from kmd.errors import KmdError
from kmd.lean_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import Protocol

    from kmd.text.globs import Globs

    class Facts(Protocol):
        """What a condition can ask."""

        def last_updated(self, *lists: "Globs") -> list[float | None]:
            """Return the latest `updated` among the pages of each list of globs."""


UNMET = "unmet"  # the trigger fires only if each of its conditions says this


def page_globs(written: list[str]) -> "Globs":
    """Read `fresh` or `than`."""
    from kmd.text.globs import Globs

    return Globs(written, skips_hidden=True)


def _newer_than(when: Any, facts: "Facts") -> str:
    if isinstance(when, str):
        raise KmdError(f'"{when}" is no condition that kmd knows; use {{name: newer-than, fresh, than}}')
    fresh, than = facts.last_updated(page_globs(when["fresh"]), page_globs(when["than"]))
    if than is None:
        return "vacuous"
    return "satisfied" if fresh is not None and fresh >= than else UNMET


CONDITIONS: dict[str, Callable[[Any, "Facts"], str]] = {"when": _newer_than}
