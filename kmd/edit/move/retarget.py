"""Work out what a link must say after a move, in the style that it was written in."""

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from kmd.edit.move.relink import SOURCES
from kmd.errors import KmdError
from kmd.vault import paths
from kmd.vault.page import MARKDOWN, NAME, Link
from kmd.vault.resolve import Resolver

# In a template, these mean the page of whichever scope the template is used in.
_IN_EVERY_SCOPE = ("index", "primer", "glossary")


class Retargeter(NamedTuple):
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
        stays_ambiguous = was.rivals and _relative(source, was.path) == _relative(home, wanted)
        if old == own and now.path == wanted and (stays_ambiguous or not now.rivals):
            return None
        path, dotted = _as_in(link, wanted), _dotted(_relative(home, _as_in(link, wanted)))
        for target in (own, path, dotted, _dotted(_relative(home, wanted))):
            if link.target.endswith("/"):
                target += "/"
            found = self.after.resolve(home, link._replace(target=target))
            if found.path == wanted and not found.rivals:
                return target
        raise KmdError(f"{source}:{link.line} would have no way to link to {wanted}; choose another name")

    def _in_own_style(self, link: Link, source: str, reached: str) -> tuple[str, str]:
        """Spell the target in this link's style, before the move and after it."""
        written = link.target.rstrip("/")
        old, new = _as_in(link, reached), _as_in(link, self.moved(reached))
        depth = written.lstrip("/").count("/") + 1
        if written.startswith("/"):  # from the root of the vault, or of a bundle in it
            base = "/".join(old.split("/")[:-depth])
            return f"/{_ending(old, depth)}", "/" + new.removeprefix(f"{self.moved(base)}/")
        is_relative = link.style == MARKDOWN or written.startswith(("./", "../"))
        if is_relative and paths.folded(_joined(source, written)) == paths.folded(old):
            old, new = _relative(source, old), _relative(self.moved(source), new)
            return (_dotted(old), _dotted(new)) if written.startswith("./") else (old, new)
        is_whole = depth > old.count("/") and (depth > 1 or link.style == MARKDOWN)
        return (old, new) if is_whole else (_ending(old, depth), _ending(new, depth))

    def _rebased(self, source: str, target: str) -> str | None:
        """Adjust a relative link to something that kmd does not index, such as source code."""
        place = self.moved(_joined(source, target))
        if target.startswith("/") or _joined(self.moved(source), target) == place:
            return None
        relative = _relative(self.moved(source), place)
        return f"{relative}/" if target.endswith("/") else relative


def _as_in(link: Link, path: str) -> str:
    """Spell a path with `.md` only if the link has it."""
    return path.rstrip("/") if link.target.lower().endswith(".md") else path.rstrip("/").removesuffix(".md")


def _ending(path: str, depth: int) -> str:
    return "/".join(path.split("/")[-depth:])


def _dotted(relative: str) -> str:
    return relative if relative.startswith("../") else f"./{relative}"


def _joined(source: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(paths.folder_of(source), target))


def _relative(source: str, path: str) -> str:
    if paths.is_outside(path):
        return "../" * source.count("/") + path
    return posixpath.relpath(f"/{path}", f"/{paths.folder_of(source)}")
