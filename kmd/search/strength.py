"""Rate how likely it is that a passage answers a query. docs/search.md gives the formula."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from kmd.search.matching import spaced, spelled
from kmd.search.query import Clue
from kmd.search.ranking import STRONG, Evidence, Ranking
from kmd.search.records import is_bare
from kmd.search.telling import lacks_telling_word
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS

ON_PAGE = 0.15  # what a clue counts for when it is far from the passage

_SPELLING = 0.35  # the share of a strength that comes from runs of letters, and not from whole words
_WORDING = 0.35  # what is added if every two adjacent words of the query are adjacent in the passage
_IN_TITLE = 0.7  # every passage of a page shares its title, so those words say less of this one
_NAME_LACKED = 1.5
_SHORT_QUESTION, _LONG_QUESTION = 3.3, 16  # words
_DOUBT = 0.8
_CAP = STRONG * _DOUBT

_ASKS_AMOUNT = (
    r"\b(?:how (?:many|much|long|large|big)"
    r"|what (?:is|are|s) the (?:\w+ ){0,3}(?:max|maximum|min|minimum|limit|size|timeout|ttl))\b"
)
_ASKS_NUMBER = (
    rf"{_ASKS_AMOUNT}|\b(?:when|how (?:often|old|far)|(?:what|which) (?:year|port|percentage)"
    r"|wann|wie (?:viel\w*|lange?|oft|alt|gross|hoch|weit)|welche[mns]? (?:jahr|prozent)\w*)\b"
)
_NUMBERS = frozenset(
    """one two three four five six seven eight nine ten once twice half every hour
    zwei drei vier funf sechs sieben acht neun zehn halfte""".split()  # noqa: SIM905
)
_OTHER_AMOUNTS = frozenset(
    """zero eleven twelve dozen fifteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    million billion single minute day night week fortnight month quarter year decade century until
    forever indefinitely unlimited unbounded none""".split()  # noqa: SIM905
)


class Passage(NamedTuple):
    """A page's best sentence, with what is around it."""

    sentence: str
    context: str  # that sentence, its neighbours and its headings
    shares: dict[Clue, float]  # for each clue that the page holds, how close it comes
    in_title: set[Clue]
    implied: frozenset[str]  # words of a query that go without saying here


class Question:
    def __init__(self, query: str, ranking: Ranking) -> None:
        self._query, self._ranking = query, ranking
        self._evidence = [each for each in ranking.evidence if each.clue.kind not in ("name", "pair")]
        self._typed = words.split(query)
        self._has_subject = not (STOP_WORDS.issuperset(self._typed) or is_bare(self._typed)) or any(
            each.clue.kind in ("phrase", "identifier") for each in self._evidence
        )
        self._asks_number = bool(re.search(_ASKS_NUMBER, " ".join(self._typed)))
        capitalised = [word for word in re.findall(r"(?<=[\w,] )\w\w+", query) if not word[0].islower()]
        self._names = set(words.split(" ".join(word for word in capitalised if not words.is_unspaced(word))))

    def is_met_by_number(self, text: str) -> bool:
        """Whether a number is asked for, and the text has one that the question does not."""
        if not self._asks_number:
            return False
        return any(word[0].isdigit() or word in _NUMBERS for word in {*words.split(text)} - {*self._typed})

    def rate(self, id: int, passage: Passage) -> float:
        """Rate from 0 to 1 how much of the query a page's passage holds."""
        shares = self._shares(id, passage)
        present = {clue.source for clue in shares}
        weights: dict[str, float] = {}
        held = 0.0
        for each in self._asked(passage):
            clue, word, weight = each.clue, each.clue.source, self._ranking.need(each)
            if clue in passage.in_title:
                weight *= _IN_TITLE
            if word in self._names and word not in present:
                weight *= _NAME_LACKED
            weights[word] = weights.get(word, 0) + weight
            held += weight * shares.get(clue, 0) * clue.credit
        if not (total := sum(weights.values())):
            return 0
        context = spaced(passage.context)
        credit = max(clue.credit for clue in shares) if shares else 0
        strength = (1 - _SPELLING) * held / total + _SPELLING * spelled(weights, context) * credit
        strength = strength * self._allowance() + _WORDING * self._worded(context)
        if self._asks_number and not self.is_met_by_number(passage.sentence):
            strength *= _DOUBT
        return min(strength, 1)

    def capped(self, id: int, passage: Passage, strength: float) -> float:
        """Keep a hit's strength under strong, if it lacks what any answer has."""
        if strength <= _CAP:
            return strength
        needs = {each.clue: self._ranking.need(each) for each in self._asked(passage)}
        is_doubted = (
            not (self._has_subject and needs)
            or self._lacks_amount(passage.context)
            or lacks_telling_word(self._query, needs, self._shares(id, passage), passage.context)
        )
        return _CAP if is_doubted else strength

    def _lacks_amount(self, text: str) -> bool:
        if not re.search(_ASKS_AMOUNT, " ".join(self._typed)) or self.is_met_by_number(text):
            return False
        return _OTHER_AMOUNTS.isdisjoint(
            word.removesuffix("s") for word in {*words.split(text)} - {*self._typed}
        )

    def _asked(self, passage: Passage) -> list[Evidence]:
        return [each for each in self._evidence if each.clue.source not in passage.implied]

    def _shares(self, id: int, passage: Passage) -> dict[Clue, float]:
        return {it.clue: ON_PAGE for it in self._evidence if id in it.scores} | passage.shares

    def _allowance(self) -> float:
        """The longer a question, the less of it even the right passage holds."""
        length = sum(each.clue.weight * each.clue.stake for each in self._evidence)
        return math.pow(min(max(length, _SHORT_QUESTION), _LONG_QUESTION) / _SHORT_QUESTION, 0.2)

    def _worded(self, context: str) -> float:
        """Return the share of adjacent words, small ones too, whose meeting letters also meet in a text."""
        pairs = list(pairwise(self._typed))
        return sum(f"{first[-3:]} {second[:4]}" in context for first, second in pairs) / max(len(pairs), 1)
