"""Match the paths of a call against a trigger's globs."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from kmd.system.paths import holds, spellings
from kmd.text import globs
from kmd.text.globs import Globs
from kmd.triggers.call import Call

_MOST_FILES = 20_000  # looked at for one wildcard or folder


def names_any(call: Call, written: Sequence[str]) -> bool:
    """Test `files`. A path counts from the project's root, from the working directory, and as absolute."""
    return any(map(_Guard(written, [*call.roots, call.cwd], call, anywhere=True).covers, call.files))


def any_covered(call: Call, written: Sequence[str], paths: Sequence[str], *, wild: bool = True) -> bool:
    """Test other keys' globs. A path counts from the project's root, and as absolute for a glob that is.

    With `wild`, the paths are a shell's, and may hold wildcards.
    """
    if not paths:
        return False
    guard = _Guard(written, call.roots, call)
    return any(guard.overlaps(path) if wild and _has_wildcard(path) else guard.covers(path) for path in paths)


def covered_under(call: Call, written: Sequence[str], folder: str) -> Iterator[str]:
    """Yield the existing files in a folder that the globs take in."""
    guard = _Guard(written, call.roots, call)
    return filter(guard.covers, guard.likely_under(f"{_slashed(folder)}/"))


def selector(call: Call) -> Callable[[Sequence[str], str], bool]:
    """Return the test of whether globs take in an absolute path, for use on many."""
    guards: dict[int, _Guard] = {}

    def covers(written: Sequence[str], path: str) -> bool:
        if (key := hash(tuple(written))) not in guards:
            guards[key] = _Guard(written, call.roots, call)
        return guards[key].covers(path)

    return covers


def from_roots(path: str, bases: Sequence[str]) -> list[str]:
    """Spell an absolute path from each of the bases that holds it, both as written and past any symlink."""
    return [name for form in _forms(path, spellings(path)) for name in _from_bases(form, _with_real(bases))]


