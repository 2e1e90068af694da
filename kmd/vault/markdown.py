"""Links, headings, tags and checkboxes in Obsidian's Markdown. Offsets are bytes, as pyromark's are."""

import re
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from kmd.vault.page import MARKDOWN, WIKILINK, Heading, Link, Task

_PARSER = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_MATH | Options.ENABLE_FOOTNOTES)

# Code and comments are overwritten in a copy of the text, so that no pattern below can match inside them.
_CODE, _COMMENT = b"\1", b"\0"
_SIGNS_OF_CODE = ("`", "~~~", "$", "    ", "\t")  # neither code nor math can be written without one
_OPENER = re.compile(rb"%%|<!--|\$\$|<(pre|code|script|style)[ >]")
_CLOSERS = {b"%%": b"%%", b"<!--": b"-->", b"$$": b"$$"}

WIKILINK_PATTERN = re.compile(rb"\[\[([^\[\]\n|]++)(?:\|((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+))?\]\]")
_TAG = re.compile(rb"#(?<!\S#)([\w/\x80-\xff-]+)")
_BLOCK_ID = re.compile(rb"\^[A-Za-z0-9-]++(?=[ \t|]*+\r?$)", re.MULTILINE)
_HTML_ID = r"""\s(?:id|name)=["']([^"'\n]+)|\{: ?#([\w-]+)"""
_TASK = rb"(?m)\[(?<=^[-*+] \[)([ xX])\] +(\S[^\r\n]*)"
_CONFLICT = rb"(?m)^<{7} "
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_BACKSLASH = ord("\\")

LineAt = Callable[[int], int]


class Scan(NamedTuple):
    links: list[Link]
    headings: list[Heading]
    anchors: list[str]
    tags: list[str]
    visible: bytearray  # the text with code and comments overwritten


def scan(text: str, first_line: int = 1, first_byte: int = 0) -> Scan:
    source = text.encode()
    visible = bytearray(source)
    destinations, spans, anchors = _read_events(text, visible)
    _hide_comments(visible)

    line_at = _line_counter(source, first_line)
    headings = []
    for start, end, level, words in spans:
        if visible[start] != _COMMENT[0]:
            headings.append(Heading(words, level, line_at(start)))
            written = source[start:end].decode().strip("#=- \t\r\n")
            anchors += [words] if written == words else [words, written]
    if b"^" in visible:
        anchors += [block.decode() for block in _BLOCK_ID.findall(visible)]

    starts = {start for start, _, _ in destinations}
    links = _wikilinks(source, visible, starts, _line_counter(source, first_line), first_byte)
    if links and b"`" in visible:
        links = _mild_between_backticks(links, source, first_byte)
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
    """The line of a git conflict marker that is not in a code block."""
    if ">" in text and "\n>>>>>>> " in text and (marker := re.search(_CONFLICT, scanned.visible)):
        return first_line + text.encode().count(b"\n", 0, marker.start())
    return None


def without_comments(text: str) -> str:
    """Also closes the gaps that they leave."""
    kept = uncommented(text)
    return text if kept == text else re.sub(r"\n(\s*\n)+", "\n\n", kept)


def uncommented(text: str) -> str:
    if "%%" not in text and "<!--" not in text:
        return text
    source = text.encode()
    visible = bytearray(source)
    if any(sign in text for sign in _SIGNS_OF_CODE):
        _read_events(text, visible)
    _hide_comments(visible)
    return b"".join(source[part.start() : part.end()] for part in re.finditer(rb"[^\0]+", visible)).decode()


def _read_events(
    text: str, visible: bytearray
) -> tuple[list[tuple[int, int, str]], list[tuple[int, int, int, str]], list[str]]:
    """Hides code and math. Returns Markdown links' destinations, headings and HTML ids."""
    destinations, headings, ids = [], [], []
    words: list[str] | None = None
    events: Any = _PARSER.events_with_range(text, merge_text=True)
    for event, span in events:
        if "Text" in event:
            if words is not None:
                words.append(event["Text"])
        elif "Start" in event:
            tag = event["Start"]
            if type(tag) is str:
                continue
            if "Heading" in tag:
                words = []
            elif "CodeBlock" in tag:
                visible[span["start"] : span["end"]] = _CODE * (span["end"] - span["start"] - 1) + b"\n"
            elif (link := tag.get("Link") or tag.get("Image")) and link["link_type"] != "Email":
                destinations.append((span["start"], span["end"], link["dest_url"]))
        elif "End" in event:
            if words is not None and "Heading" in event["End"]:
                level = int(event["End"]["Heading"][1])
                headings.append((span["start"], span["end"], level, "".join(words).strip()))
                words = None
        elif "Code" in event or "InlineMath" in event or "DisplayMath" in event:
            visible[span["start"] : span["end"]] = _CODE * (span["end"] - span["start"])
            if words is not None:
                words += event.values()
        elif "Html" in event or "InlineHtml" in event:
            ids += ["".join(groups) for groups in re.findall(_HTML_ID, *event.values())]
        elif words is not None:
            words.append(" ")
    if "{" in text and "{:" in text:
        ids += ["".join(groups) for groups in re.findall(_HTML_ID, text)]
    return destinations, headings, ids


def _hide_comments(visible: bytearray) -> None:
    """Also hides what the parser leaves as text or HTML: `$$` blocks with blank lines, and `<pre>`."""
    if not (b"%" in visible or b"<" in visible or b"$" in visible):
        return
    position = 0
    never_closed = set()
    while opener := _OPENER.search(visible, position):
        start, position, written = opener.start(), opener.end(), bytes(opener[0])
        starts_line = start == 0 or visible[start - 1] == ord("\n")
        if _is_escaped(visible, start) or (written == b"$$" and not starts_line):
            continue
        closer = _CLOSERS.get(written) or b"</%s>" % opener[1]
        is_comment = written in (b"%%", b"<!--")
        end = -1 if closer in never_closed else visible.find(closer, position)
        if end < 0:
            never_closed.add(closer)
            if not (is_comment and starts_line):
                continue
        position = len(visible) if end < 0 else end + len(closer)
        visible[start:position] = (_COMMENT if is_comment else _CODE) * (position - start)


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
            mild = label is not None and (not label or b"]" in label)
            links.append(
                Link(
                    target, fragment, line_at(start), WIKILINK, "", mild, start + first_byte, end + first_byte
                )
            )
    return links


def _mild_between_backticks(links: list[Link], source: bytes, first_byte: int) -> list[Link]:
    """Backticks make no code in an HTML block or across a table's cells, but existing vaults count on it."""
    for pair in (rb"(?s)```.*?```", rb"`[^`]*`"):
        source = re.sub(pair, lambda code: _CODE * len(code[0]), source)
    return [
        link._replace(mild=True) if source[link.start - first_byte] == _CODE[0] else link for link in links
    ]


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
        if visible[start] in b"[!" and destination.strip("#") and not _EXTERNAL.match(destination):
            address, _, fragment = destination.partition("#")
            target, span = _decoded(address.partition("?")[0]), (start + first_byte, end + first_byte)
            yield Link(target, _decoded(fragment), line_at(start), MARKDOWN, "", True, *span)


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
    """Gives the line of each offset in a rising series, counting every byte once."""
    counted = 0

    def line_at(offset: int) -> int:
        nonlocal line, counted
        line += source.count(b"\n", counted, offset)
        counted = offset
        return line

    return line_at
