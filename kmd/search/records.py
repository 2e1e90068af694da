"""Weigh decision records for a query: the decision comes before the options, in whatever words it is put."""

from typing import NamedTuple

from kmd.index import pages
from kmd.index.snapshot import Snapshot
from kmd.search.ranking import Evidence, Ranking, rarity_of
from kmd.search.sentences import Sentences
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS
from kmd.vault.decision_sections import decision_among, lists_options, section_name
from kmd.vault.memory import memory_type
from kmd.vault.page import Page

OPTIONS = 0.5
_DECISION, _UNDER_TITLE = 1.5, 0.8

ASKS_DECISION = frozenset({"choose", "chose", "chosen", "decide", "decided", "pick", "picked", "selected"})
ASKS_OPTIONS = frozenset({"not", "reject", "rejected", "alternative", "alternatives", "options", "against"})
IMPLIED_BY_DECISION = ASKS_DECISION | {"option", "approach", "solution"}
# "Selected rows" and "How do I pick a port?" are about no decision.
_OF_THE_PAST = frozenset({"did", "was", "were", "been", "we", "chose", "decided"})


class Standing(NamedTuple):
    factors: list[float]  # for each section
    decision: int | None = None  # the sentence that is its heading


def is_bare(typed: list[str]) -> bool:
    """Whether a query asks what was chosen, and does not say of what."""
    return not ASKS_DECISION.isdisjoint(typed) and (STOP_WORDS | IMPLIED_BY_DECISION).issuperset(typed)


def with_implied(snapshot: Snapshot, query: str, ranking: Ranking) -> Ranking:
    """Score every decision as if it said "chosen" and the like once, so that its subject ranks it."""
    typed = words.split(query)
    if ASKS_DECISION.isdisjoint(typed) or _OF_THE_PAST.isdisjoint(typed) or is_bare(typed):
        return ranking
    if not (decisions := pages.decision_ids(snapshot)):
        return ranking
    scores, evidence = {**ranking.scores}, []
    for old in ranking.evidence:
        new = old
        if old.clue.source in IMPLIED_BY_DECISION:
            holders = {*decisions, *snapshot.fulltext.matching(old.clue.match)}
            # It earns less as more pages hold it, but a page that lacks it is no nearer to strong for that.
            share = rarity_of(len(holders), ranking.pages) / old.rarity
            clue = old.clue._replace(weight=old.clue.weight * share, stake=old.clue.stake / share)
            new = Evidence(clue, old.rarity, old.scores | {id: 1 for id in decisions if id in scores})
            scores = {id: score - old.points(id) + new.points(id) for id, score in scores.items()}
        evidence.append(new)
    return ranking._replace(scores=dict(sorted(scores.items(), key=lambda it: -it[1])), evidence=evidence)


def is_decision(page: Page, sentences: Sentences, standing: Standing, number: int | None) -> bool:
    """Whether a sentence is of a record's decision, or of a remembered one."""
    if standing.decision is None or number is None:
        return memory_type(page) == "decision"
    return sentences.is_under(number, standing.decision)


def level(sentences: Sentences) -> Standing:
    return Standing([1] * len(sentences.outline))


def of_record(page: Page, sentences: Sentences) -> Standing:
    names = ["" if it.text == page.title else section_name(it.text) for it in sentences.titles]
    own = {n: OPTIONS for n, name in zip(sentences.headings, names, strict=True) if lists_options(name)}
    decision = None if (chosen := decision_among(names)) is None else sentences.headings[chosen]
    if decision is not None:
        own[decision] = _DECISION
    factors = [next((own[n] for n in reversed(chain) if n in own), 1) for chain in sentences.outline]
    # A status and a date would otherwise earn all of the title's clues.
    if chosen and sentences.titles[0].level == 1:
        factors[1] *= _UNDER_TITLE
    return Standing(factors, decision)
