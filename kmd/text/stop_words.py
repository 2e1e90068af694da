"""Words that shape a question and say nothing of its subject, as `words.split` spells them.

Rarity discounts the common words of any language, but only in a large vault. And question words are rare in
pages, so they would count the most.
"""

import os
import re
from collections.abc import Collection

from kmd.text import words

with open(os.path.join(os.path.dirname(__file__), "stop_words.txt"), encoding="utf-8") as _file:
    _ENGLISH, _FRAMING, _GENERAL, _CHATTER, _EVERYDAY, _OTHERS, _UNSPACED_QUESTION_WORDS = (
        section.strip() for section in re.split(r"(?m)^\[\w+\]\n(?:#.*\n)*", _file.read())[1:]
    )
_LANGUAGES = [paragraph.partition("|") for paragraph in _OTHERS.split("\n\n")]
_ENGLISH_WORDS = frozenset(_ENGLISH.split())

STOP_WORDS = _ENGLISH_WORDS.union(*(asking.split() for asking, _, _ in _LANGUAGES))
FRAMING_WORDS = frozenset(_FRAMING.split())
CHATTER_WORDS = frozenset(_CHATTER.split())

# Without their tones, Vietnamese words of substance are spelled like the grammar of many languages.
_VIETNAMESE_LETTER = "[ơư\u1ea0-\u1ef9]"
_KOREAN_ENDING = (
    r"(?<=\w\w)(?:[은는이가을를의에와과]|에서|에게|으로|[하되했]나요|인가요?|[합입됩]니까|할까요)\b"
)


def everyday_stems(likely: Collection[str]) -> set[str]:
    """Stem the plain words of programming, of those that may be among the `likely` stems."""
    return _stems(f"{_FRAMING} {_EVERYDAY}", likely)


def general_stems(likely: Collection[str]) -> set[str]:
    """Stem the English words that name no particular thing, of those that may be among the `likely` stems."""
    return _stems(f"{_FRAMING} {_GENERAL}", likely)


def _stems(listed: str, likely: Collection[str]) -> set[str]:
    starts = {stem[:2] for stem in likely}  # to stem a whole list would slow a hook
    return set(words.stems([word for word in listed.split() if word[:2] in starts]))


def grammar_of(query: str) -> frozenset[str]:
    """Return the grammar words of the query's language: none for English, or when in doubt."""
    distinct = set(words.split(query))
    if len(distinct) < 3 or (not query.isascii() and re.search(_VIETNAMESE_LETTER, query)):
        return frozenset()
    languages = (frozenset(f"{asking} {grammar}".split()) for asking, _, grammar in _LANGUAGES)
    likeliest = max(languages, key=lambda language: len(language & distinct))
    return likeliest if len(likeliest & distinct) > max(1, len(_ENGLISH_WORDS & distinct)) else frozenset()


def without_unspaced_grammar(text: str) -> str:
    """Replace each question word or Korean particle with a stop word, so its neighbours are no pair."""
    if max(text, default="") < "\u0e00":
        return text
    for word in _UNSPACED_QUESTION_WORDS.split():
        text = text.replace(word, " the ")
    return re.sub(_KOREAN_ENDING, " the ", text)
