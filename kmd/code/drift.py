"""Which pages the code has moved on from, judged again only where a commit or an edit bears on one."""

import os
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from kmd.config.scope import code_root
from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.index import drifted as marks
from kmd.index.claimants import Claimant, claimants, next_expiry, with_paths
from kmd.index.snapshot import Snapshot
from kmd.system.cache import Cached
from kmd.system.checkout import checkout_root, head_state
from kmd.system.git import Checkout, Unknown
from kmd.text.terminal import clipped, one_line
from kmd.vault.applies_to import applies_to

if TYPE_CHECKING:
    from kmd.search.filters import Query

MOST_COMMITS = 10
_HOLDS = "{it}"  # stands for a checkout in a reason, which several scopes may share


class Drift(NamedTuple):
    evidence: list[dict[str, Any]]  # each with the fields of `Evidence`
    total: int  # of the commits in the evidence
    commits: list[dict[str, str]]  # the newest of them, each with `id`, `date` and `subject`
    matches_nothing: bool


class DriftReport(NamedTuple):
    drifted: dict[str, Drift]  # by page
    unknown: dict[str, str]  # by page, why git cannot tell
    unmatched: list[str]  # the other pages whose `applies_to` matches no committed file


def drift(
    snapshot: Snapshot,
    folder: str | None = None,
    scopes: Iterable[str | None] | None = None,
    paths: Iterable[str] | None = None,
) -> DriftReport:
    """Judge the live pages, or those with some scopes or paths. `folder` is where the work goes on."""
    config = snapshot.config
    names = None if scopes is None else sorted({scope or "" for scope in scopes})
    survey = _Survey(snapshot, folder)
    if paths is not None:
        return survey.report(claimants(snapshot, names, list(paths)))
    entry = Cached(state_folder(config.root), "drift", [config.root, folder, names])
    key = [snapshot.generation, snapshot.store.get("writes"), checkout_root(config.root)]
    # Judging a few pages on another branch rewrites the marks that hooks read.
    if stored := entry.read([key, marks.stamp(config)]):
        expiry, state, (drifted, *rest) = stored
        if (expiry is None or time.time() < expiry) and survey.is_as(*state):
            return DriftReport({path: Drift(*each) for path, each in drifted.items()}, *rest)
    expiry = next_expiry(snapshot)
    report = survey.report(claimants(snapshot, names, None))
    if not survey.has_failed:
        entry.write([expiry, survey.state(), report], [key, marks.stamp(config)])
    return report


def marked_search(snapshot: Snapshot, query: "Query", folder: str | None = None) -> dict[str, Any]:
    """Search, and set `drifted` on each hit that has drifted."""
    from kmd.search.results import search

    answer = search(snapshot, query)
    found = drift(snapshot, folder, paths=[hit["path"] for hit in answer["results"]]).drifted
    for hit in answer["results"]:
        if hit["path"] in found:
            hit["drifted"] = True
    return answer


def unmatched(snapshot: Snapshot, report: DriftReport, folder: str | None) -> list[str]:
    """List the pages whose `applies_to` matches nothing, committed or not, with no commit to blame."""
    from kmd.code.files import WorkingFiles

    found, present = [], cache(WorkingFiles)
    for row in claimants(snapshot, None, report.unmatched):
        root = root_of(snapshot.config, row.scope, folder) or ""
        if not present(root).match(applies_to(snapshot.page(row.id))):
            found.append(row.path)
    return sorted(found)


def root_of(config: Config, scope: str | None, folder: str | None) -> str | None:
    """Return where a scope's code starts. In a vault of many projects, pages of no scope have none."""
    return code_root(config, scope, folder if scope or code_root(config, None) else None)


def drift_summary(evidence: list[dict[str, Any]]) -> str:
    """Say the first piece of evidence in one line, and count the rest."""
    return sentence(evidence[0]) + (f" (and {len(evidence) - 1} more)" if evidence[1:] else "")


def sentence(evidence: dict[str, Any]) -> str:
    where = f" to `{evidence['moved_to']}`" if evidence["moved_to"] else ""
    cause = evidence["commit"] or "this change"
    return (
        f"line {evidence['line']} names `{evidence['reference']}`, which {cause} {evidence['change']}{where}"
    )


@lru_cache(maxsize=64)
def _opened(top: str, _state: object) -> Checkout:
    """Ask git once for each state of a checkout's head, which spares a server a process on every call."""
    return Checkout(top, _HOLDS)


