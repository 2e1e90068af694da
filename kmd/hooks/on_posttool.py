"""posttool: keep the index current, and tell the agent what it broke."""

from kmd.config.settings import CONFIG_FILE
from kmd.harness.reply import Reply
from kmd.hooks import capture
from kmd.hooks.request import Request
from kmd.hooks.session import HEARD
from kmd.hooks.turns import note_work
from kmd.hooks.workplaces import of_call
from kmd.lean_typing import TYPE_CHECKING, NamedTuple
from kmd.system.paths import holds, real, relative

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot
    from kmd.rules.finding import Finding

_RESYNC_REASON = "The write went through, but these pages stay out of the index until their errors are fixed"
_RESYNC_NOTE = "The index could not be updated, so it is stale"
_MOST_OTHER_WARNINGS = 10
_WARNED = "warned@"


def answer(request: Request) -> Reply:
    reply = Reply()
    vaults: dict[str, Request] = {}
    for judge in of_call(request):
        note_work(judge)
        if judge is request:
            capture.note_call(request)
        if judge.call.line:
            from kmd.hooks.awaited import note_shell_call

            note_shell_call(judge, is_own=judge is request)
        # A vault that the call merely passed by is not the session's to index or to answer for.
        if (
            judge is request
            or judge.session.keys(HEARD, lasting=True)
            or _in_vault(judge, judge.call.written)
        ):
            vaults.setdefault(judge.root, judge)
    for each in map(_resync, vaults.values()):
        reply.objections += each.objections
        reply.context += each.context
        if reply.report and each.report:
            reply.report["findings"] += each.report["findings"]
            reply.report["synced"] &= each.report["synced"]
        reply.report = reply.report or each.report
    return reply


def _resync(request: Request) -> Reply:
    config = request.config
    if request.config_error or not _may_have_written(request):
        return Reply()
    from kmd.index.refresh import consult
    from kmd.index.store import stored_generation

    heard = [int(key) for key in request.session.keys(HEARD, lasting=True) if key.isdecimal()]
    since = max(heard) if heard else stored_generation(request.root)
    news = consult(config, lambda snapshot: _news(snapshot, since, is_first=not heard))
    # With no earlier state to compare, the call's own words are the best evidence.
    named = _in_vault(request, request.call.written) if not (heard and news.is_stored) else []
    if news.is_stored and not request.session.claim(f"{HEARD}{news.generation}", lasting=True):
        return Reply()
    if not (named or (news.is_stored and news.generation > since)):
        return Reply()
    touched = news.changed if since else named
    capture.note_changed_pages(request, touched)
    pages = {*named, *touched}
    reply = _feedback(request, _due(request, news, since, pages), news.is_stored, {*pages, CONFIG_FILE})
    from kmd.hooks.references import missing_in_written

    if missing := missing_in_written(request, sorted(pages)):
        reply.context = [*reply.context, *missing]
        reply.report = (reply.report or {"findings": [], "synced": True}) | {"missing": missing}
    return reply


class _News(NamedTuple):
    is_stored: bool  # false if the index could not be written
    generation: int
    changed: list[str]
    findings: "list[Finding]"
    warned_in: dict[tuple[str, str, str], int]  # the generation in which each warning arose


def _news(snapshot: "Snapshot", since: int, *, is_first: bool) -> _News:
    is_stored = snapshot.store.path is not None
    if is_stored and not is_first and snapshot.generation <= since:
        return _News(is_stored, snapshot.generation, [], [], {})
    findings = snapshot.findings() + snapshot.unadvanced_since(since)
    return _News(
        is_stored, snapshot.generation, snapshot.changed_since(since), findings, snapshot.warned_in()
    )


def _due(request: Request, news: _News, since: int, pages: set[str]) -> "dict[Finding, str]":
    """Choose every error, and each unheard warning that is new or on a changed page, with its session key."""
    due, repeats = {}, dict[object, int]()
    for found in news.findings:
        arose = news.warned_in.get(alike := (found.path, found.rule, found.message))
        # Lines move, so a page's warnings of one wording are told apart by their order.
        repeats[alike] = repeats.get(alike, 0) + 1
        key = f"{_WARNED}{arose}-{repeats[alike]}-{'-'.join(alike)}"
        is_news = arose is None or arose > since or found.path in pages
        if found.severity == "error" or (is_news and not request.session.has(key)):
            due[found] = key
    return due


def _may_have_written(request: Request) -> bool:
    """Whether the call may have changed the vault. Any shell call may have."""
    call = request.call
    if call.line is not None or (not call.files and "command" in call.fields):
        return True
    return not call.only_reads and bool(_in_vault(request, call.files))


def _in_vault(request: Request, files: list[str]) -> list[str]:
    """Return those of the files that are in the vault or its library, by their paths from its root."""
    inside = [relative(real(file), request.root) for file in files if holds(request.root, real(file))]
    return list(dict.fromkeys(inside + request.pages_among(files))) if request.config.library else inside


def _feedback(request: Request, due: "dict[Finding, str]", is_stored: bool, touched: set[str]) -> Reply:
    reply = Reply()
    findings = sorted(due, key=lambda found: (found.path not in touched, found.severity != "error"))
    has_errors = any(found.severity == "error" for found in findings)
    pressing = sum(found.path in touched or found.severity == "error" for found in findings)
    here = real(request.cwd)
    lines = []
    for found in findings[: pressing + _MOST_OTHER_WARNINGS]:
        lines.append(found.shown(request.root, here))
        if found.severity != "error":
            request.session.claim(due[found])
    if len(findings) > len(lines):
        lines.append(f"({len(findings) - len(lines)} more on other pages; `kmd validate` lists them)")
    if has_errors:
        reply.objections = [request.wording("resync", "reason", _RESYNC_REASON) + ":", *lines]
    else:
        reply.context = lines
    if not is_stored:
        cause = "it cannot be written, or another process has stalled while writing it"
        request.warn(f"the index was not updated: {cause}")
        reply.context = [*reply.context, f"{request.wording('resync', 'text', _RESYNC_NOTE)}: {cause}"]
    if findings or not is_stored:
        synced = is_stored and not has_errors
        reply.report = {
            "findings": [found.as_data(request.root, here) for found in findings],
            "synced": synced,
        }
    return reply
