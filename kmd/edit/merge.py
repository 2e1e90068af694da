"""Fold a duplicate's text into the page that stays."""

import re
from codecs import BOM_UTF8

from kmd.edit import pages, yaml_text
from kmd.vault import paths
from kmd.vault.frontmatter import block_span
from kmd.vault.memory import written_globs
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags

_POOLED = ("supersedes", "blocked_by", "contradicts", "same_as", "sources")
POOLED_KEYS = ("tags", "applies_to", "aliases", *_POOLED)


def fold(path: str, content: bytes, duplicate_path: str, duplicate: bytes, now: float) -> bytes:
    """Lists are pooled. The duplicate's body is appended, then its frontmatter as a code block."""
    page, other = pages.editable(path, content), pages.editable(duplicate_path, duplicate)
    content = pooled(content, page, other)
    if "updated" in page.fields:
        content = pages.touched(content, now)
    addition = ("" if content.endswith(b"\n") else "\n") + _section(other, duplicate)
    return content + addition.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()


def pooled(content: bytes, page: Page, other: Page) -> bytes:
    """The page's content with the other's name, tags and lists."""
    for key, own, theirs in (
        ("tags", listed_tags(page.fields), listed_tags(other.fields)),
        ("applies_to", written_globs(page), written_globs(other)),
    ):
        if fresh := [item for item in theirs if item not in own]:
            if isinstance(page.fields.get(key), str):  # these two may be written as `a, b`
                content = pages.with_field(content, key, yaml_text.flow_list(own))
            content = pages.with_listed(content, key, fresh, always_list=True)
    content = pages.with_listed(content, "aliases", [paths.slug_of(other.path), *other.aliases], True)
    for key in _POOLED:
        content = pages.with_listed(content, key, other.texts(key), always_list=True)
    return content


def _section(page: Page, content: bytes) -> str:
    text = content.removeprefix(BOM_UTF8).decode().replace("\r\n", "\n")
    start, end, body_start = block_span(text) or (0, 0, 0)
    section = f"\n## Merged from {paths.slug_of(page.path)}\n\n" + text[body_start:].strip("\n") + "\n"
    if block := text[start:end]:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block))])
        section += f"\n{fence}yaml\n{block}{fence}\n"
    return section
