"""Split a page at its frontmatter, and read the values and links in it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kmd.text.yaml_errors import paste_error
from kmd.text.yaml_reader import ConflictError, Document, Literal, Place, YamlError, read_yaml
from kmd.vault import markdown
from kmd.vault.page import CHAIN_FIELDS, NAME, REFERENCE_FIELDS, Flaw, Link

NAME_KEYS = ("title", "aliases")  # a page's own names are text, whatever brackets they hold

_OPENER = re.compile(r"---[ \t]*\r?\n")
_CLOSER = re.compile(r"\n---+[ \t]*(?:\r?\n|\Z)")
_KEY = r"[ \t]*+\r?\n\s*+(?:[\w-]+:\s|\{\s*\")"
_TITLED = r"[ \t]*+\r?\n(?:[\w -].*\n){0,20}?title:\s"
# How a file starts when its frontmatter is not where it must be. The match ends on the line to report.
_MISPLACED = (
    (rf"(?=---{_KEY})", "the frontmatter is never closed; add a `---` line below it"),
    (rf"(?=-{{4,}}+{_KEY})", "the frontmatter opens with too many dashes; write `---`"),
    (
        rf"[\s\u200b\ufeff]++(?=-{{3,}}+{_KEY})",
        "blank lines or spaces above `---` hide the frontmatter; make `---` the first line",
    ),
    (
        rf"\s*+(?=(?:```|~~~)[`~\w]*+(?:\s++---)?{_TITLED})",
        "the frontmatter is inside a Markdown fence; take it out, and put it between `---` lines",
    ),
    (rf"(?=-?[\u2013\u2014][\u2013\u2014-]*+{_KEY})", "an editor turned `---` into a dash; retype both"),
    (
        rf"(?:[^`~\n].*+\n|\n){{1,3}}?(?=---{_TITLED})",
        "the text above `---` hides the frontmatter; make `---` the first line",
    ),
)
_CUT_SHORT = r"""(?m)^(title|summary):((?: ++[^\s"'|>\[{#].*?)? #[^\s#].*)"""
_HASHTAG = r"(?m)^tags:(?: ++[^\s#\[\"'][^#\n]*? |(?:.*+\n *+-)+? ++)#[^\s#]"


class Frontmatter(NamedTuple):
    document: Document  # its value is a mapping, empty if there is none or it is invalid
    body_start: int
    flaw: Flaw | None = None


def block_span(text: str) -> tuple[int, int, int] | None:
    """Find where the YAML starts and ends, and where the body starts. `text` has no byte-order mark."""
    opener = _OPENER.match(text)
    closer = opener and _CLOSER.search(text, opener.end() - 1)
    return (opener.end(), closer.start() + 1, closer.end()) if opener and closer else None


def read_frontmatter(text: str) -> Frontmatter:
    nothing = Document({}, {})
    if not (span := block_span(text)):
        return Frontmatter(nothing, 0, _misplaced(text))
    start, end, body_start = span
    block = text[start:end]
    try:
        document = read_yaml(block, first_line=2)
    except YamlError as error:
        rule = "merge-conflict" if isinstance(error, ConflictError) else "frontmatter-parse"
        return Frontmatter(nothing, body_start, Flaw(rule, error.line, str(error)))
    if isinstance(document.value, dict):
        return Frontmatter(document, body_start, _cut_short(block) if " #" in block else None)
    if document.value is None:
        return Frontmatter(nothing, body_start)
    advice = "write each as `key: value`, with a space after the colon"
    line, problem, remedy = paste_error(block) or (0, "the frontmatter has no keys", advice)
    return Frontmatter(nothing, 0, Flaw("frontmatter-unread", line + 2, f"{problem}; {remedy}"))


def _cut_short(block: str) -> Flaw | None:
    """Report text that a `#` turns into a comment: `title: Fix #12` is valid YAML, for the title "Fix"."""
    if found := re.search(_CUT_SHORT, block):
        problem = f"cuts the {found[1]} short; put the {found[1]} in double quotes"
    elif found := re.search(_HASHTAG, block):
        problem = "hides a tag; write tags with no `#`"
    else:
        return None
    line = block.count("\n", 0, found.end()) + 2
    return Flaw("frontmatter-unread", line, f"`#` starts a comment, which {problem}")


def _misplaced(text: str) -> Flaw | None:
    if text.startswith("<<<<<<< "):
        return Flaw("merge-conflict", 1, "git conflict markers; finish the merge")
    for pattern, problem in _MISPLACED:
        if found := re.match(pattern, text):
            return Flaw("frontmatter-position", found[0].count("\n") + 1, problem)
    return None


def property_links(document: Document) -> Iterator[Link]:
    for key, value in document.value.items():
        if key in REFERENCE_FIELDS:
            yield from _references(document, key, value)
        elif value and (type(value) is not str or "[" in value) and key not in NAME_KEYS:
            for place, text in texts_in(value, (key,)):
                if "[[" in text or "](" in text:
                    yield from _links_in(text, key, _line(document, place))


def _references(document: Document, key: str, value: Any) -> Iterator[Link]:
    for place, text in texts_in(value, (key,)):
        line = _line(document, place)
        is_listed = key in CHAIN_FIELDS and all(isinstance(step, int) for step in place[1:])
        plain = type(text) is str and (is_listed or place == ("parent",))
        if "[" in text and (links := _links_in(text, key, line)):
            yield from (link._replace(plain=plain) for link in links)
        elif text.strip():
            yield Link(text.strip(), "", line, NAME, key, plain)


class Unquoted(str):
    """A wikilink without quotes, which YAML takes for a list within a list."""

    __slots__ = ()


def texts_in(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    """Yield every text within a value, with the place of the scalar that holds it."""
    match value:
        case str():
            yield place, value
        case [[str() as target]] if not isinstance(target, Literal):
            yield (*place, 0, 0), Unquoted(f"[[{target}]]")
        case list():
            for position, item in enumerate(value):
                yield from texts_in(item, (*place, position))
        case dict():
            for key, item in value.items():
                yield from texts_in(item, (*place, key))


def _links_in(text: str, key: str, line: int) -> list[Link]:
    links = markdown.scan(text.strip()).links
    return [Link(link.target, link.fragment, line, link.style, key) for link in links]


def _line(document: Document, place: Place) -> int:
    return document.lines.get(place) or document.lines[place[:1]]
