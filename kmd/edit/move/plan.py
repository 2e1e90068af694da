"""Plan the move of a page, a folder or an attachment, or the merge of two pages."""

import os
import re
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from threading import Thread

from kmd.config.settings import CONFIG_FILE, Config, parse_config
from kmd.edit import pages
from kmd.edit.move.destination import destination
from kmd.edit.move.mentions import Mentions
from kmd.edit.move.merge import check_mergeable, fold
from kmd.edit.move.relink import SOURCES, relinked, relinked_canvas
from kmd.edit.move.retarget import Retargeter
from kmd.edit.preview import findings_for, if_ignored, resolver_after
from kmd.edit.transaction import Change, Plan, moved, read
from kmd.errors import KmdError
from kmd.index import links
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import is_managed
from kmd.rules.finding import ERROR
from kmd.search import lookup
from kmd.system.ignored import ignored_test, ignored_under
from kmd.system.paths import openable
from kmd.text import yaml_editor
from kmd.text.globs import literal
from kmd.text.terminal import counted
from kmd.vault import paths
from kmd.vault.applies_to import written_globs
from kmd.vault.frontmatter import read_frontmatter
from kmd.vault.library import Library
from kmd.vault.page import Link, Page
from kmd.vault.parse import parse_page
from kmd.vault.walk import OWN_FOLDERS


def plan_move(snapshot: Snapshot, old: str, new: str) -> Plan:
    folder = f"{lookup.from_here(snapshot.config.root, old)}/"
    # A folder of the library lies in no listing if the walk starts at it.
    is_start = paths.is_outside(folder) and folder.strip("./") and snapshot.files(folder)
    found = folder if is_start else lookup.find(snapshot, old, folders=True)
    source, target = found.rstrip("/"), destination(snapshot, found, old, new)
    if source == target:
        return Plan(
            warnings=[f"{openable(snapshot.config.root, source)} is there already; nothing was written"]
        )
    move = _Move(snapshot, source, target, snapshot.files(found) if found.endswith("/") else [found])
    move.update_library_globs()
    for path in move.pages:
        move.rehome(path)
    changes = [Change(move.place(path), *texts) for path, texts in move.texts.items() if texts[0] != texts[1]]
    warnings = move.warnings + move.leftovers()
    if not ignored_under(snapshot.config.root, [found]):
        warnings += if_ignored(snapshot.config, [target + found[len(source) :]])
    receipt = f"moved {move.shown(source)} -> {move.shown(target)}"
    return Plan(changes, [receipt, *move.receipt], (source, target), warnings)


def plan_merge(snapshot: Snapshot, old: str, new: str) -> Plan:
    source, target = lookup.find(snapshot, old), lookup.find(snapshot, new)
    check_mergeable(snapshot, source, target)
    move = _Move(snapshot, source, target, [source, target])
    (duplicate, addition), (before, kept) = move.texts.pop(source), move.texts.pop(target)
    merged = fold(snapshot.config.root, target, kept, source, addition, time.time(), move.resolver)
    if move.pages[target]:
        move.require_no_worse([source, target], move.page(target, merged))
    move.warnings += move.leftovers(skipped=(source, target))
    changes = [
        Change(target, before, merged),
        *(Change(path, *texts) for path, texts in move.texts.items() if texts[0] != texts[1]),
        Change(source, duplicate, None),
    ]
    receipt = f"merged {move.shown(source)} into {move.shown(target)}"
    return Plan(changes, [receipt, *move.receipt], None, move.warnings)


