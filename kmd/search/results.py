"""Run a search: ranked hits, and a verdict on how well they match."""

from typing import Any

from kmd.errors import KmdError
from kmd.index import pages
from kmd.index.pages import PageRow
from kmd.index.snapshot import Snapshot
from kmd.search import semantic
from kmd.search.excerpts import OTHER_HIT, TOP_HIT, Place, opening
from kmd.search.filters import Query, allowed, newest_first
from kmd.search.query import check_length
from kmd.search.ranking import STRONG, Ranking, rank
from kmd.search.reading import Reader, shown
from kmd.search.records import with_implied
from kmd.search.sentences import Sentences
from kmd.system.paths import path_and_file, paths_from
from kmd.text.timestamps import stamp
from kmd.vault.page import Page

__all__ = ["MAX_LIMIT", "Hit", "Query", "Results", "best_pages", "search", "successors", "successors_text"]

# docs/search.md has the keys of both.
Results = dict[str, Any]
Hit = dict[str, Any]

MAX_LIMIT = 50
_RETIRED_SHARE = 0.5
_JUST_ABOVE = 1.01


def search(snapshot: Snapshot, query: Query) -> Results:
    check_length("query", query.text)
    if not 1 <= query.limit <= MAX_LIMIT:
        raise KmdError(f"limit must be from 1 to {MAX_LIMIT}")
    among = allowed(snapshot, query)
    if among == []:  # or a mistyped tag would read as "nothing recorded"
        answer = _answer([], 0, ["No page passes the filters, whatever the query."])
    elif among is not None and not query.text.strip():
        answer = _listing(snapshot, among, query)
    else:
        answer = _ranked(snapshot, query, among)
    return answer | ({"held": snapshot.held_summary(query.here)} if snapshot.held else {})


def best_pages(snapshot: Snapshot, query: Query) -> dict[PageRow, float]:
    """Score by keyword the pages that a search would list, in its order, without a limit or excerpts."""
    ranking = _ranking(snapshot, query.text, allowed(snapshot, query))
    raw = Reader(snapshot, query.text, ranking).reranked().scores
    rows = pages.by_id(snapshot, raw)
    return {rows[id]: score for id, score in _live_first(snapshot, raw, rows).items()}


def successors(snapshot: Snapshot, page: Page, here: str) -> dict[str, Any]:
    """Return a hit's keys on what superseded it. A successor that is no page has a name, but no file."""
    named = [link.target for link in page.references("superseded_by")]
    if not (found := snapshot.referenced(page, "superseded_by") if named else []):
        return {"superseded_by": ", ".join(named) or None}
    files = paths_from(here, snapshot.config.root, found)
    return {"superseded_by": ", ".join(found), "superseded_by_files": files}


def successors_text(hit: Hit) -> str:
    return ", ".join(hit.get("superseded_by_files") or [hit["superseded_by"]])


def _ranking(snapshot: Snapshot, text: str, among: list[int] | None) -> Ranking:
    return with_implied(snapshot, text, rank(snapshot, text, among))


def _listing(snapshot: Snapshot, among: list[int], query: Query) -> Results:
    moments = dict(newest_first(snapshot, among, query)[: query.limit])
    rows, results = pages.by_id(snapshot, moments), []
    for id, moment in moments.items():
        page = shown(snapshot.page(id))
        hit = _hit(snapshot, page, rows[id], 0, 1, opening(page, Sentences(page), OTHER_HIT), query.here)
        results.append(hit | {"updated": hit["updated"] or (stamp(moment) if moment else None)})
    notes = [f"These are the newest {len(moments)} of {len(among)}."] if len(among) > len(moments) else []
    return _answer(results, 1, notes)


