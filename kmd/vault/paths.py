"""What a vault-relative path says about its page. Paths use `/` on every system."""

import unicodedata
from functools import lru_cache

from kmd.config.starter import DOMAINS


def in_domain(path: str) -> bool:
    return path.partition("/")[0] in DOMAINS and "/" in path


def scope_of(path: str) -> str | None:
    return path.split("/", 2)[1] if path.startswith("projects/") else None


def topic_of(path: str) -> str | None:
    return path.split("/", 2)[1] if path.startswith("research/") else None


def location_of(path: str) -> str | None:
    """Return the path's `projects/<scope>` or `research/<topic>`, where a bare name is looked up first."""
    return "/".join(path.split("/", 2)[:2]) if path.startswith(("projects/", "research/")) else None


def is_notes_path(path: str) -> bool:
    return "/notes/" in f"/{path}"


def is_primer(path: str) -> bool:
    return path.endswith("/primer.md")


def is_outside(path: str) -> bool:
    return path.startswith("../") or path == ".."


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def slug_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def folded(text: str) -> str:
    """Normalise a name, so that letter case and the encoding of accents and spaces do not matter."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\u202f", " ").casefold())


@lru_cache(maxsize=16_384)
def name_of(path: str) -> str:
    """Return the folded file name without `.md`: the key that a file shares with every link to it."""
    return folded(path.rstrip("/").rpartition("/")[2]).removesuffix(".md")
