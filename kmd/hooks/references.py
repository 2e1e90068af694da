"""Tell the agent of references to what is not there, at the moment when it makes them so."""

import re
from collections.abc import Sequence

from kmd.hooks.request import Request
from kmd.hooks.turns import BEGAN
from kmd.lean_typing import Any

_BROKEN = "Your work removed or moved things that these pages name. Correct the lines before you finish:"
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


def broken_by_work(request: Request) -> list[str]:
    """Name the references that this session's work broke, each once."""
    try:
        found = _broken(request)
    except Exception as error:  # the other checks at stop must still answer
        request.warn(f"references were not checked: {error}")
        return []
    if not found:
        return []
    from kmd.code.drift import sentence
    from kmd.text.terminal import one_line
    from kmd.vault.one_liner import openable

    lines = []
    for path, evidence in found.items():
        for each in evidence:
            if request.session.claim(f"broke@{path}@{each['reference']}", lasting=True):
                _, *others = (str(it["line"]) for it in evidence if it["reference"] == each["reference"])
                also = f" (also line {', '.join(others)})" if others else ""
                lines.append(
                    one_line(f"- {openable(request.root, path, request.cwd)}: {sentence(each)}{also}")
                )
    rest = (
        [f"({len(lines) - _MOST_LINES} more; once committed, `kmd reflect` lists them)"]
        if lines[_MOST_LINES:]
        else []
    )
    return [_BROKEN, *lines[:_MOST_LINES], *rest] if lines else []


def _broken(request: Request) -> dict[str, list[dict[str, Any]]]:
    from kmd.hooks.work import changed_files
    from kmd.system.checkout import checkout_root, is_repository

    top = checkout_root(request.call.roots[0])
    if not (top and is_repository(top) and (changed := changed_files(request))):
        return {}
    from kmd.code.breakage import broken_by
    from kmd.index.refresh import consult
    from kmd.system.local_work import commits_made
    from kmd.system.paths import relative

    commits = commits_made(top, request.session.moment(BEGAN) or 0)
    base, names = f"{commits[0]}^" if commits else "HEAD", {relative(file, top) for file in changed}
    return consult(request.config, lambda snapshot: broken_by(snapshot, top, base, only=names))
