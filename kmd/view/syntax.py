"""Teach markdown-it-py Obsidian's Markdown: wikilinks, callouts, highlights and block ids."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_core, rules_inline
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from kmd.vault import markdown
from kmd.vault.page import WIKILINK, Link
from kmd.vault.prose import MATH, PIPE, PREFORMATTED, masked, with_pipes_disguised

_WIKILINK = re.compile("!?" + markdown.WIKILINK_PATTERN.pattern.decode())
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])(?:[^=\n]|=(?!=))++(?<=\S)==")
_BLOCK_ID = re.compile(r"\^[A-Za-z0-9-]+(?=[ \t]*$)", re.MULTILINE)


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
    md.inline.ruler.before("link", "wikilink", _wikilink)
    md.inline.ruler.push("highlight", _highlight)
    md.inline.ruler.push("block_id", _block_id)
    md.core.ruler.at("block", _blocks)
    md.core.ruler.before("footnote_tail", "unused_footnotes", _unused_footnotes)
    md.core.ruler.after("block", "callouts", _callouts)
    return md


class Prepared(NamedTuple):
    text: str
    lines: Sequence[int]  # for each of its lines, the one of the page's body that it was; both from 0


def prepared(text: str) -> Prepared:
    """Rewrite what the index does not read as prose, so that markdown-it does not either.

    Comments go, math becomes code, and the text within tags such as `<pre>` is escaped.
    """
    if not re.search(r"%%|[<$]", text):
        return Prepared(text, range(text.count("\n") + 1))
    source, visible = text.encode(), masked(text)
    pieces, lines, line, counted = [], [0], 0, 0
    for part in re.finditer(rb"\x02+|\x03+|[^\0\x02\x03]+", visible):
        piece = source[part.start() : part.end()].decode()
        if part[0].startswith(PREFORMATTED):
            piece = _on_one_line(
                re.sub(r"(</?[A-Za-z][^<>\[]*>)|[\[`\\]", lambda it: it[1] or rf"\{it[0]}", piece)
            )
        elif part[0].startswith(MATH):
            formula = re.sub(r"\n(?: *>)+ ?", "\n", piece).strip("$ \n")
            escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", formula)
            piece = (
                f"<pre><code>{_on_one_line(escaped)}</code></pre>" if "\n" in piece else f"`` {formula} ``"
            )
        line += source.count(b"\n", counted, part.start())
        counted = part.start()
        lines += range(line + 1, line + 1 + piece.count("\n"))
        pieces.append(piece)
    return Prepared("".join(pieces), lines)


def _on_one_line(text: str) -> str:
    """Encode the line breaks, and drop the `>` of a quote around the text."""
    return re.sub(r"\n(?: *>)*", "&#10;", text)


def _blocks(state: StateCore) -> None:
    """Parse the blocks. As in the index, a `|` within a wikilink ends no table cell."""
    state.src = with_pipes_disguised(state.src)
    rules_core.block(state)
    for token in state.tokens:
        token.content = token.content.replace(PIPE, "|")


def _unused_footnotes(state: StateCore) -> None:
    """List the footnotes that nothing refers to, which the plugin would drop with their links."""
    notes = state.env.get("footnotes", {})
    for label, number in notes.get("refs", {}).items():
        if number < 0:
            listed = notes.setdefault("list", {})
            listed[len(listed)] = {"label": label.removeprefix(":"), "count": 0}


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
    follows_embed = not state.pending and state.tokens and state.tokens[-1].type in ("wikilink", "image")
    if state.src[state.pos - 1 : state.pos].strip() and not follows_embed:
        return False  # as in `x^2`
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
