"""Plan the move of a page, a folder or an attachment, or the merge of two pages."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from kmd.config.settings import CONFIG_FILE, Config, parse_config
from kmd.edit import pages
from kmd.edit.move.destination import destination
from kmd.edit.move.merge import check_mergeable, fold, lifted_exclusions
from kmd.edit.move.relink import SOURCES, relinked, relinked_canvas
from kmd.edit.move.retarget import Retargeter
from kmd.edit.preview import findings_for, resolver_after
from kmd.edit.transaction import Change, Plan, moved, read
from kmd.errors import KmdError
from kmd.index import links
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import is_managed
from kmd.rules.finding import ERROR
from kmd.search import lookup
from kmd.text import yaml_editor
from kmd.text.globs import literal
from kmd.text.terminal import counted
from kmd.vault import paths
from kmd.vault.frontmatter import read_frontmatter
from kmd.vault.library import Library
from kmd.vault.page import Page
from kmd.vault.parse import parse_page


def plan_move(snapshot: Snapshot, old: str, new: str) -> Plan:
    found = lookup.find(snapshot, old, folders=True)
    source, target = found.rstrip("/"), destination(snapshot, found, old, new)
    if source == target:
        return Plan(warnings=[f"{source} is there already; nothing was written"])
    move = _Move(snapshot, source, target, snapshot.files(found) if found.endswith("/") else [found])
    move.update_library_globs()
    for path in move.pages:
        move.rehome(path)
    changes = [Change(move.place(path), *texts) for path, texts in move.texts.items() if texts[0] != texts[1]]
    return Plan(changes, [f"moved {source} -> {target}", *move.receipt], (source, target), move.warnings)


def plan_merge(snapshot: Snapshot, old: str, new: str) -> Plan:
    source, target = lookup.find(snapshot, old), lookup.find(snapshot, new)
    check_mergeable(snapshot, source, target)
    move = _Move(snapshot, source, target, [source, target])
    (duplicate, addition), (before, kept) = move.texts.pop(source), move.texts.pop(target)
    merged = fold(target, kept, source, addition, time.time(), move.resolver)
    if move.pages[target]:
        move.require_no_worse([source, target], move.page(target, merged))
    changes = [
        Change(target, before, merged),
        *(Change(path, *texts) for path, texts in move.texts.items() if texts[0] != texts[1]),
        Change(source, duplicate, None),
    ]
    lifted = lifted_exclusions(pages.editable(target, kept), pages.editable(source, duplicate))
    return Plan(changes, [f"merged {source} into {target}", *move.receipt], None, move.warnings + lifted)


class _Move:
    def __init__(self, snapshot: Snapshot, source: str, target: str, files: list[str]) -> None:
        self._snapshot, self._ends = snapshot, (source, target)
        self._config, self._library = snapshot.config, Library(snapshot.config)
        self.place: Callable[[str], str] = partial(moved, old=source, new=target)
        self.resolver = resolver_after(snapshot, map(self.place, files), set(files))
        self.pages = {path: snapshot.current_page(path) for path in files if path.endswith(".md")}
        self.texts: dict[str, tuple[bytes, bytes]] = {}  # each file that was read, before and after
        self.receipt: list[str] = []
        self.warnings: list[str] = []
        retargeter = Retargeter(snapshot.resolver, self.resolver, self.place)
        for path in _possible_sources(snapshot, source, files, [*map(self.place, files)]):
            (self._warn_of_outside_links if paths.is_outside(path) else self._relink)(path, retargeter)

    def _warn_of_outside_links(self, path: str, retargeter: Retargeter) -> None:
        page = self._snapshot.current_page(path)
        for link in page.links if page else ():
            found = self._snapshot.resolver.resolve(path, link).path
            if found and (self.place(found) != found or self.resolver.resolve(path, link).path != found):
                with suppress(KmdError):
                    if not retargeter.target(path, link):
                        continue
                self.warnings.append(
                    f"{path}:{link.line} is outside the vault; point its link at {self.place(found)} by hand"
                )

    def _relink(self, path: str, retargeter: Retargeter) -> None:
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
            after, count = relinked(path, before, partial(retargeter.target, path))
        self.texts[path] = before, after
        if count:
            self.receipt.append(f"  {self.place(path)}: {counted(count, 'link')} rewritten")
        if path in self._snapshot.held and _mentions_unreadably(before, paths.name_of(self._ends[0])):
            self.warnings.append(f"the frontmatter of {path} cannot be read; fix its links by hand")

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
            self.receipt.append(f"  {CONFIG_FILE}: `library` follows the move")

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
        if not paths.in_domain(new):
            if (was := self.pages[path]) and was.indexable and new not in self._library:
                self.warnings.append(f"{new} is outside the vault's pages, so search will not find it")
            return
        page = self.page(new, after)
        for key, place_of in (("scope", paths.scope_of), ("topic", paths.topic_of)):
            if is_managed(page) and page.text(key) and place_of(path) != (value := place_of(new)):
                after = pages.with_field(after, key, yaml_editor.scalar(value or ""))
                page = self.page(new, after)
        self.texts[path] = before, after
        self.require_no_worse([path], page)

    def require_no_worse(self, origins: list[str], page: Page) -> None:
        for found in findings_for(self._snapshot, page, self._config, self.resolver):
            is_grave = found.severity == ERROR or found.rule == "not-indexed"
            is_known = any((path, found.rule, found.severity) in self._known for path in origins)
            # References back to the page are rewritten by this same plan, which the index has not seen.
            if is_grave and not is_known and found.rule != "supersession-reciprocal":
                raise KmdError(f"nothing was written, as that would give {found}")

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
    return sorted(path for path in found if path.endswith((".md", ".canvas")))


def _with_globs_moved(config: Config, text: str, move: tuple[str, str], arrivals: Iterable[str]) -> str:
    """Return the text of vault.yaml, with globs that name what moved renamed, and `arrivals` covered."""
    old, new = map(literal, move)
    for position, written in enumerate(config.library):
        prefix, glob = re.findall(r"(?s)^(!?(?:\.?/)?)(.*)", written)[0]
        if moved(glob, old, new) != glob:
            text = yaml_editor.with_item_replaced(text, "library", position, prefix + moved(glob, old, new))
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
