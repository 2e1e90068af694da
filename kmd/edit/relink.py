"""Rewrite a page's links for a move, each in the style that it was written in."""

import html
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote

import yaml

from kmd.edit import yaml_text
from kmd.edit.pages import with_frontmatter
from kmd.errors import KmdError
from kmd.vault import markdown, paths
from kmd.vault.links import Resolver
from kmd.vault.page import MARKDOWN, NAME, REFERENCE_FIELDS, WIKILINK, Link
from kmd.vault.parse import parse_page

Retarget = Callable[[Link], str | None]

_ADDRESS = rb"\s*(?:<([^>#?\n]*)|((?:\\.|&#|\([^\s()]*\)|[^\s()#?])+))"
_INLINE = re.compile(rb"\]\(" + _ADDRESS)
_DEFINITION = re.compile(rb"\]:" + _ADDRESS)


class Relinker:
    def __init__(self, before: Resolver, after: Resolver, moved: Callable[[str], str]) -> None:
        self._before, self._after, self._moved = before, after, moved

    def rewritten(self, source: str, content: bytes) -> tuple[bytes, int]:
        """The page's text, and how many of its links changed."""
        links = parse_page(source, content, in_library=True).links
        stale = [link for link in links if self.retarget(source, link)]
        if not stale:
            return content, 0
        try:
            content.decode()
        except UnicodeDecodeError:
            raise KmdError(f"{source} has links to rewrite, but is not UTF-8; save it as UTF-8") from None

        def retarget(link: Link) -> str | None:
            return self.retarget(source, link)

        content = _spliced(content, [link for link in stale if not link.field], retarget)
        if any(link.field for link in stale):
            content = with_frontmatter(content, lambda block: _in_yaml(block, retarget))
        if len(parse_page(source, content, in_library=True).links) != len(links):
            raise KmdError(f"the links in {source} cannot hold that name; choose a plainer one")
        return content, len(stale)

    def retarget(self, source: str, link: Link) -> str | None:
        """What the link must say instead, if anything."""
        if not link.target:
            return None
        was, home = self._before.resolve(source, link), self._moved(source)
        if not was.path:
            return self._rebased(source, link.target) if was.unknown else None
        wanted = self._moved(was.path)
        now = self._after.resolve(home, link)
        names_old_folder = wanted != was.path and "/" in link.target
        if now.path == wanted and (was.rivals or not now.rivals) and not names_old_folder:
            return None
        for target in _spellings(link, source, was.path, home, wanted):
            found = self._after.resolve(home, link._replace(target=target))
            if found.path == wanted and not found.rivals:
                return target if target != link.target else None
        raise KmdError(f"{source}:{link.line} would have no way to link to {wanted}; choose another name")

    def _rebased(self, source: str, target: str) -> str | None:
        """A relative link to something that kmd does not index, such as source code."""
        place = self._moved(_joined(source, target))
        if target.startswith("/") or _joined(self._moved(source), target) == place:
            return None
        return _relative(self._moved(source), place) + "/" * target.endswith("/")


def _spellings(link: Link, source: str, was: str, home: str, wanted: str) -> Iterator[str]:
    """The link's own style first."""
    written = link.target
    path = wanted.rstrip("/") if written.lower().endswith(".md") else wanted.rstrip("/").removesuffix(".md")
    relative = _relative(home, path)
    dotted = relative if relative.startswith("../") else f"./{relative}"
    was_relative = paths.folded(_joined(source, written)).removesuffix(".md") == paths.folded(
        was.rstrip("/")
    ).removesuffix(".md")
    if written.startswith(("/", "./")):
        own = f"/{path}" if written.startswith("/") else dotted
    elif was_relative and (link.style == MARKDOWN or written.startswith("../")):
        own = relative
    else:
        own = path if "/" in written else path.rpartition("/")[2]
    for spelling in (own, path, dotted):
        yield spelling + "/" * written.endswith("/")
    if wanted.endswith(".md"):
        yield f"{dotted.removesuffix('.md')}.md"


def _joined(source: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(paths.folder_of(source), target))


def _relative(source: str, path: str) -> str:
    if paths.is_outside(path):
        return "../" * source.count("/") + path
    return posixpath.relpath(f"/{path}", f"/{paths.folder_of(source)}")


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
        visible = markdown.scan(content.decode()).visible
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
    root: Any = yaml.compose(block.replace("\t", " "), yaml.BaseLoader)
    scalars = {
        node.start_mark.index: (key.value, node, bracketed)
        for key, value in root.value
        for node, bracketed in _scalars(value)
    }
    for start, (key, node, bracketed) in sorted(scalars.items(), reverse=True):
        raw = block[start : node.end_mark.index]
        text = raw if node.style in ("|", ">") else node.value
        if (value := _in_value(text, key, bracketed, retarget)) != text:
            block = block[:start] + _in_style(value, node.style) + block[start + len(raw) :]
    return block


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
    # Indentation would read as a code block. Its stand-in is as long, so offsets hold.
    flat = re.sub(r"(?m)^ +", lambda indent: "." * len(indent[0]), text)
    if links := [link._replace(field=key) for link in markdown.scan(flat).links]:
        return _spliced(text.encode(), links, retarget).decode()
    target = key in REFERENCE_FIELDS and retarget(Link(text.strip(), "", 0, NAME, key))
    return text.replace(text.strip(), target) if target else text


def _in_style(value: str, style: str | None) -> str:
    if style in ("|", ">"):
        return value
    if style == "'":
        return "'" + value.replace("'", "''") + "'"
    is_plain = not style and not re.search(r"^[^\w./]|[,\[\]{}\n]|: | #|^(null|true|false)$", value)
    return value if is_plain else yaml_text.quoted(value)
