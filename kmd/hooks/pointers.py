"""Pointers: lines that name the pages which govern the files that a call reads or changes."""

import os

from kmd.config.scope import hook_scope
from kmd.hooks.request import Request
from kmd.hooks.session import GOVERNS, REFRESHED
from kmd.index.governing import Export, GoverningPage, build_export, read_export, write_export
from kmd.system.paths import openable

_AT_A_TIME = 3


def pointers(request: Request, said: list[str]) -> list[str]:
    """Return the lines to add to those already `said`."""
    line = request.call.line
    named = request.call.files if line is None else request.call.guessed_paths
    if not named:
        return []
    request.session.note_pages(request.pages_among(named))
    spelt_out = named if line is None or {*line}.isdisjoint("*?${") else None
    # A person edits between turns, so the first file call of each refreshes.
    is_first, export = request.session.claim(REFRESHED, lasting=True), read_export(request.config, spelt_out)
    if export and not is_first:
        found = _unnamed(request, export, spelt_out)
        if all(page.is_as_exported(request.root) for page, _ in found):
            return _lines(request, found, said)
    return _lines(request, _unnamed(request, _refreshed(request, export), spelt_out), said)


def _refreshed(request: Request, stored: Export | None) -> Export:
    from kmd.index.refresh import consult

    export = consult(request.config, lambda snapshot: build_export(snapshot, stored), wait=False)
    if export is not stored:
        write_export(request.config, export)
    return export


def _unnamed(request: Request, export: Export, files: list[str] | None) -> list[tuple[GoverningPage, str]]:
    """Return the pages that govern the call's files and have not been named yet, each with its file."""
    pages = [page for page in export.candidates(files) if not request.session.has(GOVERNS + page.key)]
    if not pages:
        return []
    from kmd.code import governing

    scope = hook_scope(request.config, request.options.scope, None, request.warn)
    return governing.matching(request.config, pages, _touched_files(request), scope)


def _lines(request: Request, found: list[tuple[GoverningPage, str]], said: list[str]) -> list[str]:
    lines = _pointers(request, [each for each in found if not each[0].place])
    if rules := [each for each in found if each[0].place]:
        from kmd.hooks.rule_files import rule_texts

        lines += rule_texts(request, rules, said + lines)
    return lines


def _pointers(request: Request, found: list[tuple[GoverningPage, str]]) -> list[str]:
    # An event comes twice where kmd is registered twice, and must not bring three more pages.
    key = request.event.key
    if not found or (key and request.session.has(f"pointed@{key}")):
        return []
    if key and len(found) > _AT_A_TIME and not request.session.claim(f"pointed@{key}"):
        return []
    from kmd.code import governing
    from kmd.vault.one_liner import short

    lines: dict[str, str] = {}
    for page, file in found:
        if len(lines) < _AT_A_TIME and request.session.claim(GOVERNS + page.path):
            name = openable(request.root, page.path, request.cwd)
            name += page.held + (" [drifted]" if page.drift else "")
            pointer = ": ".join(filter(None, (name, governing.card(page))))
            lines[page.path] = f"{short(file, request.cwd)} is governed by {pointer}"
    return list(lines.values())


def _touched_files(request: Request) -> list[str]:
    files = request.call.files
    if request.call.line is not None:
        from kmd.shell.reads import read_by

        written = [os.path.normpath(path.removesuffix("/**")) for path in request.call.written]
        files = [*files, *written, *(file for command in request.call.commands for file in read_by(command))]
    # Searching a folder is not yet reading a file.
    return [file for file in dict.fromkeys(files) if not os.path.isdir(file)]
