"""What `prime` and `search` say alike."""

from typing import Any

from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot

MAX_QUERY = 10_000
_HELD_PATHS = 5


def check_length(name: str, text: str) -> None:
    if len(text) > MAX_QUERY:
        raise KmdError(f"the {name} is over the limit of {MAX_QUERY:,} characters; shorten it")


def held(snapshot: Snapshot) -> dict[str, Any] | None:
    return {"count": len(snapshot.held), "paths": snapshot.held[:_HELD_PATHS]} if snapshot.held else None
