"""Record one memory as one note: `kmd remember`."""

import os
import re
import time
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from kmd.config.scope import check_scope
from kmd.config.settings import Config
from kmd.edit import pages
from kmd.edit.preview import findings_for, if_ignored
from kmd.edit.transaction import Change, Plan, inside
from kmd.errors import KmdError, UsageError
from kmd.index.pages import memories
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import errors_among
from kmd.search import duplicates
from kmd.search.query import check_length
from kmd.system.paths import openable
from kmd.text import yaml_editor
from kmd.text.secrets import refuse_secrets
from kmd.text.spelling import suggest
from kmd.text.terminal import clipped
from kmd.text.timestamps import stamp
from kmd.text.yaml_reader import read_yaml
from kmd.vault import lifecycle, markdown, memory
from kmd.vault.applies_to import applies_to, leaves_root, split_globs, written_globs
from kmd.vault.library import Library
from kmd.vault.page import Page
from kmd.vault.parse import parse_page

_WORDS_IN_NAME = 8
_CONSIDERED = 10
_MOST_SIMILAR = 3
_SIMILAR = 0.5
_TITLE, _SUMMARY = 80, 300


class MemoryRequest(NamedTuple):
    """What to remember. Where the page exists, None leaves a field as it is."""

    text: str
    type: str | None = None
    scope: str | None = None
    confidence: float | None = None
    stale_at: float | None = None
    source: str | None = None
    applies_to: tuple[str, ...] = ()
    id: str | None = None


def checked(wanted: MemoryRequest) -> MemoryRequest:
    """Normalise a request's text and globs. Raise UsageError for what cannot be remembered."""
    text = wanted.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise UsageError("there is nothing to remember; give the text in quotes")
    check_length("text", text)
    refuse_secrets(text)
    for written in (text, wanted.source or "", wanted.id or "", *wanted.applies_to):
        if "\0" in written or any("\ud800" <= character <= "\udfff" for character in written):
            raise UsageError(f"{written[:40]!a} is not UTF-8 text")
    if wanted.type is not None and wanted.type not in memory.MEMORY_TYPES:
        raise UsageError(f'--as cannot be "{wanted.type}"; {suggest(wanted.type, memory.MEMORY_TYPES)}')
    if wanted.confidence is not None and not 0 <= wanted.confidence <= 1:
        raise UsageError("--confidence must be from 0 to 1")
    if wanted.id is not None and not wanted.id.strip():
        raise UsageError("--id cannot be empty")
    globs = tuple(glob for written in wanted.applies_to for glob in split_globs(written))
    for glob in globs:
        if leaves_root(glob):
            raise UsageError(f'--applies-to "{glob}" leaves the repository; write it from its root')
    return wanted._replace(text=text, id=wanted.id and wanted.id.strip(), applies_to=globs)


def plan_remember(snapshot: Snapshot, wanted: MemoryRequest, folder: str) -> Plan:
    """Plan a new memory, or the revision of a known one. The receipt is the page's path from `folder`."""
    config, now = snapshot.config, time.time()
    if wanted.scope:
        check_scope(config, wanted.scope)
    if page := _existing(snapshot, wanted):
        plan = _revision(snapshot, page, wanted)
        warnings = [*plan.warnings, *if_ignored(config, [page.path])]
        return plan._replace(receipt=[openable(config.root, page.path, folder)], warnings=warnings)
    path = _free_path(config, wanted)
    fields = {"tags": pages.tag_list(["memory"], config)}
    if path in Library(config):  # only a kind keeps it from being a library page
        fields["kind"] = "note"
    content = _valid(snapshot, path, lambda literal: _new_page(wanted, fields, now, literal))
    similar = [f"similar: {openable(config.root, other, folder)}" for other in _similar(snapshot, wanted)]
    warnings = [*if_ignored(config, [path]), *similar]
    return Plan([Change(path, None, content)], [openable(config.root, path, folder)], warnings=warnings)