class _Survey:
    """One look at the checkouts that hold the vault and its scopes' code."""

    def __init__(self, snapshot: Snapshot, folder: str | None) -> None:
        self._snapshot, self._config, self._folder = snapshot, snapshot.config, folder
        self._roots: dict[str, str | None] = {}  # by scope
        self._checkouts: dict[str, Checkout | str] = {}  # by top; text says why git cannot tell
        self._on_disk: dict[str, bool] = {}
        self.has_failed = False

    def state(self) -> list[Any]:
        """Return all that the report took from outside the index."""
        return [self._roots, {top: self._head(top) for top in self._checkouts}, self._on_disk]

    def is_as(self, roots: dict[str, str | None], heads: dict[str, str], on_disk: dict[str, bool]) -> bool:
        return (
            all(self._root(scope) == root for scope, root in roots.items())
            and all(self._head(top) == head for top, head in heads.items())
            and all(os.path.lexists(path) == exists for path, exists in on_disk.items())
        )

    def report(self, pages: list[Claimant]) -> DriftReport:
        report = DriftReport({}, {}, [])
        by_top: dict[str, list[tuple[Claimant, str]]] = {}
        tops: dict[str, str] = {}
        for page in pages:
            if root := self._root(page.scope or ""):
                if root not in tops:
                    tops[root] = (self._exists(root) and checkout_root(root)) or root
                by_top.setdefault(tops[root], []).append((page, root))
            elif page.is_about_code:
                report.unknown[page.path] = self._why_no_root(page.scope)
        for top, rooted in by_top.items():
            self._add(report, top, rooted)
        marks.store(
            self._snapshot,
            pages,
            {path: clipped(one_line(drift_summary(it.evidence)), 300) for path, it in report.drifted.items()},
        )
        drifted, unknown = dict(sorted(report.drifted.items())), dict(sorted(report.unknown.items()))
        return DriftReport(drifted, unknown, sorted(report.unmatched))

    def _add(self, report: DriftReport, top: str, rooted: list[tuple[Claimant, str]]) -> None:
        vault = checkout_root(self._config.root)
        code, own = self._checkout(top), self._checkout(vault) if vault else None
        if isinstance(code, str) or isinstance(own, str):
            # Outside git, a page that only mentions a path is most often about no code at all.
            naming = with_paths(self._snapshot, [page.id for page, _ in rooted]) if checkout_root(top) else ()
            for page, _ in rooted:
                if page.is_about_code or page.id in naming:
                    holds = f'the `repo` of the scope "{page.scope}"' if page.scope else "the project"
                    reason, holds = (code, holds) if isinstance(code, str) else (str(own), "the vault")
                    report.unknown[page.path] = reason.replace(_HOLDS, holds)
            return
        from kmd.code.verdicts import verdicts

        try:
            found = verdicts(self._snapshot, code, own, rooted)
        except Unknown as reason:
            self.has_failed = True
            report.unknown.update((page.path, str(reason)) for page, _ in rooted)
            return
        for path, verdict in found.items():
            # A file that is no longer committed may still be there, ignored or about to be added.
            evidence = [it for it, lost in verdict.evidence if not (lost and self._exists(f"{top}/{lost}"))]
            if evidence:
                commits = [
                    it for it in verdict.commits if any(it["id"] == each["commit"] for each in evidence)
                ]
                report.drifted[path] = Drift(
                    evidence, len(commits), commits[:MOST_COMMITS], verdict.matches_nothing
                )
            elif verdict.unknown:
                report.unknown[path] = verdict.unknown
            elif verdict.matches_nothing:
                report.unmatched.append(path)

    def _exists(self, path: str) -> bool:
        return self._on_disk.setdefault(path, os.path.lexists(path))

    def _root(self, scope: str) -> str | None:
        if scope not in self._roots:
            self._roots[scope] = root_of(self._config, scope or None, self._folder)
        return self._roots[scope]

    def _checkout(self, top: str) -> Checkout | str:
        if top not in self._checkouts:
            try:
                self._checkouts[top] = _opened(top, head_state(top))
            except Unknown as reason:
                self._checkouts[top] = str(reason)
        return self._checkouts[top]

    def _head(self, top: str) -> str:
        checkout = self._checkout(top)
        return checkout if isinstance(checkout, str) else f"{checkout.top} {checkout.head}"

    def _why_no_root(self, scope: str | None) -> str:
        if self._config.scopes.get(scope or "", {}).get("repo"):
            return f'the `repo` of the scope "{scope}" is relative, but the vault belongs to no project'
        return f'the scope "{scope}" has no `repo`' if scope else "pages of no scope have no `repo`"
