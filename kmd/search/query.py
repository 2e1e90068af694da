"""Read what was typed as a list of clues. No character of it reaches FTS5 as syntax."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from kmd.errors import KmdError
from kmd.text import words
from kmd.text.stop_words import FRAMING_WORDS, STOP_WORDS, grammar_of, without_unspaced_grammar

ClueKind = Literal[
    "word",
    "prefix",
    "spelling",
    "character",
    "pair",
    "part",
    "identifier",
    "phrase",
    "as typed",
    "name",
    "passage",
]

_MAX_QUERY = 10_000
_PREFIX_LENGTH = 5
_PREFIX_SHARE = 0.5
_PAIR_WEIGHT = 0.15
_FRAMING_STAKE = 0.35
# Without a stemmer, a word's prefix says more than its exact form, and even the right page misses some words.
_UNSTEMMED_STAKE = 0.4
_UNSTEMMED_CREDIT = 1.17
_CHARACTER_WEIGHT = 0.3
_PART_WEIGHT = 0.25
_PHRASE_WEIGHT = 0.25
_IDENTIFIER_WEIGHT = 0.6  # and as much again for being spelled as typed, which so outweighs any repetition
_MOST_BESIDE_PHRASE = 4  # words
_SHORT_QUERY = 2  # words
_SHORT_UNSPACED_QUERY = 4  # characters

_QUOTED = re.compile(r'"([^"\n]+)"|[“„]([^“”\n]+)[”“]')
_CHUNK = re.compile(
    r"((?:@|(?<![^\s`(])--(?=[a-z]))?[A-Za-z0-9_]+(?:(?:[-./\\@]|::)[A-Za-z0-9_]+)*(?:\+\+|#(?!\w))?)"
)


class Clue(NamedTuple):
    """A term of a query: a word, prefix, phrase or the like that counts in a page's favour."""

    kind: ClueKind
    text: str  # folded words; for "as typed", the characters themselves
    weight: float
    finds: bool = True  # if not, it only reorders the pages that other clues find
    implied_by: str = ""  # a page that holds this identifier gets the top score for the clue
    word: str = ""  # the typed word that a prefix or spelling stands for
    demanded: bool = False  # pages without this phrase are left out
    stake: float = 1  # the share of its weight that counts when a page's strength is judged
    credit: float = 1  # what holding it is worth then: less for a guess

    @property
    def match(self) -> str:
        return words.phrase(self.text) + ("*" if self.kind == "prefix" else "")

    @property
    def source(self) -> str:
        """The typed word or identifier that this clue comes from."""
        return self.implied_by or self.word or self.text

    @property
    def is_unstemmed(self) -> bool:
        """Whether this is a word, or its first letters, in a language other than English."""
        return self.credit == _UNSTEMMED_CREDIT

    @property
    def label(self) -> str:
        """The clue as a person would type it."""
        parts = self.text.split()
        text = "".join(parts) if all(map(words.is_unspaced, parts)) else self.text
        return text + ("*" if self.kind == "prefix" else "")


def check_length(name: str, text: str) -> None:
    if len(text) > _MAX_QUERY:
        raise KmdError(f"the {name} is over the limit of {_MAX_QUERY:,} characters; shorten it")


def parse(query: str) -> list[Clue]:
    """Split a query into clues. One that is typed again weighs more."""
    merged: dict[Clue, float] = {}
    for clue in _clues(query):
        key = clue._replace(weight=0)
        merged[key] = merged.get(key, 0) + clue.weight
    return [clue._replace(weight=weight) for clue, weight in merged.items()]


def _prefix_of(stem: str, is_english: bool) -> str:
    """Return the opening that a word shares with its other forms, if any: a stemmer for every language."""
    if not stem.isascii():  # the English stemmer does nothing for these, so short ones need it too
        return stem[: min(_PREFIX_LENGTH, max(3, len(stem) - 1))] if len(stem) > 2 else ""
    length = _PREFIX_LENGTH if is_english else min(_PREFIX_LENGTH, max(4, len(stem) - 1))
    if len(stem) < length or not stem.isalpha():
        return ""
    # FTS5 stems a prefix too, and would turn `analy*` into `anali*`.
    return stem[: length + (stem[length - 1] == "y")]


