"""Rate how likely it is that a passage answers a query. docs/search.md gives the formula."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from kmd.search.query import Clue
from kmd.search.ranking import STRONG, Ranking
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS

ON_PAGE = 0.15  # what a clue counts for when it is far from the passage

_SPELLING = 0.35  # the share of a strength that comes from runs of letters, and not from whole words
_RUN = 4  # letters
_WORDING = 0.35  # what is added if every two adjacent words of the query are adjacent in the passage
_IN_TITLE = 0.7  # every passage of a page shares its title, so those words say less of this one
_NAME_LACKED = 1.5
_SHORT_QUESTION, _LONG_QUESTION = 3.3, 16  # words
_DOUBT = 0.8
_TELLING = 0.42  # of a query's weight, in one word

_ASKS_NUMBER = (
    r"\b(?:when|how (?:many|much|long|often|old|large|big|far)|(?:what|which) (?:year|port|percentage)"
    r"|wann|wie (?:viel\w*|lange?|oft|alt|gross|hoch|weit)|welche[mns]? (?:jahr|prozent)\w*)\b"
)
_NUMBERS = frozenset(
    """one two three four five six seven eight nine ten once twice half every hour
    zwei drei vier funf sechs sieben acht neun zehn halfte""".split()  # noqa: SIM905
)


class Passage(NamedTuple):
    """A page's best sentence, with what is around it."""

    sentence: str
    context: str  # that sentence, its neighbours and its headings
    shares: dict[Clue, float]  # for each clue that the page holds, how close it comes
    in_title: set[Clue]


class Question:
    def __init__(self, query: str, ranking: Ranking) -> None:
        self._ranking = ranking
        self._evidence = [each for each in ranking.evidence if each.clue.kind not in ("name", "pair")]
        self._typed = words.split(query)
        self._has_subject = not STOP_WORDS.issuperset(self._typed) or any(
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

    def rate(self, id: int, passage: Passage) -> tuple[float, float]:
        """Return a passage's strength, and a ceiling: low if the telling word is lacked, or there is none."""
        shares = {it.clue: ON_PAGE for it in self._evidence if id in it.scores} | passage.shares
        present = {clue.source for clue in shares}
        needs: dict[str, float] = {}
        weights: dict[str, float] = {}
        held = 0.0
        for each in self._evidence:
            clue, word = each.clue, each.clue.source
            weight = need = self._ranking.need(each)
            if clue in passage.in_title:
                weight *= _IN_TITLE
            if word in self._names and word not in present:
                weight *= _NAME_LACKED
            needs[word] = needs.get(word, 0) + need
            weights[word] = weights.get(word, 0) + weight
            held += weight * shares.get(clue, 0) * clue.credit
        if not (total := sum(weights.values())):
            return 0, 1
        context = f" {' '.join(words.split(f'{passage.context} {words.camel_case_parts(passage.context)}'))} "
        credit = max(clue.credit for clue in shares) if shares else 0
        strength = (1 - _SPELLING) * held / total + _SPELLING * _spelled(weights, context) * credit
        strength = strength * self._allowance() + _WORDING * self._worded(context)
        if self._asks_number and not self.is_met_by_number(passage.sentence):
            strength *= _DOUBT
        telling = max(needs, key=needs.__getitem__)
        is_lacked = telling not in present and needs[telling] > sum(needs.values()) * _TELLING
        ceiling = STRONG * _DOUBT if is_lacked or not self._has_subject else 1
        return min(strength, ceiling), ceiling

    def _allowance(self) -> float:
        """The longer a question, the less of it even the right passage holds."""
        length = sum(each.clue.weight * each.clue.stake for each in self._evidence)
        return math.pow(min(max(length, _SHORT_QUESTION), _LONG_QUESTION) / _SHORT_QUESTION, 0.2)

    def _worded(self, context: str) -> float:
        """Return the share of adjacent words, small ones too, whose meeting letters also meet in a text."""
        pairs = list(pairwise(self._typed))
        return sum(f"{first[-3:]} {second[:4]}" in context for first, second in pairs) / max(len(pairs), 1)


def _spelled(weights: dict[str, float], context: str) -> float:
    """Return the share of the words' runs of letters that a text has, which finds parts of compounds."""
    held = total = 0.0
    for word, weight in weights.items():
        spaced = f" {word} "
        runs = [spaced[start : start + _RUN] for start in range(max(1, len(spaced) - _RUN + 1))]
        held += weight * sum(run in context for run in runs)
        total += weight * len(runs)
    return held / total
