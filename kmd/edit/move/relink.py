"""Put new targets into a page's links, and change no other byte."""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote

import yaml

from kmd.edit.pages import with_frontmatter
from kmd.errors import KmdError
from kmd.text import yaml_editor
from kmd.vault import markdown
from kmd.vault.frontmatter import NAME_KEYS
from kmd.vault.page import NAME, REFERENCE_FIELDS, WIKILINK, Link
from kmd.vault.parse import parse_page

Retarget = Callable[[Link], str | None]

SOURCES = "sources"  # holds paths from the vault's root, which are not links but must follow their files

_ADDRESS = rb"\s*(?:<([^>#?\n]*)|((?:\\.|&#|\([^\s()]*\)|[^\s()#?])+))"
_INLINE = re.compile(rb"\]\(" + _ADDRESS)
# What stands before a YAML scalar's text: an anchor, a tag or a block's header; then a quote.
_OPENING = re.compile(r"""^((?:[&!]\S*\s+)*(?:[|>].*\n)?)(['"]?)""")
_DEFINITION = re.compile(rb"\]:(?:[ \t]*[\r\n]+[> \t]*)?" + _ADDRESS)


def links_in(content: bytes) -> list[Link]:
    """Read as a library page, so that a flaw in one part of it hides no link in the rest."""
    page = parse_page("", content, in_library=True)
    plain = [path for path in page.texts(SOURCES) if not _scanned(path)]
    return [*page.links, *(Link(path, "", page.line_of(SOURCES), NAME, SOURCES) for path in plain)]


def relinked(path: str, content: bytes, retarget: Retarget) -> tuple[bytes, int]:
    """The page's text, and how many of its links changed."""
    links = links_in(content)
    wanted = [retarget(link) or link.target for link in links]
    stale = [link for link, target in zip(links, wanted, strict=True) if target != link.target]
    if not stale:
        return content, 0
    try:
        content.decode()
        content = _spliced(content, [link for link in stale if not link.field], retarget)
        if any(link.field for link in stale):
            content = with_frontmatter(content, lambda block: _in_yaml(block, retarget))
    except UnicodeDecodeError:
        raise KmdError(f"{path} has links to rewrite, but is not UTF-8; save it as UTF-8") from None
    except (KmdError, yaml.YAMLError) as error:
        raise KmdError(f"{path}: {error}") from None
    if [link.target for link in links_in(content)] != wanted:
        raise KmdError(f"the links in {path} cannot hold that name as they are written; choose a plainer one")
    return content, len(stale)


def _spliced(content: bytes, links: list[Link], retarget: Retarget) -> bytes:
    edits: dict[tuple[int, int], str] = {}
    for link in links:
        if target := retarget(link):
            edits |= _edits(content, link, target)
    pieces, position = [], 0
    for (start, end), written in sorted(edits.items()):
        pieces += [content[position:start], written.encode()]
        position = end
    return b"".join(pieces) + content[position:]


def _edits(content: bytes, link: Link, target: str) -> dict[tuple[int, int], str]:
    if link.style == WIKILINK:
        start = content.index(link.target.encode(), link.start + 2)
        return {(start, start + len(link.target.encode())): target}
    if content[link.end - 1 : link.end] == b")":
        found = [each for each in _INLINE.finditer(content, link.start, link.end) if _says(each, link)][-1:]
    else:
        visible = markdown.scan(re.sub(r"\r(?!\n)", "\n", content.decode())).visible
        found = [
            each for each in _DEFINITION.finditer(content) if _says(each, link) and visible[each.start()] > 1
        ]
    if not found:
        raise KmdError(
            f'cannot rewrite the link to "{link.target}" on line {link.line}; write it more plainly'
        )
    return {each.span(each.lastindex or 0): _encoded(target, each) for each in found}


def _says(address: re.Match[bytes], link: Link) -> bool:
    written = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", address[address.lastindex or 0].decode())
    return link.target in (unquote(written), unquote(html.unescape(written)))


def _encoded(target: str, address: re.Match[bytes]) -> str:
    special = r"[%#?<>\\]" if address[1] is not None else r"[%#?<>\\\s()]"
    if re.search(rb"%[C-Fc-f]", address[0]):
        special += r"|[^\0-\x7f]"
    return re.sub(special, lambda found: quote(found[0]), target)


def _in_yaml(block: str, retarget: Retarget) -> str:
    for start, (key, node, bracketed) in sorted(_values(block).items(), reverse=True):
        if key in NAME_KEYS or (value := _in_value(node.value, key, bracketed, retarget)) == node.value:
            continue
        head, raw, rest = block[:start], block[start : node.end_mark.index], block[node.end_mark.index :]
        lead, mark = _OPENING.findall(raw)[0]
        inner = raw[len(lead + mark) : len(raw) - len(mark)]
        block = head + lead + mark + _in_value(inner, key, bracketed, retarget) + mark + rest
        if not _holds(block, start, value):
            requoted = "'" + value.replace("'", "''") + "'" if mark == "'" else yaml_editor.quoted(value)
            block = head + lead + requoted + rest
    return block


def _holds(block: str, start: int, value: str) -> bool:
    """Whether the scalar at an offset reads as this text, to kmd and to other tools."""
    try:
        _, node, _ = _values(block)[start]
    except (yaml.YAMLError, KeyError):
        return False
    is_literal = not node.style and re.fullmatch(r"(?i)null|~|true|false|[\d.+-]+", value)
    return node.value == value and not is_literal


def _values(block: str) -> dict[int, tuple[str, Any, bool]]:
    """Every scalar under a key, by its offset."""
    return {
        node.start_mark.index: (key.value, node, bracketed)
        for key, value in yaml_editor.composed(block).value
        for node, bracketed in _scalars(value)
    }


def _scalars(node: Any) -> Iterator[tuple[Any, bool]]:
    """Each with whether it is a wikilink without quotes, which YAML takes for a list within a list."""
    match node:
        case yaml.ScalarNode():
            yield node, False
        case yaml.SequenceNode(value=[yaml.SequenceNode(value=[yaml.ScalarNode() as only])]):
            yield only, True
        case _:
            for item in node.value:
                yield from _scalars(item[1] if isinstance(item, tuple) else item)


def _in_value(text: str, key: str, bracketed: bool, retarget: Retarget) -> str:
    if bracketed:
        return _in_value(f"[[{text}]]", key, False, retarget)[2:-2]
    if links := [link._replace(field=key) for link in _scanned(text)]:
        return _spliced(text.encode(), links, retarget).decode()
    name = text.strip()
    target = key in (*REFERENCE_FIELDS, SOURCES) and retarget(Link(name, "", 0, NAME, key))
    return text.replace(name, target) if target else text


def _scanned(value: str) -> list[Link]:
    """Indentation would read as a code block. Its stand-in is as long, so offsets hold."""
    return markdown.scan(re.sub(r"(?m)^ +", lambda indent: "." * len(indent[0]), value)).links
