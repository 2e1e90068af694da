"""Score pages against a query's clues, and say how well the best of them answer it. See docs/search.md."""

import math
import sqlite3
from collections.abc import Collection, Iterable
from heapq import nlargest
from typing import NamedTuple

from kmd.index import fulltext
from kmd.search import respelling
from kmd.search.exact_names import named_by
from kmd.search.query import Clue, parse
from kmd.text import words

STRONG = 0.6  # the strength from which a page counts as an answer

_POOL = 200  # pages that every clue is tried on
_FEWEST = 50  # pages in the pool, if there are that many
_ROWS = 3000  # how many matches are scored before the commoner clues are tried on the pool alone
_MOST_CLUES = 150
_MOST_RETRIES = 3
_UNWRITTEN_PAGES = 50


class Evidence(NamedTuple):
    clue: Clue
    rarity: float
    marks: dict[int, float]  # by page, from 0 to `fulltext.FULL_MARKS`

    def points(self, page: int) -> float:
        return self.clue.weight * self.rarity * self.marks.get(page, 0)


class Ranking(NamedTuple):
    scores: dict[int, float]  # the best pages, best first
    evidence: list[Evidence]
    retried: dict[str, str]  # each word found nowhere, and what stood in for it
    unmatched_phrases: list[str]
    among: Collection[int] | None  # the pages that the filters and the quoted phrases allow
    pages: int  # in the vault

    def held(self, page: int) -> list[Evidence]:
        return [each for each in self.evidence if page in each.marks]

    def strength(self, page: int) -> float:
        """How much of the query the page holds, and how prominently: 0 to 1, whatever the vault's size."""
        # In a vault of a few pages no word is rare, and each that it lacks would outweigh all that it holds.
        rarer = math.log(1 + _UNWRITTEN_PAGES / (self.pages + 1))
        needed = held = length = 0.0
        for clue, rarity, marks in self.evidence:
            if clue.kind == "name" and page in marks:
                return 1.0
            length += clue.weight * clue.stake
            need = clue.weight * clue.stake * (rarity + rarer)
            needed += need
            if page in marks:
                held += need * (1 + marks[page]) / 2 * clue.credit
        # The longer a question, the less of it even the right page holds.
        allowance = math.pow(min(max(length, 4), 16) / 6, 0.25)
        return min(1.0, held / needed * allowance) if needed else 0.0


def rank(db: sqlite3.Connection, query: str, among: Collection[int] | None = None) -> Ranking:
    """`among` holds the ids of the pages that may be returned; None means all."""
    clues = parse(query)
    pages = fulltext.size(db)
    counts = {clue.match: 0 for clue in clues if clue.kind != "pair"}
    counts = {match: fulltext.count(db, match) for match in counts}
    clues, retried = _retry(db, clues, counts)
    among, unmatched = _keep_to_phrases(db, clues, among)
    scorer = _Scorer(db, pages, counts)
    scorer.score(_most_telling(clues, counts), None if among is None else set(among))
    if named := named_by(db, query, scorer.totals, among):
        scorer.put_first(named, query)
    return Ranking(scorer.best(), scorer.evidence, retried, unmatched, among, pages)


def _retry(
    db: sqlite3.Connection, clues: list[Clue], counts: dict[str, int]
) -> tuple[list[Clue], dict[str, str]]:
    """Put a guess in the place of each word that no page holds."""
    lost = [c for c in clues if c.kind == "word" and not counts[c.match] and not c.implied_by]
    retried = {}
    for clue in [clue for clue in lost if respelling.can_retry(clue.text)][:_MOST_RETRIES]:
        prefix = next((other for other in clues if other.word == clue.text), None)
        if guess := respelling.guess(db, clue):
            if prefix and not counts[prefix.match]:  # the slip is in the prefix too
                clues = [other for other in clues if other != prefix]
                guess = guess._replace(
                    weight=clue.weight + prefix.weight, stake=(clue.stake + prefix.stake) / 2
                )
            clues = [guess if other == clue else other for other in clues]
            counts[guess.match] = fulltext.count(db, guess.match)
            retried[clue.text] = guess.label
        elif prefix and counts[prefix.match]:
            clues = [other._replace(finds=True) if other == prefix else other for other in clues]
            retried[clue.text] = prefix.label
    return clues, retried


