"""The one meaning of "glob", for `writes`, `files`, `applies_to`, `library` and `when`.

A glob matches a whole path, case-sensitively. `**/` is zero or more folders, any other `**` is anything,
`*`, `?` and `[a-z]` stay within a name, and `{a,b}` is either. Brackets also match themselves, for folders
such as `app/[slug]`. A glob that names a folder takes in all that is under it, and `!` takes files out again.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

_WILDCARD = re.compile(r"(\*\*/|\*\*+|\*|\?|\[[^\]/]{1,200}\])")
_MOST_ALTERNATIVES = 1024


class Globs:
    """A list of globs as a user wrote it. Paths are given from the folder where the globs start."""

    def __init__(self, written: Iterable[str], *, skips_hidden: bool = False) -> None:
        """With `skips_hidden`, a name that starts with a dot needs a glob that spells the dot out."""
        self.included: list[str] = []
        self.excluded: list[str] = []
        self._skips_hidden = skips_hidden
        for glob in written:
            (self.excluded if glob[:1] == "!" else self.included).extend(normalised(glob.removeprefix("!")))

    def __bool__(self) -> bool:
        return bool(self.included)

    def __contains__(self, path: str) -> bool:
        return self.includes(path) and not self.excludes(path)

    @property
    def lines(self) -> list[str]:
        """The globs in their normal form, from which an equal `Globs` can be made."""
        included = (f"./{glob}" if glob[0] == "!" else glob for glob in self.included)
        return list(dict.fromkeys([*included, *(f"!{glob}" for glob in self.excluded)]))

    def among(self, paths: Sequence[str]) -> list[str]:
        """Return those of some sorted paths that it takes in, much more quickly than `in` on each."""
        return sorted(path for path in set(self._likely(paths)) if path in self)

    def any_among(self, paths: Sequence[str]) -> bool:
        """Whether it takes in one of some sorted paths."""
        return any(path in self for path in self._likely(paths))

    def _likely(self, paths: Sequence[str]) -> Iterator[str]:
        from bisect import bisect_left

        for glob in self.included:
            prefix, needle = literal_prefix(glob), longest_literal(glob)
            near = paths[bisect_left(paths, prefix) : bisect_left(paths, f"{prefix}\U0010ffff")]
            yield from (path for path in near if needle in path)

    def includes(self, path: str) -> bool:
        return any(covers(glob, path) and self._may_enter(glob, path) for glob in self._near(path))

    def excludes(self, path: str) -> bool:
        return any(covers(glob, path) for glob in self.excluded)

    def reaches(self, folder: str) -> bool:
        """Whether a match can lie under a folder, which is empty or ends in `/`."""
        return folder in self._plain_folders or any(self._reaching(folder))

    def selector(self, folder: str) -> Callable[[str], bool]:
        """Return a quicker `in` for the Markdown files directly in a folder."""
        reaching = list(self._reaching(folder))
        excluded = [glob for glob in self.excluded if _reaches(glob, folder)]
        takes_all = any(_takes_all_markdown(glob, folder) for glob in reaching)

        def selects(path: str) -> bool:
            if path[len(folder)] == ".":
                return path in self
            is_included = (takes_all and path.endswith(".md")) or path in self._plain
            is_included = is_included or any(covers(glob, path) for glob in reaching)
            return is_included and not (excluded and any(covers(glob, path) for glob in excluded))

        return selects

    def specificity(self, path: str) -> int | None:
        """Return how much the best glob spells out, its start counting twice. None for no match."""
        hits = [] if self.excludes(path) else [glob for glob in self.included if covers(glob, path)]
        return max((len(literal_prefix(glob) + glob.replace("*", "")) for glob in hits), default=None)

    # An adopted vault can list thousands of pages by name, so globs without a wildcard are looked up.
    @cached_property
    def _plain(self) -> set[str]:
        return {glob for glob in self.included if literal_prefix(glob) == glob}

    @cached_property
    def _wild(self) -> list[str]:
        return [glob for glob in self.included if glob not in self._plain]

    @cached_property
    def _plain_folders(self) -> set[str]:
        return (
            {"", *(f"{folder}/" for glob in self._plain for folder in _folders_of(glob))} if self else set()
        )

    def _near(self, path: str) -> list[str]:
        return [*(place for place in (*_folders_of(path), path) if place in self._plain), *self._wild]

    def _reaching(self, folder: str) -> Iterator[str]:
        return (
            glob for glob in self._near(folder) if _reaches(glob, folder) and self._may_enter(glob, folder)
        )

    def _may_enter(self, glob: str, path: str) -> bool:
        """No wildcard stands for `..`, nor for a hidden name where those are skipped."""
        if path.count("../") > glob.count("../") and path.startswith("../"):
            return False
        if not self._skips_hidden or "/." not in f"/{path}":
            return True
        dotted = [part for part in glob.split("/") if part[:1] == "."]
        return all(any(matches(part, name) for part in dotted) for name in path.split("/") if name[:1] == ".")


@lru_cache(maxsize=4096)
def normalised(glob: str) -> tuple[str, ...]:
    """Write a glob's braces out, and drop `./` and a leading `/`. A closing `/` becomes `/**`."""
    found = []
    for each in alternatives(glob.replace("\\", "/")):
        parts: list[str] = []
        for part in each.split("/"):
            if part == ".." and parts and parts[-1] != ".." and literal_prefix(parts[-1]) == parts[-1]:
                parts.pop()
            elif part not in ("", "."):
                parts.append(part)
        if each:
            found.append("/".join([*parts, "**"] if each[-1] == "/" or parts[-1:] in ([], [".."]) else parts))
    return tuple(found)


