"""Work out every change that installing or uninstalling makes, then make them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from kmd.errors import KmdError
from kmd.harness.base import SERVER, Installable
from kmd.harness.registry import installables
from kmd.setup.json_editor import has_comments
from kmd.setup.registrations import (
    has_right_codec,
    has_right_event,
    hook_calls,
    missed_by_matchers,
    server_calls,
    settings_of,
)
from kmd.setup.settings import Settings, SettingsError, at, is_blank, parse, rewritten, section
from kmd.setup.skills import script_file, skill_files
from kmd.system.files import content_of, kmd_home, write_atomically, write_if_unchanged

HOOKS, THE_SERVER, SKILLS = PARTS = ("hooks", "the server", "skills")
Edit = Callable[[Settings, Installable], None]


class Refusal(NamedTuple):
    path: Path
    reason: str
    snippet: str


class Rewrite(NamedTuple):
    old: bytes | None
    new: bytes | None


class Wiring:
    def __init__(
        self, harnesses: Sequence[Installable], project: Path | None, removing: bool, skills: bool = True
    ) -> None:
        """Plan the changes to a project's files, or with no project, to the user's own."""
        self.harnesses, self.project, self.removing = harnesses, project, removing
        self.rewrites: dict[Path, Rewrite] = {}
        self.changed: list[tuple[str, Path]] = []  # each of `PARTS` that changes, and its place
        self.refusals: list[Refusal] = []
        self.notes: list[str] = []
        planned = set()
        for harness in harnesses:
            for part, path in zip(PARTS, harness.paths(project), strict=True):
                if (part, path.resolve()) not in planned and (skills or part != SKILLS):
                    planned.add((part, path.resolve()))
                    self._plan(harness, part, path)

    def apply(self) -> None:
        for name, (old, new) in self.rewrites.items():
            # Settings are often a link into a repository of dotfiles, so a write follows it.
            path = name if new is None else name.resolve()
            if not write_if_unchanged(path, old, new):
                raise KmdError(f"{name} changed meanwhile; run the command again")
            if self.removing:
                _blank_copy(name).unlink(missing_ok=True)
            elif old is not None and name.suffix not in (".md", ".js") and is_blank(parse(name, old)):
                _blank_copy(name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(_blank_copy(name), old)
            if new is None:
                self._remove_empty_parents(path)

    def _plan(self, harness: Installable, part: str, path: Path) -> None:
        before = dict(self.rewrites)
        if self.removing and (other := self._harness_sharing(part, path)):
            self.notes.append(f"kept {part} in {path}, which {other.title} uses too")
        elif part == SKILLS:
            with self._refusing(path, ""):
                for file, content in list(skill_files(path, self.removing, self.notes)):
                    self._rewrite(file, content)
        elif part == THE_SERVER:
            self._plan_settings(harness, path, _add_server, _remove_server, self._note_servers)
        elif harness.script:
            with self._refusing(path, ""):
                self._rewrite(path, script_file(path, harness.script, self.removing))
        else:
            self._plan_settings(harness, path, _add_hooks, _remove_hooks, self._note_hooks)
        if self.rewrites != before:
            self.changed.append((part, path))

    def _plan_settings(
        self, harness: Installable, path: Path, add: Edit, remove: Edit, note: Callable[..., None]
    ) -> None:
        ours: Settings = {}
        add(ours, harness)
        with self._refusing(path, rewritten(path, None, ours).decode()):
            # One file may hold both hooks and servers.
            content = self.rewrites[path].new if path in self.rewrites else content_of(path)
            before = parse(path, content)
            (remove if self.removing else add)(after := deepcopy(before), harness)
            note(after, harness, path)
            if after != before:
                self._rewrite(path, _unless_empty(path, rewritten(path, content, after)))

    def _note_hooks(self, settings: Settings, harness: Installable, path: Path) -> None:
        if self.removing and (left := dict.fromkeys(call.name for call in hook_calls(settings.get("hooks")))):
            self.notes.append(f"kept your own kmd hooks in {path}: {', '.join(left)}")

    def _note_servers(self, settings: Settings, harness: Installable, path: Path) -> None:
        servers = at(settings, harness.servers_key)
        for name in (call.name for call in server_calls(servers)):
            if (name, servers[name]) != (SERVER, harness.server):
                self.notes.append(f'kept your own "{name}" server in {path}')

    def _harness_sharing(self, part: str, path: Path) -> Installable | None:
        """Find a harness that stays wired, and that has this part in the same place."""
        for other in installables().values():
            places = other.paths(self.project)
            stays = all(other.name != it.name for it in self.harnesses)
            if stays and path.exists() and places[PARTS.index(part)].resolve() == path.resolve():
                with suppress(SettingsError, OSError):
                    if any(hook_calls(settings_of(other, places[0], content_of(places[0])).get("hooks"))):
                        return other
        return None

    @contextmanager
    def _refusing(self, path: Path, snippet: str) -> Iterator[None]:
        try:
            yield
        except (SettingsError, OSError) as error:
            self.refusals.append(Refusal(path, str(error), snippet))

    def _rewrite(self, path: Path, new: bytes | None) -> None:
        if (old := content_of(path)) == new:
            return
        if self.project and not path.resolve().is_relative_to(self.project):
            raise SettingsError("a symlink leads out of the project")
        self.rewrites[path] = Rewrite(old, new)

    def _remove_empty_parents(self, path: Path) -> None:
        with suppress(OSError):
            for folder in path.parents:
                if folder in (self.project, Path.home()):
                    break
                folder.rmdir()


def _blank_copy(path: Path) -> Path:
    """Locate the copy of a file that held no settings before kmd's, and so must outlive them."""
    return Path(kmd_home(), "state", "blank", sha256(os.fsencode(path)).hexdigest()[:16])


