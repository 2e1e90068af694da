"""Find out why an agent does not prime, search or obey gates."""

from typing import NamedTuple


class Diagnosis(NamedTuple):
    """Something that is wrong, and what to do about it."""

    message: str
    remedy: str
