"""The one meaning of "word".

`fold` rewrites text so that SQLite's plainest tokenizer sees the right words: without case or accents, and
with punctuation of any script as a separator. In scripts that put no spaces between words, each character
(in Thai, each cluster) becomes a word, so a word of any length is found as a phrase.

To match: store `fold(text)` in an FTS5 table with `TOKENIZER`, and ask it for `phrase(words)`.
"""

import re
from _thread import get_ident
from collections.abc import Sequence
from functools import lru_cache

from kmd.errors import KmdError
from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3

TOKENIZER = "porter ascii"

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_UNSPACED = (
    ("\u0e00", "\u0eff"),  # Thai, Lao
    ("\u1000", "\u109f"),  # Myanmar
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3005", "\u9fff"),  # kana, Han
    ("\uac00", "\ud7a3"),  # Hangul has spaces, but glues particles to its words
    ("\uf900", "\ufaff"),
    ("\U00020000", "\U0003ffff"),
)
# Marks that writers may leave out. The vowel signs of Indic scripts and Thai are part of the spelling.
_OPTIONAL_MARKS = (
    ("\u0300", "\u06ff"),
    ("\u1ab0", "\u20ff"),
    ("\ufe00", "\ufe2f"),
    ("\U000e0100", "\U000e01ef"),
)
_PLAIN_LETTERS = dict(zip("øłđðħıةىیک", "olddhiهييك", strict=True)) | {"æ": "ae", "œ": "oe", "ـ": ""}
_LEADING_VOWELS = "เแโใไເແໂໃໄ"
_TRAILING_VOWELS = "ะาๅະາ"
_GLUE = "\b"  # takes away the space beside it
# The capital comes first so that `re` can skip to it, which is several times quicker.
_HUMP = r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z0-9].)(?=[a-z]{2}))"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./@-"
_LONGEST_NAME = 100
_ARABIC_ARTICLE = r"\b(?:[وفبك]?ال|لل)(?=\w\w)"


class Phrases:
    """One text, to be searched for phrases by their stems."""

    def __init__(self, text: str) -> None:
        self._db = _scratch_table()
        self._db.execute("INSERT INTO text (rowid, words) VALUES (1, ?)", (fold(text),))

    def has_any(self, phrases: Sequence[str]) -> bool:
        query = " OR ".join(map(phrase, phrases))
        return self._db.execute("SELECT 1 FROM text WHERE text MATCH ?", (query,)).fetchone() is not None

    def __del__(self) -> None:
        if "_db" in vars(self):
            self._db.close()


def fold(text: str) -> str:
    """Drop case and accents. Lines stay lines; offsets within them may move."""
    return (text if text.isascii() else _NOT_ASCII.sub(_fold_run, text)).lower()


def split(text: str) -> list[str]:
    """Split into folded words, without stemming."""
    return fold(text).encode().translate(_SEPARATORS).decode().split()


def phrase(text: str) -> str:
    """Build an FTS5 query for the text's words, adjacent and in order. With no words, it matches nothing."""
    return f'"{" ".join(split(text))}"'


def parted(identifier: str) -> str:
    """Part `parseHTTPReply` into `parse HTTP Reply`."""
    return re.sub(_HUMP, r" \g<0>", identifier)


def camel_case_parts(text: str) -> str:
    """Return the text's camelCase names, parted. The tokenizer parts all other identifiers by itself."""
    names, end = [], 0
    for hump in re.finditer(_HUMP, text):
        if hump.start() >= end:
            before = text[max(end, hump.start() - _LONGEST_NAME) : hump.start()]
            after = text[hump.start() : hump.start() + _LONGEST_NAME]
            end = hump.start() + len(after) - len(after.lstrip(_NAME_CHARACTERS))
            names.append(text[hump.start() - len(before) + len(before.rstrip(_NAME_CHARACTERS)) : end])
    return parted(" ".join(names))


def holds_as_typed(text: str, identifier: str) -> bool:
    """Whether the text has these characters, in either case, and not inside a longer word or number."""
    literal = re.escape(identifier.lower())
    ending = "(?![a-z0-9_])" if identifier[-1].isalnum() else ""
    return bool(re.search(f"{literal}(?<![a-z0-9_]{literal}){ending}", text.lower()))


def stems(words: Sequence[str]) -> list[str]:
    """Stem each of these results of `split`, as the index does."""
    db = _stemmer(get_ident())
    try:
        db.execute("INSERT INTO text (rowid, words) VALUES (1, ?)", (" ".join(words),))
        # The stemmer cuts bytes, and now and then half a letter.
        rows = db.execute("SELECT CAST(term AS BLOB) FROM tokens ORDER BY offset")
        return [stem.decode(errors="ignore") for (stem,) in rows]
    finally:
        db.rollback()


def require_fts5() -> None:
    """Raise KmdError if SQLite was built without full-text search."""
    _scratch_table().close()


def is_unspaced(word: str) -> bool:
    """Whether this result of `split` is a character or cluster rather than a whole word."""
    return word >= "\u0e00" and _within(_UNSPACED, word[0])


@lru_cache(maxsize=16)
def _stemmer(_thread: int) -> "sqlite3.Connection":
    db = _scratch_table()
    db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(text, instance)")
    return db


def _scratch_table() -> "sqlite3.Connection":
    """Open a table in memory, which is the only way to call SQLite's tokenizer."""
    import sqlite3

    db = sqlite3.connect(":memory:", check_same_thread=False)
    try:
        db.execute(f"CREATE VIRTUAL TABLE text USING fts5(words, content='', tokenize='{TOKENIZER}')")
    except sqlite3.OperationalError as error:
        db.close()
        remedy = "install kmd with another Python, such as one from python.org or `uv python install`"
        raise KmdError(f"this Python's SQLite lacks FTS5, which kmd needs ({error}); {remedy}") from None
    return db


def _fold_run(run: re.Match[str]) -> str:
    from unicodedata import normalize

    folded = normalize("NFC", run[0]).translate(_FOLDED)
    if _GLUE in folded:
        folded = normalize("NFC", folded.replace(f" {_GLUE}", "").replace(f"{_GLUE} ", ""))
    return re.sub(_ARABIC_ARTICLE, "", folded) if "ل" in folded else folded


class _Folded(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        from unicodedata import category, normalize

        character = chr(code)
        if category(character) == "Cf":  # soft hyphens and joiners sit inside words
            folded = " " if character == "\u200b" else ""
        elif category(character)[0] not in "LMN":
            folded = " "
        elif is_unspaced(character) and normalize("NFKC", character) == character:
            folded = _fold_letter(character)
        else:
            folded = "".join(map(_fold_letter, normalize("NFKD", normalize("NFKC", character).casefold())))
        self[code] = folded
        return folded


def _fold_letter(letter: str) -> str:
    from unicodedata import category, decimal

    kind = category(letter)
    if kind == "Nd":
        return str(decimal(letter))
    if kind[0] not in "LMN":
        return " "
    if not is_unspaced(letter):
        optional = kind[0] == "M" and _within(_OPTIONAL_MARKS, letter)
        return "" if optional else _PLAIN_LETTERS.get(letter, letter)
    if kind[0] == "M" or letter in _TRAILING_VOWELS:
        return f"{_GLUE}{letter} "
    return f" {letter}{_GLUE}" if letter in _LEADING_VOWELS else f" {letter} "


def _within(ranges: tuple[tuple[str, str], ...], character: str) -> bool:
    return any(first <= character <= last for first, last in ranges)


_FOLDED = _Folded()
