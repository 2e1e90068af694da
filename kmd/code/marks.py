"""The pages that were drifted when they were last judged, for hooks, which cannot wait for history."""

from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.cache import Cached

if TYPE_CHECKING:
    from kmd.index.claimants import Claimant


def read(config: Config) -> dict[str, list[str]]:
    """Map each such page to the digest of the version that was judged, and its evidence in one line."""
    return _cached(config).read() or {}


def store(config: Config, judged: "list[Claimant]", drifted: dict[str, str]) -> None:
    old = read(config)
    paths = {page.path for page in judged}
    new = {path: mark for path, mark in old.items() if path not in paths}
    new |= {page.path: [page.digest, drifted[page.path]] for page in judged if page.path in drifted}
    if new != old:
        _cached(config).write(new)


def _cached(config: Config) -> Cached:
    return Cached(state_folder(config.root), "drifted", config.root)
