"""One consistent view of a freshly refreshed index."""

import sqlite3
from collections.abc import Iterator
from functools import cached_property

from kmd.config.settings import CONFIG_FILE, Config
from kmd.index import versions
from kmd.index.findings import cached_findings
from kmd.index.publish import Published
from kmd.index.store import Store
from kmd.rules.finding import OFF, WARNING, Finding, errors_among
from kmd.vault import paths
from kmd.vault.page import Outline, Page
from kmd.vault.resolve import Resolver


class Snapshot:
    """*Current* is what the files say now. *Published* is what is searched: older, for a held page."""

    def __init__(self, store: Store, config: Config, uncached: list[Finding]) -> None:
        self.store = store
        self.db = store.db
        self.config = config
        self.published = Published()  # what this refresh did
        self.previous_sync = 0  # after a sync, the generation that the one before it published
        self._uncached = uncached

    @property
    def generation(self) -> int:
        """Rises whenever a page's text, the set of files or the config really changes. Nanoseconds."""
        return int(self.store.get("generation") or 0)

    @property
    def page_count(self) -> int:
        """Of published pages."""
        return int(self.db.execute("SELECT count(*) FROM pages").fetchone()[0])

    def skipped(self) -> list[str]:
        """Pages that are not for the index, such as primers."""
        return [path for (path,) in self.db.execute("SELECT path FROM checked WHERE NOT indexable")]

    def changed_since(self, generation: int) -> list[str]:
        rows = self.db.execute("SELECT path FROM checked WHERE generation > ?", (generation,))
        return [path for (path,) in rows]

    def findings(self) -> list[Finding]:
        return sorted(cached_findings(self.db) + self._uncached, key=lambda finding: finding.order)

    @cached_property
    def errors(self) -> list[Finding]:
        found = cached_findings(self.db, errors_only=True) + errors_among(self._uncached)
        return sorted(found, key=lambda finding: finding.order)

    @cached_property
    def held(self) -> list[str]:
        """Pages and folders with errors."""
        return list(dict.fromkeys(error.path for error in self.errors if error.path != CONFIG_FILE))

    def is_outdated(self, path: str) -> bool:
        """Whether a published page is an older version than its file."""
        if not self.held:
            return False
        query = (
            "SELECT 1 FROM pages JOIN checked USING (path) WHERE path = ? AND pages.digest != checked.digest"
        )
        in_unreadable_folder = any(folder.endswith("/") and path.startswith(folder) for folder in self.held)
        return in_unreadable_folder or self.db.execute(query, (path,)).fetchone() is not None

    def unadvanced_since(self, generation: int) -> list[Finding]:
        """The `updated-not-advanced` warnings for edits made after a generation."""
        if self.config.rules.get("updated-not-advanced") == OFF:
            return []
        rows = self.db.execute("SELECT path, line FROM unadvanced WHERE generation > ?", (generation,))
        message = "the page changed, but `updated` did not; set it to the time now"
        return [Finding(path, line, "updated-not-advanced", WARNING, message) for path, line in rows]

    @cached_property
    def resolver(self) -> Resolver:
        return resolver(self.db, self.config)

    def referenced(self, page: Page | Outline, field: str) -> list[str]:
        """The paths that a field such as `superseded_by` names."""
        found = (self.resolver.resolve(page.path, link).path for link in page.links if link.field == field)
        return list(dict.fromkeys(filter(None, found)))

    def published_page(self, path: str) -> Page | None:
        row = self.db.execute("SELECT id FROM pages WHERE path = ?", (path,)).fetchone()
        return versions.load(self.db, row[0]) if row else None

    def current_page(self, path: str) -> Page | None:
        row = self.db.execute("SELECT version FROM checked WHERE path = ?", (path,)).fetchone()
        return versions.load(self.db, row[0]) if row else None

    def current_pages(self, folder: str = "") -> Iterator[Page]:
        """By path, indexable or not. `folder` is empty or ends in `/`."""
        query = """SELECT outline, details, body FROM checked JOIN versions ON id = version
            WHERE path >= :folder AND path < :folder || char(0x10ffff) ORDER BY path"""
        return (versions.read_page(*row) for row in self.db.execute(query, {"folder": folder}))

    def backlinks(self, path: str) -> list[str]:
        """The pages whose current text links to a file, in any form."""
        query = """SELECT json_extract(outline, '$[0]') AS path FROM versions
            WHERE id IN (SELECT source FROM links WHERE name = ? AND target = ?) ORDER BY path"""
        return [source for (source,) in self.db.execute(query, (paths.name_of(path), path))]


def resolver(db: sqlite3.Connection, config: Config) -> Resolver:
    query = "SELECT path FROM files WHERE name = ?"
    return Resolver(config, lambda name: [path for (path,) in db.execute(query, (name,))])
