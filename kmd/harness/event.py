"""What a harness tells a hook."""

import json

from kmd.errors import KmdError
from kmd.lean_typing import Any, NamedTuple
from kmd.system.cache import checksum

EVENTS = ("prompt", "pretool", "posttool", "stop", "session-start")
PROMPT, PRETOOL, POSTTOOL, STOP, SESSION_START = EVENTS
MOST_BYTES = 64 << 20

_REQUIRED = {PROMPT: "prompt", PRETOOL: "tool_name", POSTTOOL: "tool_name"}
_NOTIFICATIONS = ("<task-notification>", "<system_notification>", "<subagent_notification>")


class Event:
    def __init__(self, name: str, payload: dict[str, Any], fallback_session: str | None = None) -> None:
        if fallback_session and not isinstance(payload.get("session_id"), str):
            payload = payload | {"session_id": fallback_session}
        for key in ("session_id", _REQUIRED.get(name, "session_id")):
            if not isinstance(payload.get(key), str):
                raise KmdError(f'the event has no text under "{key}"')
        self.name = name
        self.payload = payload
        turn = self.text("prompt_id") or self.text("turn_id")
        self.id = turn if name == PROMPT else self.text("tool_use_id")
        # Harnesses also raise the prompt event for text of their own, or for none.
        prompt = self.text("prompt").lstrip()
        self.is_from_person = name == PROMPT and bool(prompt) and not prompt.startswith(_NOTIFICATIONS)

    def text(self, key: str) -> str:
        """Return a text field. One of the wrong type counts as absent."""
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    @property
    def has_failed(self) -> bool:
        """Whether the event says that a finished call failed. Codex's never do."""
        return self.text("hook_event_name") == "PostToolUseFailure" or self.payload.get("failed") is True

    @property
    def key(self) -> str | None:
        """A name that each delivery of this event shares, if the harness gives it an id."""
        content = self.payload.get("prompt" if self.name == PROMPT else "tool_input")
        return f"{self.id}-{checksum(content)}" if self.id else None


class Options(NamedTuple):
    """A registration's flags."""

    root: str | None = None
    default_root: str | None = None
    scope: str | None = None
    harness: str | None = None
    triggers: str | None = None
    dry_run: bool = False
    explain: bool = False
    defer_orientation: bool = False
    project: str | None = None  # where the session began, which the environment gives


def parse_payload(content: bytes) -> dict[str, Any]:
    if len(content) > MOST_BYTES:
        raise KmdError("the event is over the limit of 64 MiB")
    try:
        payload = json.loads(content.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise KmdError(f"stdin is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise KmdError("the event is not a JSON object")
    return payload
