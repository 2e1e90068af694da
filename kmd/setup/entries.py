"""kmd's entries in a harness's settings. An entry is ours only if it is just what we would write."""

from kmd.harness.base import PLUGIN, SERVER, Installable
from kmd.setup.invocations import (
    has_right_codec,
    has_right_event,
    hook_calls,
    missed_by_matchers,
    server_calls,
)
from kmd.setup.settings import Settings, section

_LIST_VERSION = "v1"


def add_hooks(settings: Settings, harness: Installable) -> None:
    """Add a hook for each event that has no working one yet, the user's or ours."""
    if harness.lists_hooks:
        settings.setdefault("version", _LIST_VERSION)
    working = [
        it
        for it in hook_calls(settings.get("hooks"))
        if has_right_event(harness, it) and has_right_codec(harness, it)
    ]
    for trigger in harness.events:
        calls = [call for call in working if call.name == trigger]
        if not calls or missed_by_matchers(harness, trigger, calls):
            section(*_holder(settings, harness, trigger), list).append(_entry(harness, trigger))


def remove_hooks(settings: Settings, harness: Installable) -> None:
    if not settings.get("hooks"):
        return
    for trigger in harness.events:
        holder, key = _holder(settings, harness, trigger)
        if key in holder and (entry := _entry(harness, trigger)) in section(holder, key, list):
            holder[key].remove(entry)
            _drop_if_empty(holder, key)
    _drop_if_empty(settings, "hooks")
    if harness.lists_hooks and settings == {"version": _LIST_VERSION}:
        settings.clear()


def add_server(settings: Settings, key: str, harness: Installable) -> None:
    """Add kmd's server unless one exists under any name, whose arguments may be all that names the vault."""
    if not any(server_calls(servers := section(settings, key, dict))):
        servers.setdefault(SERVER, harness.server)


def remove_server(settings: Settings, key: str, harness: Installable) -> None:
    if key in settings and section(settings, key, dict).get(SERVER) == harness.server:
        del settings[key][SERVER]
        _drop_if_empty(settings, key)


def _holder(settings: Settings, harness: Installable, trigger: str) -> tuple[Settings, str]:
    return (settings, "hooks") if harness.lists_hooks else (section(settings, "hooks", dict), trigger)


def _entry(harness: Installable, trigger: str) -> Settings:
    event = harness.events[trigger]
    action = {"type": "command", "command": harness.command(event)}
    if harness.lists_hooks:
        return {"name": f"{PLUGIN}-{event}", "trigger": trigger, "action": action}
    return {"hooks": [action]}


def _drop_if_empty(holder: Settings, key: str) -> None:
    if not holder.get(key):
        holder.pop(key, None)