def _revision(snapshot: Snapshot, page: Page, wanted: MemoryRequest) -> Plan:
    file = openable(snapshot.config.root, page.path)
    if page.library and _is_unchanged(page, wanted):
        return Plan(warnings=["already remembered, in a library page, which kmd does not edit"])
    if page.library or lifecycle.has_successor(page):
        why = "is a library page" if page.library else "has been superseded"
        raise KmdError(f"{file} holds this memory, but {why}; edit it, or word the memory anew")
    before = inside(snapshot.config.root, page.path).read_bytes()
    known, now = pages.editable(snapshot.config.root, page.path, before), time.time()
    for glob in wanted.applies_to:
        if glob not in written_globs(known) and applies_to(known).excludes(glob):
            raise KmdError(f'a `!` glob of {file} excludes "{glob}"; edit its applies_to')
    after = _valid(snapshot, page.path, lambda literal: _revised_page(before, known, wanted, now, literal))
    if after == before:
        return Plan(warnings=["already remembered"])
    is_same = _is_unchanged(known, wanted)
    note = "already remembered; fields updated" if is_same else f"revised; it said: {known.summary}"
    return Plan([Change(page.path, before, after)], warnings=[note])


def _existing(snapshot: Snapshot, wanted: MemoryRequest) -> Page | None:
    """Find the page with this id, else one with this text. Held pages count, and retired ones come last."""
    paths = sorted(row.path for row in memories(snapshot, wanted.scope) if row.scope == wanted.scope)
    paths += [path for path in snapshot.held if path.startswith(_folder(wanted))]
    found = [page for path in paths if (page := snapshot.current_page(path)) and memory.memory_type(page)]
    found.sort(key=lifecycle.is_retired)
    named = (page for page in found if wanted.id and page.text("id") == wanted.id)
    free = [page for page in found if not (wanted.id and page.text("id"))]
    forms = memory.normalised, memory.without_case
    same = (page for form in forms for page in free if _says(page, wanted.text, form))
    return next(chain(named, same), None)


def _folder(wanted: MemoryRequest) -> str:
    return f"projects/{wanted.scope}/notes/" if wanted.scope else "notes/"


def _free_path(config: Config, wanted: MemoryRequest) -> str:
    """Choose an unused path. Its random ending lets two branches remember the same thing and merge."""
    opening = " ".join(f"mem {wanted.id or wanted.text}".split()[:_WORDS_IN_NAME])
    stem = _folder(wanted) + pages.slugify(opening)
    path = f"{stem}.md" if wanted.id else ""
    while not path or os.path.lexists(os.path.join(config.root, path)):
        path = f"{stem}-{os.urandom(3).hex()}.md"
    return path


def _valid(snapshot: Snapshot, path: str, write: Callable[[bool], bytes]) -> bytes:
    """Write the page so that it is valid: as Markdown if that gives no finding, and otherwise literally."""
    content = write(False)
    if findings_for(snapshot, parse_page(path, content)):
        content = write(True)
        if errors := errors_among(findings_for(snapshot, parse_page(path, content))):
            error = errors[0].shown(snapshot.config.root, os.getcwd())
            raise KmdError(f"the memory would not be a valid page, so nothing was written: {error}")
    return content


def _similar(snapshot: Snapshot, wanted: MemoryRequest) -> list[str]:
    """Find the live pages whose whole text, or whose summary, is much the same."""
    ours = duplicates.sketch(wanted.text)
    similar = duplicates.similar_pages(snapshot, wanted.text, _CONSIDERED, wanted.scope)
    return [
        page.path
        for page in (snapshot.page(each.id) for each in similar)
        if any(
            duplicates.similarity(ours, duplicates.sketch(text)) >= _SIMILAR
            for text in (page.body, page.summary or page.title)
        )
    ][:_MOST_SIMILAR]


def _new_page(wanted: MemoryRequest, fields: dict[str, str], now: float, literal: bool) -> bytes:
    """Write a new memory. `fields` holds more YAML, by key. `literal` disarms any Markdown in the text."""
    typed = wanted._replace(type=wanted.type or memory.FACT)
    values = _title_and_summary(wanted.text, literal) | _options(typed) | fields
    values["created"] = values["updated"] = yaml_editor.quoted(stamp(now))
    lines = "".join(f"{key}: {written}\n" for key, written in values.items())
    return f"---\n{lines}---\n\n{_body(wanted.text, literal)}\n".encode()


