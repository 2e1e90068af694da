"""Spare markdown-it-py work whose outcome is plain. None of this changes what it parses."""

import re
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers
from markdown_it.common.utils import unescapeAll
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Rule = Callable[..., bool]
RulesFor = Callable[[str], list[Rule]]

# The characters that each rule's markup can start with. A block rule that is not here is always tried.
_BLOCK_STARTS = {
    "math_block": "$",
    "fence": "`~",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*-+0123456789",
    "footnote_def": "[",
    "reference": "[",
    "heading": "#",
}
_INLINE_STARTS = {
    "newline": "\n",
    "math_inline": "$",
    "escape": "\\",
    "backticks": "`",
    "strikethrough": "~",
    "emphasis": "*_",
    "wikilink": "![",
    "link": "[",
    "image": "!",
    "footnote_inline": "^",
    "footnote_ref": "[",
    "autolink": "<",
    "html_inline": "<",
    "entity": "&",
    "highlight": "=",
    "block_id": "^",
}
_PLAIN_DESTINATION = re.compile(r"[^\x00-\x20\x7f()<\\]++(?=[ )])")


def hastened(md: MarkdownIt) -> MarkdownIt:
    """For a parser that has all of its rules."""
    _route(md.block.ruler, _BLOCK_STARTS, _block_router)
    _route(md.inline.ruler, _INLINE_STARTS, _inline_router)
    # Text runs to where a rule can start or a label end. The default also stops at signs that no rule uses.
    md.inline.terminator_re = re.compile(f"[{re.escape(''.join(_INLINE_STARTS.values()) + ']')}]")
    md.core.ruler.at("inline", _inlines)
    md.helpers = _Helpers  # type: ignore[assignment]
    return md


def _route(ruler: Ruler[Any], starts: dict[str, str], router: Callable[[RulesFor], Rule]) -> None:
    """Each chain of rules becomes one rule, which tries only those that the next character allows."""
    rules_of = ruler.getRules
    names = dict(zip(rules_of(""), ruler.get_active_rules(), strict=True))

    def allowed(chain: str, sign: str) -> list[Rule]:
        return [rule for rule in rules_of(chain) if sign in starts.get(names[rule], sign)]

    @cache
    def routed(chain: str = "") -> list[Rule]:
        return [router(cache(partial(allowed, chain)))]

    ruler.getRules = routed  # type: ignore[method-assign]


def _block_router(rules_for: RulesFor) -> Rule:
    def route(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        for rule in rules_for(state.src[start : start + 1]):  # noqa: SIM110
            if rule(state, line, end, silent):
                return True
        return False

    return route


def _inline_router(rules_for: RulesFor) -> Rule:
    def route(state: StateInline, silent: bool) -> bool:
        for rule in rules_for(state.src[state.pos]):  # noqa: SIM110
            if rule(state, silent):
                return True
        return False

    return route


def _inlines(state: StateCore) -> None:
    """Text with no markup in it is one token."""
    md = state.md
    for token in state.tokens:
        if token.type != "inline":
            continue
        if token.content and not md.inline.terminator_re.search(token.content):
            token.children = [Token("text", "", 0, content=token.content)]
        else:
            token.children = md.inline.parse(token.content, md, state.env, [])


class _Helpers:
    """markdown-it-py reads a destination a character at a time. Most need only one match."""

    parseLinkLabel = staticmethod(helpers.parseLinkLabel)
    parseLinkTitle = staticmethod(helpers.parseLinkTitle)

    @staticmethod
    def parseLinkDestination(text: str, start: int, end: int) -> object:
        if found := _PLAIN_DESTINATION.match(text, start, end):
            return SimpleNamespace(ok=True, pos=found.end(), str=unescapeAll(found[0]))
        return helpers.parseLinkDestination(text, start, end)
