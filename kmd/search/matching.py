"""Find a query's clues in short texts, by the same stems as the index, or by runs of letters."""

from collections.abc import Iterator

from kmd.search.query import Clue
from kmd.text import words

_BREAK = "\0"
_RUN = 4  # letters
_COMPOUND = 5  # letters from which a word outside English is also found within a longer one


class Matcher:
    """Stems only the words that start like a clue's, and each of those once."""

    def __init__(self, clues: list[Clue]) -> None:
        self._stems: dict[str, str] = {}
        self._learn({word for clue in clues for word in words.split(clue.text)})
        self._roots = tuple({_root(stem) for stem in self._stems.values()})
        self._needles = {clue: self._needle(clue) for clue in clues}

    def find(self, texts: list[str]) -> dict[Clue, set[int]]:
        """Map each clue to the numbers of the texts that hold it."""
        lines = [words.split(text) for text in texts]
        whole = _BREAK.join([text.replace(_BREAK, " ") for text in texts])
        if (parted := words.parted(whole)) != whole:
            for line, text, apart in zip(lines, texts, parted.split(_BREAK), strict=True):
                if len(apart) > len(text):
                    line.extend(words.split(apart))
        self._learn({word for word in set().union(*lines) if word.startswith(self._roots)})
        stemmed = " \n ".join(["", *(" ".join(map(self._stems.get, line, line)) for line in lines), ""])
        found = {}
        for clue, needle in self._needles.items():
            found[clue] = set(_lines_with(stemmed, needle))
            if clue.kind == "as typed":
                found[clue] = {n for n in found[clue] if words.holds_as_typed(texts[n], clue.text)}
        return found

    def _needle(self, clue: Clue) -> str:
        stems = " ".join(self._stems[word] for word in words.split(clue.text))
        if clue.kind != "prefix":
            return f" {stems} "
        return stems if clue.is_unstemmed and len(stems) >= _COMPOUND else f" {stems}"

    def _learn(self, met: set[str]) -> None:
        if new := list(met - self._stems.keys()):
            self._stems.update(zip(new, words.stems(new), strict=True))


def spaced(text: str) -> str:
    """Return a text's words, and the parts of its names, with a space on either side of each."""
    return f" {' '.join(words.split(f'{text} {words.camel_case_parts(text)}'))} "


def spelled(weights: dict[str, float], text: str) -> float:
    """Return the share of the words' runs of letters that a `spaced` text has, as parts of compounds do."""
    held = total = 0.0
    for word, weight in weights.items():
        padded = f" {word} "
        runs = [padded[start : start + _RUN] for start in range(max(1, len(padded) - _RUN + 1))]
        held += weight * sum(run in text for run in runs)
        total += weight * len(runs)
    return held / total


def _lines_with(text: str, needle: str) -> Iterator[int]:
    """Yield the lines that hold a needle. Each starts after a line break."""
    line, start = -1, 0
    while (place := text.find(needle, start)) >= 0:
        line += text.count("\n", start, place)
        yield line
        start = text.index("\n", place)


def _root(stem: str) -> str:
    """Return what every form of a word starts with: `retry` has the stem `retri`, and `filing` has `file`."""
    return stem[:-1] if len(stem) > 2 and stem[-1] in "eil" else stem
