"""Ranked pointers to pages, and an honest word on how well they match."""

import json
import time
from typing import Any, NamedTuple

from kmd.errors import KmdError
from kmd.index import versions
from kmd.index.schema import LIVE
from kmd.index.snapshot import Snapshot
from kmd.search import semantic
from kmd.search.common import check_length, held
from kmd.search.excerpts import Place, locate
from kmd.search.filters import Query, allowed, newest_first
from kmd.search.ranking import STRONG, Ranking, rank
from kmd.text.timestamps import stamp
from kmd.vault.page import Page

__all__ = ["MAX_LIMIT", "STRONG", "Answer", "Query", "search"]

Answer = dict[str, Any]

MAX_LIMIT = 50
_RETIRED_SHARE = 0.5
_JUST_ABOVE = 1.01


class _Card(NamedTuple):
    path: str
    scope: str | None
    is_stale: bool
    is_retired: bool
    has_successor: bool


def search(snapshot: Snapshot, query: Query) -> Answer:
    check_length("query", query.text)
    if not 1 <= query.limit <= MAX_LIMIT:
        raise KmdError(f"limit must be from 1 to {MAX_LIMIT}")
    among = allowed(snapshot, query)
    if among == []:  # or a mistyped tag would read as "nothing recorded"
        answer = _answer([], [], ["No page passes the filters, whatever the query."])
    elif among is not None and not query.text.strip():
        answer = _listing(snapshot, among, query)
    else:
        answer = _ranked(snapshot, query, among)
    return answer | ({"held": held(snapshot)} if snapshot.held else {})


def _verdict(strengths: list[float]) -> str:
    return "none" if not strengths else "strong" if max(strengths) >= STRONG else "weak"


def _listing(snapshot: Snapshot, among: list[int], query: Query) -> Answer:
    moments = dict(newest_first(snapshot, among, query)[: query.limit])
    ids = list(moments)
    cards, results = _cards(snapshot, ids), []
    for id in ids:
        page = versions.load(snapshot.db, id)
        hit = _hit(snapshot, page, cards[id], 0, 1, locate(page, []))
        results.append(hit | {"updated": hit["updated"] or (stamp(moments[id]) if moments[id] else None)})
    notes = [f"These are the newest {len(ids)} of {len(among)}."] if len(among) > len(ids) else []
    return _answer(results, [1] * len(ids), notes)


def _ranked(snapshot: Snapshot, query: Query, among: list[int] | None) -> Answer:
    ranking = rank(snapshot.db, query.text, among)
    if not ranking.evidence:
        return _answer([], [], ["There is nothing to search for: the query has no letter or digit."])
    mix = semantic.mix(snapshot, query.text, ranking) if query.by_meaning else semantic.Mix(ranking.scores)
    cards = _cards(snapshot, list(mix.scores))
    scores = _live_first(snapshot, mix.scores, cards)
    ids = sorted(scores, key=lambda id: (-scores[id], cards[id].path))[: query.limit]
    strengths = {id: max(ranking.strength(id), mix.strength(id)) for id in ids}
    results = []
    for id in ids:
        page = versions.load(snapshot.db, id)
        place = locate(page, ranking.held(id), mix.passage(id))
        results.append(_hit(snapshot, page, cards[id], scores[id], strengths[id], place))
        if query.explain:
            results[-1]["explain"] = _explanation(id, ranking, mix, scores[id])
    # The verdict is on the best match, even if that is shown below a page that replaced it.
    best = [strengths[max(ids, key=mix.scores.__getitem__)]] if ids else []
    answer = _answer(results, best, [*_notes(ranking), *mix.notes])
    return answer | ({"retried": ranking.retried} if ranking.retried else {})


def _cards(snapshot: Snapshot, ids: list[int]) -> dict[int, _Card]:
    select = f"""SELECT id, path, scope, coalesce(stale_at <= :now, 0), NOT ({LIVE}), has_successor
        FROM pages WHERE id IN (SELECT value FROM json_each(:ids))"""
    rows = snapshot.db.execute(select, {"now": time.time(), "ids": json.dumps(ids)})
    return {id: _Card(*rest) for id, *rest in rows}


def _live_first(snapshot: Snapshot, raw: dict[int, float], cards: dict[int, _Card]) -> dict[int, float]:
    """Retired pages are marked down, and a successor that matches at all goes above what it replaced."""
    scores = {id: score * (_RETIRED_SHARE if cards[id].is_retired else 1) for id, score in raw.items()}
    by_path = {card.path: id for id, card in cards.items()}

    def lift(id: int, chain: set[int]) -> None:
        if cards[id].has_successor:
            for path in snapshot.referenced(versions.load(snapshot.db, id), "superseded_by"):
                if (heir := by_path.get(path, id)) not in chain and scores[heir] <= scores[id]:
                    scores[heir] = scores[id] * _JUST_ABOVE
                    lift(heir, chain | {heir})

    for id in sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_LIMIT]:
        lift(id, {id})
    return scores


def _hit(snapshot: Snapshot, page: Page, card: _Card, score: float, strength: float, place: Place) -> Answer:
    named = [link.target for link in page.references("superseded_by")]
    successors = named and (snapshot.referenced(page, "superseded_by") or named)
    hit = {
        "path": page.path,
        "title": page.title,
        "kind": page.kind,
        "summary": page.summary or None,
        "scope": card.scope,
        "score": round(score, 4),
        "strength": round(strength, 2),
        "status": page.status or None,
        "updated": page.updated or None,
        "superseded_by": ", ".join(successors) or None,
        **place._asdict(),
    }
    if card.is_stale:
        hit["stale"] = True
    if snapshot.is_outdated(page.path):
        hit |= dict.fromkeys(Place._fields) | {"held": True}
    return hit


def _explanation(id: int, ranking: Ranking, mix: semantic.Mix, score: float) -> Answer:
    clues = [
        {"kind": each.clue.kind, "text": each.clue.label, "points": round(each.points(id), 3)}
        for each in sorted(ranking.held(id), key=lambda each: -each.points(id))
    ]
    lacks = [
        each.clue.label for each in ranking.evidence if each.clue.kind == "word" and id not in each.marks
    ]
    explanation = {"clues": clues, "lacks": lacks, "keyword_score": round(ranking.scores.get(id, 0), 4)}
    if id in mix.likenesses:
        explanation["similarity"] = round(mix.likenesses[id].similarity, 3)
    return explanation | {"standing": round(score / mix.scores[id], 3)}


def _notes(ranking: Ranking) -> list[str]:
    return [
        *(f'No page has "{word}", so "{guess}" was tried.' for word, guess in ranking.retried.items()),
        *(
            f'No page has the phrase "{phrase}", so its words were tried.'
            for phrase in ranking.unmatched_phrases
        ),
    ]


def _answer(results: list[Answer], strengths: list[float], notes: list[str]) -> Answer:
    return {"results": results, "match": _verdict(strengths)} | ({"notes": notes} if notes else {})
