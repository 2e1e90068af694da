"""What a word that no page holds may have meant: the start of a longer word, two words, or a slip."""

import json
import re
import sqlite3
from collections.abc import Iterator

from kmd.index import fulltext
from kmd.search.query import Clue
from kmd.text import words
from kmd.text.stop_words import FRAMING_WORDS, STOP_WORDS

_SHORTEST_PREFIX = 3
_SHORTEST_SLIP = 5  # below this, most words are a slip away from another
_SHORTEST_TELLING = 7
_LONGEST = 30


def can_retry(word: str) -> bool:
    is_plain = " " not in word and not words.is_unspaced(word) and not word.isdigit()
    return is_plain and word not in FRAMING_WORDS and _SHORTEST_PREFIX <= len(word) <= _LONGEST


def guess(db: sqlite3.Connection, lost: Clue) -> Clue | None:
    word = lost.text
    respelled = lost._replace(kind="spelling", word=word)
    for apart in _partings(word):
        if fulltext.count(db, words.phrase(apart)):
            return respelled._replace(text=apart)
    if any(map(str.isdigit, word)):  # the next ticket or version is a different one
        return None
    # A short word may be right as typed and just not in the vault, as `looks` beside `locks`.
    doubted = respelled._replace(credit=0.7 if len(word) >= _SHORTEST_TELLING else 0.4)
    if fulltext.count(db, (as_prefix := doubted._replace(kind="prefix")).match):
        return as_prefix
    spelling = _near_spelling(db, word) if len(word) >= _SHORTEST_SLIP else None
    return doubted._replace(text=spelling) if spelling else None


def _partings(word: str) -> Iterator[str]:
    """`utf8` as `utf 8`, and `healthcheck` as `health check`."""
    if not word.isalpha():
        yield " ".join(re.findall(r"[0-9]+|[^0-9]+", word))
        return
    for place in range(_SHORTEST_PREFIX, len(word) - _SHORTEST_PREFIX + 1):
        if STOP_WORDS.isdisjoint(halves := (word[:place], word[place:])):
            yield " ".join(halves)


def _near_spelling(db: sqlite3.Connection, word: str) -> str | None:
    """The commonest word in the vault that one slip turns into this one."""
    slips = [slip for slip in dict.fromkeys(_slips(word)) if slip not in STOP_WORDS]
    stems = words.stems(slips)
    known = db.execute(
        """SELECT term FROM fulltext_terms WHERE term IN (SELECT value FROM json_each(?))
        ORDER BY doc DESC, term""",
        (json.dumps(list(set(stems))),),
    )
    for (stem,) in known.fetchall():
        spellings = [slip for slip, its_stem in zip(slips, stems, strict=True) if its_stem == stem]
        # Nonsense can share a real word's stem, so a page has to spell it out.
        pages = fulltext.holders(db, words.phrase(spellings[0]), None)[:5]
        written = {word for page in pages for word in words.split(fulltext.whole_text(db, page))}
        if real := next((slip for slip in spellings if slip in written), stem if stem in written else None):
            return real
    return None


def _slips(word: str) -> Iterator[str]:
    alphabet = _alphabet(max(word))
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _alphabet(letter: str) -> list[str]:
    """The plain letters of the Unicode block that holds this one."""
    block = map(chr, range(ord(letter) & ~127, (ord(letter) | 127) + 1))
    return [other for other in block if other.isalpha() and words.fold(other) == other]
