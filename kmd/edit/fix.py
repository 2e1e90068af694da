"""Plan the repair of findings that have one right answer."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from kmd.config.settings import Config
from kmd.edit import pages, yaml_text
from kmd.edit.plan import Change, Plan, inside
from kmd.edit.supersede import with_pointer
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import check_page, is_governed
from kmd.rules.fields import CONVENTIONS, misspelt_keys
from kmd.rules.finding import Finding
from kmd.text.timestamps import instant, stamp
from kmd.text.yaml_reader import YamlError
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags, parse_page

_RECIPROCAL = "supersession-reciprocal"
_PAGE_RULES = re.compile(
    "frontmatter-parse|required-fields|key-spelling|field-value|tag-alias|path-authority|not-indexed"
    "|custom-kind-floor|(kind|status|methodology)-vocabulary"
)
_OPPOSITES = {"supersedes": "superseded_by", "superseded_by": "supersedes"}
_UNQUOTED_COLON = re.compile(r"(?mi)^((?:title|summary): +)(\w[^\r\n]*?:(?: [^\r\n]*?)??)(?=[ \t]*\r?$)")


def plan_fixes(snapshot: Snapshot, findings: list[Finding]) -> tuple[Plan, set[Finding]]:
    """The plan, and the findings that it ends."""
    fixer = _Fixer(snapshot)
    for path in dict.fromkeys(each.path for each in findings if _PAGE_RULES.fullmatch(each.rule)):
        with suppress(KmdError, YamlError, OSError, UnicodeError):
            fixer.mend(path)
    mended = {each for each in findings if _PAGE_RULES.fullmatch(each.rule) and fixer.has_ended(each)}
    # A page that has only now become readable may hold a pointer too.
    one_sided = [each for each in findings if each.rule == _RECIPROCAL]
    for path in dict.fromkeys([*fixer.after, *(each.path for each in one_sided)]):
        with suppress(KmdError, YamlError, OSError, UnicodeError):
            fixer.point_back(path)
            mended.update(each for each in one_sided if each.path == path)
    changes = [Change(path, fixer.before[path], text) for path, text in fixer.after.items()]
    return Plan(changes, [f"fixed {change.path}" for change in changes]), mended


class _Fixer:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._config = snapshot, snapshot.config
        self._library = Library(snapshot.config)
        self._remaining: dict[str, set[tuple[str, str]]] = {}
        self.before: dict[str, bytes] = {}
        self.after: dict[str, bytes] = {}

    def mend(self, path: str) -> None:
        content = self._text(path)
        if not parse_page(path, content).parsed:
            content = pages.with_frontmatter(content, _with_colons_quoted)
        for wrong, right in misspelt_keys(pages.editable(path, content)).items():
            content = pages.with_frontmatter(
                content, partial(yaml_text.with_key_renamed, key=wrong, right=right)
            )
        if not is_governed(parse_page(path, content)):
            return
        for repairs in (_vocabulary, _conventions_and_place, _basics):
            for key, written in repairs(parse_page(path, content), self._config):
                content = pages.with_field(content, key, written)
        content = _with_canonical_tags(content, parse_page(path, content), self._config)
        if content != self.before[path]:
            self.after[path] = content
            left = check_page(parse_page(path, content), self._config)
            self._remaining[path] = {(each.rule, each.message) for each in left}

    def has_ended(self, finding: Finding) -> bool:
        left = self._remaining.get(finding.path)
        return left is not None and (finding.rule, finding.message) not in left

    def point_back(self, path: str) -> None:
        page = pages.editable(path, self._text(path))
        for key, opposite in _OPPOSITES.items() if page.kind == "adr" else ():
            for other in self._snapshot.referenced(page, key):
                content = self._text(other)
                if other == path or pages.editable(other, content).kind != "adr":
                    continue
                if (pointed := with_pointer(self._snapshot, other, content, opposite, path)) != content:
                    if key == "supersedes" and "superseded" in self._config.statuses:
                        is_live = pages.editable(other, pointed).status == "active"
                        pointed = pages.with_field(pointed, "status", "superseded") if is_live else pointed
                    self.after[other] = pointed

    def _text(self, path: str) -> bytes:
        if path not in self.before:
            content = inside(self._config.root, path).read_bytes()
            is_page = paths.in_domain(path) and path.endswith(".md")
            if not is_page or parse_page(path, content, path in self._library).library:
                raise KmdError(f"{path} is not kmd's to edit")
            self.before[path] = content
        return self.after.get(path, self.before[path])


def _with_colons_quoted(block: str) -> str:
    """After ` #` it is unclear whether text or a comment follows, so such a line is left."""
    return _UNQUOTED_COLON.sub(
        lambda found: found[0] if " #" in found[2] else found[1] + yaml_text.quoted(found[2]), block
    )


def _respelt(page: Page, key: str, allowed: list[str]) -> Iterator[tuple[str, str]]:
    matches = {word for word in allowed if word.casefold() == page.text(key).casefold()}
    if len(matches) == 1 and page.text(key) not in matches:
        yield key, yaml_text.scalar(matches.pop())


def _vocabulary(page: Page, config: Config) -> Iterator[tuple[str, str]]:
    yield from _respelt(page, "kind", config.kinds)
    yield from _respelt(page, "status", config.statuses)
    yield from _respelt(page, "methodology", config.methodologies)


def _conventions_and_place(page: Page, config: Config) -> Iterator[tuple[str, str]]:
    for (kind, key), allowed in CONVENTIONS.items():
        if page.kind == kind:
            yield from _respelt(page, key, list(allowed))
    scope = paths.scope_of(page.path)
    for key, value in (("scope", scope in config.scopes and scope), ("topic", paths.topic_of(page.path))):
        if value and page.text(key) not in ("", value):
            yield key, yaml_text.scalar(value)


def _basics(page: Page, config: Config) -> Iterator[tuple[str, str]]:
    if page.kind == "note" and not page.fields.get("title"):
        headings = (heading.text for heading in page.headings if heading.level == 1 and heading.text)
        yield "title", yaml_text.quoted(next(headings, paths.slug_of(page.path)))
    if page.kind == "note" and "updated" not in page.fields:
        saved = min(os.path.getmtime(os.path.join(config.root, page.path)), time.time())
        yield "updated", yaml_text.quoted(stamp(max(saved, instant(page.text("created")) or 0)))


def _with_canonical_tags(content: bytes, page: Page, config: Config) -> bytes:
    def canonical(tag: str) -> str:
        chain = [tag]
        while (following := config.tag_aliases.get(chain[-1])) and following not in chain:
            chain.append(following)
        return tag if following else chain[-1]

    tags, written = listed_tags(page.fields), page.fields.get("tags")
    right = list(map(canonical, tags))
    if right == tags:
        return content
    if not isinstance(written, list) or len(set(right)) < len(written):
        return pages.with_field(content, "tags", yaml_text.flow_list(list(dict.fromkeys(right))))
    for position, tag in enumerate(right):
        if tag != tags[position]:
            edit = partial(yaml_text.with_item_replaced, key="tags", position=position, item=tag)
            content = pages.with_frontmatter(content, edit)
    return content
