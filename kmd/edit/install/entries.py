"""kmd's entries in a harness's settings. An entry is ours only if it is just what we would write."""

from kmd.edit.install.harnesses import PLUGIN, SERVER, Harness
from kmd.edit.install.settings import Settings, section

_LIST_VERSION = "v1"


def add_hooks(settings: Settings, harness: Harness) -> None:
    if harness.lists_hooks:
        settings.setdefault("version", _LIST_VERSION)
    for trigger in harness.events:
        entries = section(*_holder(settings, harness, trigger), list)
        if (entry := _entry(harness, trigger)) not in entries:
            entries.append(entry)


def remove_hooks(settings: Settings, harness: Harness) -> None:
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


def add_server(settings: Settings, key: str, harness: Harness) -> None:
    """A server of the same name stays: its arguments may be all that names the user's vault."""
    section(settings, key, dict).setdefault(SERVER, harness.server)


def remove_server(settings: Settings, key: str, harness: Harness) -> None:
    if key in settings and section(settings, key, dict).get(SERVER) == harness.server:
        del settings[key][SERVER]
        _drop_if_empty(settings, key)


def _holder(settings: Settings, harness: Harness, trigger: str) -> tuple[Settings, str]:
    return (settings, "hooks") if harness.lists_hooks else (section(settings, "hooks", dict), trigger)


def _entry(harness: Harness, trigger: str) -> Settings:
    event = harness.events[trigger]
    action = {"type": "command", "command": harness.command(event)}
    if harness.lists_hooks:
        return {"name": f"{PLUGIN}-{event}", "trigger": trigger, "action": action}
    return {"hooks": [action]}


def _drop_if_empty(holder: Settings, key: str) -> None:
    if not holder.get(key):
        holder.pop(key, None)
