"""Cut a page into the passages that are embedded: about a paragraph each, led by the title and heading."""

import math
import re
from collections.abc import Iterator

_LENGTH = 600  # characters; the model was trained on texts of about this size
_SHORTEST = 60
_MOST = 1000  # a minute of work, so that one huge page cannot hold up the rest
_MARKUP = re.compile(r"\]\([^)\s]*\)|https?://\S+|<[^<>\n]{1,80}>|[*`|\[\]\\]+|-{3,}")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_SENTENCE = re.compile(
    rf".{{1,{_LENGTH // 2}}}(?:[.!?](?= )|$)|.{{1,{_LENGTH // 2}}}(?= )|.{{1,{_LENGTH // 2}}}"
)


def passages(title: str, summary: str, body: str) -> list[tuple[int, str]]:
    """List each passage's first line in the body, and its text. A huge page is sampled evenly."""
    found: list[tuple[int, str]] = []
    text, start, lead = summary, 0, title
    for offset, heading, sentence in _sentences(body):
        is_new_section = sentence == heading and len(text) > _SHORTEST
        if text and (is_new_section or len(text) + len(sentence) > _LENGTH):
            found.append((start, f"{lead}: {text}"))
            text, start = "", offset
            lead = f"{title}, {heading}" if heading not in ("", sentence) else title
        text = f"{text} {sentence}".lstrip()
    found.append((start, f"{lead}: {text}"))
    return found[:: math.ceil(len(found) / _MOST)]


def _sentences(body: str) -> Iterator[tuple[int, str, str]]:
    """Yield each sentence of the prose, after its line and heading. Code is left to keyword search."""
    heading, in_code = "", False
    for offset, line in enumerate(body.split("\n")):
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        elif not in_code:
            prose = " ".join(_MARKUP.sub(" ", line).split())
            if marked := _HEADING.match(prose):
                heading = prose = marked[1][: _LENGTH // 2]
            for sentence in _SENTENCE.finditer(prose):
                yield offset, heading, sentence[0].strip()
