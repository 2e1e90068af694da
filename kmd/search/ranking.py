"""Score pages against a query's clues, and say how well the best of them answer it. See docs/search.md."""

import math
from collections.abc import Collection, Iterable
from heapq import nlargest
from typing import NamedTuple

from kmd.index.fulltext import MAX_SCORE, FullText
from kmd.index.pages import by_file_name, live_titles
from kmd.index.snapshot import Snapshot
from kmd.search import respelling
from kmd.search.query import Clue, parse
from kmd.text import words
from kmd.vault import paths

STRONG = 0.6  # the strength from which a page counts as an answer

_POOL = 200  # pages that every clue is tried on
_FEWEST = 50  # pages in the pool, if there are that many
_ROWS = 3000  # how many matches are scored before the commoner clues are tried on the pool alone
_MOST_READ = 60  # pages whose text is read for an identifier's exact spelling
_LONGEST_NAME = 300
_MOST_CLUES = 150
_MOST_RETRIES = 3
_UNWRITTEN_PAGES = 50


class Evidence(NamedTuple):
    """A clue, and how well each page matches it."""

    clue: Clue
    rarity: float
    scores: dict[int, float]  # by page, from 0 to `MAX_SCORE`

    def points(self, page: int) -> float:
        return self.clue.weight * self.rarity * self.scores.get(page, 0)


class Ranking(NamedTuple):
    scores: dict[int, float]  # the best pages, best first
    evidence: list[Evidence]
    retried: dict[str, str]  # each word found nowhere, and what stood in for it
    unmatched_phrases: list[str]
    among: Collection[int] | None  # the pages that the filters and the quoted phrases allow
    pages: int  # in the vault

    def evidence_for(self, page: int) -> list[Evidence]:
        return [each for each in self.evidence if page in each.scores]

    def rarity(self, each: Evidence) -> float:
        """Return a clue's rarity as it would be in a somewhat larger vault."""
        # In a vault of a few pages no word is rare, and each that it lacks would outweigh all that it holds.
        return each.rarity + math.log(1 + _UNWRITTEN_PAGES / (self.pages + 1))

    def need(self, each: Evidence) -> float:
        """Return a clue's part in what an answer should hold."""
        return each.clue.weight * each.clue.stake * self.rarity(each)

    def strength(self, page: int) -> float:
        """Rate from 0 to 1 how far a page as a whole is about the query. `reading.py` rates its passages."""
        needed = held = length = 0.0
        for each in self.evidence:
            clue, scores = each.clue, each.scores
            if clue.kind == "name" and page in scores:
                return 1.0
            length += clue.weight * clue.stake
            need = self.need(each)
            needed += need
            if page in scores:
                held += need * (1 + scores[page]) / 2 * clue.credit
        # The longer a question, the less of it even the right page holds.
        allowance = math.pow(min(max(length, 4), 16) / 6, 0.25)
        return min(1.0, held / needed * allowance) if needed else 0.0


def rank(snapshot: Snapshot, query: str, among: Collection[int] | None = None) -> Ranking:
    """Rank pages by keyword. `among` holds the ids of those that may be returned; None means all."""
    clues, index = parse(query), snapshot.fulltext
    pages = index.size()
    counts = {match: index.count(match) for match in {clue.match for clue in clues if clue.kind != "pair"}}
    clues, retried = _retry(index, clues, counts)
    unmatched = []
    for phrase in (clue for clue in clues if clue.demanded):
        if matching := index.matching(phrase.match, among):
            among = matching
        else:
            unmatched.append(phrase.label)
    scorer = _Scorer(index, pages, counts)
    scorer.score(_rarest(clues, counts), None if among is None else set(among))
    if named := _named_by(snapshot, query, scorer.totals, among):
        scorer.put_first(named, query)
    return Ranking(scorer.best(), scorer.evidence, retried, unmatched, among, pages)


def rarity_of(holders: int, pages: int) -> float:
    return math.log((pages + 1) / (holders + 0.5))


def _named_by(
    snapshot: Snapshot, query: str, likely: Collection[int], among: Collection[int] | None
) -> list[int]:
    """Find the pages whose title, file name or path is the query. Only `likely` pages' titles are read."""
    if len(query) > _LONGEST_NAME or not words.split(query):
        return []
    typed = paths.folded(" ".join(query.encode(errors="ignore").decode().split()))
    titled = [id for id, title in live_titles(snapshot, likely).items() if paths.folded(title) == typed]
    target = typed.removeprefix("[[").removesuffix("]]").removesuffix(".md")
    # Plain words may be meant as a subject, so they name only live pages, and no scope's `index`.
    is_plain = typed.replace(" ", "").isalnum()
    filed = [
        row.id
        for row in by_file_name(snapshot, paths.name_of(target))
        if f"/{paths.folded(row.path)}".endswith(f"/{target}.md")
        and (not is_plain or (row.live and typed != "index"))
        and (among is None or row.id in among)
    ]
    return list(dict.fromkeys(titled + filed))


