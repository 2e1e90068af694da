"""Keep a repository's broad ignore patterns, such as `spec/` or `temp*/`, off the vault's own files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from kmd.config import starter
from kmd.config.kinds import KINDS
from kmd.config.settings import CONFIG_FILE
from kmd.system.checkout import checkout_root
from kmd.system.files import content_of, write_atomically
from kmd.system.ignored import ignored_by
from kmd.system.paths import holds

_IGNORE_FILE = ".gitignore"
_HEADER = "# The vault's own files are for the team, whatever the repository ignores elsewhere."


def caught(root: Path, scopes: Iterable[str]) -> dict[str, str]:
    """Map a pattern for each of the vault's own places that is ignored by accident, to the line at fault."""
    checkout = checkout_root(str(root))
    places = {f"{root}/{place.replace('*', 'any')}": place for place in _own_places(scopes)}
    lines = ignored_by([f"{root}/", *places]) if checkout else {}
    if not checkout or f"{root}/" in lines:
        return {}
    ignored = {places[path]: line for path, line in lines.items()}
    return {
        place: line
        for place, line in ignored.items()
        if not any(parent in ignored for parent in _parents(place))
        and not _is_meant(root, checkout, place, line)
    }


def unignore(root: Path, scopes: Iterable[str]) -> dict[str, str]:
    """Take back what `caught` finds, from inside the vault, and return it."""
    mended: dict[str, str] = {}
    # What lies within an ignored folder can be judged only once the folder is free.
    while fresh := {place: line for place, line in caught(root, scopes).items() if place not in mended}:
        for place in fresh:
            folder, pattern = _home(root, place)
            before = (content_of(file := folder / _IGNORE_FILE) or b"").rstrip(b"\n")
            write_atomically(file, (before or _HEADER.encode()) + f"\n!/{pattern}\n".encode())
        mended |= fresh
    return mended


def _own_places(scopes: Iterable[str]) -> list[str]:
    """List the vault's own files, and the folders above them. `*` stands for a name that the team chooses."""
    pages = [kind.glob for kind in KINDS.values()]
    files = [_IGNORE_FILE, CONFIG_FILE, starter.SCHEMA_FILE, *(f"templates/{it}" for it in starter.TEMPLATES)]
    files += [*pages, "projects/*/primer.md", "projects/*/notes/*.md"]
    folders = [folder for file in files for folder in _parents(file)]
    return list(dict.fromkeys([*folders, *(f"projects/{scope}/" for scope in scopes), *files]))


def _parents(place: str) -> list[str]:
    return [place[: end + 1] for end, mark in enumerate(place[:-1]) if mark == "/"]


def _is_meant(root: Path, checkout: str, place: str, line: str) -> bool:
    """Whether somebody chose to ignore this very place, or it cannot be freed without harm."""
    file, pattern = re.split(r":\d+: ", line, maxsplit=1)
    folder = os.path.dirname(os.path.abspath(file))
    if "/" in pattern.removeprefix("**/").rstrip("/*") or (folder != checkout and holds(str(root), folder)):
        return True
    if "notes/" in place and any(root.glob(f"{place.removesuffix('*.md')}**/*.md")):
        return True  # a person may have written these for nobody else
    # At a checkout's top, the ignore file is the repository's own, and is left alone.
    return str(root) == checkout and "/" not in place.rstrip("/")


def _home(root: Path, place: str) -> tuple[Path, str]:
    """Choose the folder whose ignore file takes the pattern, and spell the pattern from there."""
    if checkout_root(str(root)) != str(root):
        return root, place
    folder, _, rest = place.partition("/")
    return root / folder, rest
