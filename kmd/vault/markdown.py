"""Find the links, headings, tags and checkboxes in Obsidian's Markdown. Offsets are bytes."""

import re
from array import array
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from kmd.vault.page import ANY_ANCHOR, MARKDOWN, WIKILINK, Heading, Link, Task

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES
_PARSER, _STOCK_PARSER = Markdown(options=_OPTIONS), Markdown(options=_OPTIONS | Options.ENABLE_MATH)

# What is not prose is overwritten in a copy of the text, so that no pattern below can match inside it.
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
_HTML_LINK = rb"""(?ix) <(?:(a)|img) (?: \s++[\w:.-]++ (?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))? )*?
    \s++(?(1)href|src)= ("[^"<]*+"|'[^'<]*+') (?=[^<]*?>)"""

WIKILINK_PATTERN = re.compile(rb"\[\[([^\[\]\n|]++)(?:\|((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+))?\]\]")
# `[label]: #anchor` defines a link, and `{ #anchor }` or `{: #anchor }` an anchor.
# `<template #slot>` is Vue's.
_TAG = re.compile(rb"#(?<!\S#)(?<![\]{]: #)(?<!\{ #)([\w/\x80-\xff-]++)(?!>|=\"|://)")
_BLOCK_ID = re.compile(rb"\^[A-Za-z0-9-]++(?=[ \t|]*+\r?$)", re.MULTILINE)
# Each of these patterns is tried only on a text that holds its key.
_IDS = {
    b"id=": rb"""<\w[^<>]*?\sid=["']?((?<=["'])[^"'\n]+|[\w-]+)""",
    b"name=": rb"""<\w[^<>]*?\sname=["']?((?<=["'])[^"'\n]+|[\w-]+)""",
    b"{": rb"\{(?::|/\*)? ?(?:\.[\w-]++ )*+#([\w-]+)",
}
_TASK = rb"(?m)\[(?<=^[-*+] \[)([ xX])\] +(\S[^\r\n]*)"
# MkDocs' snippets and generated references; Liquid, Hugo, mdBook and VitePress; MDX's partials.
_INCLUDES = {
    b"8<-": rb"-8<-",
    b"::: ": rb"(?m)::: (?<=^::: )(?!tip|note|info|warning|danger|details)[\w.-]++\r?$",
    b"{": rb"\{(?:\{?[%<#]-? *+(?:include|readfile)|![^!\n]++!\})",
    b"@include": rb"<!-- *+@include",
    b"import ": rb"""(?m)import (?<=^import ).*\.mdx?['"]""",
}
_CONFLICT = rb"(?m)^<{7} "
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_BACKSLASH = ord("\\")

LineAt = Callable[[int], int]


class Scan(NamedTuple):
    links: list[Link]
    headings: list[Heading]
    anchors: list[str]
    tags: list[str]
    visible: bytearray  # the text with all but its prose overwritten


def scan(text: str, first_line: int = 1, first_byte: int = 0, *, library: bool = False) -> Scan:
    """With `library`, also read what site generators add to Markdown."""
    source = text.encode()
    disguised = _disguised(_with_admonitions_as_lists(text) if library else text)
    visible, destinations, spans = _parse(disguised, source)
    anchors = []
    if b"<" in source:
        destinations = sorted([*destinations, *_html_links(source, visible)])
    for pattern in (pattern for sign, pattern in _IDS.items() if sign in source):
        anchors += [it[1].decode() for it in re.finditer(pattern, source) if visible[it.start()] > MATH[0]]
    for pattern in (pattern for sign, pattern in _INCLUDES.items() if library and sign in source):
        anchors += {ANY_ANCHOR for it in re.finditer(pattern, source) if visible[it.start()] != CODE[0]}

    line_at = _line_counter(source, first_line)
    headings = []
    for start, end, level, words in spans:
        if words.endswith("}"):
            words = re.sub(r" \{(?::|/\*)? ?[#.][^{}]*+\}$", "", words)
        if visible[start] != COMMENT[0]:
            headings.append(Heading(words, level, line_at(start)))
            written = source[start:end].decode().strip("#=- \t\r\n")
            anchors += [words] if written == words else [words, written]
    if b"^" in visible:
        anchors += [block.decode() for block in _BLOCK_ID.findall(visible)]

    starts = {start for start, _, _ in destinations}
    if library:  # with `[1]: https://…` below, `[[1]]` is a citation in brackets
        starts |= {start - 1 for start, _, address in destinations if _EXTERNAL.match(address)}
    links = _wikilinks(source, visible, starts, _line_counter(source, first_line), first_byte)
    if library:
        links = [link for link in links if link.target.strip("_").lower() != "toc"]
    # Other tools can read a wikilink differently only after a dollar, a disguise or a stray backtick.
    head = source[: links[-1].end - first_byte] if links else b""
    if head and (b"$" in head or b"`" in visible or not disguised.encode().startswith(head)):
        prose = _stock_prose(text, source)
        links = [
            link if prose[link.start - first_byte] == ord("[") else link._replace(plain=False)
            for link in links
        ]
    if destinations:
        links += _markdown_links(destinations, visible, _line_counter(source, first_line), first_byte)
        links.sort(key=attrgetter("start"))
    return Scan(links, headings, anchors, _tags(visible), visible)


