"""`prime` for files: the pages that govern them."""

import os
from collections.abc import Sequence
from typing import Any

from kmd.code.drift import drift
from kmd.code.governing import card, matching
from kmd.config.scope import code_root
from kmd.errors import KmdError
from kmd.index.governing import build_export
from kmd.index.snapshot import Snapshot
from kmd.system.paths import holds, path_and_file, real
from kmd.text.terminal import one_line


def governing_pages(
    snapshot: Snapshot, files: Sequence[str], scope: str | None, folder: str
) -> dict[str, Any]:
    """List the pages that govern the files.

    A path starts at the working folder or, where that is outside a named scope's repository, there.
    """
    config = snapshot.config
    if not all(file and "\0" not in file for file in files):
        raise KmdError("a file's path cannot be empty")
    root = code_root(config, scope, folder) if scope else None
    here = real(folder)
    is_elsewhere = root and not (holds(root, here) or holds(here, root))
    start = root if root and is_elsewhere else folder
    located = [os.path.abspath(os.path.join(start, os.path.expanduser(file))) for file in files]
    found = [page for page, _ in matching(config, build_export(snapshot).candidates(located), located, scope)]
    drifted = drift(snapshot, folder, {page.scope for page in found}).drifted
    pages = [
        {
            **path_and_file(here, config.root, page.path),
            "title": page.title,
            "summary": page.summary or None,
            "card": card(page),
            "drifted": page.path in drifted,
            "held": page.held.strip(" []") or None,
        }
        for page in found
    ]
    return {"vault_root": config.root, "files": list(files), "pages": pages}


def file_briefing(data: dict[str, Any]) -> str:
    files = one_line(", ".join(data["files"]))
    if not data["pages"]:
        return f"No page governs {files}."
    lines = []
    for page in data["pages"]:
        name = one_line(page["file"])
        name += f" [{page['held']}]" if page["held"] else ""
        name += " [drifted]" if page["drifted"] else ""
        lines.append("- " + ": ".join(filter(None, (name, page["card"]))))
    return "\n".join([f"# Pages that govern {files}", *lines])
