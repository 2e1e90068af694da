"""Pages that the code has moved on from. See docs/memory.md."""

import math
import os
import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from kmd.config.scope import code_root
from kmd.config.state import state_folder
from kmd.index.governing import GoverningPage, governing_pages
from kmd.index.snapshot import Snapshot
from kmd.system.cache import Cached
from kmd.system.checkout import checkout_root
from kmd.system.git import Checkout, Commit, Unknown
from kmd.text import globs
from kmd.text.terminal import counted
from kmd.text.timestamps import DAY, is_bare_date, stamp

MOST_COMMITS = 10


class Drift(NamedTuple):
    total: int  # of commits to governed files since the page was last brought up to date
    commits: list[dict[str, str]]  # the newest of them, each with `id`, `date` and `subject`
    matches_nothing: bool


class DriftReport(NamedTuple):
    drifted: dict[str, Drift]  # by page
    unknown: dict[str, str]  # by page, why git cannot tell


def drift(
    snapshot: Snapshot, folder: str | None = None, scopes: Iterable[str | None] | None = None
) -> DriftReport:
    """Judge the live pages that have `applies_to`. `folder` is where the work goes on, if that is known."""
    by_scope: dict[str | None, list[GoverningPage]] = {}
    for page in governing_pages(snapshot.db, None if scopes is None else list(scopes)):
        by_scope.setdefault(page.scope, []).append(page)
    report = DriftReport({}, {})
    config, checkouts = snapshot.config, dict[str, Checkout]()

    def checkout(top: str, holds: str) -> Checkout:
        return checkouts.get(top) or checkouts.setdefault(top, Checkout(top, holds))

    for scope, pages in by_scope.items():
        try:
            # A page of no scope, in a vault that serves many projects, is about no one history.
            if not (root := code_root(config, scope, folder if scope or code_root(config, None) else None)):
                raise Unknown(_why_no_root(config.scopes.get(scope or "", {}).get("repo"), scope))
            report.drifted.update(_Code(scope, root, config.root, checkout).drift(pages))
        except Unknown as reason:
            report.unknown.update((page.path, str(reason)) for page in pages)
    return DriftReport(dict(sorted(report.drifted.items())), dict(sorted(report.unknown.items())))


def _why_no_root(repo: str | None, scope: str | None) -> str:
    if repo:
        return f'the `repo` of the scope "{scope}" is relative, but the vault belongs to no project'
    return f'the scope "{scope}" has no `repo`' if scope else "pages of no scope have no `repo`"


def drift_summary(commits: int, matches_nothing: bool) -> str:
    parts = [f"{counted(commits, 'commit')} to its files since it was updated"] if commits else []
    if matches_nothing:
        parts.append("`applies_to` matches no file")
    return "; ".join(parts)


