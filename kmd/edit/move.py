"""Plan the move of a page, a folder or an attachment, or the merge of two pages."""

import json
import os
import posixpath
import re
import time
from collections.abc import Callable

from kmd.answers import naming
from kmd.config.settings import CONFIG_FILE, Config
from kmd.edit import pages, yaml_text
from kmd.edit.merge import fold
from kmd.edit.plan import Change, Plan, inside, moved
from kmd.edit.relink import Relinker
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import check_page, is_governed
from kmd.rules.finding import errors_among
from kmd.text.terminal import counted
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.links import Resolver
from kmd.vault.page import CHAIN_FIELDS
from kmd.vault.parse import parse_page

_UNLINKABLE = re.compile(r'[#^|\[\]:*?"<>\\\0-\x1f]|%%|^\s|[\s.]$')


def plan_move(snapshot: Snapshot, old: str, new: str) -> Plan:
    config = snapshot.config
    found = naming.find(snapshot, old, folders=True)
    source, target = found.rstrip("/"), _destination(config.root, found, old, new)
    _check_move(config.root, source, target)
    arrivals = {path: moved(path, source, target) for path in _files_at(snapshot, found)}
    texts, receipt, warnings = _relinked(snapshot, arrivals, lambda path: moved(path, source, target))
    library, changes = Library(config), []
    for path, (before, after) in texts.items():
        if path in arrivals:
            after = _rehomed(config, library, path, arrivals[path], after)
        if after != before:
            changes.append(Change(arrivals.get(path, path), before, after))
    if any(path in library and arrivals[path] not in library for path in texts if path in arrivals):
        warnings.append(f"no `library` glob in vault.yaml covers {target}; add one to keep it searchable")
    return Plan(changes, [f"moved {source} -> {target}", *receipt], (source, target), warnings)


def plan_merge(snapshot: Snapshot, old: str, new: str) -> Plan:
    source, target = naming.find(snapshot, old), naming.find(snapshot, new)
    if source == target or not (source.endswith(".md") and target.endswith(".md")):
        raise KmdError("--merge takes two different pages")
    root = snapshot.config.root
    for path, other in ((source, target), (target, source)):
        page = pages.editable(path, inside(root, path).read_bytes())
        if any(other in snapshot.referenced(page, key) for key in (*CHAIN_FIELDS, "parent")):
            raise KmdError(f"the frontmatter of {path} refers to {other}; remove that before merging")
        if path == source and page.references("superseded_by"):
            raise KmdError(f"{source} is superseded, and {target} cannot take that over; keep it as history")
    texts, receipt, warnings = _relinked(snapshot, {source: target}, lambda path: moved(path, source, target))
    (duplicate, relinked), (before, kept) = texts.pop(source), texts.pop(target)
    changes = [
        Change(target, before, fold(target, kept, source, relinked, time.time())),
        *(Change(path, *text) for path, text in texts.items() if text[0] != text[1]),
        Change(source, duplicate, None),
    ]
    return Plan(changes, [f"merged {source} into {target}", *receipt], None, warnings)


def _destination(root: str, source: str, old: str, new: str) -> str:
    """A path starts where the old one did. A bare name renames in place, and a folder receives."""
    here = naming.from_here(root, new)
    spelt = posixpath.normpath(new.replace(os.sep, "/"))
    typed_from_here = source.rstrip("/") in (naming.from_here(root, old), naming.from_here(root, f"{old}.md"))
    first = spelt.partition("/")[0]
    from_root = os.path.isdir(os.path.join(root, first)) and not os.path.isdir(first)
    is_folder = new.endswith(("/", os.sep))
    if os.path.isabs(new) or new.startswith((".", "~")):
        path = here
    elif "/" not in spelt and not (is_folder or from_root or os.path.isdir(new)):
        path = posixpath.join(paths.folder_of(source.rstrip("/")), spelt)
    elif not from_root and (typed_from_here or not paths.is_outside(here)):
        path = here
    else:
        path = spelt
    receives = os.path.isdir(os.path.join(root, path)) or (is_folder and not source.endswith("/"))
    if receives and paths.folded(path) != paths.folded(source.rstrip("/")):
        return posixpath.normpath(posixpath.join(path, posixpath.basename(source.rstrip("/"))))
    extension = posixpath.splitext(source)[1]
    is_spelt_out = path.endswith(".md") if extension == ".md" else posixpath.splitext(path)[1]
    return path if is_spelt_out else path + extension


