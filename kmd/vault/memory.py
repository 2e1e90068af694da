"""The fields that make a page a memory, tie it to code, or end its life."""

import re
import unicodedata

from kmd.text.timestamps import instant
from kmd.vault.page import Page

MEMORY_TYPES = FACT, DECISION, CONSTRAINT, BELIEF, QUESTION, EPISODE = (
    "fact",
    "decision",
    "constraint",
    "belief",
    "question",
    "episode",
)
# The last two are the words of other tools' decision records, which library pages bring with them.
_RETIRED_STATUSES = ("superseded", "archived", "deprecated", "rejected")


def memory_type(page: Page) -> str | None:
    written = page.text("memory").lower()
    return written if written in MEMORY_TYPES else None


def confidence(page: Page) -> float | None:
    """None unless it is a number from 0 to 1."""
    written = page.text("confidence")
    return float(written) if re.fullmatch(r"0*(1(\.0*)?|0\.?|\.[0-9]+)", written) else None


def is_retired(page: Page) -> bool:
    """A page is *live* until it is retired or its `stale_after` has passed."""
    return page.status.lower().startswith(_RETIRED_STATUSES) or bool(page.references("superseded_by"))


def is_stale(page: Page, now: float) -> bool:
    stale_at = instant(page.text("stale_after"))
    return stale_at is not None and stale_at <= now


def normalised(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a closing full stop."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。")
