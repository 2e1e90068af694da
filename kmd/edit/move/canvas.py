"""Rewrite Obsidian's canvases, whose cards name files by their path from the vault's root."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

EXTENSION = ".canvas"

_FILE = re.compile(rb'(?<!\\)("file"\s*:\s*)("(?:[^"\\]|\\.)*")')


def relinked(content: bytes, moved: Callable[[str], str]) -> tuple[bytes, int]:
    """Point the cards at the moved files. Return the canvas, and how many cards changed."""
    stale = []

    def following(card: re.Match[bytes]) -> bytes:
        with suppress(ValueError):
            if moved(path := json.loads(card[2])) != path:
                stale.append(path)
                return card[1] + json.dumps(moved(path), ensure_ascii=False).encode()
        return card[0]

    return _FILE.sub(following, content), len(stale)
