"""What `prime` and `search` say alike."""

from typing import Any

from kmd.config.settings import Config
from kmd.errors import CodedError, KmdError
from kmd.index.snapshot import Snapshot

MAX_QUERY = 10_000
_HELD_PATHS = 5


def check_length(name: str, text: str) -> None:
    if len(text) > MAX_QUERY:
        raise KmdError(f"the {name} is over the limit of {MAX_QUERY:,} characters; shorten it")


def check_scope(config: Config, scope: str) -> None:
    if scope not in config.scopes:
        raise unknown_scope(config, f'the scope "{scope}" is not in vault.yaml')


def unknown_scope(config: Config, problem: str) -> CodedError:
    """Skills read the list that ends the message."""
    return CodedError("UNKNOWN_SCOPE", f"{problem}; valid scopes: {', '.join(sorted(config.scopes))}")


def held(snapshot: Snapshot) -> dict[str, Any] | None:
    return {"count": len(snapshot.held), "paths": snapshot.held[:_HELD_PATHS]} if snapshot.held else None
