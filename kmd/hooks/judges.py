"""Whose triggers judge a tool call: the session's project, and the project and scope that own its files."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from kmd.config.locate import locate, may_be_project, project_vault
from kmd.config.scope import code_root, is_in_project, owned_folder, project_roots, scope_at
from kmd.config.triggers import scopes_with_triggers
from kmd.errors import KmdError
from kmd.hooks.request import Request
from kmd.system.paths import holds, real

_MOST_MATCHES = 2000  # of one shell wildcard


def with_own(request: Request, others: list[Request]) -> list[Request]:
    """Put the request before other judges, if it has a config. Raises KmdError if nobody has."""
    try:
        request.config  # noqa: B018
    except KmdError:
        if others:
            return others
        raise
    return [request, *others]


def standing_judges(request: Request) -> Iterator[Request]:
    """Yield the event as the session's project sees it, if the agent stands in another."""
    own = _key(request)
    for folder in request.folders:
        if (not own or folder != request.home) and (judge := judge_at(request, folder)):
            yield judge


def call_judges(request: Request) -> list[Request]:
    """List the call as each project and scope sees it, other than the one where the agent stands."""
    judges: list[Request] = []
    try:
        judges += standing_judges(request)
        judges += _owners(request)
    except Exception as error:  # the gates where the agent stands must still answer
        request.warn(f"the owners of the call's files are not asked: {error}")
    return judges


def _owners(request: Request) -> Iterator[Request]:
    own = _key(request)
    if request.call.line is not None and not (_packages(request) or _may_leave(request)):
        return
    seen: set[object] = {(own, request.call.roots[0])} if own else set()
    for folder in _touched_folders(request):
        if not (judge := judge_at(request, folder, by_file=True)):
            continue
        key, roots = _key(judge), judge.call.roots
        if (key, roots[0]) not in seen:
            seen.add((key, roots[0]))
            yield judge
        # A package's own globs may also start at its folder.
        if (repo := judge.call.within) and repo not in roots and (key, repo) not in seen:
            seen.add((key, repo))
            package = judge_at(request, folder, by_file=True) or judge
            package.call, package.has_shared_triggers = judge.call.seen_from([repo], repo), False
            yield package


def project_judges(request: Request) -> Iterator[Request]:
    """Yield the event as the session's scope sees it, and as each package does that has triggers."""
    yield request
    for repo in _packages(request):
        if (judge := judge_at(request, repo, by_file=True)) and judge.scope != request.scope:
            judge.has_shared_triggers = False
            yield judge
        if repo != request.call.roots[0] and (package := judge_at(request, repo, by_file=True)):
            package.call, package.has_shared_triggers = package.call.seen_from([repo], repo), False
            yield package


def _key(request: Request) -> tuple[str, str | None] | None:
    try:
        return request.root, request.scope
    except KmdError:
        return None


def judge_at(request: Request, folder: str, by_file: bool = False) -> Request | None:
    """Return the request as the owner of a folder sees it. By file, it sees only the files that it owns."""
    options = request.options
    judge = Request(request.event, options._replace(project=None), request.harness, [])
    judge.warn, judge.folders = request.warn, [folder]
    try:
        project = None if options.root else project_vault(folder)
        judge.root = (project or locate(options.root, None, options.default_root)).root
        if _key(request) and judge.root == request.root:
            judge.config, judge.config_error = request.config, request.config_error
            judge.session = request.session
        if by_file:
            judge.scope = scope_at(judge.config, folder)
        if not (project or judge.scope):
            return None
    except KmdError:
        return None
    roots = project_roots(judge.config, judge.scope, folder)
    within = owned_folder(judge.config, judge.scope, folder) if by_file else None
    judge.call = request.call.seen_from(roots, within)
    return judge


@lru_cache(maxsize=1)
def _packages(request: Request) -> list[str]:
    """In a monorepo, list the folders of the scopes that have triggers of their own."""
    if not _key(request) or all(scope.get("repo", ".") == "." for scope in request.config.scopes.values()):
        return []
    config, top = request.config, request.call.roots[0]
    scopes = {request.scope, *scopes_with_triggers(config)} - {None}
    repos = [
        repo for scope in scopes if (repo := code_root(config, scope, request.home)) and holds(top, repo)
    ]
    return repos if any(repo != top for repo in repos) else []


def _may_leave(request: Request) -> bool:
    """Whether a shell line's words lead to another project or scope. A guess, as parsing is slow."""
    own, call = _key(request), request.call
    paths = [call.folder, *call.guessed_paths]
    places = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths]
    places += [match for place in set(places) if "**" not in place for match in _expanded(place + os.sep)]
    judges = (
        judge_at(request, place, by_file=True)
        for place in set(places)
        if not _is_plainly_home(request, place)
    )
    return any(judge and _key(judge) != own for judge in judges)


def _touched_folders(request: Request) -> list[str]:
    call = request.call
    paths = [*call.files, *call.written, *(call.read if call.line else ())]
    if call.line:
        from kmd.shell.reads import read_by

        paths += [file for command in call.commands for file in read_by(command)]
        paths += [command.folder for command in call.commands if command.folder and command.program != "cd"]
    found: list[str] = []
    for path in dict.fromkeys(paths):
        fixed, deep, _ = path.partition("/**")
        for place in [fixed, *(_expanded(fixed) if call.line else ())]:
            found.append(place if os.path.isdir(place) else os.path.dirname(real(place)))
            found += [repo for repo in _packages(request) if holds(real(place), repo)] if deep else []
    has_packages = bool(found and _packages(request))
    return [
        folder for folder in dict.fromkeys(found) if has_packages or not _is_plainly_home(request, folder)
    ]


def _expanded(path: str) -> list[str]:
    if {*path}.isdisjoint("*?["):
        return []
    from glob import iglob

    return list(islice(iglob(path), _MOST_MATCHES))


def _is_plainly_home(request: Request, folder: str) -> bool:
    """Whether a folder lies in the project at hand, with no other project between. This is quick."""
    if not _key(request) or not holds(top := request.call.roots[0], folder := real(folder)):
        return False
    while len(folder) > len(top):
        if may_be_project(folder) or os.path.exists(f"{folder}/.git"):
            return False
        folder = os.path.dirname(folder)
    return bool(request.scope) or is_in_project(request.config, request.home)