class _Move:
    def __init__(self, snapshot: Snapshot, source: str, target: str, files: list[str]) -> None:
        self._snapshot, self._ends = snapshot, (source, target)
        self._config, self._library = snapshot.config, Library(snapshot.config)
        self.place: Callable[[str], str] = partial(moved, old=source, new=target)
        self.shown: Callable[[str], str] = partial(openable, snapshot.config.root)
        self.resolver = resolver_after(snapshot, map(self.place, files), set(files))
        self.pages = {
            path: snapshot.current_page(path)
            for path in files
            if paths.has_page_extension(path) and not os.path.islink(f"{self._config.root}/{path}")
        }
        self.texts: dict[str, tuple[bytes, bytes]] = {}  # each file that was read, before and after
        self.receipt: list[str] = []
        self.warnings: list[str] = []
        before = snapshot.resolver.knowing_generated(filter(None, self.pages.values()))
        retargeter = Retargeter(self._config.root, before, self.resolver, self.place)
        sources = _possible_sources(snapshot, source, files, [*map(self.place, files)])
        self._mentions = Mentions(self._config.root, source, target)
        self._mentioning: list[str] = []
        # Git reads every file of the checkout, which takes about as long as rewriting the links.
        (search := Thread(target=self._search)).start()
        try:
            for path in self._ours_among(sources):
                self._relink(path, retargeter.target)
        finally:
            search.join()
        for path in self._mentioning:
            is_unlisted = paths.is_outside(path) and not snapshot.current_page(path)
            if is_unlisted and paths.has_page_extension(path) and path not in self.texts:
                with suppress(KmdError):  # it is listed instead
                    self._relink(path, retargeter.plain_target)

    def _ours_among(self, files: list[str]) -> list[str]:
        """Leave out symlinks, and what git ignores beyond the vault's own folders."""
        root = self._config.root
        files = [path for path in files if not os.path.islink(f"{root}/{path}")]
        doubtful = {it for it in files if not it.startswith(OWN_FOLDERS) and self.place(it) == it}
        try:
            private = set(filter(ignored_test(root, doubtful), doubtful)) if doubtful else set()
        except OSError as error:
            raise KmdError(f"git cannot say which files it ignores ({error}), so nothing was moved") from None
        return [path for path in files if path not in private or path in self._ends]

    def _search(self) -> None:
        try:
            self._mentioning = self._mentions.files()
        except OSError:
            self.warnings.append(
                f"git could not search for other mentions of {self.shown(self._ends[0])}; look for them"
            )

    def leftovers(self, skipped: Container[str] = ()) -> list[str]:
        """Return a warning for each line that will still name the old path."""
        found = []
        for path in (path for path in self._mentioning if path not in skipped):
            with suppress(KmdError):
                content = self.texts[path][1] if path in self.texts else read(self._config.root, path)
                lines, file = self._mentions.lines(new := self.place(path), content), self.shown(new)
                found += [f"{file}:{line} still names {name}; change it by hand" for line, name in lines]
        return found

    def _relink(self, path: str, retarget: Callable[[str, Link], str | None]) -> None:
        try:
            before = read(self._config.root, path)
        except KmdError as error:
            if path in self.pages or path in self._ends:
                raise
            self.warnings.append(f"{error}, so no link in it was rewritten")
            return
        if path.endswith(".canvas"):
            after, count = relinked_canvas(before, self.place)
        else:
            after, count = relinked(self.shown(path), before, partial(retarget, path))
        self.texts[path] = before, after
        if count:
            self.receipt.append(f"  {self.shown(self.place(path))}: {counted(count, 'link')} rewritten")
        if path in self._snapshot.held and _mentions_unreadably(before, paths.name_of(self._ends[0])):
            self.warnings.append(
                f"the frontmatter of {self.shown(path)} cannot be read; fix its links by hand"
            )

    def update_library_globs(self) -> None:
        """Keep a moved library page in `library`, unless it arrives as a valid page of a content domain."""
        if not self._config.library:
            return
        wanted = [
            self.place(path)
            for path, was in self.pages.items()
            if was and was.library and not self._stands_alone(self.place(path), self.texts[path][1])
        ]
        before = Path(self._config.root, CONFIG_FILE).read_bytes()
        after = _with_globs_moved(self._config, before.decode(), self._ends, wanted)
        if after.encode() != before:
            self.texts[CONFIG_FILE] = before, after.encode()
            self._config = parse_config(self._config.root, after)
            self._library = Library(self._config)
            self.receipt.append(f"  {self.shown(CONFIG_FILE)}: `library` follows the move")

    def _stands_alone(self, path: str, content: bytes) -> bool:
        if not (paths.in_domain(path) and (page := parse_page(path, content)).indexable):
            return False
        findings = findings_for(self._snapshot, page, resolver=self.resolver)
        return not any(finding.severity == ERROR for finding in findings)

    def page(self, path: str, content: bytes) -> Page:
        return parse_page(path, content, path in self._library)

    def rehome(self, path: str) -> None:
        """Make `scope` and `topic` agree with the new path, where the page must be no less valid."""
        new, (before, after) = self.place(path), self.texts[path]
        if (was := self.pages[path]) and was.library and new in self._library:
            self._warn_if_recast(was, self._library.parse(new, after))
        if not paths.in_domain(new):
            if was and was.indexable and new not in self._library:
                self.warnings.append(
                    f"{self.shown(new)} is outside the vault's pages, so search will not find it"
                )
            return
        page = self.page(new, after)
        for key, place_of in (("scope", paths.scope_of), ("topic", paths.topic_of)):
            if is_managed(page) and page.text(key) and place_of(path) != (value := place_of(new)):
                after = pages.with_field(after, key, yaml_editor.scalar(value or ""))
                page = self.page(new, after)
        self.texts[path] = before, after
        self.require_no_worse([path], page)

    def _warn_if_recast(self, was: Page, now: Page) -> None:
        """A library page can have its kind, its scope and its code from where it lies."""
        for key, old, new in (
            ("kind", was.kind, now.kind),
            ("scope", was.scope, now.scope),
            ("applies_to", ", ".join(written_globs(was)), ", ".join(written_globs(now))),
        ):
            if old and old != new:
                self.warnings.append(
                    f"the {key} of {self.shown(now.path)} changes from {old} to {new or 'none'}"
                )

    def require_no_worse(self, origins: list[str], page: Page) -> None:
        for found in findings_for(self._snapshot, page, self._config, self.resolver):
            is_grave = found.severity == ERROR or found.rule == "not-indexed"
            is_known = any((path, found.rule, found.severity) in self._known for path in origins)
            # References back to the page are rewritten by this same plan, which the index has not seen.
            if is_grave and not is_known and found.rule != "supersession-reciprocal":
                raise KmdError(
                    f"nothing was written, as that would give {found.shown(self._config.root, os.getcwd())}"
                )

    @cached_property
    def _known(self) -> set[tuple[str, str, str]]:
        return {(each.path, each.rule, each.severity) for each in self._snapshot.findings()}


