"""Put new targets into a page's links, and change no other byte."""

import html
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import quote, unquote

from kmd.edit.pages import with_frontmatter
from kmd.errors import KmdError
from kmd.text import yaml_editor
from kmd.text.yaml_reader import Literal, Place, YamlError, read_spans, read_yaml
from kmd.vault import markdown
from kmd.vault.frontmatter import NAME_KEYS, Unquoted, texts_in
from kmd.vault.page import MARKDOWN, NAME, REFERENCE_FIELDS, WIKILINK, Link
from kmd.vault.parse import parse_page
from kmd.vault.prose import masked

Retarget = Callable[[Link], str | None]

SOURCES = "sources"  # holds paths from the vault's root, which are not links but must follow their files

_ADDRESS = rb"\s*(?:<([^>#?\n]*)|((?:\\.|&#|\([^\s()]*\)|[^\s()#?])+))"
_INLINE = re.compile(rb"\]\(" + _ADDRESS)
# What stands before a YAML scalar's text: an anchor, a tag or a block's header; then a quote.
_OPENING = re.compile(r"""^((?:[&!]\S*\s+)*(?:[|>].*\n)?)(['"]?)""")
_DEFINITION = re.compile(rb"\]:(?:[ \t]*[\r\n]+[> \t]*)?" + _ADDRESS)
_WHOLE_DEFINITION = re.compile(rb"(?m)^ {0,3}\[(?!\^)[^\[\]\n]++\]:(?=[ \t]*[^\s])" + _ADDRESS)
_CARD = re.compile(rb'(?<!\\)("file"\s*:\s*)("(?:[^"\\]|\\.)*")')


def links_in(content: bytes) -> list[Link]:
    """List a page's links. It is read as a library page, so that a flaw in one part hides no link."""
    page = parse_page("", content, in_library=True)
    plain = [path for path in page.texts(SOURCES) if not _scanned(path)]
    return [*page.links, *(Link(path, "", page.line_of(SOURCES), NAME, SOURCES) for path in plain)]


def relinked(file: str, content: bytes, retarget: Retarget) -> tuple[bytes, int]:
    """Rewrite a page's links. Return its text, and how many links changed. An error names it `file`."""
    links = links_in(content)
    content, spare = _with_spare_definitions(content, links, retarget)
    links = links_in(content) if spare else links
    wanted = [retarget(link) or link.target for link in links]
    stale = [link for link, target in zip(links, wanted, strict=True) if target != link.target]
    if not stale:
        return content, spare
    try:
        content.decode()
        labels = _labels(content, stale, retarget)
        content = _spliced(content, [link for link in stale if not link.field], retarget)
        for old, new in labels.items():
            content = _relabelled(content, old, new)
        if any(link.field for link in stale):
            content = with_frontmatter(content, lambda block: _in_yaml(block, retarget))
    except UnicodeDecodeError:
        raise KmdError(f"{file} has links to rewrite, but is not UTF-8; save it as UTF-8") from None
    except (KmdError, YamlError) as error:
        raise KmdError(f"{file}: {error}") from None
    if [link.target for link in links_in(content)] != wanted:
        raise KmdError(f"the links in {file} cannot hold that name as they are written; choose a plainer one")
    return content, len(stale) + spare


def _with_spare_definitions(content: bytes, links: list[Link], retarget: Retarget) -> tuple[bytes, int]:
    """Rewrite the definitions that no Markdown link uses, such as Foam's `[a]: a.md` for `[[a|text]]`."""
    used = {link.target for link in links if link.style == MARKDOWN}
    edits = {}
    for found in _WHOLE_DEFINITION.finditer(content):
        link = markdown.link_to(found[found.lastindex or 0].decode(errors="replace"))
        if link and link.target not in used and (target := retarget(link)):
            edits[found.span(found.lastindex or 0)] = _encoded(target, found[0], r"\s()" if found[2] else "")
    with suppress(UnicodeDecodeError):
        visible = masked(re.sub(r"\r(?!\n)", "\n", content.decode())) if edits else b""
        edits = {span: text for span, text in edits.items() if visible[span[0]] == content[span[0]]}
        return _applied(content, edits), len(edits)
    return content, 0


def _labels(content: bytes, links: list[Link], retarget: Retarget) -> dict[bytes, bytes]:
    """Map old to new, for the labels under which Foam may define the wikilinks that change."""
    return {
        label: label.replace(link.target.encode(), target.encode(), 1)
        for link in links
        if link.style == WIKILINK and not link.field and (target := retarget(link))
        for whole in [content[link.start + 2 : link.end - 2]]
        for label in (whole, whole.partition(b"|")[0], link.target.encode())
    }


def _relabelled(content: bytes, old: bytes, new: bytes) -> bytes:
    """Rename a definition, or copy it if a link that is no wikilink still uses its label."""
    label = rb"\[" + re.escape(old) + rb"\]"
    is_used = re.search(rb"(?i)(?<!\[)" + label + rb"(?![:(\[])", content)
    newline = b"\r\n" if b"\r\n" in content else b"\n"

    def renamed(found: re.Match[bytes]) -> bytes:
        # One in code is an example, and one for an address elsewhere only shares the name.
        is_prose = masked(content.decode())[found.end(1)] == ord("[")
        if not is_prose or b"://" in found[2]:
            return found[0]
        line = b"%s[%s]%s" % (found[1], new, found[2])
        return found[0] + newline + line if is_used else line

    return re.sub(rb"(?im)^( {0,3})" + label + rb"(:[^\r\n]*)", renamed, content)