def _ranked(snapshot: Snapshot, query: Query, among: list[int] | None) -> Results:
    ranking = _ranking(snapshot, query.text, among)
    if not ranking.evidence:
        return _answer([], 0, ["There is nothing to search for: the query has no letter or digit."])
    reader = Reader(snapshot, query.text, ranking)
    ranking = reader.reranked()
    mix = semantic.mix(snapshot, query.text, ranking) if query.semantic else semantic.Mix(ranking.scores)
    rows = pages.by_id(snapshot, list(mix.scores))
    scores = _live_first(snapshot, mix.scores, rows)
    ids = list(scores)[: query.limit]
    strengths = {id: reader.as_answer(id, mix.strength(id)) for id in ids}
    results: list[Hit] = []
    for id in ids:
        page, length = reader.read(id).page, OTHER_HIT if results else TOP_HIT
        place = reader.place(id, length, mix.passage(id))
        results.append(_hit(snapshot, page, rows[id], scores[id], strengths[id], place, query.here))
        if query.explain:
            results[-1]["explain"] = _explanation(id, ranking, mix, scores[id])
    # The verdict is on the best match, even if that is shown below a page that replaced it.
    best = strengths[max(ids, key=mix.scores.__getitem__)] if ids else 0
    notes = [f'No page has "{word}", so "{guess}" was tried.' for word, guess in ranking.retried.items()]
    notes += [f'No page has the phrase "{it}", so its words were tried.' for it in ranking.unmatched_phrases]
    answer = _answer(results, best, [*notes, *mix.notes])
    return answer | ({"retried": ranking.retried} if ranking.retried else {})


def _live_first(snapshot: Snapshot, raw: dict[int, float], rows: dict[int, PageRow]) -> dict[int, float]:
    """Order pages: lower those that are not live, and lift a matching successor above what it replaced."""
    scores = {id: score * (1 if rows[id].live else _RETIRED_SHARE) for id, score in raw.items()}
    by_path = {row.path: id for id, row in rows.items()}

    def lift(id: int, chain: set[int]) -> None:
        if rows[id].has_successor:
            for path in snapshot.referenced(snapshot.page(id), "superseded_by"):
                if (successor := by_path.get(path, id)) not in chain and scores[successor] <= scores[id]:
                    scores[successor] = scores[id] * _JUST_ABOVE
                    lift(successor, chain | {successor})

    for id in sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_LIMIT]:
        lift(id, {id})
    return {id: scores[id] for id in sorted(scores, key=lambda id: (-scores[id], rows[id].path))}


def _hit(
    snapshot: Snapshot, page: Page, row: PageRow, score: float, strength: float, place: Place, here: str
) -> Hit:
    hit = {
        **path_and_file(here, snapshot.config.root, page.path),
        "title": page.title,
        "kind": page.kind,
        "summary": page.summary or None,
        "scope": row.scope,
        "score": round(score, 4),
        "strength": round(strength, 2),
        "status": page.status or None,
        "updated": page.updated or None,
        **successors(snapshot, page, here),
        **place._asdict(),
    }
    marks = {"retired": row.retired, "stale": row.stale, "held": snapshot.is_held(page.path)}
    hit |= {mark: True for mark, holds in marks.items() if holds}
    if snapshot.is_outdated(page.path):
        hit |= dict.fromkeys(Place._fields)
    return hit


def _explanation(id: int, ranking: Ranking, mix: semantic.Mix, score: float) -> dict[str, Any]:
    clues = [
        {"kind": each.clue.kind, "text": each.clue.label, "points": round(each.points(id), 3)}
        for each in sorted(ranking.evidence_for(id), key=lambda each: -each.points(id))
    ]
    lacks = [
        each.clue.label for each in ranking.evidence if each.clue.kind == "word" and id not in each.scores
    ]
    explanation = {"clues": clues, "lacks": lacks, "keyword_score": round(ranking.scores.get(id, 0), 4)}
    if id in mix.matches:
        explanation["similarity"] = round(mix.matches[id].similarity, 3)
    return explanation | {"standing": round(score / mix.scores[id], 3)}


def _answer(results: list[Hit], strength: float, notes: list[str]) -> Results:
    verdict = "none" if not results else "strong" if strength >= STRONG else "weak"
    return {"results": results, "match": verdict} | ({"notes": notes} if notes else {})
