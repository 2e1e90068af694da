"""Find the links, headings, tags and checkboxes in Obsidian's Markdown. Offsets are bytes."""

import re
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

from kmd.vault.page import ANY_ANCHOR, MARKDOWN, WIKILINK, Heading, Link, Task
from kmd.vault.prose import (
    BACKSLASH,
    CODE,
    COMMENT,
    MATH,
    is_escaped,
    parse,
    stock_prose,
    with_admonitions_as_lists,
    with_disguises,
)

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
    disguised = with_disguises(with_admonitions_as_lists(text) if library else text)
    visible, destinations, spans = parse(disguised, source)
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
        stock = stock_prose(text, source)
        links = [
            link if stock[link.start - first_byte] == ord("[") else link._replace(plain=False)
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


def _html_links(source: bytes, visible: bytearray) -> Iterator[tuple[int, int, str]]:
    """Find `<a href>` and `<img src>`, also within `<pre>`. A span ends at the address's closing quote."""
    for found in re.finditer(_HTML_LINK, source):
        if visible[found.start()] > MATH[0] and not is_escaped(visible, found.start()):
            from html import unescape

            visible[found.start()] = ord("<")
            yield found.start(), found.end(), unescape(found[2][1:-1].decode())


def _wikilinks(
    source: bytes, visible: bytearray, markdown_starts: set[int], line_at: LineAt, first_byte: int
) -> list[Link]:
    links = []
    for found in WIKILINK_PATTERN.finditer(visible):
        start, end = found.span()
        if start in markdown_starts or (visible[start - 1] == BACKSLASH and is_escaped(visible, start)):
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


def _line_counter(source: bytes, line: int) -> LineAt:
    """Return a function from offset to line. Offsets must rise, so that every byte is counted once."""
    counted = 0

    def line_at(offset: int) -> int:
        nonlocal line, counted
        line += source.count(b"\n", counted, offset)
        counted = offset
        return line

    return line_at
