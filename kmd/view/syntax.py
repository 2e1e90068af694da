"""Obsidian's Markdown, taught to markdown-it-py: wikilinks, callouts, highlights and block ids."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from kmd.vault import markdown
from kmd.vault.page import WIKILINK, Link

_WIKILINK = re.compile("!?" + markdown.WIKILINK_PATTERN.pattern.decode())
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])(?:[^=\n]|=(?!=))++(?<=\S)==")
_BLOCK_ID = re.compile(r"(?<!\S)\^[A-Za-z0-9-]+(?=[ \t]*$)", re.MULTILINE)


class _Parser(MarkdownIt):
    """Leaves destinations as they are written. The renderer decides which of them become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def parser() -> MarkdownIt:
    # Without HTML blocks, each tag arrives as a token of its own, to be kept or shown as text.
    md = _Parser("commonmark", {"tasklists": True, "xhtmlOut": False})
    md.enable(["table", "strikethrough"]).disable("html_block")
    md.use(footnote_plugin, always_match_refs=False)
    # A blank line ends the search for a closing `$$`, which would otherwise take quadratic time.
    md.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_blank_lines=False, double_inline=True
    )
    md.inline.ruler.before("link", "wikilink", _wikilink)
    md.inline.ruler.push("highlight", _highlight)
    md.inline.ruler.push("block_id", _block_id)
    md.core.ruler.after("block", "callouts", _callouts)
    return md


@lru_cache(maxsize=1024)
def link_to(destination: str) -> Link | None:
    """What a Markdown link's destination names in the vault, if anything."""
    escaped = re.sub(r"[\\<>&]", r"\\\g<0>", destination)
    return next(iter(markdown.scan(f"[](<{escaped}>)").links), None)


def _wikilink(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    embeds = found[0][0] == "!"
    if state.src.startswith("(", found.end()):
        markdown_rule = rules_inline.image if embeds else rules_inline.link
        if markdown_rule(state, False):
            return True
    written, label = found[1], found[2]
    target, fragment = markdown.split_fragment(written if label is None else written.removesuffix("\\"))
    if not (target or fragment) or fragment.startswith(("#", "^^")):
        return False
    token = state.push("wikilink", "", 0)
    token.content = (label or "").strip()
    token.meta = {"link": Link(target, fragment, 0, WIKILINK), "embeds": embeds}
    state.pos = found.end()
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    limit = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = found.start() + 2, found.end() - 2
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), limit
    return True


def _block_id(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _BLOCK_ID.match(state.src, state.pos, state.posMax)):
        return False
    state.push("block_id", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _callouts(state: StateCore) -> None:
    if "[!" in state.src:
        state.tokens[:] = list(_with_callouts(state.tokens))


def _with_callouts(tokens: list[Token]) -> Iterator[Token]:
    quotes: list[Token] = []
    for position, token in enumerate(tokens):
        yield token
        if token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        elif token.type == "blockquote_open":
            quotes.append(token)
            opens_with_text = tokens[position + 1].type == "paragraph_open"
            if opens_with_text and (found := _CALLOUT.match(tokens[position + 2].content)):
                tokens[position + 2].content = found.string[found.end() :]
                yield from _callout_title(token, *found.groups())


def _callout_title(quote: Token, kind: str, fold: str, title: str) -> Iterator[Token]:
    quote.tag, tag = ("details", "summary") if fold else ("aside", "header")
    quote.attrs = {"class": "callout", "data-callout": kind.lower()}
    if fold == "+":
        quote.attrs["open"] = ""
    yield Token("callout_title_open", tag, 1)
    yield Token("inline", "", 0, content=title or kind.capitalize(), children=[])
    yield Token("callout_title_close", tag, -1)