def _check_move(root: str, source: str, target: str) -> None:
    old, new = inside(root, source), inside(root, target)
    if source == CONFIG_FILE or target.startswith(f"{source}/"):
        raise KmdError(f"{source} cannot be moved there")
    only_case = source != target and paths.folded(source) == paths.folded(target)
    if new.exists() and not (only_case and old.samefile(new)):
        raise KmdError(f"{target} already exists; choose another name, or fold a page into it with --merge")
    for part in set(target.split("/")) - set(source.split("/")):
        if _UNLINKABLE.search(part) and not (new.parent.is_dir() and part != new.name):
            raise KmdError(f'"{part}" holds a character that links or other systems cannot; choose another')


def _files_at(snapshot: Snapshot, path: str) -> list[str]:
    if not path.endswith("/"):
        return [path]
    query = "SELECT path FROM files WHERE substr(path, 1, length(?1)) = ?1"
    return [file for (file,) in snapshot.db.execute(query, (path,))]


def _relinked(
    snapshot: Snapshot, arrivals: dict[str, str], place: Callable[[str], str]
) -> tuple[dict[str, tuple[bytes, bytes]], list[str], list[str]]:
    """Each page that was read, before and after; the receipt; and the warnings."""
    config, arriving = snapshot.config, dict[str, set[str]]()
    for path in arrivals.values():
        arriving.setdefault(paths.name_of(path), set()).add(path)

    def owners(name: str) -> list[str]:
        return sorted(set(naming.owners(snapshot, name)).difference(arrivals) | arriving.get(name, set()))

    relinker = Relinker(snapshot.resolver, Resolver(config, owners), place)
    texts, receipt, warnings = {}, [], []
    for path in _possible_sources(snapshot, {*arrivals, *arrivals.values()}):
        if paths.is_outside(path):
            page = snapshot.current_page(path)
            stale = [link.line for link in page.links if relinker.retarget(path, link)] if page else []
            warnings += [f"{path}:{line} is outside the vault; mend its link by hand" for line in stale]
        elif (location := os.path.join(config.root, path)) and _is_file(location):
            with open(location, "rb") as file:
                before = file.read()
            after, count = relinker.rewritten(path, before)
            texts[path] = before, after
            receipt += [f"  {place(path)}: {counted(count, 'link', 'links')} rewritten"] * bool(count)
    return texts, receipt, warnings


def _is_file(location: str) -> bool:
    return os.path.isfile(location) and not os.path.islink(location)


def _possible_sources(snapshot: Snapshot, involved: set[str]) -> list[str]:
    """The files involved, pages that ask for one of their names, and Markdown whose links are not indexed."""
    query = """SELECT json_extract(outline, '$[0]') FROM versions WHERE id IN
            (SELECT source FROM links WHERE name IN (SELECT value FROM json_each(?)))
        UNION SELECT path FROM files WHERE path NOT IN (SELECT path FROM checked WHERE indexable)"""
    names = json.dumps(list(set(map(paths.name_of, involved))))
    found = involved.union(path for (path,) in snapshot.db.execute(query, (names,)))
    return sorted(path for path in found if path.endswith(".md"))


def _rehomed(config: Config, library: Library, old: str, new: str, content: bytes) -> bytes:
    """With a `scope` and `topic` that agree with the new path, where the page must be no less valid."""
    was, page = parse_page(old, content, old in library), parse_page(new, content, new in library)
    if not (paths.in_domain(new) and is_governed(page)):
        return content
    for key, place_of in (("scope", paths.scope_of), ("topic", paths.topic_of)):
        if page.text(key) and place_of(old) != (value := place_of(new)):
            content = pages.with_field(content, key, yaml_text.scalar(value or ""))
    known = {error.rule for error in errors_among(check_page(was, config))}
    for error in errors_among(check_page(parse_page(new, content), config)):
        if error.rule not in known:
            raise KmdError(f"nothing was moved, as that would give {error}")
    return content
