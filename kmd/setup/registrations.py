"""How a harness's settings wire it to kmd, whoever wrote them. Nothing that they name is run."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from kmd.config.locate import Location, locate
from kmd.errors import KmdError
from kmd.harness.base import PLUGIN, SERVER, Installable
from kmd.harness.registry import installables
from kmd.hooks.command_line import parse_arguments
from kmd.setup.settings import Settings, SettingsError, at, parse
from kmd.system.checkout import checkout_root
from kmd.system.files import content_of

_KMD = re.compile(r"\bkmd\b", re.IGNORECASE)
_OPERATOR = re.compile(r"\d*[|&;<>]")
_ASSIGNMENT = re.compile(r"\w+=")
_CODEC = re.compile(r"--harness[= ](\S+)")
_STARTS = ("startup", "resume", "clear", "compact")
_NOTHING = "(?!)"
THE_PLUGIN = f"the {PLUGIN} plugin"


class Invocation(NamedTuple):
    name: str  # the harness's event, or the server's name
    program: str
    arguments: list[str]  # those after `kmd hook`, or from `mcp` on
    variables: dict[str, Any]
    matcher: str = ""


def hook_calls(hooks: Any, trigger: str = "", matcher: str = "") -> Iterator[Invocation]:
    """Yield the calls of `kmd hook` in a harness's hooks, whether grouped by event or listed."""
    if isinstance(hooks, list):
        for item in hooks:
            yield from hook_calls(item, trigger, matcher)
    elif isinstance(hooks, dict) and "command" in hooks:
        if call := _call(trigger, hooks, "hook"):
            # One with a condition, or run in the background, can be relied on for no call.
            matcher = _NOTHING if hooks.get("if") or hooks.get("async") else matcher
            yield call._replace(arguments=call.arguments[1:], matcher=matcher)
    elif isinstance(hooks, dict):
        matcher = str(hooks.get("matcher") or matcher)
        for key, item in hooks.items():
            yield from hook_calls(item, trigger or str(hooks.get("trigger", key)), matcher)


def settings_of(harness: Installable, path: Path, content: bytes | None) -> Settings:
    """Read one of a harness's files. Our script counts as the hooks that it stands in for."""
    if path.suffix != ".js":
        return parse(path, content)
    events = harness.events.items() if content else ()
    return {"hooks": {trigger: {"command": harness.command(event)} for trigger, event in events}}


def server_calls(servers: Settings) -> Iterator[Invocation]:
    for name in servers:
        if call := _call(name, at(servers, name), "mcp"):
            yield call


def has_right_event(harness: Installable, call: Invocation) -> bool:
    """Whether a hook passes kmd the event that it is registered for."""
    return harness.events.get(call.name) in call.arguments


def has_right_codec(harness: Installable, call: Invocation) -> bool:
    """Whether a pretool hook's `--harness` gives denials in a form that the harness acts on."""
    codec = _CODEC.search(" ".join(call.arguments))
    return harness.events.get(call.name) != "pretool" or bool(
        codec and codec[1] in (harness.name, *harness.accepts)
    )


def is_optional(trigger: str) -> bool:
    return trigger.lower() in ("subagentstart", "precompact")


def missed_by_matchers(harness: Installable, trigger: str, calls: Iterable[Invocation]) -> list[str]:
    """List the tools, or kinds of session start, that kmd needs and none of the matchers lets through."""
    needed = {
        "session-start": () if is_optional(trigger) else _STARTS,
        "pretool": (*harness.writers, *harness.others),
        "posttool": harness.writers,
    }.get(harness.events[trigger], ())
    matchers = [call.matcher for call in calls]
    return [
        names.partition("|")[0]
        for names in needed
        if not any(_matches(matcher, name) for matcher in matchers for name in names.split("|"))
    ]


def _matches(matcher: str, name: str) -> bool:
    if matcher in ("", "*"):
        return True
    if re.fullmatch(r"[\w|, -]+", matcher):
        return name in re.split(r"[|, ]+", matcher)
    try:
        return bool(re.search(matcher, name))
    except re.error:
        return False


def _call(name: str, entry: Settings, command: str) -> Invocation | None:
    program, arguments = entry.get("command"), entry.get("args")
    if isinstance(program, list) and program:
        program, *arguments = program
    line = str(program)
    words = [line, *map(str, arguments)] if isinstance(arguments, list) else _split(line)
    while command not in words:  # as under `sh -c`
        if not (inner := next((it for it in words if f" {command}" in it and it != line), None)):
            return None
        words = _split(line := inner)
    before, after = words[: words.index(command)], words[words.index(command) :]
    variables = dict(word.split("=", 1) for word in before if _ASSIGNMENT.match(word))
    launch = [word for word in before if not _ASSIGNMENT.match(word)]
    if not any(map(_KMD.search, launch)):
        return None
    after = list(takewhile(lambda word: not _OPERATOR.match(word), after))
    return Invocation(name, launch[0], after, at(entry, "env") | at(entry, "environment") | variables)


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line.replace(os.sep, "/"))
    except ValueError:  # no shell would run it either
        return []


class Registered(NamedTuple):
    """A call of kmd, and where it is registered."""

    source: str  # a file, or the plugin
    call: Invocation


