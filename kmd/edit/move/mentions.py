"""Find what names a moved file without being a link that kmd reads: a site's tags, its menu, a comment."""

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from kmd.edit.transaction import moved
from kmd.system.checkout import is_repository, repository_root
from kmd.system.git import git
from kmd.system.paths import relative
from kmd.vault import paths

# Where a page is named with neither folder nor extension: Hugo's and Jekyll's tags, and Docusaurus's menu.
_BY_SLUG = re.compile(r"\{\{[<%]\s*(rel)?ref\s|\{%-?\s*post_url\s")
_MENU = "sidebars."
_QUOTES = ('"', "'", "`")
_LONGEST_PATH = 300


class Mentions:
    """The files around a vault that hold the name of something that moves. Paths are given from the vault."""

    def __init__(self, root: str, old: str, new: str) -> None:
        self._root, self._top = root, repository_root(root) or root
        self._is_folder = os.path.isdir(os.path.join(root, old))
        self._old, self._new = self._from_top(old), self._from_top(new)
        self._names = sorted({name := paths.slug_of(old), quote(name)})
        names = "|".join(map(re.escape, self._names))
        goes_on = r"[\w-]|\.\w" if self._is_folder else r"[\w-]|[./]\w"
        self._pattern = re.compile(rf"(?<![\w.-])(?:{names})(\.(?:mdx?|mdc|markdown|html))?(?!{goes_on})")

    def files(self) -> list[str]:
        """List those that git does not ignore. Raises OSError if it cannot search."""
        where = ["--untracked"] if is_repository(self._top) else ["--no-index", "--exclude-standard"]
        names = [word for name in self._names for word in ("-e", name)]
        # Threads slow it on small files.
        plain = ["--no-color", "--no-recurse-submodules", "--threads=1", "-FIlz"]
        found = git(self._top, "grep", *where, *plain, *names, success=(0, 1)).split("\0")[:-1]
        return [relative(f"{self._top}/{file}", self._root) for file in found if ".kmd/" not in file]

    def lines(self, path: str, content: bytes) -> Iterator[tuple[int, str]]:
        """Yield each line that still names the old path, and how. `path` is as it is after the move."""
        file = self._from_top(path)
        for number, line in enumerate(content.decode(errors="replace").split("\n"), 1):
            for found in self._pattern.finditer(line):
                before = line[max(0, found.start() - _LONGEST_PATH) : found.start()]
                written = re.split(r"[^\w./@%~+-]", before)[-1] + found[0]
                has_folder = "/" in written or (self._is_folder and line.startswith("/", found.end()))
                is_file_name = found[1] or (not self._is_folder and self._old.endswith(found[0]))
                is_path = has_folder or is_file_name or _BY_SLUG.search(line) or _MENU in file
                # Neither `"/retry later"` nor `` `a`/retry and `` quotes an address.
                is_phrase = (
                    written == f"/{found[0]}"
                    and before[-2:-1] in _QUOTES
                    and line.startswith(" ", found.end())
                )
                if (
                    is_path
                    and not is_phrase
                    and before.rfind("[[") <= before.rfind("]]")
                    and self._is_old(file, unquote(written))
                ):
                    yield number, written
                    break

    def _is_old(self, file: str, written: str) -> bool:
        old, stem = paths.without_extension(self._old), paths.without_extension(written.removesuffix(".html"))
        for start in (posixpath.dirname(file), ""):
            place = posixpath.normpath(posixpath.join(start, stem.lstrip("/")))
            if place == old:
                return True
            spelt = place + written[len(stem) :]
            is_new = place == paths.without_extension(self._new)
            if is_new or os.path.lexists(os.path.join(self._top, moved(spelt, self._new, self._old))):
                return False
        # A site has a root of its own, and an address has more before it, so only the ends can be compared.
        parts = [part for part in stem.split("/") if part.strip(".@")][-2:]
        if len(parts) == 1 and stem == written and stem[0] == "." and not paths.has_page_extension(file):
            return False  # an import of code that has the page's name
        is_address = stem.startswith("//") and f"/{stem}".endswith(f"/{old}") and stem != written
        ends_as_new = f"/{stem}".endswith(f"/{paths.without_extension(self._new)}")
        return (old.split("/")[-len(parts) :] == parts or is_address) and not ends_as_new

    def _from_top(self, path: str) -> str:
        return relative(os.path.join(self._root, path), self._top)
