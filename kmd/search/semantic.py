"""Semantic search, where a vault switches it on. The model's libraries load only then."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from kmd.config.settings import Config
from kmd.errors import KmdError
from kmd.index.findings import Progress
from kmd.index.snapshot import Snapshot
from kmd.index.store import Store
from kmd.search.ranking import STRONG, Ranking
from kmd.text.terminal import counted

if TYPE_CHECKING:
    from kmd.search.model import Model
    from kmd.search.vectors import Match

_SHARE = 0.4
_DEPTH = 100  # each kind of score is scaled over this many pages
# Cosines. Unrelated texts seldom pass the first, and almost never the second.
_RELATED = 0.2
_ON_TOPIC = 0.45
_ANSWERS = 0.7  # a page on the topic that lacks the answer seldom passes this
_LEAST_SHARE = 0.05


class NotInstalled(KmdError):
    pass


class Mix(NamedTuple):
    """Keyword scores, blended with semantic ones if there are any."""

    scores: dict[int, float]
    matches: Mapping[int, "Match"] = MappingProxyType({})
    notes: Sequence[str] = ()
    trust: float = 0  # in the model, for this query

    def strength(self, id: int) -> float:
        match = self.matches.get(id)
        return min(1, max(0, match.similarity) * self.trust * STRONG / _ANSWERS) if match else 0

    def passage(self, id: int) -> int | None:
        return self.matches[id].offset if id in self.matches else None


def is_on(config: Config) -> bool:
    return bool(config.values.get("search", {}).get("semantic"))


def mix(snapshot: Snapshot, text: str, ranking: Ranking) -> Mix:
    """Blend semantic scores into the keyword scores, or return those alone with the reason why."""
    if not is_on(snapshot.config):
        return Mix(ranking.scores)
    try:
        model = _model(may_download=False)
        from kmd.search.vectors import nearest

        matches, waiting = nearest(snapshot.config.root, snapshot.store, model, text, ranking.among, _DEPTH)
    except (KmdError, OSError) as error:
        return Mix(ranking.scores, notes=[f"Searched by keyword only: {error}."])
    pages = counted(len(waiting), "page is", "pages are")
    notes = [f"{pages} not embedded yet, so searched by keyword only; `kmd sync` embeds."] if waiting else []
    trust = model.familiarity(text)
    if _SHARE * trust < _LEAST_SHARE:
        return Mix(ranking.scores, notes=notes)
    return Mix(_blend(ranking.scores, matches, waiting, _SHARE * trust), matches, notes, trust)


def embed(config: Config, progress: Progress = lambda label, done, total: None) -> int:
    """Embed the published pages that need it, and count them. The first call downloads the model."""
    model = _model(may_download=True)
    from kmd.search.vectors import embed_missing

    with closing(Store(config.root)) as store:
        return embed_missing(config.root, store, model, progress) if store.open_existing() else 0


def _model(may_download: bool) -> "Model":
    try:
        from kmd.search.model import load_model, model_files

        return load_model(*model_files(may_download))
    except ImportError as error:
        extra = "the extra knowledge-markdown[semantic]"
        raise NotInstalled(f"semantic search needs {extra}, which is not installed") from error


def _blend(
    keyword: dict[int, float], matches: Mapping[int, "Match"], waiting: set[int], share: float
) -> dict[int, float]:
    by_keyword = _scaled(keyword, 0, 0)
    by_vector = _scaled({id: each.similarity for id, each in matches.items()}, _RELATED / 2, _ON_TOPIC)
    by_vector |= {id: by_keyword[id] for id in waiting & keyword.keys()}  # waiting costs a page nothing
    found = keyword.keys() | {id for id, each in matches.items() if each.similarity >= _RELATED}
    scores = {id: (1 - share) * by_keyword.get(id, 0) + share * by_vector.get(id, 0) for id in found}
    return {id: score for id, score in scores.items() if score > 0}


def _scaled(scores: dict[int, float], low: float, high: float) -> dict[int, float]:
    """Scale scores from 0 to 1. `low` and `high` keep a few poor ones from filling the whole range."""
    ordered = sorted(scores.values(), reverse=True)
    high = max([high, *ordered[:1]])
    if len(ordered) >= _DEPTH and ordered[_DEPTH - 1] < high:
        low = max(low, ordered[_DEPTH - 1])
    return {id: max(0, (score - low) / (high - low)) for id, score in scores.items()}
