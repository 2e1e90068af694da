"""Find the pages that a prompt is about, if any. See docs/memory.md.

Nobody asked for them, so the threshold is higher than that of search.
"""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from kmd.index import drifted
from kmd.index.pages import PageRow, by_id, live_ids
from kmd.index.snapshot import Snapshot
from kmd.search.ranking import Ranking, rank
from kmd.search.reading import Reader
from kmd.text import words
from kmd.text.stop_words import CHATTER_WORDS, STOP_WORDS, everyday_stems
from kmd.vault import one_liner

DEFAULT_BUDGET = 2048
HEADING = "Wiki pages that may bear on this:"

_MOST_PAGES = 5
_CONSIDERED = 12
_MOST_READ = 1200  # characters; a long prompt says what it wants at its start or its end
_FAIR = 0.45  # the strength, as a whole, of any page that is named
_TOPIC = 1.8  # the frequency from which a page is about a word: in its title, or many times in its text
_SURE_OF_TOPIC, _SURE_OF_MENTION = 0.47, 0.7  # the strength of a passage that is reason to speak
_FEWEST_POINTS = 8  # rarity times frequency, over the words of substance
_MANY_PAGES = 100  # among more, some page has any two words by chance
_SHARE_OF_BEST = 0.65
_SHARE_IF_NAMED = 0.5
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
    rows, reader = by_id(snapshot, scores), Reader(snapshot, subject, ranking)
    everyday = everyday_stems(stems)
    found: list[int] = []
    is_sure = False
    for id, score in scores.items():
        share = score / scores[found[0]] if found else 1
        if len(found) == _MOST_PAGES or share < _SHARE_IF_NAMED:
            break
        if snapshot.is_outdated(rows[id].path):
            continue
        shared = _substance(ranking, id, everyday)
        is_close = share >= _SHARE_OF_BEST and ranking.strength(id) >= _FAIR
        is_fair = is_close and shared and _words_matched(ranking, id) > 1
        is_named = not (is_fair and is_sure) and _is_named(snapshot, stems, rows[id], everyday)
        if is_fair or is_named:
            found.append(id)
            is_sure = is_sure or is_named or _is_sure(shared, ranking, reader, rows[id])
    if not is_sure:
        return []
    marked = drifted.known(snapshot)
    return [Recalled(rows[id].path, _card(snapshot, rows[id], rows[id].path in marked)) for id in found]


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


def _card(snapshot: Snapshot, row: PageRow, is_drifted: bool) -> str:
    standing = one_liner.standing(row.status, row.memory, row.confidence)
    card = one_liner.card(row.title, row.summary, standing)
    card = f"(drifted) {card}" if is_drifted else card
    return f"(held) {card}" if snapshot.is_held(row.path) else card


def _substance(ranking: Ranking, page: int, everyday: set[str]) -> dict[str, float]:
    """Map each word of the prompt that a page has, and that is no everyday word, to its frequency there."""
    shared: dict[str, float] = {}
    for clue, _, scores in ranking.evidence_for(page):
        # In English, a word's first letters may well be another word's.
        if clue.kind not in ("pair", "character", "name", "prefix") or clue.is_unstemmed:
            word = clue.word or clue.text
            shared[word] = max(shared.get(word, 0), scores[page])
    stems = words.stems(["".join(words.split(word)) for word in shared])
    return {word: shared[word] for word, stem in zip(shared, stems, strict=True) if stem not in everyday}


def _is_sure(shared: dict[str, float], ranking: Ranking, reader: Reader, row: PageRow) -> bool:
    """Whether a page's passage answers, with two words of substance if it is about one, or else three."""
    fewest, bar = (2, _SURE_OF_TOPIC) if max(shared.values()) >= _TOPIC else (3, _SURE_OF_MENTION)
    said, titled = {*_stems(" ".join(shared))}, {*_stems(row.title)}
    if said.isdisjoint(titled - {""}) and len(ranking.among or ()) > _MANY_PAGES:
        fewest = 3
    evidence = [it for it in ranking.evidence_for(row.id) if (it.clue.word or it.clue.text) in shared]
    rarities = {it.clue.word or it.clue.text: ranking.rarity(it) for it in evidence}
    points = sum(frequency * rarities[word] for word, frequency in shared.items())
    is_telling = points >= _FEWEST_POINTS or said <= titled
    return len(shared) >= fewest and is_telling and reader.read(row.id).strength >= bar


def _is_named(snapshot: Snapshot, prompt: list[str], row: PageRow, everyday: set[str]) -> bool:
    """Whether a prompt holds most of a title, or a rare phrase of a title or memory."""
    named = _stems(_subject(row.title))
    distinct = {*named} - {""}
    if len(distinct) > 1 and not words.is_unspaced(max(distinct)):
        shared = len(distinct.intersection(prompt))
        if shared > 2 and shared * 3 >= len(distinct) * 2:
            return True
    text = _subject(f"{row.title} the {row.summary}" if row.memory else row.title)
    said = {pair for pair in pairwise(prompt) if all(pair) and not words.is_unspaced(pair[0])}
    if not row.memory:  # a memory may well be about everyday things, such as the main branch
        said = {pair for pair in said if not everyday.issuperset(pair)}
    phrases = zip(pairwise(words.split(text)), pairwise(_stems(text)), strict=True)
    shared_phrases = (words.phrase(" ".join(typed)) for typed, stemmed in phrases if stemmed in said)
    return any(
        0 < len(snapshot.fulltext.matching_prominently(phrase)) <= _RARE_PHRASE for phrase in shared_phrases
    )
