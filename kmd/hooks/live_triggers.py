"""The triggers in force, and how often and when each has fired."""

from typing import Any

from kmd.config.settings import Config
from kmd.config.triggers import effective
from kmd.hooks.firings import activity


def live_triggers(config: Config, scopes: list[str | None]) -> list[dict[str, Any]]:
    """Each trigger once, with the scopes that it is live in. An empty name stands for no scope."""
    live: dict[int, dict[str, Any]] = {}
    for scope in scopes:
        for trigger in effective(config, scope)[0]:
            fired = activity(config.root, trigger.id)._asdict()
            live.setdefault(id(trigger.written), {**trigger.written, **fired, "scopes": []})["scopes"].append(
                scope or ""
            )
    return list(live.values())
