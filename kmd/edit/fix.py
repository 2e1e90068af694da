"""Plan the repair of findings that have one right answer: `kmd validate --fix`."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from kmd.config.settings import Config
from kmd.edit import pages
from kmd.edit.preview import is_private_to
from kmd.edit.supersede import with_reference
from kmd.edit.transaction import Change, Plan, read
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import check_page
from kmd.rules.fields import CONVENTIONS, misspelt_keys
from kmd.rules.finding import OFF, Finding
from kmd.system.git import last_changed
from kmd.system.paths import openable
from kmd.text import yaml_editor
from kmd.text.timestamps import instant, stamp
from kmd.text.yaml_reader import YamlError, read_yaml
from kmd.vault import paths
from kmd.vault.frontmatter import block_span
from kmd.vault.page import OPPOSITES, Page, as_text
from kmd.vault.parse import listed_tags, parse_page

_ONE_SIDED = ("supersession-reciprocal", "supersession-unclear")
Repair = Callable[[bytes, Page, Config], bytes]
Fields = Iterator[tuple[str, str]]  # YAML, by key

_FREE_TEXT = re.compile(r"(?mi)^((?:title|summary): +)(\S[^\r\n]*?)(?=[ \t]*\r?$)")
_TAGS_ENTRY = re.compile(r"(?mi)^tags:.*(?:\n *- .*)*")
_CONFLICT = re.compile(
    r"(?ms)^<{7,} [^\n]*\n(?P<ours>.*?)^(?:\|{7,}.*?^)?={7,}\r?\n(?P<theirs>.*?)^>{7,} [^\n]*\n"
)
_UPDATED = re.compile(r"(?m)^updated:[^#\r\n]*")
_HASHTAG = r"#([^\W\d][\w/-]*)"


def plan_fixes(snapshot: Snapshot, findings: list[Finding]) -> Plan:
    faulty = {each.path for each in findings if each.rule in REPAIRS}
    # `since` has git read the whole history, so that an old page gets its real date.
    fixer = _Fixer(snapshot, findings, last_changed(snapshot.config.root, faulty, since=1))
    changes = [Change(path, fixer.before[path], text) for path, text in fixer.after.items()]
    return Plan(changes, [f"fixed {openable(snapshot.config.root, change.path)}" for change in changes])


def fixable(snapshot: Snapshot, findings: list[Finding]) -> set[Finding]:
    """Return the findings that `plan_fixes` would fix."""
    fixer = _Fixer(snapshot, findings, {})

    def is_fixed(finding: Finding) -> bool:
        if finding.rule in _ONE_SIDED:
            return finding.path in fixer.referenced_back
        is_repaired = finding.rule in (*REPAIRS, "superseded-needs-link") and finding.path in fixer.after
        return is_repaired and (finding.rule, finding.message) not in fixer.left[finding.path]

    return set(filter(is_fixed, findings))


class _Fixer:
    def __init__(self, snapshot: Snapshot, findings: list[Finding], changed: dict[str, float]) -> None:
        """`changed` says when pages were last changed. Any other counts as changed now."""
        self._snapshot, self._config, self._changed = snapshot, snapshot.config, changed
        self.before: dict[str, bytes] = {}
        self.after: dict[str, bytes] = {}
        self.left: dict[str, set[tuple[str, str]]] = {}  # each changed page's findings, by rule and message
        self.referenced_back: set[str] = set()
        for path in dict.fromkeys(each.path for each in findings if each.rule in REPAIRS):
            with suppress(KmdError, OSError, UnicodeEncodeError):  # a file's name may not be UTF-8
                self._repair(path, self._text(path))
        if self._config.rules.get("supersession-reciprocal") == OFF:
            return
        # A page that has only now become readable may hold a reference, or lack one.
        holders = [*self.after, *(each.path for each in findings if each.rule in _ONE_SIDED)]
        holders += [other for path in self.after if "/adr" in path for other in snapshot.backlinks(path)]
        for path in dict.fromkeys(holders):
            with suppress(KmdError, OSError):
                self._add_back_references(path)

    def _repair(self, path: str, content: bytes) -> None:
        content, left = _repaired(path, content, self._config, self._changed.get(path, time.time()))
        if content != self.before[path]:
            self.after[path], self.left[path] = content, {(each.rule, each.message) for each in left}

    def _add_back_references(self, path: str) -> None:
        page = pages.editable(self._config.root, path, self._text(path))
        for key, opposite in OPPOSITES.items() if page.kind == "adr" else ():
            for other in self._snapshot.referenced(page, key):
                with suppress(_NotManaged):
                    content = self._text(other)
                    if other != path and parse_page(other, content).kind == "adr":
                        edited = with_reference(self._snapshot, other, content, opposite, path)
                        if edited != content and is_private_to(self._config, path, other):
                            return
                        if edited != content:
                            self._repair(other, edited)
        self.referenced_back.add(path)

    def _text(self, path: str) -> bytes:
        if path not in self.before:
            known = self._snapshot.current_page(path)
            if not known or known.library or not paths.in_domain(path):
                raise _NotManaged
            self.before[path] = read(self._config.root, path)
        return self.after.get(path, self.before[path])


class _NotManaged(KmdError):
    """A library page, or a file that is no page."""


def _repaired(path: str, content: bytes, config: Config, changed: float) -> tuple[bytes, list[Finding]]:
    """Repair a page, and return it with the findings that remain. One repair can reveal the next."""
    seen, page = {content}, parse_page(path, content)
    while True:
        findings = check_page(page, config)
        for edited in _edits(findings, content, page, config, changed):
            if edited not in seen and (reread := parse_page(path, edited)).parsed:
                seen.add(edited)
                content, page = edited, reread
                break
        else:
            return content, findings


def _edits(
    findings: list[Finding], content: bytes, page: Page, config: Config, changed: float
) -> Iterator[bytes]:
    for repair in dict.fromkeys(repair for each in findings for repair in REPAIRS.get(each.rule, ())):
        with suppress(KmdError, YamlError):
            yield repair(content, page, config)
    moment = yaml_editor.quoted(stamp(max(min(changed, time.time()), instant(page.text("created")) or 0)))
    for rule, fields in (("required-fields", _title_and_updated), ("timestamp-format", _unfilled_times)):
        if any(each.rule == rule for each in findings):
            with suppress(KmdError, YamlError):
                yield pages.with_fields(content, fields(page, moment))


def _setting(fields: Callable[[Page, Config], Fields]) -> Repair:
    return lambda content, page, config: pages.with_fields(content, fields(page, config))


def _fix_syntax(content: bytes, page: Page, config: Config) -> bytes:
    return pages.with_frontmatter(
        content, lambda block: _TAGS_ENTRY.sub(_without_hashes, _FREE_TEXT.sub(_quoted, block))
    )


def _settle_updated(content: bytes, page: Page, config: Config) -> bytes:
    """Settle git's conflict with the later `updated`, if nothing else in the file is in conflict."""
    text = content.decode()
    span = block_span(text.removeprefix("\ufeff"))
    conflict = _CONFLICT.search(text)
    if not (span and conflict) or conflict.start() > span[1] or "\n<<<<<<<" in text[conflict.end() - 1 :]:
        return content
    ours, theirs = conflict["ours"], conflict["theirs"]
    times = [
        instant(as_text(yaml_editor.mapping(line).get("updated"))) for line in _UPDATED.findall(ours + theirs)
    ]
    if len(times) != 2 or None in times or _UPDATED.sub("\0", ours) != _UPDATED.sub("\0", theirs):
        return content
    later = theirs if (times[1] or 0) > (times[0] or 0) else ours
    return (text[: conflict.start()] + later + text[conflict.end() :]).encode()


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
            edit = partial(yaml_editor.with_key_renamed, key=wrong, right=right)
            content = pages.with_frontmatter(content, edit)
    return content