def _keep_to_phrases(
    db: sqlite3.Connection, clues: list[Clue], among: Collection[int] | None
) -> tuple[Collection[int] | None, list[str]]:
    """Quotes demand a phrase, if any page can meet the demand."""
    unmatched = []
    for clue in clues:
        if clue.demanded:
            if holders := fulltext.holders(db, clue.match, among):
                among = holders
            else:
                unmatched.append(clue.label)
    return among, unmatched


def _most_telling(clues: list[Clue], counts: dict[str, int]) -> list[Clue]:
    """Rarest first. A very long query keeps its rare clues, and a like share of those that no page holds."""
    absent = [clue for clue in clues if counts.get(clue.match) == 0]
    present = [clue for clue in clues if counts.get(clue.match) != 0]
    present.sort(key=lambda clue: counts.get(clue.match, math.inf))
    share = _MOST_CLUES / max(len(present), _MOST_CLUES)
    return present[:_MOST_CLUES] + absent[: math.ceil(len(absent) * share)]


class _Scorer:
    def __init__(self, db: sqlite3.Connection, pages: int, counts: dict[str, int]) -> None:
        self.db = db
        self.pages = pages
        self.counts = counts
        self.evidence: list[Evidence] = []
        self.totals: dict[int, float] = {}
        self.by_text: dict[tuple[bool, str], Evidence] = {}

    def score(self, clues: list[Clue], among: Collection[int] | None) -> None:
        """Rare clues choose the pool. Common ones cost the most and tell the least, so only reorder it."""
        later, rows = [], 0
        share = 1 if among is None else len(among) / max(self.pages, 1)
        for clue in sorted(clues, key=lambda clue: clue.kind != "identifier"):
            if clue.finds and rows + self.counts[clue.match] * share <= _ROWS:
                rows += self._add(clue, among)
            elif clue.finds and len(self.totals) < _FEWEST:
                featuring = fulltext.featuring(self.db, clue.match, among)
                self._add(clue, {*self.totals, *featuring} if len(featuring) >= _FEWEST else among)
                rows = _ROWS
            else:
                later.append(clue)
        self.totals = self.best()
        for clue in later:
            self._add(clue, list(self.totals))

    def put_first(self, named: list[int], name: str) -> None:
        """A page that the query names gains over twice the best score, so it leads even when retired."""
        gain = max(self.totals.values(), default=1)
        clue = Clue("name", " ".join(words.split(name)), gain, stake=0)
        self.evidence.append(Evidence(clue, 1, dict.fromkeys(named, fulltext.FULL_MARKS)))
        self.totals |= {page: self.totals.get(page, 0) + gain * fulltext.FULL_MARKS for page in named}

    def best(self) -> dict[int, float]:
        return {page: self.totals[page] for page in nlargest(_POOL, self.totals, key=self.totals.__getitem__)}

    def _add(self, clue: Clue, among: Collection[int] | None) -> int:
        if clue.match not in self.counts:
            self.counts[clue.match] = fulltext.count(self.db, clue.match)
        count = self.counts[clue.match]
        marks = self._marks(clue, count, among)
        if identifier := self.by_text.get((True, clue.implied_by)):
            marks = marks | dict.fromkeys(self._within(identifier.marks, among), fulltext.FULL_MARKS)
        evidence = Evidence(clue, math.log((self.pages + 1) / (count + 0.5)), marks)
        self.evidence.append(evidence)
        if clue.kind == "identifier" or (clue.kind == "word" and not clue.implied_by):
            self.by_text[clue.kind == "identifier", clue.text] = evidence
        worth, totals = clue.weight * evidence.rarity, self.totals
        for page, mark in marks.items():
            totals[page] = totals.get(page, 0) + worth * mark
        return len(marks)

    def _marks(self, clue: Clue, count: int, among: Collection[int] | None) -> dict[int, float]:
        if not count:
            return {}
        if clue.kind == "as typed":
            holders = set(fulltext.holders(self.db, clue.match, among))
            best = [page for page in self.totals if page in holders]
            return dict.fromkeys(fulltext.spelling_out(self.db, clue.text, best), fulltext.FULL_MARKS)
        word = self.by_text.get((False, clue.word))
        if word and clue.kind == "prefix" and self.counts[word.clue.match] >= count:
            return {page: word.marks[page] for page in self._within(word.marks, among)}  # no other forms
        return fulltext.marks(self.db, clue.match, among, count, self.pages)

    @staticmethod
    def _within(pages: Collection[int], among: Collection[int] | None) -> Iterable[int]:
        return pages if among is None else [page for page in pages if page in among]
