"""Gather what the view shows. It reads the files as they are now, so a held page shows its faults."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from kmd.config.kinds import KINDS
from kmd.errors import KmdError
from kmd.hooks.firings import live_triggers
from kmd.index.links import edges_between_pages
from kmd.index.snapshot import Snapshot
from kmd.system.ignored import ignored_test
from kmd.text import globs
from kmd.text.secrets import without_secrets
from kmd.text.timestamps import instant
from kmd.triggers.trigger import message_key
from kmd.vault import lifecycle, paths
from kmd.vault.page import Page
from kmd.vault.parse import kind_by_path
from kmd.view.boards import boards
from kmd.view.health import health


class ViewContents(NamedTuple):
    pages: list[Page]
    files: list[str]  # all that a link could reach
    data: dict[str, Any]  # what the script reads


def collect(snapshot: Snapshot, scope: str | None, here: str | None = None) -> ViewContents:
    """Gather the view of one scope, or else of the whole vault. `here` is the working directory."""
    files = snapshot.files()
    private = _private(snapshot, files)
    wanted = [page for page in snapshot.current_pages() if scope in (None, page.scope)]
    pages = [page for page in wanted if page.path not in private]
    pages = [_identified(snapshot, page) if snapshot.is_held(page.path) else page for page in pages]
    scopes = [scope] if scope else list(snapshot.config.scopes)
    gates = live_triggers(snapshot.config, [scope] if scope else [*scopes, None])
    troubles = health(snapshot, pages, scope, private, here)
    data: dict[str, Any] = {
        "scope": scope,
        "scopes": scopes,
        "ignored": len(wanted) - len(pages),
        "pages": _cards(snapshot, pages, private, {each["path"] for each in troubles["stale"]}),
        "health": troubles | {"drifted": without_secrets(troubles["drifted"])},
        **boards(snapshot, pages, private),
        "gates": [without_secrets(gate | {"says": gate[message_key(gate["enforce"])]}) for gate in gates],
    }
    return ViewContents(pages, [path for path in files if path not in private], data)


def _identified(snapshot: Snapshot, held: Page) -> Page:
    """Fill in a title and a kind that cannot be read, so that a broken page stays in its section."""
    older = snapshot.published_page(held.path) or held
    kind = held.kind or older.kind or _kind_by_place(held.path)
    return held._replace(title=held.title or older.title, kind=kind)


def _kind_by_place(path: str) -> str:
    for name in ("story", "intent"):
        if globs.matches(KINDS[name].glob, path):
            return name
    return kind_by_path(path)


def _private(snapshot: Snapshot, files: list[str]) -> set[str]:
    """Return the files that git ignores. The view is made to be shared, and they are not."""
    try:
        is_ignored = ignored_test(snapshot.config.root, filter(paths.is_outside, files))
    except OSError as error:
        raise KmdError(
            f"git cannot say which pages it ignores ({error}), so none is shown; fix git"
        ) from None
    return set(filter(is_ignored, {*files, *(finding.path for finding in snapshot.findings())}))


def _cards(snapshot: Snapshot, pages: list[Page], private: set[str], stale: set[str]) -> list[dict[str, Any]]:
    """Describe each page. `links` holds positions in this list, and `beyond` counts linked pages outside."""
    positions = {page.path: position for position, page in enumerate(pages)}
    links, beyond = defaultdict(list), defaultdict(set)
    for source, target in edges_between_pages(snapshot):
        if source in positions and target in positions:
            links[source].append(positions[target])
        elif source not in private and target not in private:
            beyond[source].add(target)
            beyond[target].add(source)
    titles = {page.path: page.title or _fallback_title(page.path) for page in pages}
    places = _places(titles)
    return [
        {
            "path": page.path,
            "scope": page.scope or "",
            "title": titles[page.path],
            "place": places.get(page.path, ""),
            "kind": page.kind or ("primer" if paths.is_primer(page.path) else "no kind"),
            "status": page.status if page.text("status") or page.is_decision else "",
            "marks": _marks(snapshot, page, page.path in stale),
            "summary": page.summary,
            "tags": page.tags,
            "aliases": page.aliases,
            "updated": instant(page.updated),
            "links": sorted(links[page.path]),
            "beyond": len(beyond[page.path]),
        }
        for page in pages
    ]


def _places(titles: dict[str, str]) -> dict[str, str]:
    """Tell apart the pages that share a title: by their folder's name, or else by their whole path."""
    uses = Counter(map(paths.folded, titles.values()))
    shared = {
        path: (paths.folded(title), paths.folder_of(path).rpartition("/")[2])
        for path, title in titles.items()
        if uses[paths.folded(title)] > 1
    }
    rivals = Counter(shared.values())
    return {path: key[1] if key[1] and rivals[key] == 1 else path for path, key in shared.items()}


def _marks(snapshot: Snapshot, page: Page, is_stale: bool) -> str:
    """Return the words that follow a page's title wherever it is named."""
    states = {
        "retired": lifecycle.is_retired(page),
        "stale": is_stale,
        "held": snapshot.is_held(page.path),
    }
    return ", ".join(name for name, holds in states.items() if holds)


def _fallback_title(path: str) -> str:
    is_of_a_scope = paths.is_primer(path) and paths.scope_of(path)
    return f"Primer for {paths.scope_of(path)}" if is_of_a_scope else paths.slug_of(path)
