"""Work out what a link must say after a move, in the style that it was written in."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from kmd.edit.move.relink import SOURCES
from kmd.errors import KmdError
from kmd.system.checkout import checkout_root
from kmd.system.paths import openable, relative
from kmd.vault import paths
from kmd.vault.page import MARKDOWN, NAME, Link
from kmd.vault.resolve import Resolver

# In a template, these mean the page of whichever scope the template is used in.
_IN_EVERY_SCOPE = ("index", "primer", "glossary")
_NOT_RELATIVE = re.compile(r"^(/|@(site)?/)|\{[{%]")  # from a root, or filled in by a site's generator


class Retargeter(NamedTuple):
    root: str
    before: Resolver
    after: Resolver
    moved: Callable[[str], str]

    def target(self, source: str, link: Link) -> str | None:
        """Return the link's new target, or None if it can stay as it is."""
        if not link.target or (source.startswith("templates/") and link.target in _IN_EVERY_SCOPE):
            return None
        if link.field == SOURCES and link.style == NAME:
            return self.moved(link.target)
        was, home = self.before.resolve(source, link), self.moved(source)
        if not was.path:
            return self._rebased(source, link.target) if was.unknown else None
        wanted, now = self.moved(was.path), self.after.resolve(home, link)
        old, own = self._in_own_style(link, source, was.path)
        stays_ambiguous = was.rivals and self._relative(source, was.path) == self._relative(home, wanted)
        if old == own and now.path == wanted and (stays_ambiguous or not now.rivals):
            return None
        path, dotted = _as_in(link, wanted), _dotted(self._relative(home, _as_in(link, wanted)))
        # Outside the vault, a path from its root would mean nothing to the tools that read the page.
        whole = dotted if paths.is_outside(home) or paths.is_outside(wanted) else path
        for target in (own, whole, dotted, _dotted(self._relative(home, wanted))):
            if link.target.endswith("/"):
                target += "/"
            found = self.after.resolve(home, link._replace(target=target))
            if found.path == wanted and not found.rivals:
                return target
        file, other = openable(self.root, source), openable(self.root, wanted)
        raise KmdError(f"{file}:{link.line} would have no way to link to {other}; choose another name")

    def plain_target(self, source: str, link: Link) -> str | None:
        """Like `target`, for a page that kmd does not list: only a relative Markdown link to what moves."""
        return self._rebased(source, link.target) if link.style == MARKDOWN and link.target else None

    def _in_own_style(self, link: Link, source: str, reached: str) -> tuple[str, str]:
        """Spell the target in this link's style, before the move and after it."""
        written = link.target.rstrip("/")
        old, new = _as_in(link, reached), _as_in(link, self.moved(reached))
        depth = written.lstrip("/").count("/") + 1
        if written.startswith("/"):  # from the root of the vault, or of a bundle in it
            base = "/".join(old.split("/")[:-depth])
            return f"/{_ending(old, depth)}", "/" + new.removeprefix(f"{self.moved(base)}/")
        is_relative = link.style == MARKDOWN or written.startswith(("./", "../"))
        if is_relative and paths.folded(self._joined(source, written)) == paths.folded(old):
            old, new = self._relative(source, old), self._relative(self.moved(source), new)
            return (_dotted(old), _dotted(new)) if written.startswith("./") else (old, new)
        base = "/".join(old.split("/")[:-depth])
        if (
            link.style == MARKDOWN and paths.is_outside(base) and not base.strip("./")
        ):  # from the checkout's top
            return _ending(old, depth), self._relative(f"{base}/", new)
        is_whole = depth > old.count("/") and (depth > 1 or link.style == MARKDOWN)
        return (old, new) if is_whole else (_ending(old, depth), _ending(new, depth))

    def _rebased(self, source: str, target: str) -> str | None:
        """Adjust a relative link to something that kmd does not index, such as source code."""
        place = self.moved(self._joined(source, target))
        if _NOT_RELATIVE.search(target) or self._joined(self.moved(source), target) == place:
            return None
        top = checkout_root(self.root) or self.root
        is_from_top = os.path.exists(f"{top}/{target}") and not target.startswith(".")
        if is_from_top and not os.path.exists(f"{self.root}/{self._joined(source, target)}"):
            return None
        rebased = self._relative(self.moved(source), place)
        return f"{rebased}/" if target.endswith("/") else rebased

    def _joined(self, source: str, target: str) -> str:
        return relative(os.path.join(self.root, paths.folder_of(source), target), self.root)

    def _relative(self, source: str, path: str) -> str:
        return relative(os.path.join(self.root, path), os.path.join(self.root, paths.folder_of(source)))


def _as_in(link: Link, path: str) -> str:
    """Spell a page's path with its extension only if the link has one."""
    path = path.rstrip("/")
    return path if paths.has_page_extension(link.target.lower()) else paths.without_extension(path)


def _ending(path: str, depth: int) -> str:
    return "/".join(path.split("/")[-depth:])


def _dotted(relative: str) -> str:
    return relative if relative.startswith("../") else f"./{relative}"
