"""Before a change is made: where links would lead, what findings a page would have, and who would see it."""

from collections.abc import Container, Iterable

from kmd.config.settings import Config
from kmd.index.snapshot import Snapshot
from kmd.rules.engine import check_links, check_page
from kmd.rules.finding import Finding
from kmd.rules.neighbours import Neighbours
from kmd.search import lookup
from kmd.system.ignored import ignored_under
from kmd.system.paths import openable
from kmd.vault import paths
from kmd.vault.page import Outline, Page
from kmd.vault.resolve import Resolver


def resolver_after(snapshot: Snapshot, arriving: Iterable[str], leaving: Container[str] = ()) -> Resolver:
    """Return the link resolver as it will be once some paths have arrived and others have left."""
    by_name: dict[str, set[str]] = {}
    for path in arriving:
        by_name.setdefault(paths.name_of(path), set()).add(path)

    def owners(name: str) -> list[str]:
        staying = {path for path in lookup.owners(snapshot, name) if path not in leaving}
        return sorted(staying | by_name.get(name, set()))

    return Resolver(snapshot.config, owners)


def findings_for(
    snapshot: Snapshot, page: Page, config: Config | None = None, resolver: Resolver | None = None
) -> list[Finding]:
    """Check a page that is not written yet. Give `config` or `resolver` if the plan changes them."""

    def outline(path: str) -> Outline | None:
        found = page if path == page.path else snapshot.current_page(path)
        return found and found.outline

    config, vault = config or snapshot.config, Neighbours(resolver or snapshot.resolver, outline)
    return check_page(page, config) + check_links(vault.linked(page.outline), vault, config)


def if_ignored(config: Config, pages: Iterable[str]) -> list[str]:
    """Return a warning for each of the pages that cannot be committed."""
    return [
        f"git ignores {openable(config.root, path)}, so it will not reach the team; see {line}"
        for path, line in ignored_under(config.root, pages).items()
    ]


def is_private_to(config: Config, path: str, other: str) -> bool:
    """Whether git ignores a page but not the other, which must then neither name it nor give way to it."""
    return ignored_under(config.root, [path, other]).keys() == {path}
