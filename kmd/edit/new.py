"""Plan a new page."""

import os
import re
import time
import unicodedata
from typing import NamedTuple

from kmd.answers import naming
from kmd.answers.common import check_length, check_scope
from kmd.answers.search import Query, search
from kmd.answers.templates import template_text
from kmd.config.kinds import KINDS, custom_kinds
from kmd.config.scope import scope_at
from kmd.config.settings import Config
from kmd.edit import pages, yaml_text
from kmd.edit.plan import Change, Plan, inside
from kmd.errors import KmdError, UsageError
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import check_links, check_page
from kmd.rules.finding import errors_among
from kmd.rules.neighbours import Neighbours
from kmd.text.spelling import suggest
from kmd.text.timestamps import stamp
from kmd.vault import paths
from kmd.vault.frontmatter import block_span
from kmd.vault.library import Library
from kmd.vault.parse import listed_tags, parse_page

_LONGEST_SLUG = 80  # bytes
_PLAIN_TEMPLATE = '---\ntitle: "{{title}}"\n---\n\n# {{title}}\n'


class Wanted(NamedTuple):
    kind: str
    title: str
    scope: str = ""
    topic: str = ""
    parent: str = ""
    summary: str = ""
    tags: tuple[str, ...] = ()
    body: str | None = None


def plan_new(snapshot: Snapshot, wanted: Wanted, folder: str) -> Plan:
    """`folder` is where the work is going on, which may imply the scope."""
    config = snapshot.config
    if wanted.kind not in config.kinds and wanted.kind != "note":
        raise UsageError(f'no kind is named "{wanted.kind}"; {suggest(wanted.kind, config.kinds)}')
    check_length("title", wanted.title)
    scope = wanted.scope or scope_at(config, folder) or ""
    parent = wanted.parent and naming.find(snapshot, wanted.parent, near=f"projects/{scope}/")
    path = _path(config, wanted, wanted.scope or paths.scope_of(parent) or scope, parent)
    if os.path.lexists(inside(config.root, path)):
        raise KmdError(f"{path} already exists; edit it, or choose another title")
    content = _text(snapshot, wanted, path, parent)
    page = parse_page(path, content)
    vault = Neighbours(
        snapshot.resolver, lambda other: (found := snapshot.current_page(other)) and found.outline
    )
    findings = check_page(page, config) + check_links(vault.linked(page.outline), vault, config)
    if errors := errors_among(findings):
        raise KmdError(f"nothing was written, as the page would not be valid: {errors[0]}")
    answer = search(snapshot, Query(wanted.title.replace('"', " "), "", "", 3))
    similar = [f"similar: {hit['path']}" for hit in answer["results"] if answer["match"] == "strong"]
    return Plan([Change(path, None, content)], [path], warnings=[*map(str, findings), *similar])


def slugify(title: str) -> str:
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", title).lower())
    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text).split()
    if not words:
        raise UsageError(f'"{title}" has no letter or digit to make a file name from')
    slug = "-".join(words).encode()
    if len(slug) > _LONGEST_SLUG:
        slug = slug[: _LONGEST_SLUG + 1].rpartition(b"-")[0] or slug[:_LONGEST_SLUG]
    return slug.decode(errors="ignore")


def _path(config: Config, wanted: Wanted, scope: str, parent: str) -> str:
    kind, slug = wanted.kind, slugify(wanted.title)
    where = KINDS[kind].where if kind in KINDS else config.described_kinds.get(kind, {}).get("where", "")
    if kind == "note" or not where:
        where = "projects/{scope}/notes/{slug}.md" if wanted.scope else "notes/{slug}.md"
    where = re.sub(r"<(\w+)>", r"{\1}", where.strip("` ")).replace("projects/*/", "projects/{scope}/")
    where = re.sub(r"\*+|\{(name|title)\}", "{slug}", where)
    where = where if where.endswith(".md") else where.rstrip("/") + "/{slug}.md"
    scope = scope or (next(iter(config.scopes)) if len(config.scopes) == 1 else "")
    if scope and "{scope}" in where:
        check_scope(config, scope)
    topic = wanted.topic or (slug if kind == "topic" else paths.topic_of(parent) or "")
    if topic and not ("/" not in topic and inside(config.root, f"research/{topic}").is_dir()):
        topic = slugify(topic)
    values = {"scope": scope, "topic": topic, "date": stamp(time.time())[:10], "slug": slug}
    if kind == "story" and parent:
        values["plan"] = _plan_folder(config, scope, parent)
        values["slug"] = _numbered(config, f"projects/{scope}/plan/{values['plan']}", slug)

    def filled(found: re.Match[str]) -> str:
        if value := values.get(found[1]):
            return value
        option = {"scope": "--scope", "topic": "--topic", "plan": "--parent"}.get(found[1])
        remedy = f"give {option}" if option else "write it by hand"
        raise UsageError(f"a page of kind {kind} lives at {where}; {remedy}")

    if not paths.in_domain(path := re.sub(r"\{(\w+)\}", filled, where)):
        raise KmdError(f"{path} is not under projects/, research/ or notes/; mend the kind's `where`")
    return path


