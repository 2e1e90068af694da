"""When a page was last reviewed, and when each of its references was written."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kmd.code.references import GLOB, Reference, has_line, line_of, own_globs
from kmd.code.repository import Repository
from kmd.text.timestamps import DAY, instant, is_bare_date
from kmd.vault.page import Page


class Writing(NamedTuple):
    commit: int | None  # in the history that holds the page. None if it is not committed.
    saved: float  # when it was committed, or written to disk
    time: float  # when its author looked at the code: the `updated` that it set, else `saved`


class _Version:
    """A page as one commit has it. There may be hundreds, and most are asked only for their text."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._content = path, content

    @cached_property
    def body(self) -> str:
        from kmd.vault.frontmatter import read_frontmatter  # most searches read no old version

        text = self._content.decode("utf-8-sig", errors="replace")
        return text[read_frontmatter(text).body_start :].replace("\r", "")

    @cached_property
    def page(self) -> Page:
        from kmd.vault.parse import parse_page

        # Read as a library page, a version with faults in its frontmatter still has its body.
        return parse_page(self._path, self._content, True)


class PageHistory:
    """`name` is the page's path in `repository`, which is None for a vault outside git."""

    def __init__(self, page: Page, file: str, repository: Repository | None, name: str) -> None:
        self._page, self._file, self._repository, self._name = page, file, repository, name
        self._versions: dict[tuple[int, str], _Version | None] = {}

    @cached_property
    def review(self) -> Writing:
        """The last change to `updated`, or to the body of a page that has none."""
        page = self._page
        if instant(page.updated) is None:
            return self._first_with(lambda version: version.page.body.split() == page.body.split())
        return self._first_with(lambda version: version.page.updated == page.updated)

    def writing(self, reference: Reference) -> Writing:
        """Find when a reference's line was written. A small edit leaves it the same line."""
        if reference.kind == GLOB:
            return self._first_with(lambda version: reference.text in own_globs(version.page))
        line = line_of(self._page, reference)
        return self._first_with(lambda version: has_line(version.body, line, reference))

    def _first_with(self, holds: Callable[[_Version], bool]) -> Writing:
        """Find the newest commit that made something true of the page, which was true of no parent."""
        head = self._repository.history.head if self._repository else None
        committed = None if head is None else self._version(head, self._name)
        if self._repository and committed and holds(committed):
            history = self._repository.history
            for commit, name, former in history.lineage(self._name):
                if (version := self._version(commit, name)) and holds(version):
                    earlier = [
                        found
                        for parent in history.parents[commit]
                        if (found := self._version(parent, name) or self._version(parent, former))
                    ]
                    if not any(map(holds, earlier)):
                        return _writing(commit, history.times[commit], version.page, earlier)
        saved = 0.0
        with suppress(OSError):
            saved = os.stat(self._file).st_mtime
        return _writing(None, saved, self._page, [committed] if committed else [])

    def _version(self, commit: int, name: str) -> _Version | None:
        if self._repository and (commit, name) not in self._versions:
            content = self._repository.read(commit, name)
            self._versions[commit, name] = _Version(self._page.path, content) if content else None
        return self._versions[commit, name]


def _writing(commit: int | None, saved: float, version: Page, earlier: list[_Version]) -> Writing:
    updated = instant(version.updated)
    if updated is None or any(each.page.updated == version.updated for each in earlier):
        return Writing(commit, saved, saved)
    if not is_bare_date(version.updated):
        return Writing(commit, saved, updated)
    # A bare date is a whole day in any time zone, unless the saving shows when.
    is_that_day = updated - DAY / 2 <= saved < updated + DAY * 1.5
    return Writing(commit, saved, saved if is_that_day else updated + DAY - 1)
