"""Deliver the instruction files that govern a call's files, unless the harness loads them itself."""

import os
import re
from collections.abc import Iterator

from kmd.code.governing import rules_root
from kmd.harness.loading import Loading
from kmd.harness.reply import MOST_SAID
from kmd.hooks.request import Request
from kmd.hooks.session import GOVERNS
from kmd.index.governing import GoverningPage, text_key
from kmd.system.paths import ancestors, holds, openable, real
from kmd.text.secrets import redacted
from kmd.vault.one_liner import short

_MOST_READ = 1 << 20  # characters of a file
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


def rule_texts(request: Request, found: list[tuple[GoverningPage, str]], said: list[str]) -> list[str]:
    """Word each file whole if it fits beside what is `said`, else as its outline. Any others must wait."""
    room = MOST_SAID - sum(map(_size, said))
    for key in _loaded_anyway(request, found):
        request.session.claim(GOVERNS + key)
    due: list[tuple[GoverningPage, str, str]] = []
    for page, file in found:
        name = openable(request.root, page.path, request.cwd)
        name += f" [drifted] ({page.drift})" if page.drift else ""
        opening = f"{short(file, request.cwd)} is governed by {name}"
        outline = f"{opening}, which is too long to give here: read it. It covers: {page.outline}"
        if _size(outline) <= room and request.session.claim(GOVERNS + page.key):
            due.append((page, opening, outline))
            room -= _size(outline)
    texts = []
    for page, opening, outline in due:
        body = _read(os.path.join(request.root, page.path)).split("\n", page.body_line - 1)[-1].strip()
        whole = f"{opening}, which says:\n{redacted(body).translate(_CONTROLS)}\n"
        text = whole if body and _size(whole) <= room + _size(outline) else outline
        room -= _size(text) - _size(outline)
        texts.append(text)
        if text == whole:
            request.session.note_pages([page.path])
    return texts


def _loaded_anyway(request: Request, found: list[tuple[GoverningPage, str]]) -> Iterator[str]:
    """Yield the keys of the texts that the model has without kmd, or gets with this call."""
    start = real(request.options.project or request.cwd)
    root = rules_root(request.config, os.path.dirname(found[0][1]))
    loading = request.harness.loading(request.event, request.call, start) or Loading()
    files = [it for folder in ancestors(start) if holds(root, folder) for it in loading.at_start(folder)]
    touched = {file: real(file) for _, file in found if holds(start, real(file))}
    below = {it for file in touched.values() for it in ancestors(os.path.dirname(file))} - {*ancestors(start)}
    files += [it for folder in below for it in loading.with_call(folder)]
    for page, file in found:
        own = os.path.join(root, page.place)
        is_matched = file in touched and any(f"/{folder}/" in f"/{page.place}" for folder in loading.rules)
        if is_matched or real(file) == own:
            files.append(own)
    texts = _with_imports(files, root, loading.follows_imports)
    yield from map(text_key, texts.values())
    yield from (page.key for page, _ in found if os.path.join(root, page.place) in texts)


def _with_imports(files: list[str], root: str, follows_imports: bool) -> dict[str, str]:
    """Read the files, and those that they import with `@path`, by real path. None may leave the checkout."""
    texts: dict[str, str] = {}
    for named in files:
        if (
            "\0" not in named
            and (file := real(named)) not in texts
            and holds(root, file)
            and os.path.isfile(file)
        ):
            text = texts[file] = _read(file)
            if follows_imports and "@" in text:
                imports = re.findall(r"(?s)```.*?```|`[^`\n]*+`|(?<!\S)@([^\s#]++)", text)
                files += [os.path.join(os.path.dirname(file), path) for path in imports if path]
    return texts


def _read(file: str) -> str:
    flags = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK"))
    try:
        with open(os.open(file, os.O_RDONLY | flags), encoding="utf-8", errors="replace") as opened:
            return opened.read(_MOST_READ).removeprefix("\ufeff")
    except OSError:
        return ""


def _size(line: str) -> int:
    return len(line.encode(errors="replace")) + 1
