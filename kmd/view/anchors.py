"""Name the headings and blocks of a page, and find the one that a link means."""

import re
from collections import Counter
from collections.abc import Sequence

from markdown_it.token import Token

from kmd.vault import paths
from kmd.vault.markdown import without_comments
from kmd.vault.page import WIKILINK, Heading, Link, Page
from kmd.vault.resolve import anchor_key


def heading_names(headings: Sequence[Heading]) -> dict[int, str]:
    """Give each heading, by its line, a name that no other has."""
    names, uses = {}, Counter[str]()
    for heading in headings:
        key = anchor_key(without_comments(heading.text)) or "section"
        uses[key] += 1
        names[heading.line] = key if uses[key] == 1 else f"{key}-{uses[key]}"
    return names


def anchor_for(link: Link, target: Page) -> str:
    """Return the name of the place that a link means. It is empty for the page as a whole."""
    heading = None if link.fragment.startswith("^") else _heading_for(link, target.headings)
    if heading is None:
        return anchor_key(link.fragment.rpartition("#")[2])
    if heading is target.headings[0] and (heading.level, heading.text) == (1, target.title):
        return ""
    return heading_names(target.headings)[heading.line]


def _heading_for(link: Link, headings: list[Heading]) -> Heading | None:
    # The `#` of a heading such as `C#` parts no path.
    if exact := [it for it in headings if paths.folded(it.text) == paths.folded(link.fragment)]:
        return exact[0]
    parts = [part for part in link.fragment.split("#") if part]
    if found := parts and (_under(headings, parts) or _under(headings, parts[-1:])):
        return found
    # On the web, the second heading of a name is `name-1`.
    if link.style != WIKILINK and (numbered := re.fullmatch(r"(.*)-([0-9]{1,6})", link.fragment)):
        namesakes = [it for it in headings if anchor_key(it.text) == anchor_key(numbered[1])]
        return next(iter(namesakes[int(numbered[2]) :]), None)
    return None


def _under(headings: list[Heading], parts: list[str]) -> Heading | None:
    """Follow a path of headings. Of those that `validate` accepts, one with the same punctuation wins."""
    key, spelling = anchor_key(parts[0]), paths.folded(parts[0].strip())
    matches = [at for at, heading in enumerate(headings) if anchor_key(heading.text) == key]
    for at in sorted(matches, key=lambda at: paths.folded(headings[at].text) != spelling):
        if len(parts) == 1:
            return headings[at]
        ends = (end for end in range(at + 1, len(headings)) if headings[end].level <= headings[at].level)
        if found := _under(headings[at + 1 : next(ends, None)], parts[1:]):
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