class Registration:
    def __init__(self, harness: Installable, project: Path) -> None:
        self.harness, self.project = harness, project
        self.files: dict[Path, Settings] = {}  # the user's first, since a project's override them
        self.unreadable: dict[Path, str] = {}
        hook_files, server_files = [], []
        for level in dict.fromkeys((None, None if project == Path.home().resolve() else project)):
            hooks, server, _ = harness.paths(level)
            hook_files += self._read(hooks, *(harness.path(it, level) for it in harness.other_hooks))
            server_files += self._read(server)
        calls = ((path, call) for path in hook_files for call in hook_calls(self.files[path].get("hooks")))
        self.hooks = [Registered(str(path), call) for path, call in calls]
        self.servers = self._servers(server_files)
        self.has_plugin = self._has_plugin()
        if self.has_plugin:
            self._add_plugin()

    @property
    def is_wired(self) -> bool:
        """Whether it calls kmd. A shared server counts for those with hooks, or else for the first."""
        if self.hooks or not self.servers:
            return bool(self.hooks)
        others = [Registration(harness, self.project) for harness in installables().values()]
        theirs = {it.source for other in others if other.hooks for it in other.servers}
        first = next(other for other in others if self.servers[0] in other.servers)
        return first.harness.name == self.harness.name and any(it.source not in theirs for it in self.servers)

    def summary(self) -> dict[str, Any]:
        parts = self.hooks, self.servers
        hooks, server = (sorted({it.source for it in part} - {THE_PLUGIN}) for part in parts)
        return {"wired": self.is_wired, "plugin": self.has_plugin, "hooks": hooks, "server": server}

    def vault(self, folder: str) -> Location | None:
        """Return the vault of the first call that finds one."""
        for source, call in self.hooks + self.servers:
            if location := self.vault_of(call, folder):
                if location.source in ("positional", "--default-root"):
                    return location._replace(source=f"{location.source} in {source}")
                return location
        return None

    def vault_of(self, call: Invocation, folder: str) -> Location | None:
        """Return the vault that a call would work on, were the agent started in the folder."""
        options = parse_arguments(call.arguments)[1]
        project = self._path(call.variables.get("KMD_PROJECT_DIR")) or folder
        fallback = self._path(options.default_root) or self._path(call.variables.get("WIKI_VAULT"))
        with suppress(KmdError):
            return locate(self._path(options.root), project, fallback)
        return None

    def _path(self, written: object) -> str | None:
        """Expand a path from the settings. None if it is empty, or only the harness's shell could."""
        text = str(written or "")
        for variable in ("$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}"):
            text = text.replace(variable, ".")
        path = os.path.join(self.project, os.path.expanduser(text := os.path.expandvars(text)))
        return path if text and ("$" not in text or os.path.exists(path)) else None

    def _read(self, *globs: Path) -> list[Path]:
        paths = dict.fromkeys(path for it in globs for path in sorted(it.parent.glob(it.name)))
        for path in paths:
            try:
                self.files[path] = settings_of(self.harness, path, content_of(path))
            except (SettingsError, OSError) as error:
                self.unreadable[path] = str(error)
        return [path for path in paths if path in self.files]

    def _servers(self, paths: list[Path]) -> list[Registered]:
        """List kmd's enabled servers. Of those that share a name, the harness starts only the most local."""
        key = self.harness.servers_key
        tables = [(path, at(self.files[path], key)) for path in paths]
        tables += [(it, at(self.files[it], "projects", str(self.project), key)) for it in paths]
        chosen = {name: (path, at(table, name)) for path, table in tables for name in table}
        declined = [it.get("disabledMcpjsonServers") for it in self.files.values()]
        return [
            Registered(str(path), call)
            for name, (path, server) in chosen.items()
            if _is_on(server) and not any(isinstance(names, list) and name in names for names in declined)
            for call in server_calls({name: server})
        ]

    def _has_plugin(self) -> bool:
        key = self.harness.plugins_key
        states = {name: it for file in self.files.values() for name, it in at(file, key).items()}
        return any(name.startswith(f"{PLUGIN}@") and _is_on(state) for name, state in states.items())

    def _add_plugin(self) -> None:
        options: Settings = {}
        for settings in self.files.values():
            options |= at(settings, "pluginConfigs", f"{PLUGIN}@kmd", "options")
        flags = [f"--harness={self.harness.name}", f"--default-root={options.get('vault_path') or ''}"]
        for trigger, event in self.harness.events.items():
            self.hooks.append(Registered(THE_PLUGIN, Invocation(trigger, "kmd", [event, *flags], {})))
        self.servers.append(Registered(THE_PLUGIN, Invocation(SERVER, "kmd", ["mcp", *flags], {})))


def _is_on(state: object) -> bool:
    if isinstance(state, dict):
        return bool(state.get("enabled", True) and not state.get("disabled"))
    return bool(state)


def is_in_use(harness: Installable, project: Path) -> bool:
    """Whether the project or this machine shows a sign of the harness."""
    signs = (harness.path(sign, level) for sign in harness.signs for level in (project, None))
    return any(map(os.path.exists, signs)) or bool(shutil.which(harness.program))


def project_root(folder: str) -> Path:
    """Return the folder whose settings a harness that is started in this one reads."""
    folder = os.path.realpath(folder)
    return Path(checkout_root(folder) or folder)
