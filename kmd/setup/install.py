"""Work out every change that installing or uninstalling makes, then make them."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from kmd.edit.transaction import Change
from kmd.errors import KmdError
from kmd.harness.base import PLUGIN, SERVER, Installable
from kmd.harness.registry import installables
from kmd.setup.registrations import (
    has_right_codec,
    has_right_event,
    hook_calls,
    missed_by_matchers,
    server_calls,
)
from kmd.setup.settings import (
    Settings,
    SettingsError,
    as_json,
    at,
    parse,
    section,
    servers_key,
    with_table,
    without_table,
)
from kmd.setup.skills import skill_files
from kmd.system.files import content_of, write_if_unchanged

_LIST_VERSION = "v1"


class Refusal(NamedTuple):
    path: Path
    reason: str
    snippet: str


class Wiring:
    def __init__(self, harness: Installable, project: Path | None, removing: bool) -> None:
        """Plan the changes to a project's files, or with no project, to the user's own."""
        self.harness, self.project, self.removing = harness, project, removing
        self.rewrites: list[Change] = []
        self.refusals: list[Refusal] = []
        self.notes: list[str] = []
        hooks, server, skills = self.harness.paths(self.project)
        self._plan_settings(hooks, self._edit_hooks)
        self._plan_settings(server, self._edit_server)
        try:
            if self.removing and (other := self._harness_sharing(skills)):
                self.notes.append(f"kept the skills in {skills}, which {other.title} uses too")
                return
            for path, content in list(skill_files(skills, self.removing, self.notes)):
                self._add_change(path, content_of(path), content)
        except (SettingsError, OSError) as error:
            self.refusals.append(Refusal(skills, str(error), ""))

    def apply(self) -> None:
        for name, old, new in self.rewrites:
            # Settings are often a link into a repository of dotfiles, so a write follows it.
            path = Path(name if new is None else os.path.realpath(name))
            if not write_if_unchanged(path, old, new):
                raise KmdError(f"{name} changed meanwhile; run the command again")
            if new is None:
                self._remove_empty_parents(path)

    def _edit_hooks(self, settings: Settings, path: Path, removing: bool) -> None:
        (_remove_hooks if removing else _add_hooks)(settings, self.harness)
        if removing and (left := dict.fromkeys(call.name for call in hook_calls(settings.get("hooks")))):
            self.notes.append(f"kept your own kmd hooks in {path}: {', '.join(left)}")

    def _edit_server(self, settings: Settings, path: Path, removing: bool) -> None:
        key = servers_key(path)
        if not removing:
            # A server under any name counts, since its arguments may be all that names the vault.
            if not any(server_calls(section(settings, key, dict))):
                settings[key].setdefault(SERVER, self.harness.server)
        elif key in settings and section(settings, key, dict).get(SERVER) == self.harness.server:
            del settings[key][SERVER]
            _drop_if_empty(settings, key)
        servers = at(settings, key)
        if names := [call.name for call in server_calls(servers)]:
            own = [name for name in names if (name, servers[name]) != (SERVER, self.harness.server)]
            self.notes += [f'kept your own "{name}" server in {path}' for name in own]
        elif not removing:
            raise SettingsError(f'its "{SERVER}" server does not start kmd, and needs another name')

    def _harness_sharing(self, skills: Path) -> Installable | None:
        """Find another wired harness whose folder of skills is this one, through a symlink."""
        for other in installables().values():
            hooks, _, theirs = other.paths(self.project)
            is_shared = other.name != self.harness.name and theirs.resolve() == skills.resolve()
            if is_shared and any(hook_calls(parse(hooks, content_of(hooks)).get("hooks"))):
                return other
        return None

    def _plan_settings(self, path: Path, edit: Callable[[Settings, Path, bool], None]) -> None:
        try:
            before = parse(path, old := content_of(path))
            edit(after := deepcopy(before), path, self.removing)
            if after != before:
                self._add_change(path, old, self._written(path, old, after))
        except (SettingsError, OSError) as error:
            ours: Settings = {}
            edit(ours, path, False)
            snippet = self._table(path) if path.suffix == ".toml" else as_json(ours).decode()
            self.refusals.append(Refusal(path, str(error), snippet))

    def _written(self, path: Path, old: bytes | None, settings: Settings) -> bytes | None:
        if path.suffix != ".toml":
            return as_json(settings, old) if settings or path.is_symlink() else None
        new = (without_table if self.removing else with_table)(old, self._table(path))
        with suppress(SettingsError):
            if parse(path, new) in (settings, {servers_key(path): {}} | settings):
                return new if new or path.is_symlink() else None
        raise SettingsError("its layout and comments could not be kept")

    def _table(self, path: Path) -> str:
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in self.harness.server.items())
        return f"[{servers_key(path)}.{SERVER}]\n{lines}"

    def _add_change(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        if old == new:
            return
        if self.project and not Path(os.path.realpath(path)).is_relative_to(self.project):
            raise SettingsError("a symlink leads out of the project")
        self.rewrites.append(Change(str(path), old, new))

    def _remove_empty_parents(self, path: Path) -> None:
        with suppress(OSError):
            for folder in path.parents:
                if folder in (self.project, Path.home()):
                    break
                folder.rmdir()


def _add_hooks(settings: Settings, harness: Installable) -> None:
    """Add a hook for each event that has no working one yet, the user's or ours."""
    if harness.lists_hooks:
        settings.setdefault("version", _LIST_VERSION)
    present = hook_calls(settings.get("hooks"))
    working = [it for it in present if has_right_event(harness, it) and has_right_codec(harness, it)]
    for trigger in harness.events:
        calls = [call for call in working if call.name == trigger]
        if not calls or missed_by_matchers(harness, trigger, calls):
            section(*_holder(settings, harness, trigger), list).append(_entry(harness, trigger))


def _remove_hooks(settings: Settings, harness: Installable) -> None:
    """Remove our entries. One is ours only if it is just what we would write."""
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
