"""pretool: name the pages that govern the files which a call is about to read or change."""

import os

from kmd.code import governing
from kmd.hooks.request import Situation
from kmd.hooks.trail import note_pages, pages_among

GOVERNS = "governs@"

_AT_A_TIME = 3
_MOST_CHARACTERS = 20_000  # of a shell line, looked at for paths
_PUNCTUATION = str.maketrans(dict.fromkeys("'\"`;&|<>()=\0", " "))


def point(at: Situation) -> list[str]:
    line = at.call.line
    named = at.call.files if line is None else _guessed_files(at, line)
    if not named:
        return []
    note_pages(at, pages_among(at, named))
    is_spelled_out = line is None or {*line}.isdisjoint("*?${")
    entries = governing.candidates(at.config, named if is_spelled_out else None, keep=not at.is_probe)
    if all(at.memory.has(GOVERNS + entry["path"]) for entry in entries):
        return []
    return _lines(
        at,
        governing.matching(
            at.config,
            entries,
            _touched_files(at),
            at.scope if at.options.scope or os.environ.get("WIKI_SCOPE") else None,
        ),
    )


def _lines(at: Situation, entries: list[governing.Entry]) -> list[str]:
    from kmd.vault.one_liner import openable, short

    # An event comes twice where kmd is registered twice, and must not bring three more pages.
    occasion = len(entries) > _AT_A_TIME and at.event.occasion
    if occasion and not at.memory.claim(f"pointed@{occasion}"):
        return []
    lines: dict[str, str] = {}
    for entry in entries:
        if len(lines) == _AT_A_TIME:
            break
        if at.memory.claim(GOVERNS + entry["path"]):
            page = openable(at.root, entry["path"], at.cwd)
            lines[entry["path"]] = f"{short(entry['file'], at.cwd)} is governed by {page}: {entry['card']}"
    note_pages(at, list(lines))
    return list(lines.values())


def _guessed_files(at: Situation, line: str) -> list[str]:
    """More than the line touches. Parsing it costs more than the rest of the hook, so this comes first."""
    words = line[:_MOST_CHARACTERS].translate(_PUNCTUATION).replace("\\", "/").split()
    folders = [at.call.folder]
    for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
        if before.lower() in ("cd", "pushd", "-c", "set-location") and len(folders) < 8:
            folders += [os.path.join(folder, os.path.expanduser(word)) for folder in folders]
    return [
        os.path.normpath(os.path.join(folder, os.path.expanduser(word)))
        for word in dict.fromkeys(words)
        for folder in folders
        if "." in word or "/" in word or ">" in line or os.path.isfile(os.path.join(folder, word))
    ]


def _touched_files(at: Situation) -> list[str]:
    files = at.call.files
    if at.call.line is not None:
        from kmd.shell.reads import read_by

        written = [os.path.normpath(path.removesuffix("/**")) for path in at.call.written]
        files = [*files, *written, *(file for command in at.call.commands for file in read_by(command))]
    # Searching a folder is not yet reading a file.
    return [file for file in dict.fromkeys(files) if not os.path.isdir(file)]
