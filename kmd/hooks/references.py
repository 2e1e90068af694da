"""Tell the agent of references to what is not there, at the moment when it makes them so."""

import os
import re
from collections.abc import Sequence

from kmd.hooks.request import Request
from kmd.hooks.turns import BEGAN
from kmd.lean_typing import TYPE_CHECKING, Any
from kmd.system.paths import openable, relative

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot

_BROKEN = "Your work removed or moved things that these pages name. Correct the lines before you finish:"
_MOST_PAGES = 5
_MOST_LINES = 10
_MOST_BYTES = 2**22


def missing_in_written(request: Request, changed: Sequence[str]) -> list[str]:
    """Name each path that this call put in a page, and that does not exist."""
    written = str({key: value for key, value in request.call.fields.items() if "path" not in key.lower()})
    pages = [path for path in changed if path.endswith(".md")]
    if not 0 < len(pages) <= _MOST_PAGES or not re.search(r"\w/|applies.to", written):
        return []
    from kmd.code.missing import missing_paths
    from kmd.text.terminal import one_line

    lines = [
        f"{openable(request.root, path, request.cwd)}: line {each.line} names "
        f"`{one_line(each.text)}`, which does not exist"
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
    from kmd.system.checkout import repository_root

    top = repository_root(request.call.roots[0])
    if not (top and (changed := changed_files(request))):
        return {}
    from kmd.system.local_work import commits_made

    began, names = request.session.moment(BEGAN) or 0, {relative(file, top) for file in changed}
    if (dropped := _dropped_words(top, names, began)) == set():
        return {}
    from kmd.code.source import spanned_names
    from kmd.index.claimants import mentioning
    from kmd.index.refresh import consult

    def broken(snapshot: "Snapshot") -> dict[str, list[dict[str, Any]]]:
        if dropped and all(dropped.isdisjoint(spanned_names(body)) for _, body in mentioning(snapshot, [])):
            return {}
        from kmd.code.breakage import broken_by

        commits = commits_made(top, began)
        return broken_by(snapshot, top, f"{commits[0]}^" if commits else "HEAD", only=names)

    return consult(request.config, broken)


def _dropped_words(top: str, names: set[str], began: float) -> set[bytes] | None:
    """Return the words that ordinary edits took out of the code. None if the work did more than that.

    Most work breaks nothing, and this tells so without a diff or a page parser.
    """
    from kmd.code.source import is_code, is_manifest, words_of
    from kmd.system.local_work import text_before

    files = {name: os.path.join(top, name) for name in names}
    if not all(os.path.isfile(file) and not os.path.islink(file) for file in files.values()):
        return None
    code = list(filter(is_code, names))
    if sum(os.path.getsize(files[name]) for name in code) > _MOST_BYTES:
        return None
    dropped: set[bytes] = set()
    for name, before in text_before(top, code, began).items() if code else ():
        if before and is_manifest(name):
            return None
        if before:
            with open(files[name], "rb") as file:
                dropped |= words_of(before.encode()) - words_of(file.read())
    return dropped
