"""Plan a new page."""

import os
import posixpath
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from kmd.config.kinds import KINDS, custom_kinds
from kmd.config.settings import Config
from kmd.config.templates import template_text
from kmd.edit import pages
from kmd.edit.move.destination import occupant
from kmd.edit.new.placement import new_path, pattern_for
from kmd.edit.preview import findings_for, resolver_after
from kmd.edit.transaction import Change, Plan
from kmd.errors import KmdError, UsageError
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import errors_among
from kmd.search import lookup
from kmd.search.duplicates import similar_pages
from kmd.search.query import check_length
from kmd.search.ranking import STRONG
from kmd.text import yaml_editor
from kmd.text.spelling import suggest
from kmd.text.timestamps import stamp
from kmd.text.yaml_reader import YamlError
from kmd.vault import paths
from kmd.vault.frontmatter import block_span, read_frontmatter
from kmd.vault.library import Library
from kmd.vault.one_liner import openable
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags, parse_page

_PLAIN_TEMPLATE = '---\ntitle: "{{title}}"\n---\n\n# {{title}}\n'
_MOST_SIMILAR = 3


class Wanted(NamedTuple):
    kind: str
    title: str
    scope: str = ""
    topic: str = ""
    parent: str = ""
    summary: str = ""
    tags: tuple[str, ...] = ()
    body: str | None = None
    folder: str = ""  # in place of the kind's own


def plan_new(snapshot: Snapshot, wanted: Wanted, scope: str) -> Plan:
    """Plan a new page. `scope` is the one in force, which the page's parent overrides."""
    config = snapshot.config
    wanted = wanted._replace(kind=_kind(config, wanted.kind), title=wanted.title.strip())
    check_length("title", wanted.title)
    parent = wanted.parent and _parent(snapshot, wanted, scope)
    path = _path(snapshot, wanted, wanted.scope or paths.scope_of(parent) or scope, parent)
    content = _text(snapshot, wanted, path, parent)
    changes = [Change(path, None, content), *(_primer(snapshot, path) if wanted.kind == "project" else ())]
    resolver = resolver_after(snapshot, [change.path for change in changes])
    findings = findings_for(snapshot, parse_page(path, content), resolver=resolver)
    if errors := errors_among(findings):
        raise KmdError(f"nothing was written, as the page would not be valid: {errors[0]}")
    shown, *similar = (
        openable(config.root, each, os.getcwd()) for each in (path, *_similar(snapshot, wanted, path))
    )
    warnings = [*map(str, findings), *(f"similar: {other}" for other in similar)]
    return Plan(changes, [shown], warnings=warnings)


def _kind(config: Config, typed: str) -> str:
    matches = [kind for kind in (*config.kinds, "note") if kind.lower() == typed.lower()]
    if not matches:
        raise UsageError(f'no kind is named "{typed}"; {suggest(typed, config.kinds)}')
    return typed if typed in matches else matches[0]


def _parent(snapshot: Snapshot, wanted: Wanted, scope: str) -> str:
    path = lookup.find(snapshot, wanted.parent, near=f"projects/{scope}/")
    page = snapshot.current_page(path)
    if wanted.kind == "story" and not (page and page.kind == "plan"):
        raise UsageError(f"a story's --parent must be a plan, and {path} is not a valid one")
    return path


def _path(snapshot: Snapshot, wanted: Wanted, scope: str, parent: str) -> str:
    config = snapshot.config
    pattern = pattern_for(config, wanted.kind, bool(wanted.scope))
    if wanted.folder:
        pattern = posixpath.join(lookup.folder(config.root, wanted.folder), posixpath.basename(pattern))
    path = new_path(snapshot, wanted.kind, pattern, wanted.title, scope, wanted.topic, parent)
    if taken := occupant(snapshot, path):
        raise KmdError(f"{taken} already exists; edit it, or choose another title")
    return path


def _primer(snapshot: Snapshot, index: str) -> Iterator[Change]:
    """Create the scope's primer if it is absent, since the front page links to it."""
    if not occupant(snapshot, path := f"{paths.folder_of(index)}/primer.md"):
        template = _without_guidance(template_text(snapshot.config, "project-primer.md"))
        yield Change(path, None, pages.from_template(template, "Primer", time.time(), {}).encode())


