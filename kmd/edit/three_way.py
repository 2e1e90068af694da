"""Make a planned edit on a text that someone has changed since."""

from difflib import SequenceMatcher

_Hunk = tuple[int, int, list[bytes]]


def carried_over(before: bytes, after: bytes, current: bytes) -> bytes | None:
    """None if both edits touch one line."""
    base, ours, theirs = (content.splitlines(keepends=True) for content in (before, after, current))
    mine, others = _hunks(base, ours), _hunks(base, theirs)
    limit = len(base)
    for start, end, lines in sorted(mine + [hunk for hunk in others if hunk not in mine], reverse=True):
        if end > limit:
            return None
        base[start:end], limit = lines, start
    return b"".join(base)


def _hunks(base: list[bytes], edited: list[bytes]) -> list[_Hunk]:
    steps = SequenceMatcher(None, base, edited).get_opcodes()
    return [(start, end, edited[first:last]) for tag, start, end, first, last in steps if tag != "equal"]
