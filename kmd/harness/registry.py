"""The list of harnesses. To add one, write its module beside this, and name its class here."""

from kmd.errors import UsageError
from kmd.harness.base import Harness, Installable

HARNESSES = {
    "claude": "claude.Claude",
    "codex": "codex.Codex",
    "kiro": "kiro.Kiro",
    "kiro-ide": "kiro.KiroIde",
    "neutral": "base.Harness",
}


def load(name: str | None) -> Harness:
    """Import a harness, since a hook has time only for its own. An unknown one is the neutral one."""
    module, _, title = HARNESSES.get(name or "", HARNESSES["neutral"]).partition(".")
    harness: Harness = getattr(__import__(f"kmd.harness.{module}", fromlist=[title]), title)()
    return harness


def installables() -> dict[str, Installable]:
    return {name: harness for name in HARNESSES if isinstance(harness := load(name), Installable)}


def installable(name: str) -> Installable:
    if harness := installables().get(name.lower()):
        return harness
    raise UsageError(f'unknown harness "{name}"; use one of {", ".join(installables())}')
