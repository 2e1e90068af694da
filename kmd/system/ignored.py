"""Which files git ignores, and by which line."""

import os
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from unicodedata import normalize

from kmd.system.checkout import git_folder, repository_root
from kmd.system.git import git
from kmd.system.paths import ancestors, holds, openable, real, relative


def ignored_by(paths: Iterable[str]) -> dict[str, str]:
    """Map each absolute path that git ignores to `<ignore file>:<line>: <pattern>`, for a message.

    A path need not exist; end it in `/` to ask about a folder that does not. A tracked file is never ignored,
    nor is one outside a checkout, or in a checkout that git cannot read.
    """
    asked: dict[str, dict[str, str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        folder = real(folder)  # git refuses a path that leads through a symlink
        checkout = repository_root(next(filter(os.path.isdir, ancestors(folder))))
        if checkout:
            # The `./` keeps a name that starts with a colon from being read as pathspec magic.
            asked.setdefault(checkout, {})[path] = f"./{relative(folder, checkout)}/{name}"
    found: dict[str, str] = {}
    for checkout, names in asked.items():
        lines = _deciding_lines(checkout, names.values())
        found |= {path: lines[name] for path, name in names.items() if name in lines}
    return found


def ignored_under(root: str, paths: Iterable[str]) -> dict[str, str]:
    """Like `ignored_by`, for paths that are given from `root`."""
    files = {os.path.join(root, path): path for path in paths}
    return {files[file]: line for file, line in ignored_by(files).items()}


def generated(top: str, lost: Iterable[str]) -> set[str]:
    """Return the lost files and folders that git now ignores. Each checkout builds those for itself."""
    asked = (path + ending for path in lost if path for ending in ("", "/"))
    return {path.removesuffix("/") for path in ignored_under(top, asked)}


def generated_among(root: str, links: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Pick the links to paths that git ignores, which a build writes. Each is (page, path), from `root`."""
    ignored = ignored_under(root, (path for link in links for path in link))
    # Where the page is ignored too, so is all around it.
    return {(page, path) for page, path in links if path in ignored and page not in ignored}


def _deciding_lines(checkout: str, names: Iterable[str]) -> dict[str, str]:
    command = ["--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin"]
    try:
        output = git(checkout, *command, stdin="".join(f"{name}\0" for name in names), success=(0, 1))
    except OSError:
        return {}
    fields = output.split("\0")[:-1]
    matches = (fields[start : start + 4] for start in range(0, len(fields), 4))
    return {
        name: f"{openable(checkout, file)}:{line}: {pattern}"
        for file, line, pattern, name in matches
        if pattern[0] != "!"
    }


def ignored_test(root: str, beyond: Iterable[str] = ()) -> Callable[[str], bool]:
    """Ask git once, and return a quick test of existing paths, given from `root`. Raises OSError.

    `beyond` holds any paths outside `root` that will be tested. A `root` that is itself ignored, as under a
    home folder kept in git, is no part of that checkout.
    """
    checkout = repository_root(root)
    if not checkout:
        return lambda path: False

    def place(start: str, path: str) -> str:
        return normalize("NFC", os.path.normpath(os.path.join(start, path)))

    listed = ignored_paths(checkout, [root, *(os.path.join(root, path) for path in beyond)])
    ignored = {place(checkout, path) for path in listed}.difference(ancestors(place(root, "")))
    return lambda path: not ignored.isdisjoint(ancestors(place(root, path)))


def ignored_paths(checkout: str, folders: Iterable[str]) -> list[str]:
    """List what git ignores, from the checkout's top, with folders ending in `/`. Raises OSError.

    `folders` are absolute, or from the top. Each is widened to its top-level folder, since git fails on a
    path that lies within an ignored one.
    """
    tops = {os.path.relpath(os.path.join(checkout, folder), checkout).split(os.sep)[0] for folder in folders}
    flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    listed = sorted(git(checkout, "ls-files", *flags, "--", *sorted(tops)).split("\0")[:-1])
    # Git also lists a folder that merely holds nothing else today, and then lists what it holds.
    return [
        path for path, after in pairwise([*listed, ""]) if not (path[-1] == "/" and after.startswith(path))
    ]


def ignore_files(checkout: str, folders: Iterable[str]) -> list[str]:
    """List the files that decide what is ignored in some folders, but for those further in. Raises OSError.

    They need not exist. The index is one, as a tracked file is never ignored.
    """
    asked = [word for name in ("info/exclude", "config") for word in ("--git-path", name)]
    own = [os.path.join(git_folder(checkout), "index"), *git(checkout, "rev-parse", *asked).splitlines()]
    named = git(checkout, "config", "--path", "core.excludesFile", success=(0, 1)).splitlines()
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    personal = [os.path.expanduser("~/.gitconfig"), f"{settings}/git/config", f"{settings}/git/ignore"]
    above = {
        level for folder in folders for level in ancestors(os.path.normpath(folder)) if holds(checkout, level)
    }
    files = (*own, *named, *personal, *(f"{level}/.gitignore" for level in above))
    return [os.path.join(checkout, file) for file in files]
