"""Plan a new page from its template: `kmd new`."""

import os
import posixpath
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from kmd.config.kinds import KINDS, custom_kinds
from kmd.config.scope import check_scope
from kmd.config.settings import Config
from kmd.config.templates import template_text
from kmd.edit import pages, records
from kmd.edit.move.destination import occupant
from kmd.edit.preview import findings_for, if_ignored, resolver_after
from kmd.edit.transaction import Change, Plan, inside, located
from kmd.errors import KmdError, UsageError
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import errors_among
from kmd.search import lookup
from kmd.search.duplicates import similar_pages
from kmd.search.query import check_length
from kmd.system.paths import is_device, openable
from kmd.text import yaml_editor
from kmd.text.secrets import refuse_secrets
from kmd.text.spelling import suggest
from kmd.text.timestamps import stamp
from kmd.text.yaml_reader import YamlError
from kmd.vault import paths
from kmd.vault.frontmatter import block_span, read_frontmatter
from kmd.vault.library import Library
from kmd.vault.page import Page
from kmd.vault.parse import listed_tags, parse_page

_PLAIN_TEMPLATE = '---\ntitle: "{{title}}"\n---\n\n# {{title}}\n'
_MOST_SIMILAR = 3
_OPTIONS = {"scope": "--scope", "topic": "--topic", "plan": "--parent"}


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
    refuse_secrets(wanted.body or "")
    parent = wanted.parent and _parent(snapshot, wanted, scope)
    scope = wanted.scope or paths.scope_of(parent) or scope
    if record := wanted.kind == "adr" and _team_record(snapshot, wanted, scope, parent):
        path, content = record
    else:
        path = _path(snapshot, wanted, scope, parent)
        content = _text(snapshot, wanted, path, parent)
    changes = [Change(path, None, content), *(_primer(snapshot, path) if wanted.kind == "project" else ())]
    resolver = resolver_after(snapshot, [change.path for change in changes])
    findings = findings_for(snapshot, parse_page(path, content, bool(record)), resolver=resolver)
    if errors := errors_among(findings):
        error = errors[0].shown(config.root, os.getcwd())
        raise KmdError(f"nothing was written, as the page would not be valid: {error}")
    shown, *similar = (openable(config.root, each) for each in (path, *_similar(snapshot, wanted, path)))
    unshared = if_ignored(config, [change.path for change in changes])
    warnings = [finding.shown(config.root, os.getcwd()) for finding in findings]
    warnings += [*unshared, *(f"similar: {other}" for other in similar)]
    return Plan(changes, [shown], warnings=warnings)


def _team_record(snapshot: Snapshot, wanted: Wanted, scope: str, parent: str) -> tuple[str, bytes] | None:
    """Return a decision record's path and content, if it belongs among a team's own."""
    config = snapshot.config
    if wanted.scope:
        check_scope(config, wanted.scope)
    folder = lookup.folder(config.root, wanted.folder) if wanted.folder else None
    if not (others := records.team_records(snapshot, scope, folder)):
        return None
    path = records.next_path(snapshot, others, wanted.title)
    if os.path.lexists(located(config.root, path)):
        raise KmdError(f"{openable(config.root, path)} already exists; edit it, or choose another title")
    content = records.new_text(others, path, wanted.title, wanted.summary, wanted.body).encode()
    refuse_secrets(content.decode())
    if parent:
        reference = lookup.reference(snapshot.resolver, path, parent)
        content = pages.with_field(content, "parent", yaml_editor.scalar(reference))
    if wanted.tags:
        content = pages.with_field(content, "tags", pages.tag_list(_split_tags(wanted.tags, config), config))
    return path, content


def _kind(config: Config, typed: str) -> str:
    matches = [kind for kind in (*config.kinds, "note") if kind.lower() == typed.lower()]
    if not matches:
        raise UsageError(f'no kind is named "{typed}"; {suggest(typed, config.kinds)}')
    return typed if typed in matches else matches[0]


def _parent(snapshot: Snapshot, wanted: Wanted, scope: str) -> str:
    path = lookup.find(snapshot, wanted.parent, near=f"projects/{scope}/")
    page = snapshot.current_page(path)
    if wanted.kind == "story" and not (page and page.kind == "plan"):
        file = openable(snapshot.config.root, path)
        raise UsageError(f"a story's --parent must be a plan, and {file} is not a valid one")
    return path


def _primer(snapshot: Snapshot, index: str) -> Iterator[Change]:
    """Create the scope's primer if it is absent, since the front page links to it."""
    if not occupant(snapshot, path := f"{paths.folder_of(index)}/primer.md"):
        template = _without_guidance(template_text(snapshot.config, "project-primer.md"))
        yield Change(path, None, pages.from_template(template, "Primer", time.time(), {}).encode())


