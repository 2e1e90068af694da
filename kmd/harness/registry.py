"""The list of harnesses. To add one, write its module beside this, and name its class here.

Of those that recognise an event, the first counts.
"""

from kmd.errors import UsageError
from kmd.harness.base import Harness, Installable, Payload

HARNESSES = {
    "claude": "claude.Claude",
    "codex": "codex.Codex",
    "gemini": "gemini.Gemini",
    "qwen": "qwen.Qwen",
    "copilot": "copilot.Copilot",
    "opencode": "opencode.OpenCode",
    "cursor": "cursor.Cursor",
    "vscode": "vscode.VsCode",
    "kiro": "kiro.Kiro",
    "kiro-ide": "kiro.KiroIde",
    "neutral": "base.Harness",
}


def load(name: str | None) -> Harness:
    """Import a harness, since a hook has time only for its own. An unknown one is the neutral one."""
    module, _, title = HARNESSES.get(name or "", HARNESSES["neutral"]).partition(".")
    harness: Harness = getattr(__import__(f"kmd.harness.{module}", fromlist=[title]), title)()
    return harness


def sender(name: str | None, payload: Payload) -> Harness:
    """Return the harness that sent an event, which may not be the one that its registration names."""
    named = load(name)
    if not named.shares_hooks:
        return named
    others = (it for it in map(load, HARNESSES) if it.runs_others_hooks or not named.runs_others_hooks)
    return next((it for it in others if it.recognises(payload)), named)


def installables() -> dict[str, Installable]:
    return {name: harness for name in HARNESSES if isinstance(harness := load(name), Installable)}


def installable(name: str) -> Installable:
    if harness := installables().get(name.lower()):
        return harness
    raise UsageError(f'unknown harness "{name}"; use one of {", ".join(installables())}')
