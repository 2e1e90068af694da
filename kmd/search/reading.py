"""Read a page for a query: which sentences answer it best, and how likely it is that they do."""

import math
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from kmd.index.snapshot import Snapshot
from kmd.search import records
from kmd.search.excerpts import Place, excerpt, opening, plain, windows
from kmd.search.matching import Matcher
from kmd.search.query import Clue
from kmd.search.ranking import Evidence, Ranking
from kmd.search.sentences import Sentences
from kmd.search.strength import ON_PAGE, Passage, Question
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS
from kmd.vault.page import Page

_REREAD = 5  # pages whose best passage counts in their rank
_PASSAGE_WEIGHT = 0.8
_LONG = 3000  # characters; a shorter page is its own passage
_MOST_PARSED = 500_000  # characters; a longer page keeps its comments, to spare the parser
_CANDIDATES = 16  # sentences that are weighed with their surroundings

# What a clue counts for in the choice of a sentence, by where it is.
_OWN_HEADING, _OUTER_HEADING, _NEXT_SENTENCE = 0.7, 0.4, 0.4
_SUBJECT = 0.5  # its share if the title has it, since the whole page is then about it
_NUMBER = 1.6
_FIT = 2  # a section's sentences gain this many times their score if its heading is just the query
_GOOD_FIT = 0.4  # from which a section is about the query, and is also read from its start
_OPENING = 0.9  # what that start is worth in an excerpt, where the best sentence is worth 1
_CODE = 0.6  # a diagram or script has many words, and explains little

# What a clue counts for in a passage's strength, by where it is.
_IN_PARAGRAPH, _NEARBY = 0.55, 0.25
_REACH = 3  # sentences


class Reading(NamedTuple):
    page: Page
    sentences: Sentences
    scores: dict[int, float]  # of the sentences that may answer, the best first
    points: float  # that the best passage adds to the page's score
    strength: float
    passage: Passage | None  # None if the query names the page


