"""The fields that make a page a memory."""

import re
import unicodedata

from kmd.vault.page import Page

FACT, BELIEF, QUESTION = "fact", "belief", "question"
MEMORY_TYPES = FACT, "decision", "constraint", BELIEF, QUESTION, "episode"


def memory_type(page: Page) -> str | None:
    written = page.text("memory").lower()
    return written if written in MEMORY_TYPES else None


def confidence(page: Page) -> float | None:
    """Read `confidence`, or return None unless it is a number from 0 to 1."""
    written = page.text("confidence")
    return float(written) if re.fullmatch(r"0*(1(\.0*)?|0\.?|\.[0-9]+)", written) else None


def normalised(text: str) -> str:
    """Fold a text's case and spacing, and drop a closing full stop."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。")