def _retry(index: FullText, clues: list[Clue], counts: dict[str, int]) -> tuple[list[Clue], dict[str, str]]:
    """Put a guess in the place of each word that no page holds."""
    lost = [c for c in clues if c.kind == "word" and not counts[c.match] and not c.implied_by]
    retried, typed = {}, {clue.match for clue in clues if clue.kind == "word"}
    for clue in [clue for clue in lost if respelling.can_retry(clue.text)][:_MOST_RETRIES]:
        prefix = next((other for other in clues if other.word == clue.text), None)
        # In "Is jython a kind of python?", the first is no typo for the second.
        if (guess := respelling.guess(index, clue)) and guess.match not in typed:
            if prefix and not counts[prefix.match]:  # the typo is in the prefix too
                clues = [other for other in clues if other != prefix]
                guess = guess._replace(
                    weight=clue.weight + prefix.weight, stake=(clue.stake + prefix.stake) / 2
                )
            clues = [guess if other == clue else other for other in clues]
            counts[guess.match] = index.count(guess.match)
            retried[clue.text] = guess.label
        elif prefix and counts[prefix.match]:
            clues = [other._replace(finds=True) if other == prefix else other for other in clues]
            retried[clue.text] = prefix.label
    return clues, retried


def _rarest(clues: list[Clue], counts: dict[str, int]) -> list[Clue]:
    """Order clues rarest first. A long query keeps its rare ones, and a like share of those in no page."""
    absent = [clue for clue in clues if counts.get(clue.match) == 0]
    present = [clue for clue in clues if counts.get(clue.match) != 0]
    present.sort(key=lambda clue: counts.get(clue.match, math.inf))
    share = _MOST_CLUES / max(len(present), _MOST_CLUES)
    return present[:_MOST_CLUES] + absent[: math.ceil(len(absent) * share)]


class _Scorer:
    def __init__(self, index: FullText, pages: int, counts: dict[str, int]) -> None:
        self.index = index
        self.pages = pages
        self.counts = counts
        self.evidence: list[Evidence] = []
        self.totals: dict[int, float] = {}
        self.by_text: dict[tuple[bool, str], Evidence] = {}

    def score(self, clues: list[Clue], among: Collection[int] | None) -> None:
        """Score the pages. Rare clues choose the pool; common ones cost the most, so only reorder it."""
        later, rows = [], 0
        share = 1 if among is None else len(among) / max(self.pages, 1)
        for clue in sorted(clues, key=lambda clue: clue.kind != "identifier"):
            if clue.finds and rows + self.counts[clue.match] * share <= _ROWS:
                rows += self._add(clue, among)
            elif clue.finds and len(self.totals) < _FEWEST:
                prominent = self.index.matching_prominently(clue.match, among)
                self._add(clue, {*self.totals, *prominent} if len(prominent) >= _FEWEST else among)
                rows = _ROWS
            else:
                later.append(clue)
        self.totals = self.best()
        for clue in later:
            self._add(clue, list(self.totals))

    def put_first(self, named: list[int], name: str) -> None:
        """Give the pages that the query names over twice the best score, so they lead even when retired."""
        gain = max(self.totals.values(), default=1)
        clue = Clue("name", " ".join(words.split(name)), gain, stake=0)
        self.evidence.append(Evidence(clue, 1, dict.fromkeys(named, MAX_SCORE)))
        self.totals |= {page: self.totals.get(page, 0) + gain * MAX_SCORE for page in named}

    def best(self) -> dict[int, float]:
        return {page: self.totals[page] for page in nlargest(_POOL, self.totals, key=self.totals.__getitem__)}

    def _add(self, clue: Clue, among: Collection[int] | None) -> int:
        if clue.match not in self.counts:
            self.counts[clue.match] = self.index.count(clue.match)
        count = self.counts[clue.match]
        scores = self._scores(clue, count, among)
        if identifier := self.by_text.get((True, clue.implied_by)):
            scores = scores | dict.fromkeys(self._within(identifier.scores, among), MAX_SCORE)
        evidence = Evidence(clue, rarity_of(count, self.pages), scores)
        self.evidence.append(evidence)
        if clue.kind == "identifier" or (clue.kind == "word" and not clue.implied_by):
            self.by_text[clue.kind == "identifier", clue.text] = evidence
        worth, totals = clue.weight * evidence.rarity, self.totals
        for page, score in scores.items():
            totals[page] = totals.get(page, 0) + worth * score
        return len(scores)

    def _scores(self, clue: Clue, count: int, among: Collection[int] | None) -> dict[int, float]:
        if not count:
            return {}
        if clue.kind == "as typed":
            matching = set(self.index.matching(clue.match, among))
            best = [page for page in self.totals if page in matching][:_MOST_READ]
            return {
                page: MAX_SCORE for page in best if words.holds_as_typed(self.index.text(page), clue.text)
            }
        word = self.by_text.get((False, clue.word))
        if word and clue.kind == "prefix" and self.counts[word.clue.match] >= count:
            return {page: word.scores[page] for page in self._within(word.scores, among)}  # no other forms
        return self.index.scores(clue.match, among, count, self.pages)

    @staticmethod
    def _within(pages: Collection[int], among: Collection[int] | None) -> Iterable[int]:
        return pages if among is None else [page for page in pages if page in among]
