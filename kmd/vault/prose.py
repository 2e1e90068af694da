"""Tell prose from comments, code and math, in one pass of the Markdown parser. Offsets are bytes."""

import re
from array import array
from collections.abc import Iterator
from typing import Any

from pyromark import Markdown, Options

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES
_PARSER, _STOCK_PARSER = Markdown(options=_OPTIONS), Markdown(options=_OPTIONS | Options.ENABLE_MATH)

# What is not prose is overwritten in a copy of the text, so that no pattern can match inside it.
COMMENT, CODE, MATH, PREFORMATTED = b"\0", b"\1", b"\2", b"\3"
_OPENER = re.compile(rb"%%|<!--|\$\$|<(pre|code|script|style)[ >]")
_BLOCKS = {b"%%": (b"%%", COMMENT), b"<!--": (b"-->", COMMENT), b"$$": (b"$$", MATH)}
_MATH = rb"""(?x) \\. | \[\[[^\[\]\n]*+\]\] | \]\([^\s)]*+  # no math starts in an escape or a link's target
    | ( \$\$ (?: [^$\n\x01] | \$(?!\$) | \n(?![ \t>]*+(?:\r?\n|[-*+|][ ])) )++ \$\$
      | (?<![\w/=])\$(?=\S) (?: \\. | \](?!\() | [^$\n\x01`\]\\] )++ (?<=\S)\$
        (?![\w{(@]|\.\d) )  # that `$` would start a price or a shell variable
"""
# As in the view, Markdown is read under an HTML tag, so the `<` that would open an HTML block is disguised.
_HTML_BLOCK = r"""(?x) (\n (?<!\][:(]\n) (?<!\][:(]\r\n)  # a link's <destination> may start a line
    [ \t>*+\d.)-]*+ (?:\[\^[^\]\n]*+\]:[ ]*+)?) < (?!/?(?:pre|script|style)[ >])
    (?= \? | ![A-Z\[] | /?[A-Za-z][\w-]*+[\s/>] | !--[^<]*?-->.*\[ )"""
_ANGLE, PIPE = "\x05", "\x06"
# The parser needs 70 bytes for each bracket. Where none can mean anything to it, a large text's pairs are
# swapped for rare marks that are punctuation too, and two bytes long.
_LARGE, _OPEN, _CLOSE = 100_000, "\u055a", "\u055b"
_NEED_BRACKETS = ("](", "]:", "<![", "\\[[", "\\]]", _OPEN, _CLOSE)
BACKSLASH = ord("\\")


def without_comments(text: str) -> str:
    """Remove the comments, and close the gaps that they leave."""
    if "%%" not in text and "<!--" not in text:
        return text
    source = text.encode()
    parts = re.finditer(rb"[^\0]+", masked(text))
    kept = b"".join(source[part.start() : part.end()] for part in parts).decode()
    return text if kept == text else re.sub(r"\n(\s*\n)+", "\n\n", kept)


def with_comments_blanked(text: str) -> str:
    """Remove the comments, but for their line breaks, so that each line keeps its number."""
    source = bytearray(text.encode())
    for comment in re.finditer(rb"\0+", masked(text)):
        source[comment.start() : comment.end()] = re.sub(rb"[^\n]", COMMENT, source[slice(*comment.span())])
    return source.replace(COMMENT, b"").decode()


def masked(text: str) -> bytearray:
    """Return the text's bytes, with comments, code, math and preformatted HTML overwritten by their marks."""
    if any(sign in text for sign in ("`", "~~~", "$", "    ", "\t")):  # code and math need one of these
        return parse(with_disguises(text), text.encode())[0]
    visible = bytearray(text.encode())
    _hide_blocks(visible)
    return visible


def with_pipes_disguised(text: str) -> str:
    """Replace each `|` in a wikilink with `PIPE`, so that it ends no table cell."""
    if "[[" not in text or not re.search(r"-:? *\|", text):
        return text
    return re.sub(
        r"\[\[[^\[\]\n|]++\|[^\[\]\n]*+\]\]", lambda link: re.sub(r"(?<!\\)\|", PIPE, link[0]), text
    )


def with_admonitions_as_lists(text: str) -> str:
    """Turn MkDocs' `!!! note` and `=== "Tab"` into list items, so that what is indented below is not code."""
    if "!!! " not in text and "???" not in text and '= "' not in text:
        return text
    opener = r'(?m)^( *+)(?:!!! |\?\?\?\+? |===[+!]{0,2} (?="))'
    return re.sub(opener, lambda found: f"{found[1]}-   ".ljust(len(found[0]), "x"), text)


