"""Where a new page goes."""

import re
import time
import unicodedata

from kmd.config.kinds import KINDS
from kmd.config.scope import check_scope
from kmd.config.settings import Config
from kmd.edit.transaction import inside
from kmd.errors import KmdError, UsageError
from kmd.index.snapshot import Snapshot
from kmd.system.paths import is_device
from kmd.text.timestamps import stamp
from kmd.vault import paths

_LONGEST_SLUG = 80  # bytes
_OPTIONS = {"scope": "--scope", "topic": "--topic", "plan": "--parent"}


def slugify(title: str) -> str:
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", title).lower())
    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text).split()
    if not words:
        raise UsageError(f'"{title}" has no letter or digit to make a file name from')
    slug = "-".join(words).encode()
    if len(slug) > _LONGEST_SLUG:
        slug = slug[: _LONGEST_SLUG + 1].rpartition(b"-")[0] or slug[:_LONGEST_SLUG]
    return slug.decode(errors="ignore")


def pattern_for(config: Config, kind: str, is_scoped: bool) -> str:
    """Return the kind's path, with `{name}` for each blank. A custom kind's `where` has several spellings."""
    where = KINDS[kind].where if kind in KINDS else config.described_kinds.get(kind, {}).get("where", "")
    if kind == "note" or not where:
        return "projects/{scope}/notes/{slug}.md" if is_scoped else "notes/{slug}.md"
    where = str(next(iter(re.findall(r"`([^`]*/[^`]*)`", where)), where))
    where = re.sub(r"<(\w+)>", r"{\1}", where.strip("` "))
    where = where.replace("projects/*/", "projects/{scope}/").replace("research/*/", "research/{topic}/")
    where = re.sub(r"\*+|\{(name|title)\}", "{slug}", where.replace("**/", ""))
    return where if where.endswith(".md") else where.rstrip("/") + "/{slug}.md"


def new_path(
    snapshot: Snapshot, kind: str, pattern: str, title: str, scope: str, topic: str, parent: str
) -> str:
    config, slug = snapshot.config, slugify(title)
    scope = scope or (next(iter(config.scopes)) if len(config.scopes) == 1 else "")
    if scope and "{scope}" in pattern:
        check_scope(config, scope)
    topic = _topic_folder(config, topic or (slug if kind == "topic" else paths.topic_of(parent) or ""))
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
        raise KmdError(f"{path} is not under projects/, research/ or notes/; give such a folder with --in")
    return path


def _topic_folder(config: Config, topic: str) -> str:
    """Name a topic's folder. An existing one keeps its spelling."""
    name = topic.strip("/").removeprefix("research/")
    is_folder = (
        "/" not in name and not name.startswith(".") and inside(config.root, f"research/{name}").is_dir()
    )
    if is_folder or not name:
        return name
    return f"{slug}-topic" if is_device(slug := slugify(name)) else slug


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
    stories = [found for name in names if (found := re.fullmatch(r"story-([0-9]+)-?(.*)", name))]
    same = next((story[1] for story in stories if story[2] == slug), None)
    return f"{same or max((int(story[1]) for story in stories), default=0) + 1}-{slug}"