def _revised_page(content: bytes, page: Page, wanted: MemoryRequest, now: float, literal: bool) -> bytes:
    """Revise a memory's page, or return it unchanged if it already says all that is wanted."""
    own = written_globs(page)
    fresh = [glob for glob in wanted.applies_to if glob not in own]
    values = _options(
        wanted._replace(applies_to=(*own, *fresh) if fresh else (), id=page.text("id") or wanted.id)
    )
    if lifecycle.is_retired(page):
        values["status"] = "active"
    revised = content
    if not _is_unchanged(page, wanted):
        values |= _title_and_summary(wanted.text, literal)
        *head, body = content.decode().split("\n", page.body_line - 1)
        revised = "\n".join([*head, _reworded(body, page, _body(wanted.text, literal))]).encode()
    for key, written in values.items():
        if read_yaml(written).value != page.fields.get(key):
            revised = pages.with_field(revised, key, written)
    if wanted.stale_at is None and lifecycle.is_stale(page, now):
        revised = pages.with_frontmatter(revised, lambda block: yaml_editor.without_key(block, "stale_after"))
    return content if revised == content else pages.touched(revised, now)


def _says(page: Page, text: str, form: Callable[[str], str] = memory.normalised) -> bool:
    """Whether the page holds this text as its memory, whatever has been added below it."""
    own = _split(page.body, page)[0]
    if not own and len(text) < _SUMMARY - 1:
        own = page.summary or page.title
    return not {form(own), form(page.body)}.isdisjoint([form(text), form(_text(text, literal=True))])


def _is_unchanged(page: Page, wanted: MemoryRequest) -> bool:
    """Whether the page's text can stay. Under its id, any difference is a correction."""
    if wanted.id and page.text("id") == wanted.id:
        return _says(page, wanted.text, str.strip)
    return _says(page, wanted.text, memory.without_case if wanted.text.isupper() else memory.normalised)


def _title_and_summary(text: str, literal: bool) -> dict[str, str]:
    if literal:  # Obsidian and kmd read links in properties too
        text = re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()", " ", text)
    title = clipped(text.partition("\n")[0], _TITLE)
    return {"title": yaml_editor.quoted(title), "summary": yaml_editor.quoted(clipped(text, _SUMMARY))}


def _options(wanted: MemoryRequest) -> dict[str, str]:
    values = {
        "memory": wanted.type,
        "id": wanted.id and yaml_editor.quoted(wanted.id),
        "confidence": wanted.confidence is not None
        and f"{abs(wanted.confidence):.4f}".rstrip("0").rstrip("."),
        "stale_after": wanted.stale_at and yaml_editor.quoted(stamp(wanted.stale_at)),
        "applies_to": wanted.applies_to and yaml_editor.flow_list(wanted.applies_to),
        "source": wanted.source and yaml_editor.quoted(wanted.source),
    }
    return {key: written for key, written in values.items() if written}


def _text(text: str, literal: bool) -> str:
    if not (literal or "<!--" in text or "%%" in text or markdown.scan(text).tags):
        return text
    return pages.fenced("text", f"{text}\n")


def _body(text: str, literal: bool) -> str:
    is_long = len(" ".join(text.split())) > _SUMMARY
    return f"{_text(text, literal)}\n\n{memory.END}" if is_long else _text(text, literal)


def _split(body: str, page: Page) -> tuple[str, str]:
    """Split a body into the memory's own text and the rest. The first is empty if it cannot be told."""
    body = body.strip()
    summary = "".join(page.summary.split()).casefold().rstrip(".。")
    fenced = re.match(r"(?s)(```+)text\r?\n(.*?)\n\1(?=\r?\n|\Z)", body)
    start = fenced.end() if fenced else 0
    if ended := re.search(rf"(?m)^{memory.END}\r?$", body[start:]):
        return body[: start + ended.start()].strip(), body[start + ended.end() :].lstrip("\r\n")
    seen = ""
    for line in [fenced] if fenced else re.finditer(r".+", body):
        seen += "".join((line[2] if fenced else line[0]).split()).casefold()
        if summary and (
            seen.startswith(summary[:-1]) if summary[-1] == "…" else seen.rstrip(".。") == summary
        ):
            return body[: line.end()].strip(), body[line.end() :].lstrip("\r\n")
        if len(seen) > len(summary):
            break
    return "", body


def _reworded(body: str, page: Page, text: str) -> str:
    """Replace a body's old text with the new. All that is not known to be the old text stays below it."""
    newline = "\r\n" if "\r\n" in body else "\n"
    old, kept = _split(body, page)
    may_be_old = not old or (page.summary.endswith("…") and memory.END not in body)
    if kept and may_be_old:
        kept = f"## Earlier{newline * 2}{kept}"
    return newline + (newline * 2).join(filter(None, [text.replace("\n", newline), kept])) + newline