def with_disguises(text: str) -> str:
    return with_pipes_disguised(re.sub(_HTML_BLOCK, rf"\1{_ANGLE}", f"\n{text}")[1:] if "<" in text else text)


def parse(
    text: str, source: bytes, parser: Markdown = _PARSER
) -> tuple[bytearray, list[tuple[int, int, str]], Iterator[tuple[int, int, int, str]]]:
    """Return the masked text, the Markdown links' destinations and the headings."""
    visible = bytearray(source)
    destinations, headings, surplus_cells, cell_end = [], [], [], 0
    spans = array("I")  # each heading's start, end and level, packed, as the parser's own memory is in use
    has_stand_ins = len(text) > _LARGE and not any(sign in text for sign in _NEED_BRACKETS)
    if has_stand_ins:
        text = text.replace("[[", _OPEN).replace("]]", _CLOSE)
    words: list[str] | None = None
    images: list[int] = []  # how many words came before each image that is open
    events: Any = parser.events_with_range(text, merge_text=True)
    for event, span in events:
        if "Text" in event:
            if words is not None:
                words.append(event["Text"].replace(_ANGLE, "<").replace(PIPE, "|"))
        elif "Start" in event:
            tag = event["Start"]
            if type(tag) is str:
                continue
            if "Heading" in tag:
                words = []
            elif "CodeBlock" in tag:
                visible[span["start"] : span["end"]] = CODE * (span["end"] - span["start"] - 1) + b"\n"
            elif (link := tag.get("Link") or tag.get("Image")) and link["link_type"] != "Email":
                destinations.append((span["start"], span["end"], link["dest_url"]))
                if words and "Image" in tag:
                    images.append(len(words))
        elif "End" in event:
            tag = event["End"]
            if tag == "TableCell":
                cell_end = span["end"]
            elif tag == "TableRow":
                surplus_cells.append((cell_end, span["end"] - 1))
            elif words and images and tag == "Image":
                del words[images.pop() :]  # a badge's text is no part of its heading
            elif words is not None and "Heading" in tag:
                spans.extend((span["start"], span["end"], int(tag["Heading"][1])))
                headings.append("".join(words).strip())
                words = None
        elif "Code" in event or "InlineMath" in event or "DisplayMath" in event:
            visible[span["start"] : span["end"]] = CODE * (span["end"] - span["start"])
            if words is not None:
                words += event.values()
        elif words is not None and "InlineHtml" not in event:
            words.append(" ")
    if parser is _PARSER and b"$" in visible:
        for start, end in [found.span() for found in re.finditer(_MATH, visible) if found[1]]:
            visible[start:end] = MATH * (end - start)
    _hide_blocks(visible)
    # No reader shows the cells past a table's last column.
    for start, end in surplus_cells:
        if end - start > 1:
            visible[start:end] = re.sub(rb"[^\0]", CODE, visible[start:end])
    if has_stand_ins:
        headings = [heading.replace(_OPEN, "[[").replace(_CLOSE, "]]") for heading in headings]
    numbers = iter(spans)
    return visible, destinations, zip(numbers, numbers, numbers, headings, strict=True)


def stock_prose(text: str, source: bytes) -> bytes:
    """Mask all that other tools may take for code or math, such as text between any two backticks."""
    prose = bytes(parse(text, source, _STOCK_PARSER)[0])
    if b"`" not in prose:
        return prose
    for pair in (rb"(?s)```.*?```", rb"`[^`]*`"):
        source = re.sub(pair, lambda code: CODE * len(code[0]), source)
    return bytes(map(min, prose, source))


def _hide_blocks(visible: bytearray) -> None:
    """Mask what can hold blank lines: comments, `$$` blocks, and tags such as `<pre>`."""
    if not (b"%" in visible or b"<" in visible or b"$" in visible):
        return
    position = 0
    never_closed = set()
    while opener := _OPENER.search(visible, position):
        start, position, written = opener.start(), opener.end(), bytes(opener[0])
        starts_line = start == 0 or visible[start - 1] == ord("\n")
        if is_escaped(visible, start) or (written == b"$$" and not starts_line):
            continue
        closer, mark = _BLOCKS.get(written) or (b"</%s>" % opener[1], PREFORMATTED)
        end = -1 if closer in never_closed else visible.find(closer, position)
        if end < 0:
            never_closed.add(closer)
            if not (mark == COMMENT and starts_line):
                continue
        position = len(visible) if end < 0 else end + len(closer)
        visible[start:position] = mark * (position - start)


def is_escaped(text: bytearray, position: int) -> bool:
    start = position
    while start and text[start - 1] == BACKSLASH:
        start -= 1
    return (position - start) % 2 == 1
