"""Judge a batch of pages, so that the code is searched once for all their identifiers."""

from contextlib import ExitStack, closing

from kmd.code.evidence import Case
from kmd.code.files import place_of
from kmd.code.findings import Evidence
from kmd.code.references import references
from kmd.code.repository import Repository
from kmd.code.reviews import PageHistory
from kmd.code.verdicts import Rooted, Verdict, name_in
from kmd.config.state import state_folder
from kmd.index.snapshot import Snapshot
from kmd.system.git import Checkout
from kmd.system.ignored import generated


def judge(snapshot: Snapshot, code: Checkout, own: Checkout | None, pages: Rooted) -> dict[str, Verdict]:
    """Return a verdict for each page that names anything."""
    vault = snapshot.config.root
    with ExitStack() as stack:
        repository = stack.enter_context(closing(Repository(code, state_folder(vault))))
        home = repository if own is code else None
        if own and own is not code:
            home = stack.enter_context(closing(Repository(own, state_folder(vault))))
        cases = {}
        for row, root in pages:
            if named := references(page := snapshot.page(row.id)):
                name = name_in(own, vault, page.path) if own else ""
                history = PageHistory(page, f"{vault}/{page.path}", home, name)
                place = place_of(code, root, page, name if own is code else None)
                cases[page.path] = Case(page, named, history, repository, place, own is code)
        holders = _holders(repository, list(cases.values()))
        found = {path: case.evidence(holders) for path, case in cases.items()}
    found = _less_generated(code, cases, found)
    commits = code.describe({it.commit for each in found.values() for it in each if it.commit})
    return {path: _verdict(cases[path], evidence, commits) for path, evidence in found.items()}


def _less_generated(
    code: Checkout, cases: dict[str, Case], found: dict[str, list[Evidence]]
) -> dict[str, list[Evidence]]:
    """Leave out the removal of a path that git now ignores."""
    removed = {
        (path, it): lost for path, case in cases.items() for it, lost in case.lost.items() if not it.moved_to
    }
    for path, _ in removed:
        cases[path].depends.adds.add(".gitignore")
    built = generated(code.top, removed.values())
    return {path: [it for it in each if removed.get((path, it)) not in built] for path, each in found.items()}


def _holders(code: Repository, cases: list[Case]) -> dict[tuple[str, str], list[str]]:
    named = [(case, reference) for case in cases for reference in case.identifiers]
    if not named:
        return {}
    now = code.holders({code.head: {reference.name for _, reference in named}})
    past: dict[str, set[str]] = {}
    for case, reference in named:
        if not now[code.head, reference.name]:
            for commit in case.past_commits(reference):
                past.setdefault(commit, set()).add(reference.name)
    return now | code.holders(past) if past else now


def _verdict(case: Case, evidence: list[Evidence], commits: dict[str, dict[str, str]]) -> Verdict:
    listed = [
        ({**it._asdict(), "commit": commits[it.commit]["id"] if it.commit else None}, case.lost.get(it, ""))
        for it in evidence
    ]
    ids = {it.commit for it in evidence}
    cited = [commit for id, commit in commits.items() if id in ids]
    return Verdict(listed, cited, case.matches_nothing, case.unknown, list(map(sorted, case.depends)))
