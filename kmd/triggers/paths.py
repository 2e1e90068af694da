"""Holds the paths of a call against a trigger's globs."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from kmd.system.paths import real
from kmd.text import globs
from kmd.triggers.call import Call

_MOST_FILES = 20_000  # looked at for one wildcard or folder


def names_any(call: Call, wanted: Sequence[str]) -> bool:
    """`files`: a path counts as absolute, from the project's root and from `cwd`."""
    names = [name for path in call.files for name in spellings(path, [*call.roots, call.cwd], absolute=True)]
    return _any_match([_tidy(glob) for glob in wanted], names)


def writes_any(call: Call, wanted: Sequence[str]) -> bool:
    """`writes`: a path counts from the project's root, and as absolute for a glob that is."""
    tidied = [each for glob in wanted for each in globs.alternatives(_tidy(glob))]
    outside = [glob for glob in tidied if os.path.isabs(glob)]
    inside = [glob for glob in tidied if glob not in outside]

    def is_guarded(path: str) -> bool:
        return _any_match(inside, spellings(path, call.roots)) or (
            bool(outside) and _any_match(outside, spellings(path, [], absolute=True))
        )

    if any(map(is_guarded, call.written)):
        return True
    wildcards = [path for path in call.written if call.line and not {*path}.isdisjoint("*?[")]
    if not wildcards:
        return False
    homes = outside + [f"{_slashed(root)}/{glob}" for root in _with_real(call.roots) for glob in inside]
    return any(_overlaps(path, home) for path in wildcards for home in homes)


def spellings(path: str, bases: Sequence[str], *, absolute: bool = False) -> list[str]:
    """An absolute path as seen from each of the bases that holds it, both as written and past any symlink."""
    forms = [_slashed(form) for form in _with_real([path])]
    if path.endswith("/"):
        forms = [f"{form}/" for form in forms]
    found = list(forms) if absolute else []
    for base in _with_real(bases):
        prefix = f"{_slashed(base)}/"
        inside = (form for form in forms if os.path.normcase(form).startswith(os.path.normcase(prefix)))
        found += [form[len(prefix) :] for form in inside]
    return [name for name in dict.fromkeys(found) if name]


def _overlaps(written: str, guarded: str) -> bool:
    """Whether a shell's wildcard, or all that is in a folder, takes in a guarded file."""
    folder, home = _fixed_folder(written), _fixed_folder(guarded)
    if written == f"{folder}**":
        is_one_file = guarded == globs.literal_prefix(guarded)
        if home.startswith(folder) and (home != folder or is_one_file):
            return True
    elif "**" not in written.removesuffix("/**"):
        from glob import iglob

        reach = "/**" if written.endswith("/**") else ""
        hits = [_slashed(hit) for hit in islice(iglob(written.removesuffix(reach)), _MOST_FILES)]
        folders = [hit for hit in hits if reach and os.path.isdir(hit) and {*hit}.isdisjoint("*?[")]
        return _any_match([guarded], hits) or any(_overlaps(hit + reach, guarded) for hit in folders)
    if not (home.startswith(folder) or folder.startswith(home)):
        return False
    files = islice(_files_under(max(folder, home, key=len)), _MOST_FILES)
    return any(globs.matches(guarded, file) and globs.matches(written, file) for file in files)


def _fixed_folder(glob: str) -> str:
    return globs.literal_prefix(glob).rpartition("/")[0] + "/"


def _files_under(top: str) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (f"{_slashed(folder)}/{name}" for name in files)


def _any_match(wanted: Sequence[str], names: list[str]) -> bool:
    return any(globs.matches(glob, name) for glob in wanted for name in names)


def _tidy(glob: str) -> str:
    """`./dist/` and `~/.ssh/**` mean what they seem to."""
    glob = _slashed(os.path.expanduser("~")) + glob[1:] if glob.startswith("~/") else glob.removeprefix("./")
    return f"{glob}**" if glob.endswith("/") else glob


def _with_real(paths: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*paths, *map(real, paths)]))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/").rstrip("/")
