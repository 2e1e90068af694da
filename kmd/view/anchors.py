"""Name the headings and blocks of a page, and find the one that a link means."""

import re
from collections import defaultdict
from math import inf

from markdown_it.token import Token

from kmd.vault import paths
from kmd.vault.page import WIKILINK, Heading, Link, Page
from kmd.vault.prose import without_comments
from kmd.vault.resolve import anchor_key


class Anchors:
    """A page's headings, each with a name that no other has."""

    def __init__(self, page: Page) -> None:
        self._title, self._headings = page.title, page.headings
        self._by_spelling: dict[str, Heading] = {}
        self._by_key = defaultdict[str, list[Heading]](list)
        self._ends: dict[Heading, int] = {}  # the line of the heading that ends each one's section
        self.names: dict[int, str] = {}  # by line
        above: list[Heading] = []
        for heading in page.headings:
            text = without_comments(heading.text).strip()
            self._by_spelling.setdefault(paths.folded(text), heading)
            namesakes = self._by_key[key := anchor_key(text)]
            namesakes.append(heading)
            self.names[heading.line] = key if key and len(namesakes) == 1 else f"{key}-{len(namesakes)}"
            while above and above[-1].level >= heading.level:
                self._ends[above.pop()] = heading.line
            above.append(heading)

    def meant_by(self, link: Link) -> str:
        """Return the name of the place that a link means. It is empty for the page as a whole."""
        heading = None if link.fragment.startswith("^") else self._heading_for(link)
        if heading is None:
            return anchor_key(link.fragment.rpartition("#")[2])
        is_title = heading is self._headings[0] and (heading.level, heading.text) == (1, self._title)
        return "" if is_title else self.names[heading.line]

    def _heading_for(self, link: Link) -> Heading | None:
        # The `#` of a heading such as `C#` separates nothing.
        if exact := self._by_spelling.get(paths.folded(link.fragment)):
            return exact
        parts = [part for part in link.fragment.split("#") if part]
        if found := parts and (self._along(parts) or self._along(parts[-1:])):
            return found
        # On the web, the second heading of a name is `name-1`.
        if link.style != WIKILINK and (numbered := re.fullmatch(r"(.*)-([0-9]{1,6})", link.fragment)):
            return next(iter(self._by_key[anchor_key(numbered[1])][int(numbered[2]) :]), None)
        return None

    def _along(self, parts: list[str], start: int = 0, end: float = inf) -> Heading | None:
        """Follow a path of headings. Of those that `validate` accepts, one with the same punctuation wins."""
        spelling = paths.folded(parts[0].strip())
        matches = [it for it in self._by_key[anchor_key(parts[0])] if start < it.line < end]
        for heading in sorted(matches, key=lambda it: paths.folded(it.text) != spelling):
            if len(parts) == 1:
                return heading
            if found := self._along(parts[1:], heading.line, self._ends.get(heading, inf)):
                return found
        return None


def name_blocks(tokens: list[Token]) -> None:
    """Move each `^id` to the block that it names. One that stands alone names the block above it."""
    opened: list[Token] = []
    above: dict[int, Token] = {}  # by level, the last block that is complete
    for token in tokens:
        if token.nesting > 0:
            opened.append(token)
            above.pop(len(opened), None)
        elif token.nesting < 0:
            block = opened.pop()
            above[len(opened)] = block
        elif token.type != "inline":
            above[len(opened)] = token
        elif token.children and opened and token.children[-1].type == "block_id":
            is_alone = len(token.children) == 1
            block = _named_block(opened, above.get(len(opened) - 1) if is_alone else None)
            if "data-anchor" not in block.attrs:
                block.attrs["data-anchor"] = anchor_key(token.children.pop().content)
                if is_alone and opened[-1].tag == "td" and len(opened) - 1 not in above:
                    opened[-2].attrs["class"] = "id-row"  # right under a table, it is read as one more row


def _named_block(opened: list[Token], above: Token | None) -> Token:
    if opened[-1].tag in ("td", "th"):
        return opened[-4]
    if above and not above.hidden:
        return above
    is_within = len(opened) > 1 and opened[-2].type in ("list_item_open", "blockquote_open")
    return opened[-2] if is_within or opened[-1].hidden else opened[-1]