def _unless_empty(path: Path, content: bytes) -> bytes | None:
    """Return the content, or once nothing is left in it, the file as it was before kmd came."""
    has_text = content.strip() if path.suffix == ".toml" else has_comments(content.decode())
    if has_text or parse(path, content):
        return content
    blank = content_of(_blank_copy(path))
    return content if blank is None and path.is_symlink() else blank


def _add_server(settings: Settings, harness: Installable) -> None:
    servers = section(settings, harness.servers_key, dict)
    # A server under any name counts, since its arguments may be all that names the vault.
    if not any(server_calls(servers)):
        if SERVER in servers:
            raise SettingsError(f'its "{SERVER}" server does not start kmd, and needs another name')
        servers[SERVER] = harness.server
    for key, value in harness.beside_server.items():
        settings.setdefault(key, value)


def _remove_server(settings: Settings, harness: Installable) -> None:
    if at(settings, harness.servers_key, SERVER) == harness.server:
        del settings[harness.servers_key][SERVER]
        _drop_if_empty(settings, harness.servers_key)
    for key, value in harness.beside_server.items():
        if settings.get(key) == value:
            del settings[key]


def _add_hooks(settings: Settings, harness: Installable) -> None:
    """Guard the hooks that lack it, and add one for each event that has no working one."""
    for key, value in harness.hooks_header.items():
        settings.setdefault(key, value)
    _guard(
        settings.get("hooks"),
        {harness.bare_command(it): harness.command(it) for it in harness.events.values()},
    )
    present = hook_calls(settings.get("hooks"))
    working = [it for it in present if has_right_event(harness, it) and has_right_codec(harness, it)]
    for trigger, event in harness.events.items():
        calls = [call for call in working if call.name == trigger]
        if not calls or missed_by_matchers(harness, trigger, calls):
            entry = harness.entry(trigger, harness.command(event))
            section(*_holder(settings, harness, trigger), list).append(entry)


def _guard(hooks: Any, guarded: dict[str, str]) -> None:
    if isinstance(hooks, dict) and str(hooks.get("command")) in guarded:
        hooks["command"] = guarded[hooks["command"]]
    elif isinstance(hooks, dict | list):
        for item in hooks.values() if isinstance(hooks, dict) else hooks:
            _guard(item, guarded)


def _remove_hooks(settings: Settings, harness: Installable) -> None:
    """Remove our entries. One is ours only if it is just what we would write, guarded or not."""
    if not settings.get("hooks"):
        return
    for trigger, event in harness.events.items():
        holder, key = _holder(settings, harness, trigger)
        for command in (harness.command(event), harness.bare_command(event)):
            if key in holder and (entry := harness.entry(trigger, command)) in section(holder, key, list):
                holder[key].remove(entry)
                _drop_if_empty(holder, key)
    _drop_if_empty(settings, "hooks")
    if settings == harness.hooks_header:
        settings.clear()


def _holder(settings: Settings, harness: Installable, trigger: str) -> tuple[Settings, str]:
    return (settings, "hooks") if harness.lists_hooks else (section(settings, "hooks", dict), trigger)


def _drop_if_empty(holder: Settings, key: str) -> None:
    if not holder.get(key):
        holder.pop(key, None)
