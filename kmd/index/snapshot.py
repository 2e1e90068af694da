"""One consistent view of a freshly refreshed index."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.triggers import declared
from kmd.index import versions
from kmd.index.findings import without_generated
from kmd.index.fulltext import FullText
from kmd.index.store import Store
from kmd.lean_typing import Any, NamedTuple
from kmd.rules.finding import OFF, WARNING, Finding, errors_among
from kmd.system.paths import paths_from
from kmd.vault import lifecycle, paths
from kmd.vault.page import WIKILINK, Link, Page
from kmd.vault.resolve import Resolver

_HELD_SHOWN = 5


class Published(NamedTuple):
    changed: int = 0
    deleted: int = 0
    links_cleared: int = 0


class Snapshot:
    """A read of the index. *Current* is what the files say now, and *published* what is searched.

    The two differ for a held page.
    """

    def __init__(self, store: Store, config: Config, uncached: list[Finding]) -> None:
        self.store = store
        self.db = store.db
        self.fulltext = FullText(store.db)
        self.config = config
        self.published = Published()  # what this refresh did
        self.previous_sync = 0  # after a sync, the generation that the one before it published
        self._uncached = uncached

    @property
    def generation(self) -> int:
        """A number that rises whenever a page's text, the set of files or the config changes."""
        return int(self.store.get("generation") or 0)

    @property
    def page_count(self) -> int:
        """The number of published pages."""
        return int(self.db.execute("SELECT count(*) FROM pages").fetchone()[0])

    def skipped(self) -> list[str]:
        """List the pages that are not for the index, such as primers."""
        return [path for (path,) in self.db.execute("SELECT path FROM checked WHERE NOT indexable")]

    def changed_since(self, generation: int) -> list[str]:
        rows = self.db.execute("SELECT path FROM checked WHERE generation > ?", (generation,))
        return [path for (path,) in rows]

    def findings(self) -> list[Finding]:
        return without_generated(self.config.root, self._findings("1", self._uncached + self._cited))

    @cached_property
    def _cited(self) -> list[Finding]:
        """The findings on the pages that triggers name. Few do, so they are not cached."""
        if not any("page" in trigger.written for _, trigger in declared(self.config)):
            return []
        from kmd.rules.engine import check_cited

        return check_cited(self.config, self.page_named)

    def page_named(self, name: str) -> Page | None:
        """Return the page that a wikilink in `vault.yaml` would lead to."""
        path = self.resolver.resolve(
            CONFIG_FILE, Link(name.strip("[]").partition("#")[0], "", 1, WIKILINK)
        ).path
        return self.current_page(path) if path else None

    @cached_property
    def errors(self) -> list[Finding]:
        return self._findings(
            "severity = 'error'",
            errors_among(self._uncached + (self._cited if "trigger-page" in self.config.rules else [])),
        )

    def _findings(self, test: str, uncached: list[Finding]) -> list[Finding]:
        rows = self.db.execute(
            f"SELECT path, line, rule, severity, message, others, lacking FROM findings WHERE {test}"
        )
        return sorted([*map(Finding._make, rows), *uncached], key=lambda finding: finding.order)

    @cached_property
    def held(self) -> list[str]:
        """The pages and folders that have errors."""
        return list(dict.fromkeys(error.path for error in self.errors if error.path != CONFIG_FILE))

    @cached_property
    def _held(self) -> frozenset[str]:
        return frozenset(self.held)

    def held_summary(self, here: str) -> dict[str, Any] | None:
        """Return the `held` key of an answer: a count, and the first paths with their files from `here`."""
        first = self.held[:_HELD_SHOWN]
        files = paths_from(here, self.config.root, first)
        return {"count": len(self.held), "paths": first, "files": files} if first else None

    def has_pending(self) -> bool:
        """Whether a page that is not held waits to be published."""
        return any(path not in self._held for (path,) in self.db.execute("SELECT path FROM pending"))

    def held_mark(self, path: str) -> str:
        """Return what follows a page's name if it is held."""
        return lifecycle.held_mark(self.is_held(path), self.is_outdated(path))

    def is_held(self, path: str) -> bool:
        return bool(self.held) and lifecycle.is_held(path, self._held)

    def is_outdated(self, path: str) -> bool:
        """Whether a held page's published version may be older than its file."""
        if not self.is_held(path):
            return False
        query = (
            "SELECT 1 FROM pages JOIN checked USING (path) WHERE path = ? AND pages.digest != checked.digest"
        )
        in_unreadable_folder = lifecycle.is_held(path[: path.rfind("/") + 1], self._held)
        return in_unreadable_folder or self.db.execute(query, (path,)).fetchone() is not None

    def warned_in(self) -> dict[tuple[str, str, str], int]:
        """Return the generation in which each warning arose, by its path, rule and message."""
        return {
            (path, rule, text): since for path, rule, text, since in self.db.execute("SELECT * FROM warned")
        }

    def unadvanced_since(self, generation: int) -> list[Finding]:
        """List the `updated-not-advanced` warnings for edits made after a generation."""
        if self.config.rules.get("updated-not-advanced") == OFF:
            return []
        rows = self.db.execute("SELECT path, line FROM unadvanced WHERE generation > ?", (generation,))
        message = "the page changed, but `updated` did not; set it to the time now"
        return [Finding(path, line, "updated-not-advanced", WARNING, message) for path, line in rows]

    @cached_property
    def resolver(self) -> Resolver:
        return resolver(self.db, self.config)

    def referenced(self, page: Page, field: str) -> list[str]:
        """Resolve the links of a field, such as `superseded_by`, to paths."""
        found = (self.resolver.resolve(page.path, link).path for link in page.references(field))
        return list(dict.fromkeys(filter(None, found)))

    def files(self, folder: str = "") -> list[str]:
        """List all that a link could reach. `folder` is empty or ends in `/`."""
        query = "SELECT path FROM files WHERE substr(path, 1, length(:folder)) = :folder"
        return [path for (path,) in self.db.execute(query, {"folder": folder})]

    def page(self, id: int) -> Page:
        return versions.with_successors(self.db, versions.load(self.db, id))

    def published_page(self, path: str) -> Page | None:
        row = self.db.execute("SELECT id FROM pages WHERE path = ?", (path,)).fetchone()
        return self.page(row[0]) if row else None

    def current_page(self, path: str) -> Page | None:
        row = self.db.execute("SELECT version FROM checked WHERE path = ?", (path,)).fetchone()
        return self.page(row[0]) if row else None

    def current_pages(self, folder: str = "") -> Iterator[Page]:
        """Yield the pages under a folder by path, indexable or not. `folder` is empty or ends in `/`."""
        query = """SELECT outline, details, body FROM checked JOIN versions ON id = version
            WHERE path >= :folder AND path < :folder || char(0x10ffff) ORDER BY path"""
        rows = self.db.execute(query, {"folder": folder})
        return (versions.with_successors(self.db, versions.read_page(*row)) for row in rows)

    def backlinks(self, path: str) -> list[str]:
        """List the pages whose current text links to a file, in any form."""
        return self.backlinks_of([path])[path]

    def backlinks_of(self, files: Iterable[str]) -> dict[str, list[str]]:
        """List each file's `backlinks`, in one pass over the links to each name."""
        found: dict[str, list[str]] = {file: [] for file in files}
        query = """SELECT DISTINCT target, path FROM links CROSS JOIN checked ON version = source
            WHERE name IN (SELECT value FROM json_each(?)) AND target IN (SELECT value FROM json_each(?))
            ORDER BY path"""
        names = list(set(map(paths.name_of, found)))
        for target, source in self.db.execute(query, (json.dumps(names), json.dumps(list(found)))):
            found[target].append(source)
        return found


def resolver(db: sqlite3.Connection, config: Config) -> Resolver:
    return Resolver(config, partial(files_named, db))


def files_named(db: sqlite3.Connection, name: str) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM files WHERE name = ?", (name,))]
