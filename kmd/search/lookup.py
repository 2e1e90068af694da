"""Find the file that a person named, and the name that reaches a file."""

import os
import posixpath

from kmd.config.settings import DOMAINS
from kmd.errors import KmdError
from kmd.index.snapshot import Snapshot, files_named
from kmd.system.paths import openable, real, relative
from kmd.vault import paths
from kmd.vault.page import NAME, Link
from kmd.vault.resolve import Resolver


def from_here(root: str, typed: str) -> str:
    """Make a path typed from the working directory relative to the vault."""
    holder, name = os.path.split(os.path.abspath(os.path.expanduser(typed)))
    return relative(os.path.join(real(holder), name), root)


def folder(root: str, typed: str) -> str:
    """Locate a folder that may not exist yet, typed from the working directory or from the vault's root."""
    spelt = posixpath.normpath(typed.replace(os.sep, "/"))
    return (
        spelt if spelt.partition("/")[0] in DOMAINS and not os.path.isdir(typed) else from_here(root, typed)
    )


def find(snapshot: Snapshot, typed: str, folders: bool = False, near: str = "") -> str:
    """Find the one file or folder with a name, preferring those under `near`. A folder's path ends in `/`."""
    typed = typed[2:-2] if typed.startswith("[[") and typed.endswith("]]") else typed
    spelt = posixpath.normpath(typed.replace(os.sep, "/"))
    here = from_here(snapshot.config.root, typed)
    named = owners(snapshot, spelt if spelt.strip("./") else here)
    if not folders:
        named = [path for path in named if not path.endswith("/")]
    if typed.endswith(("/", os.sep)):
        named = [path for path in named if path.endswith("/")]
    for place in (here, spelt):
        if exact := [path for path in (place, f"{place}.md", f"{place}/") if path in named]:
            return exact[0]
    ending = "/" + paths.folded(spelt).removesuffix(".md")
    matches = [
        path for path in named if f"/{paths.folded(path)}".rstrip("/").removesuffix(".md").endswith(ending)
    ]
    matches = [path for path in matches if not path.endswith("/")] or matches
    matches = [path for path in matches if path.startswith(near)] or matches
    if not matches:
        raise KmdError(f'nothing in the vault is named "{typed}"; try `kmd search`')
    if len(matches) > 1:
        files = "".join(f"\n  {openable(snapshot.config.root, path)}" for path in matches)
        raise KmdError(f'"{typed}" could be any of these; give its path:{files}')
    return matches[0]


def reference(resolver: Resolver, source: str, path: str) -> str:
    """Return the shortest way for a frontmatter key of `source` to name a page."""
    found = resolver.resolve(source, Link(paths.slug_of(path), "", 0, NAME))
    return paths.slug_of(path) if found.path == path and not found.rivals else path.removesuffix(".md")


def owners(snapshot: Snapshot, path: str) -> list[str]:
    """List the files and folders that have the same name as a path."""
    name = paths.name_of(path).encode(errors="backslashreplace").decode()  # an argument may not be UTF-8
    return files_named(snapshot.db, name)