def _respelt(page: Page, key: str, allowed: Iterable[str]) -> Fields:
    """Correct the letter case of a value that must be one of `allowed`."""
    matches = {word for word in allowed if word.casefold() == page.text(key).casefold()}
    if len(matches) == 1 and page.text(key) not in matches:
        yield key, yaml_editor.scalar(matches.pop())


def _conventions(page: Page, config: Config) -> Fields:
    for (kind, key), allowed in CONVENTIONS.items():
        if page.kind == kind:
            yield from _respelt(page, key, allowed)


def _scope_and_topic(page: Page, config: Config) -> Fields:
    """Take `scope` and `topic` from the path, unless its folder is no scope and so is likelier wrong."""
    scope = paths.scope_of(page.path)
    for key, value in (("scope", scope in config.scopes and scope), ("topic", paths.topic_of(page.path))):
        if value and page.text(key) not in ("", value):
            yield key, yaml_editor.scalar(value)


def _title_and_updated(page: Page, changed: str) -> Fields:
    if page.kind != "note" or {"title", "updated"} & {*misspelt_keys(page).values()}:
        return
    if not (page.title or isinstance(page.fields.get("title"), list | dict)):
        headings = (heading.text for heading in page.headings if heading.level == 1 and heading.text)
        yield "title", yaml_editor.quoted(next(headings, paths.slug_of(page.path)))
    if "updated" not in page.fields:
        yield "updated", changed


