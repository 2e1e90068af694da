"""Fold a duplicate's text into the page that stays."""

import time
from codecs import BOM_UTF8
from functools import partial

from kmd.edit import pages
from kmd.edit.transaction import read
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.system.ignored import ignored_under
from kmd.system.paths import openable
from kmd.text import yaml_editor
from kmd.text.globs import Globs, fixed_folder, literal_prefix
from kmd.vault import lifecycle, paths
from kmd.vault.applies_to import written_globs
from kmd.vault.frontmatter import block_span
from kmd.vault.page import CHAIN_FIELDS, NAME, Link, Page
from kmd.vault.parse import listed_tags
from kmd.vault.resolve import Resolver

_REFERENCES = ("supersedes", "blocked_by", "contradicts", "same_as")
_POOLED = (*_REFERENCES, "sources")
POOLED_KEYS = ("tags", "applies_to", "aliases", *_POOLED)


def check_mergeable(snapshot: Snapshot, source: str, target: str) -> None:
    if source == target or not (source.endswith(".md") and target.endswith(".md")):
        raise KmdError("--merge takes two different pages")
    root, is_live = snapshot.config.root, {}
    shown = partial(openable, root)
    for path, other in ((source, target), (target, source)):
        page = pages.editable(root, path, read(root, path))
        if any(other in snapshot.referenced(page, key) for key in (*CHAIN_FIELDS, "parent")):
            remedy = "remove that before merging"
            raise KmdError(f"the frontmatter of {shown(path)} refers to {shown(other)}; {remedy}")
        if path == source and page.references("superseded_by"):
            remedy = "keep it as history"
            raise KmdError(
                f"{shown(source)} is superseded, and {shown(target)} cannot take that over; {remedy}"
            )
        is_live[path] = lifecycle.is_live(page, time.time())
    if is_live[source] and not is_live[target]:
        remedy = "merge the other way"
        raise KmdError(
            f"{shown(target)} is retired or stale, and would take {shown(source)} with it; {remedy}"
        )
    if len(private := ignored_under(snapshot.config.root, [source, target])) == 1:
        remedy = "move one of them first, so that both are shared or both private"
        raise KmdError(f"git ignores {shown(next(iter(private)))}, but not the other page; {remedy}")


def fold(
    root: str,
    path: str,
    content: bytes,
    duplicate_path: str,
    duplicate: bytes,
    now: float,
    resolver: Resolver,
) -> bytes:
    """Merge a duplicate into a page: pool their lists, then append its body and its frontmatter as code.

    The links of both already read as they must from `path`, by `resolver`.
    """
    page, other = pages.editable(root, path, content), pages.editable(root, duplicate_path, duplicate)

    def is_itself(name: str) -> bool:
        return resolver.resolve(path, Link(name.strip("[]"), "", 0, NAME)).path == path

    names = {key: [name for name in other.texts(key) if not is_itself(name)] for key in _REFERENCES}
    content = pooled(content, page, other._replace(fields=other.fields | names))
    if "updated" in page.fields:
        content = pages.touched(content, now)
    addition = ("" if content.endswith(b"\n") else "\n") + _section(other, duplicate)
    content += addition.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()
    if _body_targets(pages.editable(root, path, content)) != _body_targets(page) + _body_targets(other):
        cause = "both define one link label, or the first leaves a code block or comment open"
        both = f"{openable(root, path)} and {openable(root, duplicate_path)}"
        raise KmdError(f"joining {both} would change their links, as {cause}; fix that")
    return content


def _body_targets(page: Page) -> list[str]:
    return [link.target for link in page.links if not link.field]


def pooled(content: bytes, page: Page, other: Page) -> bytes:
    """Add the other page's name, tags and lists to this page's frontmatter."""
    globs, their_globs = written_globs(page), written_globs(other)
    kept = _sparing(globs, their_globs)
    if kept != globs:
        content = pages.with_field(content, "applies_to", yaml_editor.flow_list(kept))
    for key, own, theirs in (
        ("tags", listed_tags(page.fields), listed_tags(other.fields)),
        ("applies_to", kept, _sparing(their_globs, globs)),
    ):
        if fresh := [item for item in theirs if item not in own]:
            if isinstance(page.fields.get(key), str):  # these two may be written as `a, b`
                content = pages.with_field(content, key, yaml_editor.flow_list(own))
            content = pages.with_listed(content, key, fresh, always_list=True)
    names = [name for name in (paths.slug_of(other.path), *other.aliases) if name != paths.slug_of(page.path)]
    content = pages.with_listed(content, "aliases", names, always_list=True)
    for key in _POOLED:
        content = pages.with_listed(content, key, other.texts(key), always_list=True)
    return content


def _sparing(own: list[str], others: list[str]) -> list[str]:
    """Rewrite one page's globs so that, in one list with another's, they exclude none of its files."""
    return [each for glob in own for each in _confined(glob, own, others)]


def _confined(glob: str, own: list[str], others: list[str]) -> list[str]:
    """Return a glob as it is, or an exclusion narrowed to what the other page does not govern.

    Raises KmdError if no list of globs can say that.
    """
    ours, theirs = Globs(own), Globs(others)

    def is_harmless(excluded: str) -> bool:
        return not any(_may_overlap(excluded, included) for included in theirs.included)

    def is_needless(excluded: str) -> bool:
        if not any(_may_overlap(excluded, included) for included in ours.included):
            return True
        folders = (f"{included.removesuffix('/**')}/" for included in theirs.included)
        is_theirs = excluded in theirs.included or f"{excluded}/".startswith(tuple(folders))
        return is_theirs and not any(_may_overlap(excluded, each) for each in theirs.excluded)

    parts = Globs([glob]).excluded
    if glob in others or all(map(is_harmless, parts)):
        return [glob]
    if glob.startswith("!**/"):
        parts = list(dict.fromkeys(fixed_folder(each) + part for each in ours.included for part in parts))
    if not all(is_harmless(part) or is_needless(part) for part in parts):
        cause = f'"{glob}" in one page\'s applies_to may exclude files that the other governs'
        raise KmdError(f"{cause}; add it to both pages, or take it out")
    return [f"!{part}" for part in parts if is_harmless(part)]


def _may_overlap(first: str, second: str) -> bool:
    starts = literal_prefix(first), literal_prefix(second)
    return starts[0].startswith(starts[1]) or starts[1].startswith(starts[0])


def _section(page: Page, content: bytes) -> str:
    text = content.removeprefix(BOM_UTF8).decode().replace("\r\n", "\n")
    start, end, body_start = block_span(text) or (0, 0, 0)
    section = f"\n## Merged from {paths.slug_of(page.path)}\n\n" + text[body_start:].strip("\n") + "\n"
    if block := text[start:end]:
        section += f"\n{pages.fenced('yaml', block)}\n"
    return section