class Reader:
    """Reads pages for one query, each of them once."""

    def __init__(self, snapshot: Snapshot, query: str, ranking: Ranking) -> None:
        self._snapshot, self._ranking = snapshot, ranking
        self._evidence = [each for each in ranking.evidence if each.clue.kind != "name"]
        self._named = {id for each in ranking.evidence if each.clue.kind == "name" for id in each.scores}
        self._matcher = Matcher([each.clue for each in self._evidence])
        self._readings: dict[int, Reading] = {}
        typed = words.split(query)
        self._subject = subject_of(query)
        self._parts = self._subject | subject_of(words.parted(query))
        self._question = Question(query, ranking)
        self._asks_options = not records.ASKS_OPTIONS.isdisjoint(typed)
        self._asks_decision = not records.ASKS_DECISION.isdisjoint(typed) and not self._asks_options

    def reranked(self) -> Ranking:
        """Add to the scores of the best pages what their best passages earn, if any of them is long."""
        ranking = self._ranking
        readings = {id: self.read(id) for id in islice(ranking.scores, _REREAD)}
        if all(len(reading.page.body) < _LONG for reading in readings.values()):
            return ranking
        points = {id: reading.points for id, reading in readings.items()}
        scores = {id: score + points.get(id, 0) * _PASSAGE_WEIGHT for id, score in ranking.scores.items()}
        passage = Evidence(Clue("passage", "", _PASSAGE_WEIGHT, stake=0), 1, points)
        best_first = dict(sorted(scores.items(), key=lambda each: -each[1]))
        return ranking._replace(scores=best_first, evidence=[*ranking.evidence, passage])

    def read(self, id: int) -> Reading:
        if id not in self._readings:
            self._readings[id] = self._read(id, shown(self._snapshot.page(id)))
        return self._readings[id]

    def as_answer(self, id: int, by_meaning: float) -> float:
        """Return a hit's strength as an answer. Recall seeks no answer, so it reads the uncapped one."""
        reading = self.read(id)
        strength = max(reading.strength, by_meaning)
        return self._question.capped(id, reading.passage, strength) if reading.passage else strength

    def place(self, id: int, length: int, similar: int | None = None) -> Place:
        """Excerpt a page. `similar` is the line of its body where a semantic match starts."""
        page, sentences, scores, *_ = self.read(id)
        if not scores:
            return opening(page, sentences, length, similar or 0)
        best = next(iter(scores))
        if len(text := plain(sentences.texts[best])) <= length:
            place = excerpt(sentences, scores, length)
            # A record's summary says what a bare "Chosen option 5" is.
            if page.kind == "adr" and page.summary.startswith(place.excerpt.rstrip(".") + " ("):
                return place._replace(excerpt=opening(page, sentences, length).excerpt)
            return place
        parts = windows(text, length)
        found = self._matcher.find(parts)
        worths = [
            sum(c.weight * rarity for c, rarity, _ in self._evidence if n in found[c])
            for n in range(len(parts))
        ]
        return excerpt(sentences, scores, length)._replace(excerpt=parts[worths.index(max(worths))])

    def _read(self, id: int, page: Page) -> Reading:
        sentences = Sentences(page)
        card = " ".join((page.title, *page.aliases, *page.tags))
        found = self._matcher.find([*sentences.texts, card, page.summary])
        fits = self._fits(page, sentences, found)
        favours_decision = page.kind == "adr" and not self._asks_options
        standing = records.of_record(page, sentences) if favours_decision else records.level(sentences)
        scores = self._scores(sentences, found, fits, standing)
        scores, heading, fit = _focused(sentences, scores, fits, self._named_heading(page, sentences, found))
        best = next(iter(scores), None)
        shares = _shares(sentences, found, best, heading)
        # A decision is what was chosen, whether or not it says so, and is about its record's title.
        is_decision = self._asks_decision and records.is_decision(page, sentences, standing, best)
        implied = records.IMPLIED_BY_DECISION if is_decision else frozenset()
        shares |= {clue: 1 for clue, _, held in self._evidence if clue.source in implied and id in held}
        points = (1 + fit) * sum(c.weight * rarity * shares.get(c, 0) for c, rarity, _ in self._evidence)
        if id in self._named:
            return Reading(page, sentences, scores, points, 1, None)
        in_title = {clue for clue, places in found.items() if len(sentences.texts) in places}
        if is_decision:
            shares |= dict.fromkeys(in_title, 1)
        passage = Passage(*_passage(page, sentences, card, best), shares, in_title, implied)
        return Reading(page, sentences, scores, points, self._question.rate(id, passage), passage)

    def _named_heading(self, page: Page, sentences: Sentences, found: dict[Clue, set[int]]) -> int | None:
        """Find a heading that is just what was asked about, as a setting's is in a reference."""
        matched = set[int]().union(*found.values())
        for number, heading in zip(sentences.headings, sentences.titles, strict=True):
            if number in matched and heading.text != page.title and subject_of(heading.text) == self._subject:
                return number if self._subject and not self._asks_decision else None
        return None

    def _fits(self, page: Page, sentences: Sentences, found: dict[Clue, set[int]]) -> dict[int, float]:
        """Rate the sections about the query: its share in the heading, times the heading's share in it."""
        card, headings = len(sentences.texts), set(sentences.headings)
        total, held = 0.0, dict[int, float]()
        for clue, rarity, pages in self._evidence:
            if pages and clue.kind != "pair":
                worth = clue.weight * rarity * (_SUBJECT if card in found[clue] else 1)
                total += worth
                for number in found[clue] & headings:
                    held[number] = held.get(number, 0) + worth
        fits = {}
        enough = [number for number in held if held[number] / total >= _GOOD_FIT]
        for number in nlargest(_CANDIDATES, enough, key=lambda n: (held[n], -n)):
            section = sentences.sections[number]
            text = sentences.titles[section - 1].text
            if text != page.title and (subject := subject_of(words.parted(text))):
                fits[section] = held[number] / total * len(subject & self._parts) / len(subject)
        return {section: fit for section, fit in fits.items() if fit >= _GOOD_FIT}

    def _scores(
        self,
        sentences: Sentences,
        found: dict[Clue, set[int]],
        fits: dict[int, float],
        standing: records.Standing,
    ) -> dict[int, float]:
        """Score the likeliest sentences. A clue counts for less the more of the page's sentences have it."""
        count = len(sentences.texts)
        worths, own = {}, dict[int, float]()
        for clue, rarity, _ in self._evidence:
            if places := [place for place in found[clue] if place < count]:
                worth = clue.weight * math.sqrt(rarity) * math.log(1 + count / len(places)) ** 0.75
                worths[clue] = worth = worth * (_SUBJECT if count in found[clue] else 1)
                for place in places:
                    own[place] = own.get(place, 0) + worth
        factors, decision = [*standing.factors], [] if standing.decision is None else [standing.decision]
        for section, fit in fits.items():
            if factors[section] != records.OPTIONS:
                factors[section] *= 1 + _FIT * fit
        likely = nlargest(_CANDIDATES, own, key=lambda n: (own[n] * factors[sentences.sections[n]], -n))
        scores, code = {}, sentences.fenced
        for place in {text for n in [*likely, *decision] if (text := sentences.text_under(n)) is not None}:
            around = _surroundings(sentences, place)
            score = sum(
                worth * next((share for near, share in around if near in found[clue]), 0)
                for clue, worth in worths.items()
            )
            if self._question.is_met_by_number(sentences.texts[place]):
                score *= _NUMBER
            scores[place] = score * factors[sentences.sections[place]] * (_CODE if place in code else 1)
        if self._asks_decision and decision and (opening := sentences.text_under(decision[0])) is not None:
            section, best = sentences.sections[opening], max(scores.values())
            scores = {n: score + best + 1 for n, score in scores.items() if sentences.sections[n] == section}
        return {n: scores[n] for n in sorted(scores, key=lambda n: (-scores[n], n)) if scores[n]}


