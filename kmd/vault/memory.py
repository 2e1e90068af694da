"""The fields that make a page a memory, tie it to code, or end its life."""

import re
import unicodedata

from kmd.text import governed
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


def written_globs(page: Page) -> list[str]:
    if not (written := page.fields.get("applies_to")):
        return []
    return split_globs(written) if isinstance(written, str) else page.texts("applies_to")


def split_globs(written: str) -> list[str]:
    """`a, b` is a list, as it is for tags. A comma within braces is the glob's own."""
    return [glob for part in re.split(r",(?![^{}]{0,500}\})|\n", written) if (glob := part.strip())]


def applies_to(page: Page) -> list[str]:
    """The page's globs, tidied. Empty unless one of them can take in a file."""
    tidied = [glob for written in written_globs(page) for glob in governed.tidy(written)]
    return list(dict.fromkeys(tidied)) if any(not glob.startswith("!") for glob in tidied) else []


def is_retired(page: Page) -> bool:
    """A page is *live* until it is retired or its `stale_after` has passed."""
    return page.status.lower().startswith(_RETIRED_STATUSES) or bool(page.references("superseded_by"))


def is_stale(page: Page, now: float) -> bool:
    stale_at = instant(page.text("stale_after"))
    return stale_at is not None and stale_at <= now


def normalised(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a closing full stop."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。")
