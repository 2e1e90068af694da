"""The pages that a conversation has seen, to be named again after compaction."""

import os
from collections.abc import Sequence

from kmd.hooks.request import Request

_PAGES = "pages"
_MOST_NAMED = 20


def note_pages(request: Request, pages: Sequence[str]) -> None:
    """Record that the conversation opened or wrote these, or was pointed to them."""
    if pages:
        request.session.append(_PAGES, pages)


def pages_so_far(request: Request) -> str:
    """Name them in a sentence, the latest first. Empty if there are none."""
    noted = dict.fromkeys(reversed(request.session.appended(_PAGES)))
    pages = [path for path in noted if os.path.isfile(os.path.join(request.root, path))]
    if not pages:
        return ""
    from kmd.vault.one_liner import openable

    names = [openable(request.root, path, request.cwd) for path in pages[:_MOST_NAMED]]
    rest = f", and {len(pages) - len(names)} more" if len(pages) > len(names) else ""
    return f"Wiki pages that this conversation opened, wrote or was pointed to: {', '.join(names)}{rest}."
