"""Repair, within a single page, each finding that has one right answer."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from kmd.config.settings import Config
from kmd.edit import pages
from kmd.errors import KmdError
from kmd.rules.engine import check_page
from kmd.rules.fields import CONVENTIONS, misspelt_keys
from kmd.rules.finding import Finding
from kmd.text import yaml_editor
from kmd.text.timestamps import instant, stamp
from kmd.text.yaml_reader import YamlError, read_yaml
from kmd.vault import paths
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags, parse_page

Repair = Callable[[bytes, Page, Config], bytes]
Fields = Iterator[tuple[str, str]]  # YAML, by key

_FREE_TEXT = re.compile(r"(?mi)^((?:title|summary): +)(\S[^\r\n]*?)(?=[ \t]*\r?$)")
_TAGS_ENTRY = re.compile(r"(?mi)^tags:.*(?:\n *- .*)*")
_HASHTAG = r"#([^\W\d][\w/-]*)"


def repaired(path: str, content: bytes, config: Config) -> tuple[bytes, list[Finding]]:
    """Repair a page, and return it with the findings that remain. One repair can reveal the next."""
    seen, page = {content}, parse_page(path, content)
    while True:
        findings = check_page(page, config)
        for edited in _edits(findings, content, page, config):
            if edited not in seen and (reread := parse_page(path, edited)).parsed:
                seen.add(edited)
                content, page = edited, reread
                break
        else:
            return content, findings


def _edits(findings: list[Finding], content: bytes, page: Page, config: Config) -> Iterator[bytes]:
    for repair in dict.fromkeys(repair for each in findings for repair in REPAIRS.get(each.rule, ())):
        with suppress(KmdError, YamlError):
            yield repair(content, page, config)


def _setting(fields: Callable[[Page, Config], Fields]) -> Repair:
    def repair(content: bytes, page: Page, config: Config) -> bytes:
        for key, written in fields(page, config):
            content = pages.with_field(content, key, written)
        return content

    return repair


def _fix_syntax(content: bytes, page: Page, config: Config) -> bytes:
    return pages.with_frontmatter(
        content, lambda block: _TAGS_ENTRY.sub(_without_hashes, _FREE_TEXT.sub(_quoted, block))
    )


def _quoted(entry: re.Match[str]) -> str:
    """Quote a title or summary that breaks the YAML. A line with ` #` is left: it may end in a comment."""
    lead, text = entry.groups()
    # Obsidian puts a note's name between a template's quotes as it is.
    is_templated = len(text) > 1 and text[0] == text[-1] == '"' and '"' in text[1:-1]
    has_colon = text[0] not in "\"'[{|>&*!#" and re.search(r":( |$)", text)
    if " #" in text or not (is_templated or has_colon):
        return entry[0]
    with suppress(YamlError):
        read_yaml(entry[0])
        return entry[0]
    return lead + yaml_editor.quoted(text[1:-1] if is_templated else text)


def _without_hashes(entry: re.Match[str]) -> str:
    """Remove the `#`, which starts a comment in YAML, from `tags: #a`, `tags: [#a]` and `- #a`."""
    if bare := re.fullmatch(rf"(\w+: +)((?:{_HASHTAG},? *)+)(\r?)", entry[0]):
        return bare[1] + yaml_editor.flow_list(re.findall(_HASHTAG, bare[2])) + bare[4]
    unlisted = re.sub(rf"(?m)^( *- +){_HASHTAG}(?= *\r?$)", r"\1\2", entry[0])
    return re.sub(r"\[[^\]\n]*\]", lambda flow: re.sub(rf"([\[,] *){_HASHTAG}", r"\1\2", flow[0]), unlisted)


def _rename_keys(content: bytes, page: Page, config: Config) -> bytes:
    """Rename misspelt keys. Two spellings of one key are left, as neither is the right answer."""
    misspelt = misspelt_keys(page)
    for wrong, right in misspelt.items():
        if list(misspelt.values()).count(right) == 1:
            content = pages.with_frontmatter(
                content, partial(yaml_editor.with_key_renamed, key=wrong, right=right)
            )
    return content


def _respelt(page: Page, key: str, allowed: list[str]) -> Fields:
    """Correct the letter case of a value that must be one of `allowed`."""
    matches = {word for word in allowed if word.casefold() == page.text(key).casefold()}
    if len(matches) == 1 and page.text(key) not in matches:
        yield key, yaml_editor.scalar(matches.pop())


def _conventions(page: Page, config: Config) -> Fields:
    for (kind, key), allowed in CONVENTIONS.items():
        if page.kind == kind:
            yield from _respelt(page, key, list(allowed))


def _scope_and_topic(page: Page, config: Config) -> Fields:
    """Take `scope` and `topic` from the path, unless its folder is no scope and so is likelier wrong."""
    scope = paths.scope_of(page.path)
    for key, value in (("scope", scope in config.scopes and scope), ("topic", paths.topic_of(page.path))):
        if value and page.text(key) not in ("", value):
            yield key, yaml_editor.scalar(value)


def _title_and_updated(page: Page, config: Config) -> Fields:
    if page.kind != "note" or {"title", "updated"} & {*misspelt_keys(page).values()}:
        return
    if not (page.title or isinstance(page.fields.get("title"), list | dict)):
        headings = (heading.text for heading in page.headings if heading.level == 1 and heading.text)
        yield "title", yaml_editor.quoted(next(headings, paths.slug_of(page.path)))
    if "updated" not in page.fields:
        yield "updated", _last_saved(page, config)


def _unfilled_times(page: Page, config: Config) -> Fields:
    """Fill in `{{timestamp}}`, a placeholder that Obsidian does not know and so leaves."""
    if page.text("created") == "{{timestamp}}":
        yield (
            "created",
            yaml_editor.quoted(page.updated) if instant(page.updated) else _last_saved(page, config),
        )
    if page.updated == "{{timestamp}}":
        yield "updated", _last_saved(page, config)


def _last_saved(page: Page, config: Config) -> str:
    saved = min(os.path.getmtime(os.path.join(config.root, page.path)), time.time())
    return yaml_editor.quoted(stamp(max(saved, instant(page.text("created")) or 0)))


def _first_tags(page: Page, config: Config) -> Fields:
    """Take the tags from the body, as Obsidian does. A note with none gets the tag of `kmd new`."""
    tags = page.tags
    if not tags and page.kind == "note":
        tags = [pages.default_tag(page)]
    if tags and not page.fields.get("tags") and "tags" not in misspelt_keys(page).values():
        yield "tags", yaml_editor.flow_list(list(dict.fromkeys(pages.canonical_tags(tags, config))))


def _canonical_tags(content: bytes, page: Page, config: Config) -> bytes:
    tags, written = listed_tags(page.fields), page.fields.get("tags")
    right = pages.canonical_tags(tags, config)
    if right == tags:
        return content
    if not isinstance(written, list) or len(written) != len(tags):
        return pages.with_field(content, "tags", yaml_editor.flow_list(list(dict.fromkeys(right))))
    for position, tag in reversed(list(enumerate(right))):
        if tag in right[:position]:
            content = pages.with_frontmatter(
                content, partial(yaml_editor.without_item, key="tags", position=position)
            )
        elif tag != tags[position]:
            edit = partial(yaml_editor.with_item_replaced, key="tags", position=position, item=tag)
            content = pages.with_frontmatter(content, edit)
    return content


def _superseded_status(page: Page, config: Config) -> Fields:
    if "superseded" in config.statuses:
        yield "status", "superseded"


# By rule, in the order in which they are tried.
REPAIRS: dict[str, tuple[Repair, ...]] = {
    "frontmatter-parse": (_fix_syntax,),
    "frontmatter-unread": (_fix_syntax,),
    "required-fields": (_rename_keys, _setting(_title_and_updated)),
    "custom-kind-floor": (_rename_keys,),
    "not-indexed": (_rename_keys,),
    "key-spelling": (_rename_keys,),
    "field-value": (_setting(_conventions), _setting(_scope_and_topic)),
    "tags-required": (_rename_keys, _fix_syntax, _setting(_first_tags)),
    "timestamp-format": (_setting(_unfilled_times),),
    "path-authority": (_setting(_scope_and_topic),),
    "kind-vocabulary": (_setting(lambda page, config: _respelt(page, "kind", config.kinds)),),
    "status-vocabulary": (_setting(lambda page, config: _respelt(page, "status", config.statuses)),),
    "methodology-vocabulary": (
        _setting(lambda page, config: _respelt(page, "methodology", config.methodologies)),
    ),
    "tag-alias": (_canonical_tags,),
    "superseded-but-active": (_setting(_superseded_status),),
}
