"""Weigh a decision record's sections for a query, so that its decision is read before its options."""

from typing import NamedTuple

from kmd.search.sentences import Sentences
from kmd.vault.decision_sections import decision_among, lists_options, section_name
from kmd.vault.page import Page

OPTIONS = 0.5
_DECISION, _UNDER_TITLE = 1.5, 0.8

ASKS_DECISION = frozenset({"choose", "chose", "chosen", "decide", "decided", "pick", "picked", "selected"})
ASKS_OPTIONS = frozenset({"not", "reject", "rejected", "alternative", "alternatives", "options", "against"})
IMPLIED_BY_DECISION = ASKS_DECISION | {"option", "approach", "solution"}


class Standing(NamedTuple):
    factors: list[float]  # for each section
    decision: int | None = None  # the sentence that is its heading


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