def _similar(snapshot: Snapshot, wanted: Wanted, path: str) -> list[str]:
    """Pages of the same name, then those that match the title well."""
    is_fixed_name = "{slug}" not in pattern_for(snapshot.config, wanted.kind, False)
    namesakes = (
        [] if is_fixed_name else [each for each in lookup.owners(snapshot, path) if each.endswith(".md")]
    )
    similar = similar_pages(snapshot, wanted.title, _MOST_SIMILAR)
    hits = [each.path for each in similar] if similar and similar[0].strength >= STRONG else []
    return list(dict.fromkeys(namesakes + hits))[:_MOST_SIMILAR]


def _template(config: Config, kind: str) -> str:
    file = KINDS[kind].template if kind in KINDS else ""
    if kind in custom_kinds(config) and os.path.isfile(os.path.join(config.root, "templates", f"{kind}.md")):
        file = f"{kind}.md"
    text = _without_guidance(template_text(config, file)) if file else _PLAIN_TEMPLATE
    return text if block_span(text) else f"---\n---\n{text}"


def _without_guidance(template: str) -> str:
    """Strip a template's comments, which would make every new page match the same searches."""
    return re.sub(r"(?ms)^<!--(?:(?!-->).)*-->[ \t]*(?:\r?\n){0,2}", "", template.removeprefix("\ufeff"))


def _text(snapshot: Snapshot, wanted: Wanted, path: str, parent: str) -> bytes:
    config, now = snapshot.config, time.time()
    template = _template(config, wanted.kind)
    try:
        text = pages.from_template(
            template.replace("\r\n", "\n"), wanted.title, now, {"title": yaml_editor.quoted(wanted.title)}
        )
    except (KmdError, YamlError) as error:
        raise KmdError(f"the frontmatter of the template for {wanted.kind} is not valid; fix it") from error
    content = (text if wanted.body is None else _with_body(text, wanted.title, wanted.body)).encode()
    page = parse_page(path, content)
    fields = dict(_local_fields(page, config, wanted.kind))
    if parent:
        fields["parent"] = yaml_editor.scalar(lookup.reference(snapshot.resolver, path, parent))
    if wanted.summary:
        fields["summary"] = yaml_editor.quoted(wanted.summary)
    tags = [*listed_tags(page.fields), *_split_tags(wanted.tags, config)]
    tags = tags or page.tags or [pages.default_tag(page._replace(kind=wanted.kind))]
    fields["tags"] = yaml_editor.flow_list(list(dict.fromkeys(pages.canonical_tags(tags, config))))
    fields["created"] = fields["updated"] = yaml_editor.quoted(stamp(now))
    for key, written in fields.items():
        content = pages.with_field(content, key, written)
    return content.replace(b"\n", b"\r\n") if "\r\n" in template else content


def _with_body(text: str, title: str, body: str) -> str:
    body = body.removeprefix("\ufeff").replace("\r\n", "\n").strip("\n")
    if read_frontmatter(f"{body}\n").document.value:
        raise UsageError("--body holds frontmatter; give only the text, and use --summary and --tag")
    heading = "" if body.startswith("# ") else pages.from_template("# {{title}}\n\n", title, 0, {})
    return f"{text[: read_frontmatter(text).body_start]}\n{heading}{body}".rstrip("\n") + "\n"


def _local_fields(page: Page, config: Config, kind: str) -> Iterator[tuple[str, str]]:
    """Yield the fields that a template cannot know, or may have wrong for this vault."""
    required = KINDS[kind].required.split() if kind in KINDS else ["summary"]
    if kind != "note" or page.path in Library(config) or not paths.is_notes_path(page.path):
        yield "kind", yaml_editor.scalar(kind)
    for key in required:
        if key not in page.fields and key != "kind":
            yield key, "[]" if key in ("sources", "blocked_by") else '""'
    scope = paths.scope_of(page.path)
    for key, value in (("scope", scope), ("topic", paths.topic_of(page.path))):
        if value and (key in page.fields or key in required):
            yield key, yaml_editor.scalar(value)
    for key, allowed, preferred in (
        ("status", config.statuses, ""),
        ("methodology", config.methodologies, config.scopes.get(scope or "", {}).get("methodology")),
    ):
        if allowed and (page.text(key) or key in required):
            word = next(word for word in (preferred, page.text(key), allowed[0]) if word in allowed)
            yield key, yaml_editor.scalar(word)


def _split_tags(typed: tuple[str, ...], config: Config) -> Iterator[str]:
    """Split at commas and spaces. A tag holds a space only if the vault's vocabulary spells it so."""
    for tag in listed_tags({"tags": ",".join(each.strip("[]") for each in typed)}):
        yield from [tag] if tag in (*config.canonical_tags, *config.tag_aliases) else tag.split()
