"""posttool and stop: keep the index current, and tell the agent what it broke."""

import os

from kmd.config.cache import ConfigError
from kmd.config.settings import CONFIG_FILE
from kmd.harness.reply import Reply
from kmd.hooks import trail
from kmd.hooks.request import Situation
from kmd.lean_typing import TYPE_CHECKING
from kmd.system.paths import real, relative
from kmd.triggers import tools

if TYPE_CHECKING:
    from kmd.index.snapshot import Snapshot

_RESYNC_REASON = "The write went through, but these pages stay out of the index until their errors are fixed"
_RESYNC_NOTE = "The index could not be updated, so it is stale"
_HANDOFF_REASON = "The vault has errors. Fix them before you finish, so that the index can update"
_MOST_OTHER_WARNINGS = 10
_HEARD = "heard@"


def after_call(at: Situation) -> Reply:
    may_have_written = _may_have_written(at)
    try:
        config = at.config
    except ConfigError as error:
        return gates_are_off(at, error, only_once=True) if may_have_written else Reply()
    trail.note_call(at)
    if not may_have_written:
        return Reply()
    from kmd.index.refresh import consult

    heard = max((int(key) for key in at.memory.keys(_HEARD, lasting=True) if key.isdecimal()), default=None)
    since = _indexed_generation(at.root) if heard is None else heard
    return consult(config, lambda snapshot: _feedback(at, snapshot, since, is_first=heard is None))


def at_stop(at: Situation) -> Reply:
    reply = Reply()
    if at.event.payload.get("stop_hook_active") is True:
        return reply
    if at.scope and not at.memory.has("handoff-gate", lasting=True):
        from kmd.index.refresh import Step, consult

        errors = consult(at.config, lambda snapshot: snapshot.errors, Step.CHECK)
        if errors and at.memory.claim("handoff-gate", lasting=True):
            reply.objections = [
                at.wording("handoff-gate", "reason", _HANDOFF_REASON) + ":",
                *map(str, errors),
            ]
    reply.objections += trail.reminder_to_record(at)
    return reply


def mark_heard(at: Situation, snapshot: "Snapshot") -> bool:
    """Whether this state of the vault is new to the session."""
    return at.memory.claim(f"{_HEARD}{snapshot.generation}", lasting=True)


def gates_are_off(at: Situation, error: ConfigError, *, only_once: bool = False) -> Reply:
    """Nobody reads a hook's stderr, so the agent is told. `only_once` is once for each state of the file."""
    at.warn(str(error))
    reply = Reply()
    path = os.path.join(at.root, CONFIG_FILE)
    if not os.path.exists(path):
        return reply
    status = os.stat(path)  # on Windows `st_ctime` is when the file was made
    if at.memory.claim(f"config@{status.st_ctime_ns}-{status.st_mtime_ns}", lasting=True) or not only_once:
        message = f"kmd's gates and reminders are off until {CONFIG_FILE} is fixed: {error}"
        finding = {"path": CONFIG_FILE, "line": 1, "rule": "config", "severity": "error", "message": message}
        reply.context, reply.report = [message], {"findings": [finding], "synced": False}
    return reply


def _may_have_written(at: Situation) -> bool:
    """What a shell call did is for the files' fingerprints to say."""
    call = at.call
    if call.line is not None or (not call.files and "command" in call.fields):
        return True
    return not tools.is_named("Read|Grep|Glob", call.tool) and bool(_in_vault(at, call.files))


def _in_vault(at: Situation, files: list[str]) -> list[str]:
    """Those of the files that may be the vault's, by their paths from its root."""
    inside = os.path.join(at.root, "")
    found = []
    for file in map(real, files):
        if os.path.normcase(os.path.join(file, "")).startswith(os.path.normcase(inside)):
            found.append(file[len(inside) :].replace(os.sep, "/"))
        elif file.endswith(".md") and (outside := [glob for glob in at.config.library if glob[:2] == ".."]):
            from kmd.text.globs import matches

            path = relative(file, at.root)
            found += [path] * any(matches(glob, path) for glob in outside)
    return found


def _indexed_generation(root: str) -> int:
    from kmd.index.store import Store

    store = Store(root)
    try:
        return int(store.get("generation") or 0) if store.open_existing() else 0
    finally:
        store.close()


def _feedback(at: Situation, snapshot: "Snapshot", since: int, *, is_first: bool) -> Reply:
    reply = Reply()
    is_stored = snapshot.store.path is not None
    # With no earlier state to compare, the call's own words are the best evidence.
    named = _in_vault(at, at.call.written) if is_first or not is_stored else []
    is_news = not is_stored or mark_heard(at, snapshot)
    if not (is_news and (named or (is_stored and snapshot.generation > since))):
        return reply
    changed = snapshot.changed_since(since)
    trail.note_changed_pages(at, changed if since else named)
    touched = {*named, *changed, CONFIG_FILE}
    findings = snapshot.findings() + snapshot.unadvanced_since(since)
    findings.sort(key=lambda found: (found.path not in touched, found.severity != "error"))
    pressing = sum(found.path in touched or found.severity == "error" for found in findings)
    lines = [str(found) for found in findings[: pressing + _MOST_OTHER_WARNINGS]]
    if len(findings) > len(lines):
        lines.append(f"({len(findings) - len(lines)} more on other pages; `kmd validate` lists them)")
    if snapshot.errors:
        reply.objections = [at.wording("resync", "reason", _RESYNC_REASON) + ":", *lines]
    else:
        reply.context = lines
    if not is_stored:
        cause = "it cannot be written, or another process has stalled while writing it"
        at.warn(f"the index was not updated: {cause}")
        reply.context = [*reply.context, f"{at.wording('resync', 'text', _RESYNC_NOTE)}: {cause}"]
    if findings or not is_stored:
        synced = is_stored and not snapshot.errors
        reply.report = {"findings": [found._asdict() for found in findings], "synced": synced}
    return reply