def tasks(text: str, scanned: Scan, first_line: int) -> list[Task]:
    source = text.encode()
    line_at = _line_counter(source, first_line)
    sections = [heading for heading in reversed(scanned.headings) if heading.level <= 2]
    found, section = [], ""
    for box in re.finditer(_TASK, scanned.visible):
        line = line_at(box.start())
        while sections and sections[-1].line < line:
            section = sections.pop().text
        found.append(Task(source[box.start(2) : box.end(2)].decode(errors="ignore"), box[1] != b" ", section))
    return found


def conflict_line(text: str, scanned: Scan, first_line: int) -> int | None:
    """Find the line of a git conflict marker that is not in a code block."""
    if ">" in text and "\n>>>>>>> " in text and (marker := re.search(_CONFLICT, scanned.visible)):
        return first_line + text.encode().count(b"\n", 0, marker.start())
    return None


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
        return _parse(_disguised(text), text.encode())[0]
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


def _with_admonitions_as_lists(text: str) -> str:
    """Turn MkDocs' `!!! note` and `=== "Tab"` into list items, so that what is indented below is not code."""
    if "!!! " not in text and "???" not in text and '= "' not in text:
        return text
    opener = r'(?m)^( *+)(?:!!! |\?\?\?\+? |===[+!]{0,2} (?="))'
    return re.sub(opener, lambda found: f"{found[1]}-   ".ljust(len(found[0]), "x"), text)


def _disguised(text: str) -> str:
    return with_pipes_disguised(re.sub(_HTML_BLOCK, rf"\1{_ANGLE}", f"\n{text}")[1:] if "<" in text else text)


def _parse(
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


def _stock_prose(text: str, source: bytes) -> bytes:
    """Mask all that other tools may take for code or math, such as text between any two backticks."""
    prose = bytes(_parse(text, source, _STOCK_PARSER)[0])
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
        if _is_escaped(visible, start) or (written == b"$$" and not starts_line):
            continue
        closer, mark = _BLOCKS.get(written) or (b"</%s>" % opener[1], PREFORMATTED)
        end = -1 if closer in never_closed else visible.find(closer, position)
        if end < 0:
            never_closed.add(closer)
            if not (mark == COMMENT and starts_line):
                continue
        position = len(visible) if end < 0 else end + len(closer)
        visible[start:position] = mark * (position - start)


def _html_links(source: bytes, visible: bytearray) -> Iterator[tuple[int, int, str]]:
    """Find `<a href>` and `<img src>`, also within `<pre>`. A span ends at the address's closing quote."""
    for found in re.finditer(_HTML_LINK, source):
        if visible[found.start()] > MATH[0] and not _is_escaped(visible, found.start()):
            from html import unescape

            visible[found.start()] = ord("<")
            yield found.start(), found.end(), unescape(found[2][1:-1].decode())


def _wikilinks(
    source: bytes, visible: bytearray, markdown_starts: set[int], line_at: LineAt, first_byte: int
) -> list[Link]:
    links = []
    for found in WIKILINK_PATTERN.finditer(visible):
        start, end = found.span()
        if start in markdown_starts or (visible[start - 1] == _BACKSLASH and _is_escaped(visible, start)):
            continue
        target, label = source[start + 2 : found.end(1)].decode(), found[2]
        target, fragment = split_fragment(target if label is None else target.removesuffix("\\"))
        if "\n" not in target and (target or fragment) and not fragment.startswith(("#", "^^")):
            plain = label is None or (bool(label) and b"]" not in label)
            span = start + first_byte, end + first_byte
            links.append(Link(target, fragment, line_at(start), WIKILINK, "", plain, *span))
    return links


def split_fragment(written: str) -> tuple[str, str]:
    target, _, fragment = written.partition("#")
    if "^" in target:
        target, caret, block = target.partition("^")
        fragment = caret + block
    return target.strip(), fragment.strip()


def _markdown_links(
    destinations: list[tuple[int, int, str]], visible: bytearray, line_at: LineAt, first_byte: int
) -> Iterator[Link]:
    for start, end, destination in destinations:
        if visible[start] in b"[!<" and (link := link_to(destination)):
            yield Link(*link[:2], line_at(start), MARKDOWN, "", False, start + first_byte, end + first_byte)


def link_to(destination: str) -> Link | None:
    """Read a Markdown or HTML link's destination. Return None if it lies outside the vault, as a URL does."""
    if not destination.strip("#") or _EXTERNAL.match(destination):
        return None
    address, _, fragment = destination.partition("#")
    return Link(_decoded(address.partition("?")[0]), _decoded(fragment), 0, MARKDOWN)


def _decoded(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text)


def _tags(visible: bytearray) -> list[str]:
    tags = (
        re.split("[\u00a0-\u00bf\u2000-\u206f\u3000-\u303f\uff01-\uff20]", tag.decode())[0]
        for tag in _TAG.findall(visible)
    )
    return [tag.rstrip("/") for tag in tags if tag.strip("0123456789/-")]


def _is_escaped(text: bytearray, position: int) -> bool:
    start = position
    while start and text[start - 1] == _BACKSLASH:
        start -= 1
    return (position - start) % 2 == 1


def _line_counter(source: bytes, line: int) -> LineAt:
    """Return a function from offset to line. Offsets must rise, so that every byte is counted once."""
    counted = 0

    def line_at(offset: int) -> int:
        nonlocal line, counted
        line += source.count(b"\n", counted, offset)
        counted = offset
        return line

    return line_at
