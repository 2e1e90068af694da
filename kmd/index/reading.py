"""Read and check changed pages. None of this needs the database, so it can run in parallel."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from kmd.config.settings import Config
from kmd.index import link_deps, versions
from kmd.rules import engine
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Neighbours
from kmd.text.timestamps import instant
from kmd.vault.page import Flaw, Page
from kmd.vault.parse import parse_page, read_bytes, unparsed_page
from kmd.vault.resolve import Resolver
from kmd.vault.walk import LIBRARY

UNREADABLE = "unreadable"
_MOST_AT_ONCE = 1 << 20  # characters


class Read(NamedTuple):
    path: str
    digest: str
    indexable: bool
    updated_at: float | None
    clock_matters_until: float
    row: versions.Row
    findings: list[Finding]
    links: link_deps.Checked | None  # None if they must wait until the pages that they reach are stored


def read_pages(config: Config, resolver: Resolver, batch: Sequence[tuple[str, str]]) -> list[Read]:
    """Parse and check pages, given with their fingerprints. A stage at a time is the quickest."""
    parsed, size = [], 0
    for path, fingerprint in batch:
        parsed.append(_parse(config.root, path, fingerprint.startswith(LIBRARY)))
        if (size := size + len(parsed[-1][0].body)) > _MOST_AT_ONCE:
            break
    pages = [page for page, _ in parsed]
    findings = [engine.check_page(page, config) for page in pages]
    rows = list(map(versions.to_row, pages))
    names_only = Neighbours(resolver, lambda path: None)
    checked = [
        None if link_deps.read_other_pages(page.links) else link_deps.check(page.outline, names_only, config)
        for page in pages
    ]
    return [
        Read(
            page.path,
            digest,
            page.indexable,
            instant(page.updated),
            engine.clock_matters_until(page),
            row,
            found,
            linked,
        )
        for (page, digest), row, found, linked in zip(parsed, rows, findings, checked, strict=True)
    ]


def read_date(root: str, path: str) -> float | None:
    """Return the `updated` of a file that is not a page."""
    return instant(_parse(root, path, in_library=False)[0].updated)


def _parse(root: str, path: str, in_library: bool) -> tuple[Page, str]:
    try:
        content = read_bytes(root, path)
    except OSError as error:
        flaw = Flaw("unreadable", 1, f"the file cannot be read ({error.strerror}); mend its permissions")
        return unparsed_page(path, in_library, flaw), UNREADABLE
    page = parse_page(path, content, in_library)
    return page, f"{page.library:d}{hashlib.sha256(content).hexdigest()[:32]}"
