"""The triggers in force in a scope, and when each last fired."""

from typing import Any

from kmd.config.settings import Config
from kmd.hooks.activity import activity
from kmd.hooks.composition import effective
from kmd.text.timestamps import stamp


def live_triggers(config: Config, scope: str | None) -> list[dict[str, Any]]:
    rows = []
    for trigger in effective(config, scope)[0]:
        times, last = activity(config.root, trigger["id"])
        fired = {"times": times, "last_fired": stamp(last) if last else None}
        rows.append({key: trigger[key] for key in ("id", "on", "enforce")} | fired)
    return rows
