"""Which files the `library` entries take in, and the scope and code that each belongs to."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from kmd.config.scope import code_root, repo_of, scope_at
from kmd.config.settings import Config, Entry
from kmd.system.cache import checksum
from kmd.system.checkout import checkout_root, is_repository
from kmd.system.paths import holds, relative
from kmd.text.globs import Globs, fixed_folder, normalised
from kmd.vault import paths
from kmd.vault.page import Listed, Page

_TEMPLATES = "templates/"


class Library:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.root = config.root
        self._scopes: dict[str, str | None] = {}  # by folder
        self._mapped: list[tuple[Globs, Entry]] = []
        self.checkout = checkout_root(config.root) if config.library else None
        self.out_of_reach: list[int] = []  # positions in the `library` list
        lines = []
        for position, written in enumerate(config.library):
            sign = "!" if written.startswith("!") else "./"
            found = [self._from_root(glob) for glob in normalised(written.removeprefix("!"))]
            lines += [sign + glob for glob in found if glob]
            if isinstance(entry := config.values["library"][position], dict):
                self._mapped.append(
                    (Globs((sign + glob for glob in found if glob), skips_hidden=True), entry)
                )
            if sign != "!" and (None in found or self._is_absolute(written)):
                self.out_of_reach.append(position)
        self._globs = Globs(lines, skips_hidden=True)
        # A wildcard alone does not reach into the vault's templates.
        self._in_templates = Globs(
            (line for line in lines if f"{line}/".startswith(("!", f"./{_TEMPLATES}"))), skips_hidden=True
        )

    def __bool__(self) -> bool:
        return bool(self._globs)

    def __contains__(self, path: str) -> bool:
        return path in self._for(path)

    def parse(self, path: str, content: bytes) -> Page:
        """Parse a page that the library takes in, with what its entries say of it."""
        from kmd.vault.applies_to import written_globs
        from kmd.vault.parse import parse_page

        listed = self.listed(path)
        page = parse_page(path, content, True, listed)
        if not page.library:
            return page
        written = written_globs(page) if listed.applies_to is None else listed.applies_to
        globs = written if paths.scope_of(path) else self._from_repo(listed.scope, written)
        fields = page.fields if globs == written_globs(page) else page.fields | {"applies_to": globs}
        return page._replace(scope=listed.scope, fields=fields)

    def listed(self, path: str) -> Listed:
        """Gather what the entries say of a page. Of two that set one key, the later wins."""
        keys = {key: value for globs, entry in self._mapped if path in globs for key, value in entry.items()}
        scope = keys.get("scope") or self._scope_by_place(path)
        return Listed(keys.get("kind", ""), scope, keys.get("applies_to"))

    def selector(self, folder: str) -> Callable[[str], bool]:
        """Return a quicker `in` for the pages directly in a folder."""
        return self._for(folder).selector(folder)

    def reaches(self, folder: str) -> bool:
        return self._for(folder).reaches(folder)

    def unmatched(self, files: Iterable[str]) -> Iterator[int]:
        """Yield the position of each entry, within reach, that matches no page among the files."""
        pages = sorted(filter(paths.has_page_extension, files))
        for position, written in enumerate(self._config.library):
            if not written.startswith("!") and position not in self.out_of_reach:
                globs = (f"./{self._from_root(glob)}" for glob in normalised(written))
                if not Globs(globs, skips_hidden=True).any_among(pages):
                    yield position

    def outside_folders(self) -> list[str]:
        """List where to start walking beyond the vault."""
        outside = filter(paths.is_outside, self._globs.included)
        return sorted(
            {f"{it}/" if os.path.isdir(f"{self.root}/{it}") else fixed_folder(it) for it in outside}
        )

    @property
    def is_in_git(self) -> bool:
        return bool(self and self.checkout and is_repository(self.checkout))

    def ignored(self) -> frozenset[str]:
        """Return the pages and folders that git ignores, the latter ending in `/`. Raises OSError."""
        from kmd.system.ignored import ignored_paths

        listed = ignored_paths(self.checkout or self.root, self._starts())
        wanted = [entry for entry in listed if entry.endswith("/") or paths.has_page_extension(entry)]
        return frozenset(self._from_vault(self.checkout or self.root, wanted))

    def tracked_digest(self) -> str:
        """Return a checksum of the tracked pages and folders, which git never ignores. Raises OSError."""
        from kmd.system.git import git

        files = git(self.checkout or self.root, "ls-files", "-z").split("\0")
        names = (it if it.endswith(paths.PAGE_ENDINGS) else it[: it.rfind("/") + 1] for it in files)
        return checksum(sorted(set(names)))

    def ignore_files(self) -> list[str]:
        """List the files that steer `ignored` from outside the folders that are walked. Raises OSError."""
        from kmd.system.ignored import ignore_files

        return ignore_files(self.checkout or self.root, self._starts())

    def _starts(self) -> list[str]:
        return [os.path.join(self.root, folder) for folder in ("", *self.outside_folders())]

    @cached_property
    def _project(self) -> str:
        return code_root(self._config, None) or self.checkout or self.root

    def _scope_by_place(self, path: str) -> str | None:
        """Return the scope whose repository holds a page. The content folders keep their own meaning."""
        if paths.in_domain(path):
            return paths.scope_of(path)
        if (folder := paths.folder_of(path)) not in self._scopes:
            scope = scope_at(self._config, os.path.join(self.root, folder))
            # A folder of notes is not about its one scope merely for having no other.
            is_in_repo = paths.is_outside(path) or holds(
                repo_of(self._config, scope), os.path.normpath(f"{self.root}/{folder}")
            )
            self._scopes[folder] = scope if is_in_repo else None
        return self._scopes[folder]

    def _from_repo(self, scope: str | None, globs: list[str]) -> list[str]:
        """Make the globs that lead from the project's root into a scope's `repo` start there."""
        repo = code_root(self._config, scope) if scope and globs else None
        if not repo or repo == self._project or not holds(self._project, repo):
            return globs
        prefix = f"{relative(repo, self._project)}/"
        lines = ((line[:1] == "!", line.removeprefix("!")) for line in Globs(globs).lines)
        return [
            ("!" if excludes else "") + (f"{glob}/".removeprefix(prefix)[:-1] or "**")
            for excludes, glob in lines
        ]

    def _for(self, path: str) -> Globs:
        return self._in_templates if path.startswith(_TEMPLATES) else self._globs

    def _from_vault(self, checkout: str, listed: list[str]) -> Iterator[str]:
        for entry in listed:
            path = relative(os.path.join(checkout, entry), self.root)
            # A vault that is itself ignored, as under a home folder kept in git, is no part of that checkout.
            if path.strip("./"):
                yield f"{path}/" if entry.endswith("/") else path

    def _from_root(self, glob: str) -> str | None:
        """Return the glob with no detours, or None if it leaves the vault and its checkout."""
        folder = fixed_folder(glob)
        rest = glob[len(folder) :]
        if glob.startswith("~") or glob[1:3] == ":/" or ".." in rest.split("/"):
            return None
        if not paths.is_outside(folder):
            return glob
        place = os.path.normpath(os.path.join(self.root, folder))
        return f"{relative(place, self.root)}/{rest}" if holds(self.checkout or self.root, place) else None

    def _is_absolute(self, written: str) -> bool:
        """Whether a leading `/` was meant for the root of the disk, not that of the vault."""
        top = written.split("/")[1] if written.startswith("/") else ""
        return bool(top) and os.path.exists(f"/{top}") and not os.path.exists(f"{self.root}/{top}")
