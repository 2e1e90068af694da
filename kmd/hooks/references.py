"""Tell the agent of references to what is not there, at the moment when it makes them so."""

import re
from collections.abc import Sequence

from kmd.hooks.request import Request

_MOST_PAGES = 5
_MOST_LINES = 10


def missing_in_written(request: Request, changed: Sequence[str]) -> list[str]:
    """Name each path that this call put in a page, and that does not exist."""
    written = str({key: value for key, value in request.call.fields.items() if "path" not in key.lower()})
    pages = [path for path in changed if path.endswith(".md")]
    if not 0 < len(pages) <= _MOST_PAGES or not re.search(r"\w/|applies.to", written):
        return []
    from kmd.code.missing import missing_paths
    from kmd.text.terminal import one_line

    lines = [
        one_line(f"{path}: line {each.line} names `{each.text}`, which does not exist")
        for path in pages
        for each in missing_paths(request.config, path, request.cwd)
        if each.text in written and request.session.claim(f"missing@{path}@{each.text}")
    ]
    return lines[:_MOST_LINES]
