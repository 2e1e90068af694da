"""Render a page as HTML. Only what this module writes is markup; whatever the page holds stays text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from html import escape, unescape
from typing import Any, NamedTuple
from urllib.parse import quote

from markdown_it.token import Token

from kmd.vault import paths
from kmd.vault.frontmatter import NAME_KEYS, texts_in
from kmd.vault.markdown import link_to, scan
from kmd.vault.page import NAME, REFERENCE_FIELDS, Link, Page
from kmd.vault.resolve import Resolver, anchor_key
from kmd.view import syntax
from kmd.view.anchors import Anchors, name_blocks
from kmd.view.images import is_image
from kmd.view.line_breaks import keep_meant_breaks

MOST_CHARACTERS = 500_000

_LONGEST_PROPERTY = 2000
_IN_THE_HEADER = ("title", "summary", "kind", "status", "tags")
_URL = re.compile(r"(?i)https?://|mailto:")
_BARE_URL = re.compile(r"""(https?://[^\s<>"]*[^\s<>"'.,:;!?)\]])""")
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")
_ATTRIBUTE = re.compile(r"""\s([\w-]+)=(?:"([^"]*)"|'([^']*)')""")
# These are kept without their attributes. Of any other element only the text is kept.
_PLAIN_TAGS = re.compile(
    "b|br|center|cite|code|del|details|div|em|font|h[1-6]|hr|i|ins|kbd|li|mark|ol|p|pre|s|small|span|strong"
    "|su[bp]|summary|table|tbody|t[dhr]|thead|u|ul|blockquote|caption|d[dlt]|figcaption|figure|ruby|r[pt]"
)
_NEEDS_NO_END = re.compile(r"<(?:(?i:w?br|hr)|p|li|d[dt]|t[dhr]|thead|tbody|r[pt])\s*>")
_MEDIA = ("audio", "embed", "iframe", "object", "source", "video")
_NOT_TEXT = ("script", "style", "svg")


class Rendered(NamedTuple):
    html: str
    properties: list[tuple[str, str]]  # a key, and its value as HTML
    images: list[str]  # the files that it shows


class Reader:
    def __init__(self, resolver: Resolver, included: Mapping[str, Page]) -> None:
        """Make a renderer whose links can open only the `included` pages."""
        self._resolver = resolver
        self._included = included
        self._md = syntax.parser()
        self._quoted = cache(quote)
        self._source = ""
        self._images: list[str] = []
        self._closed: set[str] = set()  # the tags that the page closes somewhere
        self._anchors = cache(lambda path: Anchors(included[path]))
        for kind, write in {
            "text": self._text,
            "hardbreak": lambda tokens, at: "<br>",
            "wikilink": self._wikilink,
            "link_open": lambda tokens, at: self._start_tag_for(str(tokens[at].attrs["href"])),
            "image": lambda tokens, at: self._img_at(str(tokens[at].attrs["src"]), _words(tokens[at])),
            "html_inline": self._tag,
            "block_id": lambda tokens, at: _anchor(tokens[at].content),
        }.items():
            self._md.add_render_rule(kind, lambda _, tokens, at, *rest, write=write: write(tokens, at))

    def render(self, page: Page) -> Rendered:
        self._source, self._images = page.path, []
        env: dict[str, Any] = {}
        text, lines = syntax.prepared(page.body[:MOST_CHARACTERS])
        tokens = self._md.parse(text, env)
        self._closed = _closed_tags(tokens) if "</" in text else set()
        if tokens and tokens[0].tag == "h1" and _words(tokens[1]) == page.title:
            del tokens[:3]
        names = self._anchors(page.path).names
        _prepare(tokens, lambda line: names.get(page.body_line + lines[line], ""))
        if "^" in text:
            name_blocks(tokens)
        html = self._md.renderer.render(tokens, self._md.options, env)
        if len(page.body) > MOST_CHARACTERS:
            html += f'<p class="cut">Only the first {MOST_CHARACTERS:,} characters are shown.</p>'
        keys = (key for key in page.fields if key not in _IN_THE_HEADER)
        properties = [(key, value) for key in keys if (value := self._property(page, key))]
        return Rendered(html, properties, self._images)

    def _property(self, page: Page, key: str) -> str:
        shown = []
        for place, text in texts_in(page.fields[key], ()):
            label = ".".join(step for step in place if isinstance(step, str))
            html = "".join(self._value(page, key, text.strip()[:_LONGEST_PROPERTY]))
            if len(text) > _LONGEST_PROPERTY:
                html += "…"
            if html:
                shown.append(f"{escape(label)}: {html}" if label else html)
        return "<br>".join(shown)

    def _value(self, page: Page, key: str, text: str) -> Iterator[str]:
        """Write a property's text as it is typed, but for its links."""
        links = scan(text).links if "[" in text and key not in NAME_KEYS else []
        if text and not links and key in REFERENCE_FIELDS:
            name = Link(text, "", 0, NAME, key)
            # In a library page, a bare name under a key such as `parent` may mean anything.
            if not page.library or self._resolver.resolve(page.path, name).path:
                yield f"{self._start_tag(name)}{escape(text)}</a>"
                return
        source, position = text.encode(), 0
        for link in links:
            if link.start >= position and source[link.start] != ord("<"):
                yield _with_urls_linked(source[position : link.start].decode())
                written = self._md.parseInline(source[link.start : link.end].decode())[0].children or []
                label = "".join(token.content for token in written) or _name(link)
                yield f"{self._start_tag(link._replace(field=key))}{escape(label)}</a>"
                position = link.end
        yield _with_urls_linked(source[position:].decode())

    def _text(self, tokens: Sequence[Token], at: int) -> str:
        token = tokens[at]
        return escape(token.content, False) if token.meta.get("linked") else _with_urls_linked(token.content)

    def _wikilink(self, tokens: Sequence[Token], at: int) -> str:
        link, label = tokens[at].meta["link"], tokens[at].content
        if tokens[at].meta["embeds"]:
            return self._img(link, label)
        return f"{self._start_tag(link)}{escape(label or _name(link))}</a>"

    def _tag(self, tokens: Sequence[Token], at: int) -> str:
        written = tokens[at].content
        found = _TAG.match(written)
        closes, name = (found[1], found[2].lower()) if found else ("", "")
        values = {key.lower(): unescape(a or b) for key, a, b in _ATTRIBUTE.findall(written)}
        is_closed = name in self._closed or written.endswith("/>") or _NEEDS_NO_END.fullmatch(written)
        if not (is_closed or "=" in written):
            return escape(written)  # `List<T>`, `<table>` and `<your name>` stand for something else
        if _PLAIN_TAGS.fullmatch(name) or name == "a":
            anchor = values.get("id") or values.get("name")
            is_link = name == "a" and "href" in values
            tag = self._start_tag_for(values["href"]) if is_link else f"<{closes}{name}>"
            return _anchor(anchor) + tag if anchor else tag
        if name == "img" and "src" in values:
            return self._img_at(values["src"], values.get("alt", ""))
        address = values.get("src") or values.get("data") or ""
        if name in _MEDIA and address:
            label = escape(values.get("title") or name)
            return f'{self._start_tag_for(address)}<span class="no-image">{label}</span></a>'
        return "" if is_closed or values else escape(written)

    def _start_tag_for(self, destination: str) -> str:
        if _URL.match(destination):
            return _url_start_tag(destination)
        link = link_to(destination)
        return self._start_tag(link) if link else f'<a class="inert" title="{escape(destination[:200])}">'

    def _start_tag(self, link: Link, embeds: bool = False) -> str:
        found = self._resolver.resolve(self._source, link)
        if found.path in self._included:
            anchor = link.fragment and self._anchors(found.path).meant_by(link)
            at = f"&amp;at={quote(anchor)}" if anchor else ""
            return (
                f'<a href="#read?page={self._quoted(found.path or "")}{at}"{" data-embed" if embeds else ""}>'
            )
        if found.path or found.unknown:
            return f'<a class="inert" title="{escape(found.path or link.target)} is not in this view">'
        return f'<a class="dangling" title="Nothing is named {escape(link.target)}">'

    def _img_at(self, destination: str, label: str) -> str:
        if link := link_to(destination):
            return self._img(link, label)
        return (
            f'<span class="no-image" title="A remote image is not loaded">{escape(label or "image")}</span>'
        )

    def _img(self, link: Link, label: str) -> str:
        path = self._resolver.resolve(self._source, link).path
        if not (path and is_image(path)):
            return f"{self._start_tag(link, embeds=True)}{escape(label or _name(link))}</a>"
        self._images.append(path)
        size = re.search(r"(?:^|\|)([0-9]+)(?:x[0-9]+)?$", label)
        width = f' width="{size[1]}"' if size else ""
        text = (label[: size.start()] if size else label) or paths.slug_of(path)
        return f'<img data-file="{escape(path)}" alt="{escape(text)}"{width}>'


def _prepare(tokens: list[Token], heading_at: Callable[[int], str]) -> None:
    """Set headings' anchors, mark linked text, and turn styles, which the CSP forbids, into classes."""
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            token.attrs["data-anchor"] = heading_at(token.map[0])
            token.attrs["data-written"] = anchor_key(tokens[position + 1].content)
        elif style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")
        elif token.children:
            if "</" in token.content:
                token.children = _without_programs(token.children)
            if "\n" in token.content:
                keep_meant_breaks(token.children)
            if "://" in token.content:
                linked = False
                for child in token.children:
                    linked = child.type == "link_open" or (linked and child.type != "link_close")
                    child.meta["linked"] = linked


def _closed_tags(tokens: list[Token]) -> set[str]:
    tags = (it.content for token in tokens for it in token.children or () if it.type == "html_inline")
    return {found[2].lower() for found in map(_TAG.match, tags) if found and found[1]}


def _without_programs(children: list[Token]) -> list[Token]:
    """Drop each script, style sheet and drawing that is closed within the paragraph."""
    kept: list[Token] = []
    starts: dict[str, int] = {}
    for token in children:
        kept.append(token)
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        if tag and (name := tag[2].lower()) in _NOT_TEXT:
            if not tag[1]:
                starts.setdefault(name, len(kept) - 1)
            elif name in starts:
                del kept[starts.pop(name) :]
    return kept


def _words(inline: Token) -> str:
    children = inline.children or ()
    return "".join(it.content or (_name(it.meta["link"]) if it.type == "wikilink" else "") for it in children)


def _name(link: Link) -> str:
    return " › ".join(filter(None, [link.target, *link.fragment.split("#")]))


def _anchor(name: str) -> str:
    return f'<span data-anchor="{escape(anchor_key(name))}"></span>'


def _url_start_tag(address: str) -> str:
    return f'<a href="{escape(address)}" rel="noreferrer" target="_blank">'


def _with_urls_linked(text: str) -> str:
    if "://" not in text:
        return escape(text, False)
    parts = enumerate(_BARE_URL.split(text))
    return "".join(f"{_url_start_tag(it)}{escape(it)}</a>" if odd % 2 else escape(it) for odd, it in parts)
