"""One piece of evidence against a page."""

from typing import NamedTuple

from kmd.code.files import Place
from kmd.code.references import GLOB, Reference
from kmd.text import globs

REMOVED, MOVED, CHANGED = "removed", "moved", "changed"


class Evidence(NamedTuple):
    line: int
    reference: str  # as the page writes it
    commit: str | None  # None for a change that is not committed
    moved_to: str | None  # from the root of the page's code
    change: str  # REMOVED, MOVED or CHANGED
    kind: str  # of the reference


def removal(reference: Reference, place: Place, commit: str | None, lost: str, home: str | None) -> Evidence:
    """Word the loss of a file or folder, which went to `home` if that is given."""
    moved_to = None
    if home and home.startswith(place.root):
        written = globs.normalised(reference.text) if reference.kind == GLOB else ()
        rest = (place.root + written[0]).removeprefix(lost) if len(written) == 1 else ""
        if reference.text.endswith("/"):
            rest = rest.removesuffix("/**") + "/"
        moved_to = home[len(place.root) :] + rest if len(written) <= 1 else None
    return Evidence(
        reference.line, reference.text, commit, moved_to, MOVED if moved_to else REMOVED, reference.kind
    )


def fixed_part(reference: Reference, place: Place) -> str:
    """Return the file or folder that an `applies_to` entry spells out."""
    glob = globs.normalised(reference.text)[0]
    return (place.root + globs.fixed_part(glob)).rstrip("/")
