"""Which harnesses call kmd here, and whether they will obey it. Nothing that a config names is run."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kmd.doctor.problem import Problem
from kmd.edit.files import content_of
from kmd.edit.install.harnesses import PLUGIN, SERVER, Harness
from kmd.edit.install.settings import Settings, Unfit, parse, servers_key

_HOOK = re.compile(r"""\bkmd\b[^\s"']*["']?\s+hook\s+(\S+)""")
_CODEC = re.compile(r"""--harness[= ]+["']?([\w-]+)""")
_DEFAULT_ROOT = re.compile(r"""--default-root[= ]+(?:"([^"]+)"|'([^']+)'|([^\s"']+))""")

Hook = tuple[Path, str, str]  # its file, the harness's event, and the command


def registration(harness: Harness, project: Path, problems: list[Problem]) -> dict[str, Any]:
    files = dict(_settings(harness, project, problems))
    hooks = [(path, *hook) for path, settings in files.items() for hook in _hooks(settings.get("hooks"))]
    servers = [path for path, settings in files.items() if _has_server(path, settings, project)]
    plugin = _has_plugin(harness, files)
    wired = bool(plugin or hooks or servers)
    install = f"run `kmd install {harness.name}`"
    if wired and not plugin:
        if missing := [it for it in harness.events if it not in {trigger for _, trigger, _ in hooks}]:
            problems.append(Problem(f"{harness.title} does not call kmd on {', '.join(missing)}", install))
        if not servers:
            remedy = f'{install}, after renaming any other server called "{SERVER}"'
            problems.append(Problem(f"{harness.title} does not start kmd's MCP server", remedy))
    for path, trigger, command in hooks:
        problems += _faults(harness, path, trigger, command)
    if wired:
        problems += _switched_off(harness, files)
    if harness.needs_trust and (plugin or hooks) and not _is_trusted(files, plugin, hooks):
        problems.append(Problem(f"{harness.title} has not been told to trust kmd's hooks", harness.next_step))
    return {
        "wired": wired,
        "plugin": plugin,
        "hooks": sorted({str(path) for path, _, _ in hooks}),
        "server": list(map(str, servers)),
        "default_root": next(_default_roots(files, plugin, hooks), None),
    }


def _default_roots(files: dict[Path, Settings], plugin: bool, hooks: list[Hook]) -> Iterator[str]:
    """The vaults that the plugin's option and the hooks' arguments fall back on."""
    for settings in reversed(files.values()) if plugin else ():
        if root := _at(settings, "pluginConfigs", f"{PLUGIN}@kmd", "options").get("vault_path"):
            yield str(root)
    for _, _, command in hooks:
        if found := _DEFAULT_ROOT.search(command):
            yield os.path.expandvars(found[1] or found[2] or found[3])


def _settings(harness: Harness, project: Path, problems: list[Problem]) -> Iterator[tuple[Path, Settings]]:
    """The user's files first, since a project's override them."""
    paths = [
        harness.path(place, level)
        for level in (None, project)
        for place in (harness.places(level).hooks, harness.places(level).server, *harness.other_hooks)
    ]
    for path in dict.fromkeys(found for it in paths for found in sorted(it.parent.glob(it.name))):
        try:
            yield path, parse(path, content_of(path))
        except (Unfit, OSError) as error:
            problems.append(Problem(f"cannot read {path}: {error}", "mend that file"))


def _at(value: Any, *keys: str) -> Settings:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _hooks(value: Any, trigger: str = "") -> Iterator[tuple[str, str]]:
    """Each kmd command with the harness's event, whether hooks are grouped by event or listed."""
    if isinstance(value, list):
        for item in value:
            yield from _hooks(item, trigger)
    elif isinstance(value, dict) and "command" in value:
        arguments = value["args"] if isinstance(value.get("args"), list) else []
        if _HOOK.search(command := " ".join(map(str, [value["command"], *arguments]))):
            yield trigger, command
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _hooks(item, trigger or str(value.get("trigger", key)))


def _faults(harness: Harness, path: Path, trigger: str, command: str) -> Iterator[Problem]:
    if not (event := harness.events.get(trigger)):
        return
    codec = _CODEC.search(command)
    remedy = f"make the command `{harness.command(event)}`, keeping its other arguments"
    if event not in _HOOK.findall(command):
        yield Problem(f"the {trigger} hook in {path} answers another event", remedy)
    elif event == "pretool" and (not codec or codec[1] not in harness.obeys):
        lack = f"lacks --harness {harness.name}, so {harness.title} ignores its denials"
        yield Problem(f"the pretool hook in {path} {lack}", remedy)


def _has_server(path: Path, settings: Settings, project: Path) -> bool:
    key = servers_key(path)
    servers = _at(settings, key) | _at(settings, "projects", str(project), key)
    return any(
        re.search(r'\bkmd\b.*"mcp"', json.dumps([server.get("command"), server.get("args")], default=str))
        for server in servers.values()
        if isinstance(server, dict) and not server.get("disabled") and server.get("enabled", True)
    )


def _has_plugin(harness: Harness, files: dict[Path, Settings]) -> bool:
    states = {name: it for file in files.values() for name, it in _at(file, harness.plugins_key).items()}
    return any(
        name.startswith(f"{PLUGIN}@") and (state.get("enabled", True) if isinstance(state, dict) else state)
        for name, state in states.items()
    )


def _switched_off(harness: Harness, files: dict[Path, Settings]) -> Iterator[Problem]:
    switches = [(path, it["disableAllHooks"]) for path, it in files.items() if "disableAllHooks" in it]
    if switches and switches[-1][1]:
        yield Problem(f"{harness.title} runs no hooks", f"remove disableAllHooks from {switches[-1][0]}")


def _is_trusted(files: dict[Path, Settings], plugin: bool, hooks: list[Hook]) -> bool:
    """Codex records trust under the hook's source. Whether its hash is still current, only Codex knows."""
    sources = (*(str(path) for path, _, _ in hooks), *[f"{PLUGIN}@"] * plugin)
    return any(
        key.startswith(sources) and "trusted_hash" in _at(state) and _at(state).get("enabled", True)
        for settings in files.values()
        for key, state in _at(settings, "hooks", "state").items()
    )
