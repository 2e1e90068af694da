"""The list of harnesses. To add one, write its module beside this, and name it here."""

from kmd.errors import UsageError
from kmd.harness.base import Harness, Installable
from kmd.harness.claude import Claude
from kmd.harness.codex import Codex
from kmd.harness.kiro import Kiro, KiroIde

HARNESSES = {harness.name: harness for harness in (Harness(), Claude(), Codex(), Kiro(), KiroIde())}
INSTALLABLE = {name: harness for name, harness in HARNESSES.items() if isinstance(harness, Installable)}


def installable(name: str) -> Installable:
    if name.lower() not in INSTALLABLE:
        raise UsageError(f'unknown harness "{name}"; use one of {", ".join(INSTALLABLE)}')
    return INSTALLABLE[name.lower()]