def _unfilled_times(page: Page, changed: str) -> Fields:
    """Fill in `{{timestamp}}`, a placeholder that Obsidian does not know and so leaves."""
    if page.text("created") == "{{timestamp}}":
        updated = yaml_editor.quoted(page.updated)
        yield "created", updated if instant(page.updated) else changed
    if page.updated == "{{timestamp}}":
        yield "updated", changed


def _first_tags(page: Page, config: Config) -> Fields:
    """Take the tags from the body, as Obsidian does. A note with none gets the tag of `kmd new`."""
    tags = page.tags or ([pages.default_tag(page)] if page.kind == "note" else [])
    if tags and not page.fields.get("tags") and "tags" not in misspelt_keys(page).values():
        yield "tags", pages.tag_list(tags, config)


def _canonical_tags(content: bytes, page: Page, config: Config) -> bytes:
    tags, written = listed_tags(page.fields), page.fields.get("tags")
    right = list(map(config.canonical_tag, tags))
    if right == tags:
        return content
    if not isinstance(written, list) or len(written) != len(tags):
        return pages.with_field(content, "tags", pages.tag_list(tags, config))
    for position, tag in reversed(list(enumerate(right))):
        if tag in right[:position]:
            edit = partial(yaml_editor.without_item, key="tags", position=position)
            content = pages.with_frontmatter(content, edit)
        elif tag != tags[position]:
            edit = partial(yaml_editor.with_item_replaced, key="tags", position=position, item=tag)
            content = pages.with_frontmatter(content, edit)
    return content


def _superseded_status(page: Page, config: Config) -> Fields:
    if "superseded" in config.statuses:
        yield "status", "superseded"


# By rule, in the order in which they are tried. Those that need a date follow, in `_edits`.
REPAIRS: dict[str, tuple[Repair, ...]] = {
    "merge-conflict": (_settle_updated,),
    "frontmatter-parse": (_fix_syntax,),
    "frontmatter-unread": (_fix_syntax,),
    "required-fields": (_rename_keys,),
    "custom-kind-floor": (_rename_keys,),
    "not-indexed": (_rename_keys,),
    "key-spelling": (_rename_keys,),
    "field-value": (_setting(_conventions), _setting(_scope_and_topic)),
    "tags-required": (_rename_keys, _fix_syntax, _setting(_first_tags)),
    "timestamp-format": (),
    "path-authority": (_setting(_scope_and_topic),),
    "kind-vocabulary": (_setting(lambda page, config: _respelt(page, "kind", config.kinds)),),
    "status-vocabulary": (_setting(lambda page, config: _respelt(page, "status", config.statuses)),),
    "methodology-vocabulary": (
        _setting(lambda page, config: _respelt(page, "methodology", config.methodologies)),
    ),
    "tag-alias": (_canonical_tags,),
    "superseded-but-active": (_setting(_superseded_status),),
}
