"""Guess what a word that no page holds meant: two words, the start of a longer one, or a typo."""

import re
from collections.abc import Iterator

from kmd.index.fulltext import FullText
from kmd.search.query import Clue
from kmd.text import words
from kmd.text.stop_words import FRAMING_WORDS, STOP_WORDS

_SHORTEST_PREFIX = 3
_SHORTEST_TYPO = 5  # below this, most words are a typo away from another
_SHORTEST_TRUSTED = 7
_LONGEST = 30


def can_retry(word: str) -> bool:
    is_plain = " " not in word and not words.is_unspaced(word) and not word.isdigit()
    return is_plain and word not in FRAMING_WORDS and _SHORTEST_PREFIX <= len(word) <= _LONGEST


def guess(index: FullText, lost: Clue) -> Clue | None:
    word = lost.text
    respelled = lost._replace(kind="spelling", word=word)
    for apart in _splits(word):
        if index.count(words.phrase(apart)):
            return respelled._replace(text=apart)
    if any(map(str.isdigit, word)):  # the next ticket or version is a different one
        return None
    # A short word may be right as typed and just not in the vault, as `looks` beside `locks`.
    doubted = respelled._replace(credit=0.7 if len(word) >= _SHORTEST_TRUSTED else 0.4)
    if index.count((as_prefix := doubted._replace(kind="prefix")).match):
        return as_prefix
    spelling = _near_spelling(index, word) if len(word) >= _SHORTEST_TYPO else None
    return doubted._replace(text=spelling) if spelling else None


def _splits(word: str) -> Iterator[str]:
    """Yield the ways to split a word: `utf8` as `utf 8`, and `healthcheck` as `health check`."""
    if not word.isalpha():
        yield " ".join(re.findall(r"[0-9]+|[^0-9]+", word))
        return
    for place in range(_SHORTEST_PREFIX, len(word) - _SHORTEST_PREFIX + 1):
        if STOP_WORDS.isdisjoint(halves := (word[:place], word[place:])):
            yield " ".join(halves)


def _near_spelling(index: FullText, word: str) -> str | None:
    """Find the commonest word in the vault that is one typo away from this one."""
    variants = [each for each in dict.fromkeys(_one_edit_away(word)) if each not in STOP_WORDS]
    stems = words.stems(variants)
    for stem in index.known_stems(set(stems)):
        spellings = [each for each, its_stem in zip(variants, stems, strict=True) if its_stem == stem]
        # Nonsense can share a real word's stem, so a page has to spell it out.
        pages = index.matching(words.phrase(spellings[0]))[:5]
        written = {word for page in pages for word in words.split(index.text(page))}
        if real := next((each for each in spellings if each in written), stem if stem in written else None):
            return real
    return None


def _one_edit_away(word: str) -> Iterator[str]:
    alphabet = _alphabet(max(word))
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _alphabet(letter: str) -> list[str]:
    """List the plain letters of the Unicode block that holds this one."""
    block = map(chr, range(ord(letter) & ~127, (ord(letter) | 127) + 1))
    return [other for other in block if other.isalpha() and words.fold(other) == other]
