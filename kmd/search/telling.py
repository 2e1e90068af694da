"""Say whether a page lacks a word that any answer would hold. docs/search.md gives the rules."""

import re
from collections.abc import Collection, Iterable

from kmd.search.matching import spaced, spelled
from kmd.search.query import Clue
from kmd.text import words
from kmd.text.stop_words import general_stems, grammar_of

# The share of a query's weight from which a strong page must have a word.
_ANY_WORD = 0.42
_SPECIFIC, _OF_FACT = 0.15, 0.3  # one that names a particular thing; the same, if a fact is asked for

_OTHER_FORM = 0.65  # of a word's runs of letters
_TRUSTED = 0.5  # the credit from which a guessed spelling stands for the word
# Such a question often describes the fact in words that the answer does without: "What is its nickname?"
_ASKS_FACT = r"(?i)\b(?:what|which|who|whom|whose|when|where|how (?:many|much))\b"


def lacks_telling_word(query: str, needs: dict[Clue, float], held: Collection[Clue], passage: str) -> bool:
    """`needs` gives the weight of each clue, and `held` are those that the page has."""
    total = sum(needs.values())
    shares: dict[str, float] = {}
    for clue, need in needs.items():
        shares[clue.source] = shares.get(clue.source, 0) + need / total
    rarest = max(shares, key=shares.__getitem__)
    if shares[rarest] > _ANY_WORD and all(clue.source != rarest for clue in held):
        return True
    least = _OF_FACT if re.search(_ASKS_FACT, query) else _SPECIFIC
    asked = {it.source for it in needs if it.kind not in ("phrase", "as typed") and shares[it.source] > least}
    if not (lacked := asked - _whole_words(held)) or not _any_specific(lacked, passage):
        return False
    # Outside English there is no stemmer, so even the right page lacks some words. Vietnamese is only
    # told from English once it is folded.
    return not grammar_of(words.fold(f"{query} {passage}"))


def _whole_words(clues: Iterable[Clue]) -> set[str]:
    """Return the typed words that these clues show, as first letters, a part or a wild guess do not."""
    return {it.source for it in clues if it.kind not in ("prefix", "part") and it.credit > _TRUSTED}


def _any_specific(lacked: set[str], passage: str) -> bool:
    """Whether one of the words names a particular thing, and the passage has no other form of it."""
    text = spaced(passage)
    kept = [word for word in lacked if word.isascii() and spelled({word: 1}, text) < _OTHER_FORM]
    stems = words.stems([word.replace(" ", "") for word in kept])
    return not general_stems(stems).issuperset(stems)
