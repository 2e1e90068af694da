"""Make a hit's excerpt from the sentences that answer best, and say where in the page they are."""

import re
from typing import NamedTuple

from kmd.search.sentences import Sentences
from kmd.text.terminal import clipped_at_word
from kmd.vault.page import Page

TOP_HIT, OTHER_HIT = 320, 160  # characters

_ELLIPSIS = "…"
_AFTER, _BEFORE = 0.3, 0.2  # what being next to a chosen sentence is worth, where the best is worth 1
_APART = 0.6  # what any other sentence must be worth
_ANNOUNCED = 1  # what is added for a list or code that a chosen sentence's colon announces
_SHORTEST = 24
# Inline, or by reference. `grid[row][column]` and `[[page]]` are neither.
_LINK = r"\[([^\[\]]*+)\]\([^()\s]*+\)|(?<![^\s(*_])\[([^\[\]]++)\]\[[^\[\]]*+\]"


class Place(NamedTuple):
    line: int
    heading: str | None
    excerpt: str


def opening(page: Page, sentences: Sentences, length: int, offset: int = 0) -> Place:
    """Excerpt a page in which no sentence matches: its summary, or its text from a line of the body on."""
    start = sentences.text_from(sentences.at_line(offset))
    if start is None or (page.summary and not offset):
        key, text = ("summary", page.summary) if page.summary else ("title", page.title)
        return Place(page.line_of(key), None, clipped_at_word(" ".join(text.split()), length))
    return excerpt(sentences, {start: 1}, length)


def excerpt(sentences: Sentences, scores: dict[int, float], length: int) -> Place:
    """Take the best sentence, then the next best and the neighbours of its section while they fit."""
    best = next(iter(scores))
    section = sentences.sections[best]
    worths = {n: score / scores[best] for n, score in scores.items() if sentences.sections[n] == section}
    chosen = {best: plain(sentences.texts[best])}
    while (room := length - len(_joined(chosen)) - len(f" {_ELLIPSIS} ")) >= _SHORTEST:
        offers = {n: worth for n, worth in worths.items() if worth >= _APART}
        for place in chosen:
            offers |= {n: worths.get(n, 0) + _BEFORE for n in sentences.paragraph(place, 1) if n < place}
            if (after := sentences.text_from(place + 1)) is not None and sentences.is_under(after, best):
                offers[after] = worths.get(after, 0) + (_AFTER if sentences.runs_on(place) else 0)
        for place in chosen.keys() - sentences.fenced:
            offers |= dict.fromkeys(sentences.announced(place), _ANNOUNCED + worths.get(place, 0))
        unused = [n for n in offers if n not in chosen and sentences.is_text(n)]
        if not unused:
            break
        place = max(unused, key=lambda n: (offers[n], -n))
        chosen[place] = clipped_at_word(text := plain(sentences.texts[place]), room)
        if len(text) > room:
            break
    heading = sentences.heading(best)
    return Place(sentences.line(best), heading and heading.text, clipped_at_word(_joined(chosen), length))


def windows(text: str, length: int) -> list[str]:
    """List overlapping parts of a sentence that is too long to show whole."""
    starts = (text.find(" ", n, n + _SHORTEST) + 1 or n for n in range(length // 3, len(text), length // 3))
    return [
        clipped_at_word(text, length),
        *(clipped_at_word(_ELLIPSIS + text[start:], length) for start in starts),
    ]


def plain(text: str) -> str:
    """Put a sentence on one line, without what its links point to."""
    return " ".join(re.sub(_LINK, r"\1\2", text).split())


def _joined(chosen: dict[int, str]) -> str:
    text = ""
    for place in sorted(chosen):
        if text:
            text += " " if place - 1 in chosen or text.endswith(_ELLIPSIS) else f" {_ELLIPSIS} "
        text += chosen[place]
    return text
