"""The triggers that `vault.yaml` declares, and which of them apply in a scope."""

import os
from collections.abc import Iterator, Sequence

from kmd.config.reading import read_checked
from kmd.config.settings import Config
from kmd.config.state import state_folder
from kmd.lean_typing import Any
from kmd.triggers.trigger import ALL_SCOPES as ALL_SCOPES
from kmd.triggers.trigger import Trigger

LISTS = ("triggers", "triggers_extra")
Place = tuple[str, str, int]  # the list's key, the scope, and the position


def declared(config: Config) -> Iterator[tuple[Place, Trigger]]:
    for key in LISTS:
        for scope, entries in config.values.get(key, {}).items():
            for position, entry in enumerate(entries):
                yield (key, scope, position), Trigger.read(entry, scope)


def effective(
    config: Config, scope: str | None, base: Sequence[Trigger] = ()
) -> tuple[list[Trigger], list[str]]:
    """Return the triggers in order, and the ids passed over as repeats. `base` is from `--triggers`."""
    own, extra = (config.values.get(key, {}) for key in LISTS)
    lists = ((own, scope), (extra, ALL_SCOPES), (extra, scope))
    listed = [
        Trigger.read(entry, name) for by_scope, name in lists if name for entry in by_scope.get(name, ())
    ]
    chosen: dict[str, Trigger] = {}
    repeats = []
    for trigger in (*(() if scope in own else base), *listed):
        if chosen.setdefault(trigger.id, trigger) is not trigger:
            repeats.append(trigger.id)
    return list(chosen.values()), repeats


def unshared(config: Config, triggers: Sequence[Trigger]) -> list[Trigger]:
    """Leave out the triggers that every scope has."""
    shared = [trigger.written for trigger in effective(config, None)[0]]
    return [trigger for trigger in triggers if trigger.written not in shared]


def when_globs(config: Config) -> list[str]:
    """List the globs of the files whose `updated` some trigger's `when` compares."""
    conditions = (trigger.written.get("when") for _, trigger in declared(config))
    written = (glob for when in conditions if isinstance(when, dict) for glob in when["fresh"] + when["than"])
    return [glob for glob in written if not glob.startswith("!")]


def read_trigger_file(path: str, root: str) -> list[Trigger]:
    entries = read_checked(os.path.abspath(os.path.expanduser(path)), state_folder(root), _check)
    return list(map(Trigger.read, entries))


def _check(path: str, text: str) -> Any:
    from kmd.config.checking import check_file
    from kmd.config.trigger_schema import TriggerList

    return check_file(path, text, TriggerList)[0]


def scopes_with_triggers(config: Config) -> list[str]:
    """List the names that have a list of triggers, whether or not each is a scope."""
    return [name for key in LISTS for name in config.values.get(key, {}) if name != ALL_SCOPES]
