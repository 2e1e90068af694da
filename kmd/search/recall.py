"""The pages that a prompt is about, if any. See docs/memory.md.

Search is asked, and may answer weakly. Recall is not, so it speaks only where it is fairly sure.
"""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from kmd.index import fulltext
from kmd.index.pages import live_ids
from kmd.index.snapshot import Snapshot
from kmd.search.ranking import Ranking, rank
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS
from kmd.vault import one_liner

DEFAULT_BUDGET = 2048
HEADING = "Wiki pages that may bear on this:"

_MOST_PAGES = 5
_CONSIDERED = 12
_MOST_READ = 1200  # characters; a long prompt says what it wants at its start or its end
_SURE = 0.7  # one page must be this strong
_FAIR = 0.45  # and the others this
_SHARE_OF_BEST = 0.5
_RARE_PHRASE = 5  # the most pages that give it a place of honour
# What people say to a coding agent whatever the subject.
_CHATTER = frozenset(
    """add again ahead bit broken bug bugs change changes check clean code commit continue create done error
    errors explain fail failing fails file files find fine finish fix function give go going good great hello
    help hey hi implement keep let lets look looks make need needs new next nice now ok okay please proceed
    push quick refactor remove rename right run see show something start step stop sure tell test tests
    thank thanks thing things think try undo update use want way work working works write wrong yeah yep
    yes""".split()  # noqa: SIM905
)


class Recalled(NamedTuple):
    path: str
    card: str


def recall(snapshot: Snapshot, prompt: str, scope: str | None) -> list[Recalled]:
    """The best first, from the scope's live pages and those of no scope. With no scope, from all."""
    subject = _subject(prompt)
    stems = _stems(subject)
    if len({*stems} - {""}) < 2:
        return []
    db = snapshot.db
    ranking = rank(db, subject, live_ids(snapshot, scope))
    select = "SELECT path, title, summary, status, memory, confidence FROM pages WHERE id = ?"
    found = []
    for id, score in islice(ranking.scores.items(), _CONSIDERED):
        path, title, summary, *standing = db.execute(select, (id,)).fetchone()
        strength = ranking.strength(id) if _words_held(ranking, id) > 1 else 0
        if strength < _SURE and _is_named(snapshot, stems, title, summary if standing[1] else ""):
            strength = _SURE
        if strength >= _FAIR and not snapshot.is_outdated(path):
            card = one_liner.card(title, summary, one_liner.standing(*standing))
            found.append((score, strength, Recalled(path, card)))
    kept = [each for each in found if each[0] >= found[0][0] * _SHARE_OF_BEST][:_MOST_PAGES]
    return [page for _, _, page in kept] if any(strength >= _SURE for _, strength, _ in kept) else []


def within(lines: dict[str, str], budget: int) -> dict[str, str]:
    """The lines that fit under the heading, in bytes. One that does not fit is passed over."""
    room = budget - len(HEADING) - 1
    fitted = {}
    for key, line in lines.items():
        if (size := len(line.encode(errors="replace")) + 1) <= room:
            fitted[key] = line
            room -= size
    return fitted


def _subject(prompt: str) -> str:
    """Chatter becomes a stop word, so that its neighbours are no pair. Quotes demand nothing here."""
    if len(prompt) > _MOST_READ:
        prompt = f"{prompt[: _MOST_READ // 2]} the {prompt[-_MOST_READ // 2 :]}"
    alone = r"(?<![\w./-])[A-Za-z]+(?![\w/-]|\.\w)"
    subject = re.sub(alone, lambda word: "the" if word[0].lower() in _CHATTER else word[0], prompt)
    return subject.translate(dict.fromkeys(map(ord, '"“”„'), " "))


def _stems(text: str) -> list[str]:
    """A stop word leaves a gap."""
    split = words.split(text)
    return ["" if word in STOP_WORDS else stem for word, stem in zip(split, words.stems(split), strict=True)]


def _words_held(ranking: Ranking, page: int) -> int:
    return len({each.clue.word or each.clue.text for each in ranking.held(page) if each.clue.kind != "pair"})


def _is_named(snapshot: Snapshot, prompt: list[str], title: str, memory: str) -> bool:
    """Whatever else a prompt says, it may hold most of a title, or a rare phrase of a title or memory."""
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
        0 < len(fulltext.featuring(snapshot.db, phrase, None)) <= _RARE_PHRASE for phrase in shared_phrases
    )
