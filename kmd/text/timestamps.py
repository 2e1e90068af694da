"""Read and write timestamps: an ISO date, with or without a time. No offset means UTC."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_SHAPE = r"(?a)\d{4}-\d\d-\d\d(?:[Tt ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[Zz]|[+-]\d\d(?::?\d\d)?)?)?"
DAY = 86_400
_UNITS = {"h": DAY // 24, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}


@lru_cache(maxsize=128)
def instant(text: str) -> float | None:
    """Parse a timestamp into seconds since the epoch, or None if invalid. A bare date is its 00:00 UTC."""
    if not re.fullmatch(_SHAPE, text):
        return None
    try:
        moment = datetime.fromisoformat(text[:11].upper() + text[11:].upper().replace(" ", ""))
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def span(text: str) -> int | None:
    """Parse a duration such as `36h`, `7d`, `2w` or `1y` into seconds."""
    found = re.fullmatch(r"([0-9]{1,6}) ?([hdwy])", text.strip().lower())
    return int(found[1]) * _UNITS[found[2]] if found else None


def is_bare_date(text: str) -> bool:
    return len(text) == len("YYYY-MM-DD")


def stamp(seconds: float) -> str:
    """Format seconds since the epoch as kmd writes a timestamp."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
