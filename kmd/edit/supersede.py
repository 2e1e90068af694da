"""Plan the replacement of one page by another."""

import time
from functools import partial

from kmd.edit import pages, records
from kmd.edit.preview import is_private_to
from kmd.edit.transaction import Change, Plan, read
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot
from kmd.search import lookup
from kmd.system.paths import openable
from kmd.vault import paths
from kmd.vault.decisions import number_of
from kmd.vault.library import Library
from kmd.vault.page import NAME


def plan_supersede(snapshot: Snapshot, old: str, new: str) -> Plan:
    old, new = lookup.find(snapshot, old), lookup.find(snapshot, new)
    shown = partial(openable, snapshot.config.root)
    pages.require_status(snapshot.config, "superseded")
    if old in _with_successors(snapshot, new):
        raise KmdError(
            f"{shown(new)} cannot supersede {shown(old)}, which is itself or one of its successors"
        )
    if is_private_to(snapshot.config, new, old):
        raise KmdError(
            f"git ignores {shown(new)}, so the team would lose {shown(old)} and get nothing in its place"
        )
    changes = []
    for path, key, other in ((new, "supersedes", old), (old, "superseded_by", new)):
        if not (page := snapshot.current_page(path)):
            raise KmdError(f"{shown(path)} is not one of the vault's pages")
        if page.library and page.is_decision:
            changes += _in_its_form(snapshot, path, key, other)
            continue
        before = read(snapshot.config.root, path)
        after = with_reference(snapshot, path, before, key, other)
        if path == old and pages.editable(snapshot.config.root, path, after).status != "superseded":
            after = pages.with_field(after, "status", "superseded")
        if after != before:
            changes.append(Change(path, before, pages.touched(after, time.time())))
    return Plan(changes, [f"{shown(new)} supersedes {shown(old)}"])


def _in_its_form(snapshot: Snapshot, path: str, key: str, other: str) -> list[Change]:
    """Make a team's record name the other, unless its own text does already."""
    library, before = Library(snapshot.config), read(snapshot.config.root, path)
    page, named = library.parse(path, before), snapshot.current_page(other)
    number = number_of(paths.slug_of(other))
    is_numbered = number is not None and number in (
        number_of(it.target) for it in page.references(key) if it.style == NAME
    )
    if not named or is_numbered or other in snapshot.referenced(page, key):
        return []
    write = records.with_predecessor if key == "supersedes" else records.with_successor
    try:
        return [Change(path, before, write(snapshot.config.root, page, before, named))]
    except UnicodeDecodeError:
        file = openable(snapshot.config.root, path)
        raise KmdError(f"{file} cannot be edited until it is saved as UTF-8") from None


def with_reference(snapshot: Snapshot, path: str, content: bytes, key: str, other: str) -> bytes:
    """Add a page to a frontmatter key such as `superseded_by`, unless the key names it already."""
    if other in snapshot.referenced(pages.editable(snapshot.config.root, path, content), key):
        return content
    return pages.with_listed(content, key, [lookup.reference(snapshot.resolver, path, other)])


def _with_successors(snapshot: Snapshot, path: str) -> list[str]:
    line = [path]
    for each in line:
        if page := snapshot.current_page(each):
            line += [other for other in snapshot.referenced(page, "superseded_by") if other not in line]
    return line