class _Code:
    """One scope's code, beside the vault that describes it. The two may share a checkout."""

    def __init__(
        self, scope: str | None, root: str, vault: str, checkout: Callable[[str, str], Checkout]
    ) -> None:
        self._scope, self._root, self._vault = scope, root, vault
        code = f'the `repo` of the scope "{scope}"' if scope else "the project"
        self._code = checkout(checkout_root(root) or root if os.path.isdir(root) else root, code)
        self._pages = checkout(top, "the vault") if (top := checkout_root(vault)) else None
        self._prefix = f"{self._code.name(root)}/".lstrip("/")

    def drift(self, pages: list[GoverningPage]) -> dict[str, Drift]:
        found = self._cached(pages)
        unmatched = [page for page in pages if page.path in found and found[page.path].matches_nothing]
        for page in self._matching_on_disk(unmatched):
            found[page.path] = found[page.path]._replace(matches_nothing=False)
        return {path: each for path, each in found.items() if each.total or each.matches_nothing}

    def _cached(self, pages: list[GoverningPage]) -> dict[str, Drift]:
        """Return what follows from the commits alone. That holds until one touches the page or its files."""
        entry = Cached(state_folder(self._vault), "drift", [self._vault, self._root, self._scope])
        heads = [self._code.head, self._pages and self._pages.head]
        inputs = {page.path: [page.globs, page.updated] for page in pages}
        stored: list[Any] = entry.read() or [heads, {}, {}]
        old_heads, old_inputs, old_found = stored
        touched = self._touched(pages, *old_heads) if old_heads != heads else set()
        same = {path for path in inputs if old_inputs.get(path) == inputs[path]} - touched
        found = {path: Drift(*old_found[path]) for path in same & old_found.keys()}
        if due := [page for page in pages if page.path not in same]:
            found |= self._from_history(due)
        if due or old_heads != heads:
            entry.write([heads, inputs, found])
        return found

    def _touched(self, pages: list[GoverningPage], code_head: str | None, pages_head: str | None) -> set[str]:
        """Return the pages whose drift may differ from what it was at those commits."""
        code = own = self._code.touched_since(code_head)
        if not self._pages:
            own = None if pages_head else set()
        elif self._pages is not self._code:
            own = self._pages.touched_since(pages_head)
        if code is None or own is None:
            return {page.path for page in pages}
        files, names = _Files(code, self._prefix), self._names(pages) if own else {}
        return {page.path for page in pages if names.get(page.path) in own or files.governed_by(page)}

    def _names(self, pages: list[GoverningPage]) -> dict[str, str]:
        """Map each page to its name in the checkout that holds the vault."""
        vault = self._pages.name(self._vault) if self._pages else ""
        return {page.path: posixpath.normpath(posixpath.join(vault, page.path)) for page in pages}

    def _from_history(self, pages: list[GoverningPage]) -> dict[str, Drift]:
        since = min(page.updated_at or 0 for page in pages)
        history, own_commits = self._histories(pages, since)
        changed, committed = _Files(history, self._prefix), _Files(self._code.committed_files(), self._prefix)
        found = {}
        for page in pages:
            reviewed = _last_reviewed(page, own_commits.get(page.path), self._pages is self._code)
            later = {
                commit
                for file in changed.governed_by(page)
                if history[self._prefix + file][0][:2] > reviewed
                for commit in history[self._prefix + file]
                if commit[:2] > reviewed
            }
            newest = [
                {"id": commit.id, "date": stamp(commit.time), "subject": commit.subject}
                for commit in sorted(later, reverse=True)[:MOST_COMMITS]
            ]
            if (matches_nothing := not committed.governed_by(page)) or later:
                found[page.path] = Drift(len(later), newest, matches_nothing)
        return found

    def _histories(
        self, pages: list[GoverningPage], since: float
    ) -> tuple[dict[str, list[Commit]], dict[str, Commit]]:
        """Return the code's commits by file, and each page's last one. One log serves both, to order them."""
        folders = self._folders(pages)
        if not self._pages:
            return self._code.commits_by_file(folders, since), {}
        names = self._names(pages)
        homes = {posixpath.dirname(name) for name in names.values()}
        if self._pages is self._code:
            history = own = self._code.commits_by_file(folders | homes, since)
        else:
            history = self._code.commits_by_file(folders, since)
            own = self._pages.commits_by_file(homes, since)
        return history, {path: own[name][0] for path, name in names.items() if name in own}

    def _matching_on_disk(self, pages: list[GoverningPage]) -> list[GoverningPage]:
        """Find the pages whose files are not yet committed, are ignored, or lie in a submodule."""
        found, doubtful = [], []
        for page in pages:
            wanted = [glob for glob in page.globs if glob[0] != "!"]
            if any(self._has_file_in(glob, page) for glob in wanted):
                found.append(page)
            elif any(os.path.isdir(os.path.join(self._root, globs.fixed_folder(glob))) for glob in wanted):
                doubtful.append(page)
        if not doubtful:
            return found
        present = _Files(self._code.present_files(self._folders(doubtful)), self._prefix)
        return found + [page for page in doubtful if present.governed_by(page)]

    def _has_file_in(self, glob: str, page: GoverningPage) -> bool:
        """Whether a glob without wildcards names something on disk."""
        name = glob.removesuffix("/**")
        if globs.literal_prefix(name) != name or not os.path.lexists(os.path.join(self._root, name)):
            return False
        return (name if name == glob else f"{name}/…") in globs.Globs(page.globs)

    def _folders(self, pages: list[GoverningPage]) -> set[str]:
        wanted = (glob for page in pages for glob in page.globs if glob[0] != "!")
        return {(self._prefix + globs.fixed_folder(glob)).rstrip("/") for glob in wanted}


def _last_reviewed(page: GoverningPage, own: Commit | None, same_log: bool) -> tuple[float, float]:
    """Return when a page was last reviewed, in a form that compares with a commit's time and rank."""
    if own and own.time >= int(page.updated_at or 0):
        return own.time, own.rank if same_log else math.inf
    if page.updated_at is None:
        return math.inf, math.inf  # neither dated nor committed, so newer than any commit
    # With no commit to say when, a bare date may mean any time of that day.
    return page.updated_at + (DAY - 1 if is_bare_date(page.updated) else 0), math.inf


class _Files:
    """Names in order, so that a glob is tried only on those that start as it does."""

    def __init__(self, names: Iterable[str], prefix: str) -> None:
        self._names = sorted(name[len(prefix) :] for name in names if name.startswith(prefix))
        self._text = "\n".join(self._names)
        self._covered = cache(self._covered_by)

    def governed_by(self, page: GoverningPage) -> set[str]:
        taken = set().union(*(self._covered(glob) for glob in page.globs if glob[0] != "!"))
        return taken.difference(*(self._covered(glob[1:]) for glob in page.globs if glob[0] == "!"))

    def _covered_by(self, glob: str) -> list[str]:
        start, needle = globs.literal_prefix(glob), globs.longest_literal(glob)
        if needle != start and needle not in self._text:
            return []
        first, last = bisect_left(self._names, start), bisect_left(self._names, f"{start}\U0010ffff")
        return [name for name in self._names[first:last] if needle in name and globs.covers(glob, name)]
