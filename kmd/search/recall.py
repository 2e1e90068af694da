"""Find the pages that a prompt is about, if any. See docs/memory.md.

Nobody asked for them, so the threshold is higher than that of search.
"""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from kmd.index import drifted
from kmd.index.pages import by_id, live_ids
from kmd.index.snapshot import Snapshot
from kmd.search.ranking import Ranking, rank
from kmd.text import words
from kmd.text.stop_words import CHATTER_WORDS, STOP_WORDS
from kmd.vault import one_liner

DEFAULT_BUDGET = 2048
HEADING = "Wiki pages that may bear on this:"

_MOST_PAGES = 5
_CONSIDERED = 12
_MOST_READ = 1200  # characters; a long prompt says what it wants at its start or its end
_SURE = 0.7  # one page must be this strong
_FAIR = 0.45  # and the others this
_SHARE_OF_BEST = 0.5
_RARE_PHRASE = 5  # the most pages that have it in a title, alias, summary or heading


class Recalled(NamedTuple):
    path: str
    card: str


def recall(snapshot: Snapshot, prompt: str, scope: str | None) -> list[Recalled]:
    """Find the best of a scope's live pages and those of no scope. Given no scope, of all."""
    subject = _subject(prompt)
    stems = _stems(subject)
    if len({*stems} - {""}) < 2:
        return []
    ranking = rank(snapshot, subject, live_ids(snapshot, scope))
    scores = dict(islice(ranking.scores.items(), _CONSIDERED))
    rows, marked, found = by_id(snapshot, scores), drifted.known(snapshot), []
    for id, score in scores.items():
        row = rows[id]
        strength = ranking.strength(id) if _words_matched(ranking, id) > 1 else 0
        if strength < _SURE and _is_named(snapshot, stems, row.title, row.summary if row.memory else ""):
            strength = _SURE
        if strength >= _FAIR and not snapshot.is_outdated(row.path):
            standing = one_liner.standing(row.status, row.memory, row.confidence)
            card = one_liner.card(row.title, row.summary, standing)
            card = f"(drifted) {card}" if row.path in marked else card
            page = Recalled(row.path, f"(held) {card}" if snapshot.is_held(row.path) else card)
            found.append((score, strength, page))
    kept = [each for each in found if each[0] >= found[0][0] * _SHARE_OF_BEST][:_MOST_PAGES]
    return [page for _, _, page in kept] if any(strength >= _SURE for _, strength, _ in kept) else []


def within(lines: dict[str, str], budget: int) -> dict[str, str]:
    """Keep the lines that fit under the heading, in bytes. One that does not fit is skipped."""
    room = budget - len(HEADING) - 1
    fitted = {}
    for key, line in lines.items():
        if (size := len(line.encode(errors="replace")) + 1) <= room:
            fitted[key] = line
            room -= size
    return fitted


def _subject(prompt: str) -> str:
    """Shorten a prompt and drop its quotes. Chatter becomes a stop word, so its neighbours are no pair."""
    if len(prompt) > _MOST_READ:
        prompt = f"{prompt[: _MOST_READ // 2]} the {prompt[-_MOST_READ // 2 :]}"
    alone = r"(?<![\w./-])[A-Za-z]+(?![\w/-]|\.\w)"
    subject = re.sub(alone, lambda word: "the" if word[0].lower() in CHATTER_WORDS else word[0], prompt)
    return subject.translate(dict.fromkeys(map(ord, '"“”„'), " "))


def _stems(text: str) -> list[str]:
    """Stem a text's words, leaving a gap for each stop word."""
    split = words.split(text)
    return ["" if word in STOP_WORDS else stem for word, stem in zip(split, words.stems(split), strict=True)]


def _words_matched(ranking: Ranking, page: int) -> int:
    clues = (each.clue for each in ranking.evidence_for(page))
    return len({clue.word or clue.text for clue in clues if clue.kind != "pair"})


def _is_named(snapshot: Snapshot, prompt: list[str], title: str, memory: str) -> bool:
    """Whether a prompt holds most of a title, or a rare phrase of a title or memory."""
    named = _stems(_subject(title))
    distinct = {*named} - {""}
    if len(distinct) > 1 and not words.is_unspaced(max(distinct)):
        shared = len(distinct.intersection(prompt))
        if shared > 2 and shared * 3 >= len(distinct) * 2:
            return True
    text = _subject(f"{title} the {memory}")
    said = {pair for pair in pairwise(prompt) if all(pair) and not words.is_unspaced(pair[0])}
    phrases = zip(pairwise(words.split(text)), pairwise(_stems(text)), strict=True)
    shared_phrases = (words.phrase(" ".join(typed)) for typed, stemmed in phrases if stemmed in said)
    return any(
        0 < len(snapshot.fulltext.matching_prominently(phrase)) <= _RARE_PHRASE for phrase in shared_phrases
    )
