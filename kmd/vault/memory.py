"""The fields that make a page a memory."""

import re
import unicodedata

from kmd.vault.page import Page

FACT, BELIEF, QUESTION = "fact", "belief", "question"
MEMORY_TYPES = FACT, "decision", "constraint", BELIEF, QUESTION, "episode"
END = "<!-- /memory -->"  # follows a text that is too long for the summary to show where it ends


def memory_type(page: Page) -> str | None:
    written = page.text("memory").lower()
    return written if written in MEMORY_TYPES else None


def confidence(page: Page) -> float | None:
    """Read `confidence`, or return None unless it is a number from 0 to 1."""
    written = page.text("confidence")
    return float(written) if re.fullmatch(r"0*(1(\.0*)?|0\.?|\.[0-9]+)", written) else None


def normalised(text: str) -> str:
    """Fold what cannot change a memory's meaning: its opening capital, closing full stop and spacing.

    Other letters keep their case (`-d` is not `-D`), and so do indented lines their spacing.
    """
    text = unicodedata.normalize("NFC", text).strip().removesuffix(END).rstrip()
    if not re.search(r"\n[ \t]+\S", text):
        text = " ".join(text.split())
    if (first := text.partition(" ")[0].rstrip(",:")).isalpha() and first.istitle():
        text = text[0].lower() + text[1:]
    return re.sub(r"(?<![\s./\\])[.。]\Z", "", text)


def without_case(text: str) -> str:
    """Also fold the case of plain words, though not of flags, paths, identifiers or code."""
    code_or_word = r"`[^`]*`|(?<!\S)([^\W\d_]+(?:['’][^\W\d_]+)?)(?=[.,;:!?]?(?!\S))"
    return re.sub(code_or_word, lambda found: found[1].casefold() if found[1] else found[0], normalised(text))