def alternatives(glob: str) -> list[str]:
    """Write the glob's braces out."""
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < _MOST_ALTERNATIVES:
        pattern = pending.pop()
        if group := "{" in pattern and re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            before, after = pattern[: group.start()], pattern[group.end() :]
            pending += [before + choice + after for choice in reversed(group[1].split(","))]
        else:
            done.append(pattern)
    return list(dict.fromkeys(done))


def literal(path: str) -> str:
    """Write a glob for one path. There are no escapes, so `?` stands for each special character."""
    return re.sub("^[!~]|[*{}\\\\\ud800-\udfff]", "?", path)


def covers(glob: str, path: str) -> bool:
    """Whether a normalised glob matches the path, or names a folder that holds it."""
    return matches(glob, path) or (_may_name_folder(glob) and matches(f"{glob}/**", path))


def matches(glob: str, path: str) -> bool:
    """Whether a glob without braces matches the whole path.

    Tracking every position that the glob can have reached keeps `*a*a*a*a*b` polynomial, where a
    backtracking regex is not, and spares a hook the cost of compiling one.
    """
    pieces = _pieces(glob)
    if not (path.startswith(pieces[0]) and path.endswith(pieces[-1])):
        return False
    reached = [len(pieces[0])]
    for wildcard, text in zip(pieces[1::2], pieces[2::2], strict=True):
        reached = [
            start + len(text) for start in _after(wildcard, path, reached) if path.startswith(text, start)
        ]
        if not reached:
            return False
    return reached[-1] == len(path)


def literal_prefix(glob: str) -> str:
    """Return what every match of a normalised glob starts with."""
    return _pieces(glob)[0]


def longest_literal(glob: str) -> str:
    """Return text that every match of a normalised glob holds."""
    return max(_pieces(glob)[::2], key=len)


def fixed_part(glob: str) -> str:
    """Return the file or folder that a glob spells out."""
    return glob if literal_prefix(glob) == glob else fixed_folder(glob)


def fixed_folder(glob: str) -> str:
    """Return the deepest folder that holds every match. It is empty, or ends in `/`."""
    prefix = literal_prefix(glob)
    return prefix[: prefix.rfind("/") + 1]


@lru_cache(maxsize=4096)
def _pieces(glob: str) -> list[str]:
    """Split a glob so that literal text and wildcards alternate."""
    return _WILDCARD.split(glob)


def _may_name_folder(glob: str) -> bool:
    """`src/*` stays within one level, as `*` stays within a name."""
    name = glob.rpartition("/")[2]
    return "*" not in name and "?" not in name


def _folders_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def _reaches(glob: str, folder: str) -> bool:
    parts, depth = glob.split("/"), folder.count("/")
    head = "/".join(parts[:depth])
    if "**" in head:
        return matches(head[: head.index("**") + 2], folder[:-1])
    if depth < len(parts):
        return matches(head, folder[:-1])
    return _may_name_folder(glob) and matches(f"{glob}/**", folder)


def _takes_all_markdown(glob: str, folder: str) -> bool:
    if glob.endswith(("**/*.md", "/**")) or glob == "**":
        return matches(glob.removesuffix("/*.md"), folder)
    return _may_name_folder(glob) and matches(f"{glob}/**", folder)


def _after(wildcard: str, path: str, starts: list[int]) -> list[int]:
    """List where the wildcard can end, in order, given where it can start."""
    if wildcard == "?":
        return [start + 1 for start in starts if path[start : start + 1] not in ("", "/")]
    if wildcard[0] == "[":
        as_class = (end for end in _after("?", path, starts) if _in_class(wildcard, path[end - 1]))
        as_written = (start + len(wildcard) for start in starts if path.startswith(wildcard, start))
        return sorted({*as_class, *as_written})
    if wildcard == "**/":
        folders = (end + 1 for end in range(starts[0], len(path)) if path[end] == "/")
        return sorted({*starts, *folders})
    if wildcard != "*":
        return list(range(starts[0], len(path) + 1))
    ends: list[int] = []
    for start in starts:
        if not ends or start > ends[-1]:
            slash = path.find("/", start)
            ends += range(start, (len(path) if slash < 0 else slash) + 1)
    return ends


def _in_class(brackets: str, character: str) -> bool:
    is_negated = brackets[1] in "!^"
    members = re.findall(r"(?s)(.)(?:-(.))?", brackets[2:-1] if is_negated else brackets[1:-1])
    return any(first <= character <= (last or first) for first, last in members) != is_negated