def shown(page: Page) -> Page:
    """Return a page without its comments, such as a template's guidance, which answer nothing."""
    if len(page.body) > _MOST_PARSED or not ("<!--" in page.body or "%%" in page.body):
        return page
    from kmd.vault.prose import with_comments_blanked

    return page._replace(body=with_comments_blanked(page.body))


def subject_of(text: str) -> set[str]:
    """Stem a text's words, less the stop words."""
    return set(words.stems([word for word in words.split(text) if word not in STOP_WORDS]))


def _focused(
    sentences: Sentences, scores: dict[int, float], fits: dict[int, float], named: int | None
) -> tuple[dict[int, float], int | None, float]:
    """Narrow the scores to any section that is about the query. Return them, its heading and its fit."""
    # Every sentence under such a heading earns its clues, so the others' scores say little.
    if named is not None and (start := sentences.text_under(named)) is not None:
        return {start: 1}, named, 1
    best = next(iter(scores), None)
    if best is None or not (fit := fits.get(sentences.sections[best], 0)):
        return scores, None, 0
    heading, kept = sentences.headings[sentences.sections[best] - 1], {best: 1.0}
    if (start := sentences.text_under(heading)) is not None:
        kept.setdefault(start, _OPENING)
    return kept, heading, fit


def _surroundings(sentences: Sentences, place: int) -> list[tuple[int, float]]:
    """List a sentence, its headings and its neighbours, each with its share, the greatest first."""
    chain = sentences.outline[sentences.sections[place]]
    return [
        (place, 1),
        *((heading, _OWN_HEADING) for heading in chain[-1:]),
        *((heading, _OUTER_HEADING) for heading in chain[:-1]),
        *((near, _NEXT_SENTENCE) for near in sentences.paragraph(place, 1)),
    ]


def _shares(
    sentences: Sentences, found: dict[Clue, set[int]], best: int | None, named: int | None
) -> dict[Clue, float]:
    """Say how close each clue comes to the best sentence. The title and summary are close to all."""
    count = len(sentences.texts)
    if best is None:
        return {clue: 1 if max(places) >= count else ON_PAGE for clue, places in found.items() if places}
    close = {count, count + 1, *sentences.outline[sentences.sections[best]], *sentences.paragraph(best, 6)}
    nearby = set(range(best - _REACH, best + _REACH + 1))
    rings = ((1, {best, named}), (_IN_PARAGRAPH, close), (_NEARBY, nearby), (ON_PAGE, None))
    return {
        clue: next(share for share, ring in rings if ring is None or not ring.isdisjoint(places))
        for clue, places in found.items()
        if places
    }


def _passage(page: Page, sentences: Sentences, card: str, best: int | None) -> tuple[str, str]:
    """Return the best sentence, and the same with its neighbours, its headings and the page's summary."""
    if best is None:
        return page.summary, f"{card} {page.summary}"
    around = [*sentences.outline[sentences.sections[best]], *sentences.paragraph(best, 1)]
    context = " ".join([card, page.summary, *(sentences.texts[number] for number in around)])
    return f"{page.summary} {sentences.texts[best]}", context