def _clues(query: str) -> Iterator[Clue]:
    # Quotes inside a paragraph or a pasted log are its author's, and not an order to the search.
    grammar = grammar_of(query)
    stop_words = STOP_WORDS | grammar
    unquoted = [word for word in words.split(_QUOTED.sub(" ", query)) if word not in stop_words]
    demanded = len(unquoted) <= _MOST_BESIDE_PHRASE and "\n" not in query.strip()
    for quoted in _QUOTED.finditer(query):
        if text := " ".join(words.split(quoted[0])):
            yield Clue("phrase", text, _PHRASE_WEIGHT, demanded=demanded)
    prose = []
    is_brief = len(query.split()) <= _SHORT_QUERY
    for place, chunk in enumerate(_CHUNK.split(query)):
        if place % 2 and _is_identifier(chunk, is_brief):
            yield from _identifier(chunk)
            chunk = " the "  # its neighbours are no pair
        prose.append(chunk)
    text = "".join(prose)
    if clues := list(_prose(without_unspaced_grammar(text), stop_words, is_english=not grammar)):
        yield from clues
    elif text == query:
        yield from _prose(text, frozenset(), is_english=True)


def _is_identifier(chunk: str, is_brief: bool) -> bool:
    """Whether a chunk is a name in code. In a sentence, `high-speed`, `and/or` and `e.g` are prose."""
    if chunk.startswith("--") or chunk.endswith(("++", "#")):
        return bool(words.split(chunk))
    parts = words.split(words.parted(chunk))
    if len(parts) < 2:
        return bool(parts) and not chunk.isalnum()
    is_prose = chunk.replace("-", "").isalpha() and "-" in chunk
    is_prose |= all(part.isalpha() and (len(part) == 1 or part in STOP_WORDS) for part in parts)
    return is_brief or not is_prose


def _identifier(typed: str) -> Iterator[Clue]:
    parts = words.split(words.parted(typed))
    name, whole = " ".join(parts), " ".join(words.split(typed))
    yield Clue("identifier", name, _IDENTIFIER_WEIGHT)
    yield Clue("as typed", typed.lower(), _IDENTIFIER_WEIGHT, finds=False)
    if whole != name:
        yield Clue("word", whole, _PART_WEIGHT, implied_by=name)
    if len(parts) > 1:
        yield from (
            Clue("part", part, _PART_WEIGHT, implied_by=name) for part in parts if part not in STOP_WORDS
        )


def _prose(text: str, stop_words: frozenset[str], is_english: bool) -> Iterator[Clue]:
    typed = ["" if word in stop_words else word for word in words.split(text)]
    stems = dict(zip(kept := [word for word in typed if word], words.stems(kept), strict=True))
    characters = sum(map(words.is_unspaced, typed))
    is_sentence = characters > _SHORT_UNSPACED_QUERY or len(kept) - characters > _SHORT_QUERY
    for before, word, after in zip(["", *typed], typed, [*typed[1:], ""], strict=False):
        if words.is_unspaced(word) and (words.is_unspaced(before) or words.is_unspaced(after)):
            yield Clue("character", word, _CHARACTER_WEIGHT, finds=is_sentence)
        elif word:
            yield from _word(word, stems[word], is_english and word.isascii(), is_sentence)
    for first, second in pairwise(typed):
        if words.is_unspaced(first) and words.is_unspaced(second):
            yield Clue("word", f"{first} {second}", 1)
        elif first and second:
            yield Clue("pair", f"{first} {second}", _PAIR_WEIGHT, finds=False, stake=0)


def _word(word: str, stem: str, is_english: bool, is_sentence: bool) -> Iterator[Clue]:
    stake = _FRAMING_STAKE if word in FRAMING_WORDS else 1
    if words.is_unspaced(word) or not (prefix := _prefix_of(stem, is_english)):
        yield Clue("word", word, 1, stake=stake)
        return
    whole = Clue("word", word, 1 - _PREFIX_SHARE, stake=stake)
    opening = Clue("prefix", prefix, _PREFIX_SHARE, finds=is_sentence, word=word, stake=stake)
    if is_english:
        yield from (whole, opening)
    else:
        yield whole._replace(stake=stake * _UNSTEMMED_STAKE, credit=_UNSTEMMED_CREDIT)
        yield opening._replace(stake=stake * (2 - _UNSTEMMED_STAKE), credit=_UNSTEMMED_CREDIT, finds=True)