def _mentions_unreadably(content: bytes, name: str) -> bool:
    front = read_frontmatter(text := content.decode("utf-8-sig", errors="replace"))
    return not front.document.value and name in paths.folded(text[: front.body_start])


def _possible_sources(snapshot: Snapshot, source: str, files: list[str], arrivals: list[str]) -> list[str]:
    """List the files that may hold a link which the move affects."""
    found = {*files, *links.may_link_to(snapshot, files + arrivals)}
    if not all(path.endswith((".md", "/")) and paths.in_domain(path) for path in files):
        found.update(links.may_cite(snapshot, SOURCES, source))  # raw material, which no link table holds
    return sorted(path for path in found if path.endswith((*paths.PAGE_EXTENSIONS, ".canvas")))


def _with_globs_moved(config: Config, text: str, move: tuple[str, str], arrivals: Iterable[str]) -> str:
    """Return the text of vault.yaml, with globs that name what moved renamed, and `arrivals` covered."""
    old, new = map(literal, move)
    for position, written in enumerate(config.library):
        prefix, glob = re.findall(r"(?s)^(!?(?:\.?/)?)(.*)", written)[0]
        if (following := prefix + moved(glob, old, new)) == written:
            continue
        if isinstance(config.values["library"][position], str):
            text = yaml_editor.with_item_replaced(text, "library", position, following)
        else:
            text = yaml_editor.with_item_value(text, "library", position, "glob", following)
    if not (uncovered := _uncovered(config, text, arrivals)):
        return text
    # Inside a content domain pages are listed one by one, so that new pages there are governed.
    is_whole = uncovered != [move[1]] and not any(map(paths.in_domain, uncovered))
    globs = [f"{new}/**"] if is_whole else [*map(literal, uncovered)]
    longer = yaml_editor.with_items(text, "library", globs)
    is_excluded = _uncovered(config, longer, uncovered) == uncovered
    return text if is_excluded else longer


def _uncovered(config: Config, text: str, pages: Iterable[str]) -> list[str]:
    library = Library(parse_config(config.root, text))
    return [path for path in pages if path not in library]
