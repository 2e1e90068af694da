"""Each page's verdict, cached until the page changes or a commit touches what the verdict depends on."""

import os
import posixpath
from contextlib import closing
from typing import Any, NamedTuple

from kmd.config.state import state_folder
from kmd.index.claimants import Claimant
from kmd.index.snapshot import Snapshot
from kmd.system.cache import Cached
from kmd.system.git import Checkout

Rooted = list[tuple[Claimant, str]]  # pages, each with where its code starts

# What a server last read, by the vault and its checkouts. The file is too large to read on each search.
_recent: dict[tuple[str, str, str | None], tuple[list[str | None], dict[str, list[Any]]]] = {}


class Verdict(NamedTuple):
    evidence: list[tuple[dict[str, Any], str]]  # each with the path that is gone, if it is about one
    commits: list[dict[str, str]]
    matches_nothing: bool
    unknown: str
    depends: list[list[str]]  # the fields of `Depends`


def verdicts(snapshot: Snapshot, code: Checkout, own: Checkout | None, pages: Rooted) -> dict[str, Verdict]:
    """Judge pages whose code is in one checkout. `own` holds the vault. Raises Unknown."""
    vault = snapshot.config.root
    subject = vault, code.top, own.top if own else None
    entry = Cached(state_folder(vault), "verdicts", list(subject))
    heads = [code.head, own.head if own else None]
    stored: dict[str, list[Any]]  # by page: its digest, its root, and its verdict if it names anything
    old_heads, stored = _recent.get(subject, ([], {}))
    if old_heads != heads or _due(pages, stored):
        old_heads, stored = entry.read() or (heads, {})
    if old_heads != heads:
        stored = _untouched(stored, vault, code, own, *old_heads)
    if due := _due(pages, stored):
        from kmd.code.judge import judge

        found = judge(snapshot, code, own, due)
        stored.update((page.path, [page.digest, root, found.get(page.path)]) for page, root in due)
    if due or old_heads != heads:
        entry.write([heads, stored])
    _recent[subject] = heads, stored
    return {page.path: Verdict(*verdict) for page, _ in pages if (verdict := stored[page.path][2])}


def name_in(checkout: Checkout, vault: str, path: str) -> str:
    """Return a page's path as git spells it."""
    return checkout.name(os.path.join(vault, path))


def _due(pages: Rooted, stored: dict[str, list[Any]]) -> Rooted:
    return [(page, root) for page, root in pages if stored.get(page.path, [])[:2] != [page.digest, root]]


def _untouched(
    stored: dict[str, list[Any]],
    vault: str,
    code: Checkout,
    own: Checkout | None,
    code_head: str | None,
    own_head: str | None,
) -> dict[str, list[Any]]:
    touched = edited = code.touched_since(code_head)
    if own is not code:
        edited = own.touched_since(own_head) if own else {}
    if touched is None or edited is None:
        return {}
    folder = own.name(vault) if own else ""
    deleted = {path for path, letters in touched.items() if letters != "M"}
    names = "\n".join(touched)
    back = _words_back(code, touched, {word for *_, it in stored.values() if it for word in it[-1][-1]})

    def holds(path: str, verdict: list[Any]) -> bool:
        deletes, changes, adds, words = verdict[-1]
        return (
            deleted.isdisjoint(deletes)
            and touched.keys().isdisjoint(changes)
            and back.isdisjoint(words)
            and not any(text in names for text in adds)
            and posixpath.normpath(posixpath.join(folder, path)) not in edited
        )

    return {path: each for path, each in stored.items() if not each[2] or holds(path, each[2])}


def _words_back(code: Checkout, touched: dict[str, str], words: set[str]) -> set[str]:
    """Return the missing words that the touched files now hold."""
    if not (words and code.head):
        return words
    from kmd.code.source import is_code, words_in
    from kmd.system.contents import Contents

    wanted = {word.encode() for word in words}
    with closing(Contents(code.top)) as contents:
        found = (words_in(contents.read(code.head, path), wanted) for path in filter(is_code, touched))
        return {word.decode() for each in found for word in each}