def _plan_folder(config: Config, scope: str, parent: str) -> str:
    name = paths.slug_of(parent)
    return (
        name if inside(config.root, f"projects/{scope}/plan/{name}").is_dir() else name.removeprefix("plan-")
    )


def _numbered(config: Config, folder: str, slug: str) -> str:
    """A story that has this slug already keeps its number, and so is refused rather than repeated."""
    names = (file.stem for file in inside(config.root, folder).glob("story-*.md"))
    stories = [found for name in names if (found := re.fullmatch(r"story-([0-9]+)-?(.*)", name))]
    same = next((story[1] for story in stories if story[2] == slug), None)
    return f"{same or max((int(story[1]) for story in stories), default=0) + 1}-{slug}"


def _template(config: Config, kind: str) -> str:
    file = KINDS[kind].template if kind in KINDS else f"{kind}.md" * (kind in custom_kinds(config))
    is_there = file and (kind in KINDS or os.path.isfile(os.path.join(config.root, "templates", file)))
    text = template_text(config, file).removeprefix("\ufeff") if is_there else _PLAIN_TEMPLATE
    # Guidance left in would make every new page match the same searches.
    text = re.sub(r"(?ms)^<!--(?:(?!-->).)*-->[ \t]*(?:\r?\n){0,2}", "", text)
    return text if block_span(text) else f"---\n---\n{text}"


def _text(snapshot: Snapshot, wanted: Wanted, path: str, parent: str) -> bytes:
    config, kind, now = snapshot.config, wanted.kind, time.time()
    when, title = yaml_text.quoted(stamp(now)), wanted.title.strip()
    text = pages.from_template(_template(config, kind), title, now, {"title": yaml_text.quoted(title)})
    if wanted.body is not None:
        body = wanted.body.removeprefix("\ufeff").strip("\r\n") + "\n"
        heading = "" if body.startswith("# ") else pages.from_template("# {{title}}\n\n", title, now, {})
        text = f"{text[: (block_span(text) or (0, 0, 0))[2]]}\n{heading}{body}"
    content = text.encode()
    page = pages.editable(path, content)
    required = KINDS[kind].required.split() if kind in KINDS else ["summary"]
    fields = {
        key: "[]" if key in ("sources", "blocked_by") else '""' for key in required if key not in page.fields
    }
    if "status" in fields:
        fields["status"] = yaml_text.scalar(config.statuses[0])
    if kind != "note" or path in Library(config):
        fields["kind"] = yaml_text.scalar(kind)
    for key, value in (("scope", paths.scope_of(path)), ("topic", paths.topic_of(path))):
        if value and (key in page.fields or key in required):
            fields[key] = yaml_text.scalar(value)
    if page.text("status") and page.status not in config.statuses and config.statuses:
        fields["status"] = yaml_text.scalar(config.statuses[0])
    if page.text("methodology") and config.methodologies:
        own = config.scopes.get(paths.scope_of(path) or "", {}).get("methodology") or page.text("methodology")
        fields["methodology"] = yaml_text.scalar(
            own if own in config.methodologies else config.methodologies[0]
        )
    if parent:
        fields["parent"] = yaml_text.scalar(naming.reference(snapshot.resolver, path, parent))
    if wanted.summary:
        fields["summary"] = yaml_text.quoted(wanted.summary)
    tags = [*listed_tags(page.fields), *listed_tags({"tags": ",".join(wanted.tags)})]
    tags = tags or [paths.scope_of(path) or paths.topic_of(path) or kind]
    fields["tags"] = yaml_text.flow_list(
        list(dict.fromkeys(config.tag_aliases.get(tag, tag) for tag in tags))
    )
    for key, written in (fields | {"created": when, "updated": when}).items():
        content = pages.with_field(content, key, written)
    return content
