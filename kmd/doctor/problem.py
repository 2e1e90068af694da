"""Something that is wrong, and what to do about it."""

from typing import NamedTuple

NO_VAULT_REMEDY = (
    "run `kmd init --local`, or for a vault that you have, `kmd config set default_vault <path>`"
)


class Problem(NamedTuple):
    message: str
    remedy: str
