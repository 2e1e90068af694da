"""Find out why an agent does not prime, search or obey gates."""

import os
from typing import NamedTuple

from kmd.config.locate import enclosing_vault


class Diagnosis(NamedTuple):
    """Something that is wrong, and what to do about it."""

    message: str
    remedy: str


def no_vault(folder: str) -> Diagnosis:
    remedy = "run `kmd init --local`, or for a vault that you have, `kmd config set default_vault <path>`"
    if unmarked := enclosing_vault(os.path.realpath(folder)):
        remedy = f"make a .kmd folder in {unmarked}, to use the vault there"
    return Diagnosis("no vault is in force here", remedy)