def _similar(snapshot: Snapshot, wanted: Wanted, path: str) -> list[str]:
    """Pages of the same name, then those that match the title well."""
    is_fixed_name = "{slug}" not in _pattern(snapshot.config, wanted.kind, False)
    namesakes = [each for each in lookup.owners(snapshot, path) if each.endswith(".md") and not is_fixed_name]
    hits = [each.path for each in similar_pages(snapshot, wanted.title, _MOST_SIMILAR, only_strong=True)]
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
    title = {"title": yaml_editor.quoted(wanted.title)}
    try:
        text = pages.from_template(template.replace("\r\n", "\n"), wanted.title, now, title)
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
    fields["tags"] = pages.tag_list(tags, config)
    fields["created"] = fields["updated"] = yaml_editor.quoted(stamp(now))
    content = pages.with_fields(content, fields.items())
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


def _pattern(config: Config, kind: str, is_scoped: bool) -> str:
    """Return the kind's path, with `{name}` for each blank. A custom kind's `where` has several spellings."""
    where = KINDS[kind].where if kind in KINDS else config.described_kinds.get(kind, {}).get("where", "")
    if kind == "note" or not where:
        return "projects/{scope}/notes/{slug}.md" if is_scoped else "notes/{slug}.md"
    where = str(next(iter(re.findall(r"`([^`]*/[^`]*)`", where)), where))
    where = re.sub(r"<(\w+)>", r"{\1}", where.strip("` "))
    where = where.replace("projects/*/", "projects/{scope}/").replace("research/*/", "research/{topic}/")
    where = re.sub(r"\*+|\{(name|title)\}", "{slug}", where.replace("**/", ""))
    return where if where.endswith(".md") else where.rstrip("/") + "/{slug}.md"


def _path(snapshot: Snapshot, wanted: Wanted, scope: str, parent: str) -> str:
    """Choose where the page goes, filling in the blanks of its kind's path."""
    config, kind = snapshot.config, wanted.kind
    pattern = _pattern(config, kind, bool(wanted.scope))
    if wanted.folder:
        pattern = posixpath.join(lookup.folder(config.root, wanted.folder), posixpath.basename(pattern))
    slug = pages.slugify(wanted.title)
    if scope and "{scope}" in pattern:
        check_scope(config, scope)
    topic = _topic_folder(config, wanted.topic or (slug if kind == "topic" else paths.topic_of(parent) or ""))
    if prefix := re.search(r"/(\w+-)\{slug\}", pattern):  # "ADR: Retries" is not adr-adr-retries
        slug = slug.removeprefix(prefix[1])
    elif is_device(slug) or slug in ("primer", "index"):
        slug = f"{slug}-{kind}"
    values = {"scope": scope, "topic": topic, "date": stamp(time.time())[:10], "slug": slug}
    if "{plan}" in pattern and parent:
        values["plan"] = _plan_folder(snapshot, scope, parent)
        if kind == "story":
            values["slug"] = _numbered(config, f"projects/{scope}/plan/{values['plan']}", slug)

    def filled(blank: re.Match[str]) -> str:
        if value := values.get(blank[1]):
            return value
        remedy = f"give {_OPTIONS[blank[1]]}" if blank[1] in _OPTIONS else "give its folder with --in"
        raise UsageError(f"a page of kind {kind} lives at {pattern}; {remedy}")

    if not paths.in_domain(path := re.sub(r"\{(\w+)\}", filled, pattern)):
        remedy = "give such a folder with --in"
        raise KmdError(f"{openable(config.root, path)} is not under projects/, research/ or notes/; {remedy}")
    if taken := occupant(snapshot, path):
        raise KmdError(f"{openable(config.root, taken)} already exists; edit it, or choose another title")
    return path


def _topic_folder(config: Config, topic: str) -> str:
    """Name a topic's folder. An existing one keeps its spelling."""
    name = topic.strip("/").removeprefix("research/")
    is_plain = "/" not in name and not name.startswith(".")
    if (is_plain and inside(config.root, f"research/{name}").is_dir()) or not name:
        return name
    return f"{slug}-topic" if is_device(slug := pages.slugify(name)) else slug


def _plan_folder(snapshot: Snapshot, scope: str, plan: str) -> str:
    """Name the folder of a plan's stories: where they are already, even if the plan has been renamed."""
    for path in snapshot.backlinks(plan):
        story = re.fullmatch(rf"projects/{re.escape(scope)}/plan/([^/]+)/story-[^/]+", path)
        if story and (page := snapshot.current_page(path)) and plan in snapshot.referenced(page, "parent"):
            return story[1]
    name = paths.slug_of(plan)
    is_folder = inside(snapshot.config.root, f"projects/{scope}/plan/{name}").is_dir()
    bare = name.removeprefix("plan-")
    return name if is_folder or is_device(bare) else bare


def _numbered(config: Config, folder: str, slug: str) -> str:
    """Number a story's slug. One that exists keeps its number, and so is refused rather than repeated."""
    names = (file.stem for file in inside(config.root, folder).glob("story-*.md"))
    stories = [found for name in names if (found := re.fullmatch(paths.STORY_SLUG, name))]
    same = next((story[1] for story in stories if story[2] == slug), None)
    return f"{same or max((int(story[1]) for story in stories), default=0) + 1}-{slug}"
