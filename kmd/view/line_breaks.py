"""Tell a line break that was meant from one that only wraps a sentence."""

import re
from itertools import pairwise

from markdown_it.token import Token

_WRAPPED_LENGTHS = range(48, 131)  # of the lines of prose that was wrapped by hand
_SENTENCE_END = re.compile(r"""[.!?:…\u3002\uff01\uff1f]["'\u201d\u2019)]*$""")
_RUNS_ON = re.compile(r"[^\W\d_]+(?:[\s,.']|$)")


def keep_meant_breaks(children: list[Token]) -> None:
    """Turn soft breaks into hard ones, as Obsidian does, except within the sentences of wrapped prose."""
    breaks, lines = [], [""]
    for token in children:
        if token.type in ("softbreak", "hardbreak"):
            breaks.append(token)
            lines.append("")
        else:
            lines[-1] += token.content or (token.meta["link"].target if token.type == "wikilink" else "")
    is_wrapped = any(
        _is_cut(line) and following[:1].islower() and _RUNS_ON.match(following)
        for line, following in pairwise(lines)
    )
    for token, line in zip(breaks, lines, strict=False):
        if not (is_wrapped and _is_cut(line)):
            token.type = "hardbreak"


def _is_cut(line: str) -> bool:
    return len(line) in _WRAPPED_LENGTHS and not _SENTENCE_END.search(line[-8:])