class _Guard:
    """A trigger's globs, set at the folders where they start."""

    def __init__(
        self, written: Sequence[str], bases: Sequence[str], call: Call, *, anywhere: bool = False
    ) -> None:
        self._within, self._memo, self._anywhere = call.within, call.memo, anywhere
        self._spellings = call.spellings_of
        self._bases = list(dict.fromkeys(spelt for base in bases for spelt in self._spellings(base)))
        self._written = [glob for glob in written if not glob.lstrip("!").startswith("~/")]
        self._relative = Globs(self._written)
        absolute = [glob for glob in map(_with_home, written) if _is_absolute(glob.removeprefix("!"))]
        self._absolute = Globs(absolute)
        # In a project under /var, `/var` is the project's own folder of that name, not all of the project.
        tops = {f"/{_top(_slashed(base))}" for base in self._bases}
        self._absolute_inside = Globs(it for it in absolute if it.lstrip("!").rstrip("/*") not in tops)

    def covers(self, path: str) -> bool:
        if self._within and not any(holds(self._within, form) for form in self._spellings(path)):
            return False
        for form in _forms(path, self._spellings(path)):
            tries = [(self._relative, name) for name in _from_bases(form, self._bases)]
            tries.append((self._absolute_inside if tries else self._absolute, form.lstrip("/")))
            if self._anywhere:
                tries.append((self._relative, "/" + form.lstrip("/")))
            if any(it.includes(name) for it, name in tries):
                # `!cache/**` frees the folder itself too.
                ending = (
                    "/"
                    if (self._relative.excluded or self._absolute.excluded) and os.path.isdir(form)
                    else ""
                )
                if not any(it.excludes(name) or it.excludes(name + ending) for it, name in tries):
                    return True
        return False

    def overlaps(self, written: str) -> bool:
        """Whether a shell's wildcard, or all that is in a folder, takes in a guarded file."""
        folder = globs.fixed_folder(written)
        if written.endswith("/**") and (written == f"{folder}**" or os.path.isdir(written[:-3])):
            folder = written[:-2]
            if self.covers(written) or any(map(self.covers, self._named_under(folder))):
                return True
        elif "**" not in written.removesuffix("/**"):
            return self._expands_to_guarded(written)
        elif self.covers(written):
            return True
        return any(globs.matches(written, file) and self.covers(file) for file in self.likely_under(folder))

    def likely_under(self, folder: str) -> Iterator[str]:
        """Yield the files in a folder that may be guarded. Its path ends in `/`."""
        homes = {
            max(folder, home, key=len)
            for home in map(globs.fixed_folder, self._placed())
            if _are_nested(folder, home)
        }
        files = (file for home in homes for file in self._files_under(home))
        # Resolving a path is slow, so the names are tried first.
        marks = [globs.longest_literal(glob.rpartition("/")[2]) for glob in self._placed()]
        return (file for file in files if any(mark in file for mark in marks))

    def _files_under(self, top: str) -> list[str]:
        if (key := ("files", top)) not in self._memo:
            self._memo[key] = list(islice(files_under(top), _MOST_FILES))
        files: list[str] = self._memo[key]
        return files

    def _expands_to_guarded(self, written: str) -> bool:
        from glob import iglob

        reach = "/**" if written.endswith("/**") else ""
        hits = [_slashed(hit) for hit in islice(iglob(written.removesuffix(reach)), _MOST_FILES)]
        if self.covers(written) and not (hits and self._relative.excluded):
            return True
        folders = (hit + reach for hit in hits if reach and os.path.isdir(hit))
        return any(map(self.covers, hits)) or any(map(self.overlaps, folders))

    def _placed(self) -> list[str]:
        """List the included globs as absolute ones. `/etc` is not placed in a project that has no `etc`."""
        placed = [glob if os.path.isabs(glob) else f"/{glob}" for glob in self._absolute.included]
        for base in map(_slashed, self._bases):
            foreign = (it for it in self._written if it[0] == "/" and os.path.exists(f"/{_top(it)}"))
            absent = {it for it in foreign if not os.path.exists(f"{base}/{_top(it)}")}
            placed += [f"{base}/{glob}" for glob in Globs({*self._written} - absent).included]
        return placed

    def _named_under(self, folder: str) -> list[str]:
        """List the globs that spell out a place in the folder, whether or not it exists yet."""
        return [
            glob
            for glob in self._placed()
            if (home := globs.fixed_folder(glob)).startswith(folder)
            and (home != folder or glob == globs.literal_prefix(glob))
        ]


def _is_absolute(glob: str) -> bool:
    return glob.startswith("/") or os.path.isabs(glob)


def _top(path: str) -> str:
    return path.lstrip("/").partition("/")[0]


def _has_wildcard(path: str) -> bool:
    return not {*path}.isdisjoint("*?[")


def _are_nested(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def files_under(top: str) -> Iterator[str]:
    """Yield the shallowest first, so that a limit is not spent inside one `node_modules`."""
    queue = [top]
    for folder in queue:
        _, folders, files = next(os.walk(folder), ("", [], []))
        below = (os.path.join(folder, name) for name in folders if name != ".git")
        queue += (path for path in below if not os.path.islink(path))
        yield from (f"{_slashed(folder)}/{name}" for name in files)


def _with_home(glob: str) -> str:
    sign, tilde, rest = glob.partition("~/")
    return f"{sign}{_slashed(os.path.expanduser('~'))}/{rest}" if tilde and sign in ("", "!") else glob


def _forms(path: str, spelt: list[str]) -> list[str]:
    ending = "/" if path.endswith("/") else ""
    return [_slashed(form) + ending for form in spelt]


def _from_bases(form: str, bases: Sequence[str]) -> list[str]:
    prefixes = (f"{_slashed(base)}/" for base in bases)
    inside = (prefix for prefix in prefixes if os.path.normcase(form).startswith(os.path.normcase(prefix)))
    return [name for prefix in inside if (name := form[len(prefix) :])]


def _with_real(paths: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(spelt for path in paths for spelt in spellings(path)))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/").rstrip("/")
