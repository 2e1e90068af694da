"""What a conversation has done with the vault and the project, for after compaction and for the end."""

import os
import re
from collections.abc import Sequence

from kmd.hooks.request import Situation
from kmd.system.paths import real, relative

_PAGES, _CHANGED, _RECORDED = "pages", "changed-project", "recorded"
_MOST_NAMED = 20
_MOST_FROM_ONE_CALL = 5
_CAPTURE = (
    "You changed this project's files and recorded nothing in its wiki. If the work settled something that "
    'the code does not show, record each such thing now: `kmd remember "<one sentence>" --as '
    "decision|constraint|fact|question --applies-to <glob>`. If it settled nothing, just finish."
)


def pages_among(at: Situation, files: Sequence[str]) -> list[str]:
    """Those of the absolute paths that are, or would be, pages; by their paths from the vault's root."""
    found = []
    for file in files:
        if file.endswith(".md"):
            from kmd.vault.paths import in_domain

            path = relative(real(file), at.root)
            if in_domain(path) or _in_library(at, path):
                found.append(path)
    return found


def note_pages(at: Situation, pages: Sequence[str]) -> None:
    """The conversation has opened or written these, or been pointed to them."""
    if pages:
        at.memory.append(_PAGES, pages)


def note_call(at: Situation) -> None:
    """After a call: did it change the project, or record something?"""
    if not _asks_to_record(at) or at.memory.has(_RECORDED, lasting=True):
        return
    has_failed = at.event.text("hook_event_name") == "PostToolUseFailure"
    if has_failed and at.call.line is None:
        return
    if not has_failed and _has_remembered(at):
        at.memory.claim(_RECORDED, lasting=True)
    elif at.call.line is None or not at.memory.has(_CHANGED, lasting=True):
        written = at.call.written
        if pages_among(at, written):
            at.memory.claim(_RECORDED, lasting=True)
        elif any(_is_the_projects(at, file) for file in written):
            at.memory.claim(_CHANGED, lasting=True)


def note_changed_pages(at: Situation, pages: Sequence[str]) -> None:
    """Pages that changed during a shell call are its work, unless they came in bulk or from git."""
    if at.call.line and 0 < len(pages) <= _MOST_FROM_ONE_CALL and not re.search(r"\bgit\s", at.call.line):
        note_pages(at, pages)
        if _asks_to_record(at):
            at.memory.claim(_RECORDED, lasting=True)


def pages_so_far(at: Situation) -> str:
    """A sentence that names them, the latest first; empty if there are none."""
    noted = dict.fromkeys(reversed(at.memory.appended(_PAGES)))
    pages = [path for path in noted if os.path.isfile(os.path.join(at.root, path))]
    if not pages:
        return ""
    from kmd.vault.one_liner import openable

    names = [openable(at.root, path, at.cwd) for path in pages[:_MOST_NAMED]]
    rest = f", and {len(pages) - len(names)} more" if len(pages) > len(names) else ""
    return f"Wiki pages that this conversation opened, wrote or was pointed to: {', '.join(names)}{rest}."


def reminder_to_record(at: Situation) -> list[str]:
    memory = at.memory
    is_due = memory.has(_CHANGED, lasting=True) and not memory.has(_RECORDED, lasting=True)
    return [_CAPTURE] if is_due and _asks_to_record(at) and memory.claim("capture", lasting=True) else []


def _has_remembered(at: Situation) -> bool:
    """Perhaps in another vault. Codex gives no exit code, but only success prints a page's path."""
    if not (at.call.line and re.search(r"\bkmd(\.exe)?\s+remember\s", at.call.line)):
        return False
    response = at.event.payload.get("tool_response")
    return not response or ".md" in str(response)


def _asks_to_record(at: Situation) -> bool:
    return bool(at.config.values.get("capture", {}).get("remind") and (at.scope or not at.config.scopes))


def _in_library(at: Situation, path: str) -> bool:
    if not at.config.library:
        return False
    from kmd.vault.library import Library

    return path in Library(at.config)


def _is_the_projects(at: Situation, file: str) -> bool:
    from kmd.triggers.paths import spellings

    return any(not name.startswith((".git/", ".kmd/")) for name in spellings(file, at.call.roots))
