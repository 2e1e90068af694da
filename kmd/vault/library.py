"""Which files the `library` globs take in."""

import os
from collections.abc import Callable, Iterator

from kmd.config.settings import Config
from kmd.system.checkout import checkout_root, is_repository
from kmd.system.paths import holds, relative
from kmd.text.globs import Globs, fixed_folder, normalised
from kmd.vault import paths

_TEMPLATES = "templates/"


class Library:
    def __init__(self, config: Config) -> None:
        self.root = config.root
        self.checkout = checkout_root(config.root) if config.library else None
        self.out_of_reach: list[int] = []  # positions in the `library` list
        lines = []
        for position, written in enumerate(config.library):
            sign = "!" if written.startswith("!") else "./"
            found = [self._from_root(glob) for glob in normalised(written.removeprefix("!"))]
            lines += [sign + glob for glob in found if glob]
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

    def selector(self, folder: str) -> Callable[[str], bool]:
        return self._for(folder).selector(folder)

    def reaches(self, folder: str) -> bool:
        return self._for(folder).reaches(folder)

    def outside_folders(self) -> list[str]:
        """List where to start walking beyond the vault."""
        outside = filter(paths.is_outside, self._globs.included)
        return sorted(
            {f"{it}/" if os.path.isdir(f"{self.root}/{it}") else fixed_folder(it) for it in outside}
        )

    def ignored(self) -> frozenset[str]:
        """Return what git ignores, with folders ending in `/`. Raises OSError if git cannot tell."""
        if not (self and self.checkout and is_repository(self.checkout)):
            return frozenset()
        from kmd.system.ignored import ignored_paths

        places = [os.path.join(self.root, folder) for folder in ("", *self.outside_folders())]
        return frozenset(self._from_vault(self.checkout, ignored_paths(self.checkout, places)))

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