def _spliced(content: bytes, links: list[Link], retarget: Retarget) -> bytes:
    edits: dict[tuple[int, int], str] = {}
    for link in links:
        if target := retarget(link):
            edits |= _edits(content, link, target)
    return _applied(content, edits)


def _applied(content: bytes, edits: dict[tuple[int, int], str]) -> bytes:
    pieces, position = [], 0
    for (start, end), written in sorted(edits.items()):
        pieces += [content[position:start], written.encode()]
        position = end
    return b"".join(pieces) + content[position:]


def _edits(content: bytes, link: Link, target: str) -> dict[tuple[int, int], str]:
    if link.style == WIKILINK:
        start = content.index(link.target.encode(), link.start + 2)
        return {(start, start + len(link.target.encode())): target}
    if content.startswith(b"<", link.start):
        start = content.rindex(content[link.end - 1], link.start, link.end - 1) + 1
        address = re.split(rb"\?|(?<!&)#", content[start : link.end - 1])[0]
        return {(start, start + len(address)): _encoded(target, address, r"""&"'\s""")}
    if content[link.end - 1 : link.end] == b")":
        addresses = _INLINE.finditer(content, link.start, link.end)
        found = [each for each in addresses if _is_address_of(each, link)][-1:]
    else:
        visible = masked(re.sub(r"\r(?!\n)", "\n", content.decode()))
        addresses = (each for each in _DEFINITION.finditer(content) if visible[each.start()] == ord("]"))
        found = [each for each in addresses if _is_address_of(each, link)]
    if not found:
        raise KmdError(
            f'cannot rewrite the link to "{link.target}" on line {link.line}; write it more plainly'
        )
    return {
        each.span(each.lastindex or 0): _encoded(target, each[0], r"\s()" if each[1] is None else "")
        for each in found
    }


def _is_address_of(address: re.Match[bytes], link: Link) -> bool:
    written = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", address[address.lastindex or 0].decode())
    return link.target in (unquote(written), unquote(html.unescape(written)))


def _encoded(target: str, written: bytes, unsafe: str) -> str:
    """Percent-encode what an address cannot hold, and other scripts too if the old address did."""
    special = rf"[%#?<>\\{unsafe}]"
    if re.search(rb"%[C-Fc-f]", written):
        special += r"|[^\0-\x7f]"
    return re.sub(special, lambda found: quote(found[0]), target)


def _in_yaml(block: str, retarget: Retarget) -> str:
    for place, text in _texts(block).items():
        if (key := str(place[0])) not in NAME_KEYS:
            block = _in_scalar(block, place, text, partial(_in_value, key=key, retarget=retarget))
    return block


def _in_scalar(block: str, place: Place, text: str, edit: Callable[[str], str]) -> str:
    """Edit a scalar as it is written, or else write it anew in quotes. An alias follows its anchor."""
    wanted = edit(text)
    if wanted == text or _texts(block).get(place) == wanted or not (span := read_spans(block)[1].get(place)):
        return block
    head, raw, rest = block[: span.start], block[span.start : span.end], block[span.end :]
    lead, mark = map(str, _OPENING.findall(raw)[0])
    inner = raw[len(lead + mark) : len(raw) - len(mark)]
    # The brackets of an unquoted wikilink lie outside its scalar.
    inner, value = (
        (edit(f"[[{inner}]]")[2:-2], wanted[2:-2]) if type(text) is Unquoted else (edit(inner), wanted)
    )
    edited = head + lead + mark + inner + mark + rest
    if (reread := _texts(edited).get(place)) == wanted and not isinstance(reread, Literal):
        return edited
    requoted = "'" + value.replace("'", "''") + "'" if mark == "'" else yaml_editor.quoted(value)
    return head + lead + requoted + rest


def _texts(block: str) -> dict[Place, str]:
    """Return the frontmatter's texts by place, or none if it is invalid."""
    try:
        return dict(texts_in(read_yaml(block).value, ()))
    except YamlError:
        return {}


def _in_value(text: str, key: str, retarget: Retarget) -> str:
    if links := [link._replace(field=key) for link in _scanned(text)]:
        return _spliced(text.encode(), links, retarget).decode()
    name = text.strip()
    target = key in (*REFERENCE_FIELDS, SOURCES) and retarget(Link(name, "", 0, NAME, key))
    return text.replace(name, target) if target else text


def _scanned(value: str) -> list[Link]:
    """Find the links in a YAML value. Indentation would read as code, so dots stand in for it."""
    return markdown.scan(re.sub(r"(?m)^ +", lambda indent: "." * len(indent[0]), value)).links


def relinked_canvas(content: bytes, moved: Callable[[str], str]) -> tuple[bytes, int]:
    """Point an Obsidian canvas's cards at the moved files. Return it, and how many cards changed."""
    stale = []

    def following(card: re.Match[bytes]) -> bytes:
        with suppress(ValueError):
            if moved(path := json.loads(card[2])) != path:
                stale.append(path)
                return card[1] + json.dumps(moved(path), ensure_ascii=False).encode()
        return card[0]

    return _CARD.sub(following, content), len(stale)
