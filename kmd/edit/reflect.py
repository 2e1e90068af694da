"""Plan the upkeep that needs no judgement: `kmd reflect --apply`."""

import math
import re
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

from kmd.code.drift import drift
from kmd.edit import pages
from kmd.edit.follow import with_moves_followed
from kmd.edit.move import merge
from kmd.edit.move.relink import SOURCES, links_in
from kmd.edit.supersede import with_reference
from kmd.edit.transaction import Change, Plan, inside, read
from kmd.errors import KmdError
from kmd.index import links
from kmd.index.pages import expired
from kmd.index.snapshot import Snapshot
from kmd.reports.reflect.collect import live_pages
from kmd.search.duplicates import exact_key
from kmd.system.history import may_mention
from kmd.system.ignored import ignored_under
from kmd.system.paths import openable
from kmd.text.secrets import without_secrets
from kmd.text.timestamps import instant
from kmd.vault import lifecycle, paths
from kmd.vault.page import Page
from kmd.vault.parse import parse_page

_KEPT_ELSEWHERE = {"created", "updated", *merge.POOLED_KEYS}


def plan_upkeep(snapshot: Snapshot, folder: str | None = None) -> Plan:
    """Follow moves, archive expired memories and merge exact duplicates, or warn that a page is left."""
    upkeep = _Upkeep(snapshot)
    for path, found in drift(snapshot, folder).drifted.items():
        moves = [each for each in found.evidence if each["moved_to"]]
        if moves and (page := snapshot.published_page(path)) and upkeep.may_edit(page):
            upkeep.attempt(partial(upkeep.follow, moves=moves), path)
    for row in expired(snapshot):
        if row.memory and upkeep.may_edit(snapshot.page(row.id)):
            upkeep.attempt(upkeep.archive, row.path)
    for kept, *others in _exact_groups(snapshot, upkeep):
        for other in others:
            upkeep.attempt(upkeep.merge, other.path, kept.path)
    return upkeep.plan()


def _exact_groups(snapshot: Snapshot, upkeep: "_Upkeep") -> Iterator[list[Page]]:
    """Group exact duplicates, the one to keep first: the longest-lived, then most linked, then oldest."""

    def precedence(page: Page) -> tuple[float, int, float, str]:
        born = instant(page.text("created")) or instant(page.updated) or math.inf
        lasts = lifecycle.stale_at(page) or math.inf
        return -lasts, -len(snapshot.backlinks(page.path)), born, page.path

    groups: dict[object, list[Page]] = {}
    for page in filter(upkeep.may_edit, live_pages(snapshot).values()):
        groups.setdefault(exact_key(page), []).append(page)
    twins = [sorted(group, key=precedence) for group in groups.values() if len(group) > 1]
    private = ignored_under(snapshot.config.root, [page.path for group in twins for page in group])
    # A merge across that line would take a page from the team, or show it a private one's name and lists.
    for group in twins:
        for is_private in (False, True):
            if side := [page for page in group if (page.path in private) == is_private]:
                yield side


class _Upkeep:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._now = snapshot, time.time()
        self._shown = partial(openable, snapshot.config.root)
        self._before: dict[str, bytes] = {}
        self._after: dict[str, bytes | None] = {}
        self._receipt: list[str] = []
        self._warnings: list[str] = []

    def may_edit(self, page: Page) -> bool:
        return not page.library and not self._snapshot.is_held(page.path)

    def attempt(self, step: Callable[..., str], path: str, *others: str) -> None:
        try:
            self._receipt.append(step(path, *others))
        except KmdError as error:
            self._warnings.append(f"left {self._shown(path)} as it is: {error}")

    def follow(self, path: str, moves: list[dict[str, Any]]) -> str:
        self._after[path] = with_moves_followed(path, self._content(path), moves)
        followed = dict.fromkeys(f"{each['reference']} to {each['moved_to']}" for each in moves)
        return f"followed {', '.join(followed)} in {self._shown(path)}"

    def archive(self, path: str) -> str:
        self._after[path] = self._with_status(self._content(path), "archived")
        return f"archived {self._shown(path)}"

    def merge(self, path: str, kept: str) -> str:
        """Merge a duplicate. Delete it if nothing links to it and it adds nothing; otherwise supersede it."""
        content, theirs = self._content(path), self._content(kept)
        page, other = parse_page(path, content), parse_page(kept, theirs)
        if exact_key(page) != exact_key(other):  # the index holds them redacted
            raise KmdError(f"it differs from {self._shown(kept)} in a credential")
        pooled = merge.pooled(theirs, other, page)
        merged = f"merged {self._shown(path)} into {self._shown(kept)}"
        if _adds_nothing(content, page, other) and not self._is_referred_to(path):
            self._after |= {kept: pages.touched(pooled, self._now), path: None}
            return merged
        content = with_reference(self._snapshot, path, content, "superseded_by", kept)
        retired = self._with_status(content, "superseded")
        pooled = with_reference(self._snapshot, kept, pooled, "supersedes", path)
        self._after |= {kept: pages.touched(pooled, self._now), path: retired}
        return f"{merged}, and kept it as superseded"

    def plan(self) -> Plan:
        changes = [Change(path, self._before[path], after) for path, after in self._after.items()]
        changes.sort(key=lambda change: change.after is None)
        if not (changes or self._warnings):
            return Plan(warnings=["nothing to archive or merge"])
        return Plan(changes, self._receipt, warnings=self._warnings)

    def _is_referred_to(self, path: str) -> bool:
        """Whether a page links to this one or cites it, or another file of the vault or checkout names it."""
        snapshot = self._snapshot
        if snapshot.backlinks(path) or links.may_cite(snapshot, SOURCES, path):
            return True
        if paths.name_of(path) in self._named_elsewhere:
            return True
        slug = paths.slug_of(path)
        spellings = [f"{slug}.md", f"{quote(slug)}.md", f"[[{slug}"]
        return may_mention(snapshot.config.root, spellings)

    @cached_property
    def _named_elsewhere(self) -> set[str]:
        """The names that are linked to from the files whose links are not indexed, such as a README."""
        targets: list[str] = []
        for path in links.may_link_to(self._snapshot, []):
            if path.endswith((".md", ".canvas")) and not paths.is_outside(path):
                content = read(self._snapshot.config.root, path)
                targets += [link.target for link in links_in(content)]
                # A canvas's cards, and links in frontmatter that cannot be parsed.
                loose = re.findall(r'"file"\s*:\s*"([^"]+)|\[\[([^][|#]+)', content.decode(errors="replace"))
                targets += map("".join, loose)
        return set(map(paths.name_of, targets))

    def _content(self, path: str) -> bytes:
        if path not in self._before:
            content = inside(self._snapshot.config.root, path).read_bytes()
            now = pages.editable(self._snapshot.config.root, path, content)
            judged = self._snapshot.published_page(path)
            if not judged or without_secrets([now.fields, now.body]) != [judged.fields, judged.body]:
                raise KmdError("it changed after kmd read it")
            self._before[path] = content
        return self._after.get(path) or self._before[path]

    def _with_status(self, content: bytes, status: str) -> bytes:
        pages.require_status(self._snapshot.config, status)
        return pages.touched(pages.with_field(content, "status", status), self._now)


def _adds_nothing(content: bytes, page: Page, kept: Page) -> bool:
    has_comment = any(b"#" in line for line in content.splitlines()[: page.body_line - 1])
    own = {key: value for key, value in page.fields.items() if key not in _KEPT_ELSEWHERE}
    return (
        not has_comment
        and page.body.strip() == kept.body.strip()
        and all(kept.fields.get(key) == own[key] for key in own)
    )
