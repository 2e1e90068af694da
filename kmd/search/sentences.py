"""Cut a page's body into sentences. A heading, list item, table row or line of code counts as one."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice, pairwise, takewhile

from kmd.vault.page import Heading, Page

_LONGEST = 300
_MOST_ANNOUNCED = 40  # sentences
_MOST = 200_000  # headings, and ends of sentences. Each costs memory, so the rest is cut by length alone.
# A full stop, unless it ends an initial or a small number; or a line's end, unless the line was only wrapped.
_END = re.compile(
    r"""[.!?。！？\n](?:
        (?<=[.!?])(?<!\b\w\.)(?<!\b\d\d\.)(?<!\b[A-Z][a-z]\.)["'”»)*]*[ \t\r\n](?![a-z])
        | (?<=[。！？])
        | (?<=\n)(?:(?<![^\n]{48}[^\n|;{]\n)|(?=[ \t]*+(?:[-*+] |\d+[.)] |[|\#\r\n]|```|~~~)))
    )\s*""",
    re.VERBOSE,
)
_FENCES = ("```", "~~~")
_ITEM = re.compile(r"[-*+] |\d+[.)] |\|")  # of a list or a table
# What opens a site generator's box, as `!!! note` does, or an HTML tag by itself.
_BARE_MARKUP = re.compile(r"(?:(?:!!!|\?\?\?\+?|:::+) ?[\w-]+|> \[!\w+\]|</?[a-z]+(?: [^<>]*)?>)\s*")


class Sentences:
    def __init__(self, page: Page) -> None:
        self._page = page
        body = page.body
        self._lines = array("I", accumulate((len(line) + 1 for line in body.split("\n")), initial=0))
        self.titles = page.headings[:_MOST]
        rows = [heading.line - page.body_line for heading in self.titles]
        self._headings = [self._lines[row] for row in rows]
        cuts = {0, len(body), *self._headings, *(self._lines[row + 1] for row in rows)}
        cuts.update(end.end() for end in islice(_END.finditer(body), _MOST))
        spans = [span for start, end in pairwise(sorted(cuts)) for span in _shortened(body, start, end)]
        self._starts = [start for start, _ in spans]
        self.texts = [body[start:end] for start, end in spans]
        # For each sentence, the number of headings up to it. For each heading, its sentence.
        self.sections = [bisect_right(self._headings, start) for start in self._starts]
        self.headings = [bisect_right(self._starts, start) - 1 for start in self._headings]
        self.outline = self._outline()  # for each section, the headings over it and then its own

    @cached_property
    def fenced(self) -> set[int]:
        """The sentences that are within code fences."""
        fences = [n for n, text in enumerate(self.texts) if text.startswith(_FENCES)]
        return {n for first, last in zip(fences[::2], fences[1::2], strict=False) for n in range(first, last)}

    def is_under(self, number: int, other: int) -> bool:
        """Whether a sentence is in another's section, or in a subsection of it."""
        section, its_section = self.sections[other], self.sections[number]
        return section == its_section or bool(
            section and self.headings[section - 1] in self.outline[its_section]
        )

    def line(self, number: int) -> int:
        """Return the line of the file on which a sentence starts."""
        return self._page.body_line + bisect_right(self._lines, self._starts[number]) - 1

    def heading(self, number: int) -> Heading | None:
        section = bisect_right(self._page.headings, self.line(number), key=lambda heading: heading.line)
        return self._page.headings[section - 1] if section else None

    def at_line(self, offset: int) -> int:
        """Return the first sentence from a line of the body on."""
        return bisect_left(self._starts, self._lines[offset])

    def is_text(self, number: int) -> bool:
        """Whether a sentence says something: it is no heading, rule, fence or other bare markup."""
        text, section = self.texts[number], self.sections[number]
        is_heading = section and self._starts[number] < self._lines[self._row(section) + 1]
        is_markup = text.startswith(_FENCES) or _BARE_MARKUP.fullmatch(text)
        return not is_heading and not is_markup and any(map(str.isalnum, text))

    def text_from(self, number: int) -> int | None:
        """Return the first sentence from this one on that says something."""
        return next(filter(self.is_text, range(number, len(self.texts))), None)

    def text_under(self, number: int) -> int | None:
        """Return the first sentence from this one on that says something, in its section or a subsection."""
        under = takewhile(lambda n: self.is_under(n, number), range(number, len(self.texts)))
        return next(filter(self.is_text, under), None)

    def announced(self, number: int) -> list[int]:
        """List what a colon or a tab's label announces: each item's first sentence, or lines of code."""
        said = self.texts[number].rstrip(" \t\r\n*_")
        if not (said.endswith((":", "：")) or said.startswith('=== "')):
            return []
        last = min(number + _MOST_ANNOUNCED, len(self.texts))
        rest = [n for n in range(number + 1, last) if self.sections[n] == self.sections[number]]
        if (first := next(filter(self.is_text, rest), None)) is None:
            return []
        if self.texts[first - 1].startswith(_FENCES):
            block = takewhile(lambda n: not self.texts[n].startswith(_FENCES), range(first, rest[-1] + 1))
            return [*filter(self.is_text, block)]
        items = [first]
        if _ITEM.match(self.texts[first]):
            for n in range(first + 1, rest[-1] + 1):
                if _ITEM.match(self.texts[n]):
                    items.append(n)
                elif self.texts[n - 1].endswith(("\n\n", "\n\r\n")):
                    break
        return [*filter(self.is_text, items)]

    def runs_on(self, number: int) -> bool:
        """Whether the next sentence is of the same paragraph, or is what this one's colon announces."""
        text = self.texts[number]
        said = text.rstrip()
        is_same_section = self.sections[number + 1 : number + 2] == [self.sections[number]]
        return is_same_section and (text.count("\n", len(said)) < 2 or said.endswith(":"))

    def paragraph(self, number: int, reach: int) -> range:
        """Return the sentences of this one's paragraph, up to `reach` on either side."""
        first = last = number
        while first > max(0, number - reach) and self.runs_on(first - 1):
            first -= 1
        while last < number + reach and self.runs_on(last):
            last += 1
        return range(first, last + 1)

    def _outline(self) -> list[list[int]]:
        chains: list[list[int]] = [[]]
        levels: list[int] = []
        for heading, number in zip(self.titles, self.headings, strict=True):
            levels = [*(level for level in levels if level < heading.level), heading.level]
            chains.append([*chains[-1][: len(levels) - 1], number])
        return chains

    def _row(self, section: int) -> int:
        return self._page.headings[section - 1].line - self._page.body_line


def _shortened(body: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield a sentence's span, in pieces if it is too long for an excerpt."""
    end = min(end, len(body))
    while end - start > _LONGEST:
        middle = start + min(_LONGEST, (end - start) * 2 // 3)
        gaps = (body.rfind(gap, start + _LONGEST // 4, middle) + len(gap) for gap in ("; ", ", ", "，", " "))
        cut = next((place for place in gaps if place > start + 2), middle)
        yield start, cut
        start = cut
    if start < end:
        yield start, end
