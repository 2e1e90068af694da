"""Find where in a page the match is: its line, the heading over it, and a few words of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from kmd.search.ranking import Evidence
from kmd.text import words
from kmd.vault.page import Page

LONGEST = 160
_ELLIPSIS = "…"
_FIELDS = ("title", "summary", "aliases", "tags")
_PIECE = 3000
_STRIDE = 40
_MOST_LINES = 30  # that are read closely
_MOST_WINDOWS = 8


class Place(NamedTuple):
    line: int
    heading: str | None
    excerpt: str


def locate(page: Page, evidence: list[Evidence], passage: int | None = None) -> Place:
    """Find the body's best line; failing that, the frontmatter's; failing that, the opening.

    `passage` is where in the body's lines a semantic match starts.
    """
    offsets, pieces = _pieces(page.body)
    matcher = _Matcher(evidence)
    best = matcher.best(pieces, _MOST_LINES)
    if best is None:
        texts = (page.title, page.summary, ", ".join(page.aliases), ", ".join(page.tags))
        fields = [" ".join(text.split()) for text in texts]
        if (field := matcher.best(fields, len(fields))) is not None:
            return Place(page.line_of(_FIELDS[field]), None, _excerpt(fields[field], matcher))
        onward = range(bisect_left(offsets, passage or 0), len(pieces))
        best = next((place for place in onward if words.split(pieces[place])), None)
    if best is None:
        return Place(1, None, _excerpt(page.summary or page.title, matcher))
    line = page.body_line + offsets[best]
    heading = next((heading.text for heading in reversed(page.headings) if heading.line <= line), None)
    return Place(line, heading, _excerpt(pieces[best], matcher))


def _pieces(body: str) -> tuple[list[int], list[str]]:
    """Split a body into lines, with their offsets. A very long line comes as overlapping pieces."""
    offsets, pieces = [], []
    for offset, line in enumerate(body.split("\n")):
        for start in range(0, len(line), _PIECE):
            offsets.append(offset)
            pieces.append((_ELLIPSIS if start else "") + line[start : start + _PIECE + 2 * LONGEST])
    return offsets, pieces


class _Matcher:
    """Finds the text that holds the most evidence. It filters by substring, and stems only what is left."""

    def __init__(self, evidence: list[Evidence]) -> None:
        self.worths = [(each.clue, each.clue.weight * each.rarity) for each in evidence]
        self.stems: dict[str, str] = {}
        self._learn({word for clue, _ in self.worths for word in words.split(clue.text)})
        self.roots = dict.fromkeys(map(_root, self.stems.values()), 0.0)
        self.needles: list[tuple[str, float]] = []
        for clue, worth in self.worths:
            stems = [self.stems[word] for word in words.split(clue.text)]
            self.roots[max(map(_root, stems), key=len)] += worth
            if clue.kind != "as typed":
                self.needles.append((f" {' '.join(stems)}{'' if clue.kind == 'prefix' else ' '}", worth))

    def best(self, texts: list[str], most: int) -> int | None:
        folded = words.fold("\n".join(texts)).split("\n")
        promise: dict[int, float] = {}
        for root, worth in self.roots.items():
            for place in [place for place, text in enumerate(folded) if worth and root in text]:
                promise[place] = promise.get(place, 0) + worth
        places = sorted(sorted(promise, key=lambda place: (-promise[place], place))[:most])
        split = {n: words.split(f"{texts[n]} {words.camel_case_parts(texts[n])}") for n in places}
        roots = tuple(self.roots)
        self._learn({word for word in set().union(*split.values()) if word.startswith(roots)})
        worths = {place: self._worth(texts[place], split[place]) for place in places}
        return max((place for place in places if worths[place]), key=worths.__getitem__, default=None)

    def _worth(self, text: str, its_words: list[str]) -> float:
        stemmed = f" {' '.join(map(self.stems.get, its_words, its_words))} "
        typed = (
            w for clue, w in self.worths if clue.kind == "as typed" and words.holds_as_typed(text, clue.text)
        )
        return sum(worth for needle, worth in self.needles if needle in stemmed) + sum(typed)

    def _learn(self, met: set[str]) -> None:
        if new := list(met - self.stems.keys()):
            self.stems.update(zip(new, words.stems(new), strict=True))


def _excerpt(line: str, matcher: _Matcher) -> str:
    line = " ".join(line.split())
    if len(line) <= LONGEST:
        return line
    windows = [_window(line, start) for start in _starts(line)]
    return windows[matcher.best(windows, _MOST_WINDOWS) or 0]


def _root(stem: str) -> str:
    """Return what every form of a word starts with: `retry` has the stem `retri`, and `filing` has `file`."""
    return stem[:-1] if len(stem) > 2 and stem[-1] in "eil" else stem


def _starts(line: str) -> Iterator[int]:
    """Yield where an excerpt may begin: at the line's start, then at sentences, then between any words."""
    yield 0
    yield from (end.end() for end in re.finditer(r"[.!?] |[。！？](?=.)", line))
    for start in range(_STRIDE, len(line) - LONGEST + 2 * _STRIDE, _STRIDE):
        yield line.find(" ", start, start + _STRIDE // 2) + 1 or start


def _window(line: str, start: int) -> str:
    text = (_ELLIPSIS if start else "") + line[start : start + LONGEST + 1]
    if len(text) <= LONGEST:
        return text
    space = text.rfind(" ", LONGEST - _STRIDE // 2, LONGEST)
    return text[: space if space > 0 else LONGEST - 1] + _ELLIPSIS
