"""Whether a page is live, retired, stale or held. `index/schema.py` has the same tests in SQL.

A page is *live* unless it is *retired* or *stale*. Apart from that, a page with errors is *held*: the index
keeps its last valid version. Every answer leaves such pages out, or marks them.

A decision record that another supersedes is retired, whichever end says so. The index pairs them.
"""

from collections.abc import Collection

from kmd.text.timestamps import instant
from kmd.vault.page import Page

# The last two are the words of other tools' decision records, which library pages bring with them.
_RETIRED_STATUSES = ("superseded", "archived", "deprecated", "rejected")


def is_live(page: Page, now: float) -> bool:
    return not (is_retired(page) or is_stale(page, now))


def is_retired(page: Page) -> bool:
    # Only the start of the status counts, since decision records write `Superseded by ADR-7`.
    return page.status.lower().startswith(_RETIRED_STATUSES) or has_successor(page)


def has_successor(page: Page) -> bool:
    return bool(page.references("superseded_by"))


def can_supersede(record: Page) -> bool:
    """Whether a record that says that it supersedes another retires it. A proposal does not."""
    return record.status not in ("draft", "rejected")


def stale_at(page: Page) -> float | None:
    return instant(page.text("stale_after"))


def is_stale(page: Page, now: float) -> bool:
    return (moment := stale_at(page)) is not None and moment <= now


def is_held(path: str, held: Collection[str]) -> bool:
    """Whether a page, or a folder above it, is among the paths with errors. A folder's path ends in `/`."""
    return path in held or any(path[: end + 1] in held for end, each in enumerate(path) if each == "/")


def held_mark(is_held: bool, is_older: bool) -> str:
    """Return what follows a page's name, to say that it is held and whether its words are older."""
    if not is_held:
        return ""
    return " [held: older version]" if is_older else " [held]"
