"""Find pages that are similar to a text, and near-duplicates without comparing every pair."""

from binascii import crc32
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import chain
from typing import NamedTuple

from kmd.index import pages
from kmd.index.snapshot import Snapshot
from kmd.search.ranking import STRONG, rank
from kmd.search.reading import Reader, subject_of
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS
from kmd.vault import memory, paths
from kmd.vault.page import Page

NEAR = 0.6  # the share of features that near-duplicates have in common

_SHORT = 70  # words; one edit spoils too many of a shorter text's runs of three
_SKETCH = 64
_SMALLEST_SAMPLE = 16
_MOST_HOLDERS = 12  # different texts; a run of words that more of them share is a template's
_INCIDENTAL = {"created", "updated", "tags"}
_PROBES = 8
_MOST_CANDIDATES = 6  # for one probe


class Similar(NamedTuple):
    id: int
    path: str


def similar_pages(
    snapshot: Snapshot, text: str, limit: int, scope: str | None = None, *, only_strong: bool = False
) -> list[Similar]:
    """Find the live pages that best match a text, of a scope and of none. Quotes in it demand no phrase."""
    ranking = rank(snapshot, text.replace('"', " "), pages.live_ids(snapshot, scope))
    rows = pages.by_id(snapshot, ranking.scores).values()
    best = sorted(rows, key=lambda row: (-ranking.scores[row.id], row.path))[:limit]
    if only_strong:
        # Some sentence of a long page holds any two or three words, so it must also say that it is about one.
        reader, subject = Reader(snapshot, text, ranking), subject_of(text)
        best = [row for row in best if subject & subject_of(f"{row.title} {row.summary}")]
        best = [row for row in best if reader.read(row.id).strength >= STRONG]
    return [Similar(row.id, row.path) for row in best]


def exact_key(page: Page) -> tuple[object, ...]:
    """Return a key that is equal for pages of which one can stand for the other.

    The body alone is too little, since templates fill it.
    """
    place, type, text = paths.location_of(page.path), memory.memory_type(page), memory.normalised(page.body)
    if type and text:
        return place, type, page.text("id"), text
    keys = {"title", "summary"} if page.kind == "note" else page.fields.keys() - _INCIDENTAL
    fields = repr([(key, page.fields.get(key)) for key in sorted(keys)])
    return place, page.kind, type, fields, page.body.strip()


def statement(page: Page) -> str:
    """Return a page's body, with its title and summary only where it has little else."""
    has_enough = len(page.body) > len(page.summary) // 2 + 8
    return page.body if has_enough else f"{page.title}\n{page.summary}\n{page.body}"


def sketch(text: str) -> frozenset[int]:
    """Sample a text's features by MinHash: similar texts share those with the smallest hashes."""
    split = words.split(text)
    if len(split) < _SHORT:
        kept = [word for word in split if word not in STOP_WORDS]
        return frozenset(crc32(stem.encode()) for stem in words.stems(kept))
    hashes = list(map(crc32, map(str.encode, split)))
    return frozenset(sorted(set(map(hash, zip(hashes, hashes[1:], hashes[2:], strict=False))))[:_SKETCH])


def similarity(first: frozenset[int], second: frozenset[int], boilerplate: Set[int] = frozenset()) -> float:
    """Compute the Jaccard index. For long texts, estimate it from the features that are not boilerplate."""
    if not (shared := first & second) or first == second:
        return float(bool(shared))
    if len(first) < _SKETCH and len(second) < _SKETCH:
        return len(shared) / len(first | second)
    sample = set(sorted(first | second)[:_SKETCH]) - boilerplate
    return len(shared & sample) / max(len(sample), _SMALLEST_SAMPLE)


def are_of_a_series(first: Page, second: Page) -> bool:
    """Whether two library pages have each its own subject, as the pages of a command reference have.

    Such pages share most of their wording by design. A copy keeps the title, or adds to it.
    """
    if not (first.library and second.library) or first.body.strip() == second.body.strip():
        return False
    ours, theirs = (set(words.split(page.title)) for page in (first, second))
    return bool(ours - theirs and theirs - ours)


def near_duplicates(
    names: Sequence[str],
    sketches: Sequence[frozenset[int]],
    are_distinct: Callable[[str, str], bool] = lambda first, second: False,
) -> list[tuple[list[str], float]]:
    """Group the names, each group with the similarity of the least alike pair that joined it."""
    leaders = list(range(len(names)))

    def leader(page: int) -> int:
        while leaders[page] != page:
            leaders[page] = leaders[leaders[page]]
            page = leaders[page]
        return page

    least: dict[int, float] = {}
    holders = Counter(chain.from_iterable(set(sketches)))
    boilerplate = {feature for feature, count in holders.items() if count > _MOST_HOLDERS}
    for page, candidates in _candidates(sketches):
        for other in candidates:
            ours, theirs = leader(page), leader(other)
            alike = 0.0 if ours == theirs else similarity(sketches[page], sketches[other], boilerplate)
            if alike >= NEAR and not are_distinct(names[page], names[other]):
                leaders[ours] = theirs
                least[theirs] = min(alike, least.pop(ours, 1), least.get(theirs, 1))
    members: dict[int, list[str]] = {}
    for page, name in enumerate(names):
        members.setdefault(leader(page), []).append(name)
    return sorted((sorted(members[page]), round(alike, 2)) for page, alike in least.items())


def _candidates(sketches: Sequence[frozenset[int]]) -> Iterator[tuple[int, Iterable[int]]]:
    """Yield each page with a few earlier ones that share its rarest features, as a near-duplicate would."""
    counts = Counter(chain.from_iterable(sketches))
    common = {feature for feature, count in counts.items() if count > 1}
    holders: dict[int, list[int]] = {}
    for page, features in enumerate(sketches):
        if len(shared := features & common) >= NEAR * len(features):
            probes = sorted(sorted(shared), key=counts.__getitem__)[:_PROBES]
            earlier = {other for probe in probes for other in holders.get(probe, [])[-_MOST_CANDIDATES:]}
            yield page, sorted(earlier)
            for probe in probes:
                holders.setdefault(probe, []).append(page)
