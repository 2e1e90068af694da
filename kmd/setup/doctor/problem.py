"""Something that is wrong, and what to do about it."""

from typing import NamedTuple


class Problem(NamedTuple):
    message: str
    remedy: str
