"""Read a page's `applies_to`: the globs, from the root of its code, of the files that it governs."""

import re

from kmd.text.globs import Globs, normalised
from kmd.vault.page import Page


def applies_to(page: Page) -> Globs:
    return Globs(glob for glob in written_globs(page) if not leaves_root(glob))


def written_globs(page: Page) -> list[str]:
    written = page.fields.get("applies_to")
    return split_globs(written) if isinstance(written, str) else page.texts("applies_to")


def split_globs(written: str) -> list[str]:
    """Read `a, b` as a list, as for tags. A comma within braces is the glob's own."""
    return [glob for part in re.split(r",(?![^{}]{0,500}\})|\n", written) if (glob := part.strip())]


def leaves_root(written: str) -> bool:
    """Whether the glob can match no file of the repository."""
    return all(
        ".." in glob.split("/") or glob.startswith("~/") or glob[1:3] == ":/" or not glob.isprintable()
        for glob in normalised(written.removeprefix("!"))
    )
