"""Which files the `library` globs take in."""

import os
from collections.abc import Callable, Iterator

from kmd.config.settings import Config
from kmd.system.checkout import checkout_root, is_repository
from kmd.text import globs
from kmd.vault import paths


class Library:
    def __init__(self, config: Config) -> None:
        self.root = config.root
        self.checkout = checkout_root(config.root) if config.library else None
        self.out_of_reach: list[int] = []  # positions in the `library` list
        self._files: set[str] = set()
        self._included: list[str] = []
        self._excluded: list[str] = []
        for position, written in enumerate(config.library):
            for glob in map(self._normalised, globs.alternatives(written.removeprefix("!"))):
                if written.startswith("!"):
                    self._excluded += [glob] if glob else []
                elif glob is None:
                    self.out_of_reach.append(position)
                elif (
                    glob.endswith(".md") and globs.literal_prefix(glob) == glob and not paths.is_outside(glob)
                ):
                    self._files.add(glob)
                else:
                    self._included.append(glob)

    def __bool__(self) -> bool:
        return bool(self._files or self._included)

    def __contains__(self, path: str) -> bool:
        return self.selector(path[: path.rfind("/") + 1])(path)

    def selector(self, folder: str) -> Callable[[str], bool]:
        """The test for the pages directly in a folder, which is empty or ends in `/`."""
        included = [glob for glob in self._included if _may_match_under(glob, folder)]
        excluded = [glob for glob in self._excluded if _may_match_under(glob, folder, any_area=True)]
        takes_all = any(
            glob.removeprefix(globs.literal_prefix(glob)) in ("**", "**/*.md")
            and folder.startswith(globs.literal_prefix(glob))
            for glob in included
        )

        def selects(path: str) -> bool:
            return (
                takes_all or path in self._files or any(globs.matches(glob, path) for glob in included)
            ) and not (excluded and any(globs.matches(glob, path) for glob in excluded))

        return selects

    def reaches(self, folder: str) -> bool:
        return any(_may_match_under(glob, folder) for glob in self._included)

    def outside_folders(self) -> list[str]:
        """Where to start walking beyond the vault."""
        starts = {paths.folder_of(globs.literal_prefix(glob)) + "/" for glob in self._included}
        return sorted(start for start in starts if paths.is_outside(start))

    def ignored(self) -> frozenset[str]:
        """What git ignores, with folders ending in `/`. Raises OSError if git cannot tell."""
        if not (self and self.checkout and is_repository(self.checkout)):
            return frozenset()
        from kmd.system.git import git

        places = [self.root, *(os.path.normpath(os.path.join(self.root, f)) for f in self.outside_folders())]
        flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        listed = git(self.checkout, "ls-files", *flags, "--", *map(self._top_folder, places)).split("\0")
        return frozenset(self._from_vault(self.checkout, listed[:-1]))

    def _top_folder(self, place: str) -> str:
        """git fails on a path that lies within an ignored folder."""
        return os.path.relpath(place, self.checkout).split(os.sep)[0]

    def _from_vault(self, checkout: str, listed: list[str]) -> Iterator[str]:
        for entry in listed:
            path = os.path.relpath(os.path.join(checkout, entry), self.root).replace(os.sep, "/")
            # A vault that is itself ignored, as under a home folder kept in git, is no part of that checkout.
            if path.strip("./"):
                yield path + "/" * entry.endswith("/")

    def _normalised(self, glob: str) -> str | None:
        """The glob from the vault's root with no detours, or None if it leaves the vault and its checkout."""
        folder = glob[: globs.literal_prefix(glob).rfind("/") + 1]
        rest = glob[len(folder) :] or "**"
        if os.path.isabs(glob) or glob.startswith("~") or ".." in rest.split("/"):
            return None
        if "./" not in folder:
            return folder + rest
        place = os.path.normpath(os.path.join(self.root, folder))
        if not os.path.join(place, "").startswith(os.path.join(self.checkout or self.root, "")):
            return None
        folder = os.path.relpath(place, self.root).replace(os.sep, "/")
        return rest if folder == "." else f"{folder}/{rest}"


def _may_match_under(glob: str, folder: str, any_area: bool = False) -> bool:
    prefix = globs.literal_prefix(glob)
    # A wildcard alone reaches neither beyond the vault nor into its templates.
    areas = ("../", "templates/")
    if not any_area and any(folder.startswith(area) and not prefix.startswith(area) for area in areas):
        return False
    if "**" not in glob and glob.count("/") < folder.count("/"):
        return False
    return folder.startswith(prefix) or prefix.startswith(folder)
