"""The one meaning of "glob".

A glob matches a whole path, case-sensitively. `**/` is zero or more folders, any other `**` is anything,
`*` and `?` stay within a segment, and `{a,b}` is either. All else is literal, and dot-files are not special.
"""

import re
from functools import lru_cache

_WILDCARD = re.compile(r"(\*\*/|\*\*+|\*|\?)")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 1024


def matches(glob: str, path: str) -> bool:
    return any(_matches(pieces, path) for pieces in _parsed(glob))


def alternatives(glob: str) -> list[str]:
    """The glob with its braces written out."""
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < _MOST_ALTERNATIVES:
        pattern = pending.pop()
        if group := _BRACES.search(pattern):
            before, after = pattern[: group.start()], pattern[group.end() :]
            pending += [before + choice + after for choice in reversed(group[1].split(","))]
        else:
            done.append(pattern)
    return list(dict.fromkeys(done))


def literal_prefix(glob: str) -> str:
    """What every match of a brace-free glob starts with."""
    return _WILDCARD.split(glob, maxsplit=1)[0]


def longest_literal(glob: str) -> str:
    """What every match of a brace-free glob holds."""
    return max(_WILDCARD.split(glob)[::2], key=len)


@lru_cache(maxsize=4096)
def _parsed(glob: str) -> list[list[str]]:
    return [_WILDCARD.split(pattern) for pattern in alternatives(glob)]


def _matches(pieces: list[str], path: str) -> bool:
    """Literals and wildcards alternate in `pieces`.

    Tracking every position that the glob can have reached keeps `*a*a*a*a*b` polynomial, where a
    backtracking regex is not, and spares a hook the cost of compiling one.
    """
    if not (path.startswith(pieces[0]) and path.endswith(pieces[-1])):
        return False
    reached = [len(pieces[0])]
    for wildcard, literal in zip(pieces[1::2], pieces[2::2], strict=True):
        starts = _after(wildcard, path, reached)
        reached = [start + len(literal) for start in starts if path.startswith(literal, start)]
        if not reached:
            return False
    return reached[-1] == len(path)


def _after(wildcard: str, path: str, starts: list[int]) -> list[int]:
    """Where the wildcard can end, in order, given where it can start."""
    if wildcard == "?":
        return [start + 1 for start in starts if path[start : start + 1] not in ("", "/")]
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
