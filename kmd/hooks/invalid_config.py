"""What the hooks do and say when the configuration is at fault. Nobody reads their stderr."""

import os
from contextlib import suppress

from kmd.config.locate import NoVaultError, vacant_project
from kmd.config.reading import ConfigError
from kmd.config.scope import hook_scope
from kmd.config.settings import CONFIG_FILE
from kmd.config.state import project_kmd_folder
from kmd.config.triggers import ALL_SCOPES, read_trigger_file, scopes_with_triggers
from kmd.errors import KmdError
from kmd.harness.event import SESSION_START, STOP
from kmd.harness.reply import Reply
from kmd.hooks.request import Request
from kmd.system.paths import openable, path_from, real
from kmd.text.terminal import printable

_ONLY_PRINT = ("cat", "echo", "printf", "cd")


def gates_are_off(request: Request, error: KmdError) -> Reply:
    """Answer an event for which there is no config at all."""
    request.warn(str(error))
    reply = Reply()
    if isinstance(error, NoVaultError):
        if request.event.name == SESSION_START:
            _tell(request, reply, _deleted(request, None))
    elif request.event.name == SESSION_START or _is_news(request):
        _tell(request, reply, [f"kmd's gates and reminders are off until this is fixed: {error}"])
    return reply


def report_last_valid(request: Request, reply: Reply) -> None:
    """Add that `vault.yaml` is invalid: at the start of a session, and once for each state of the file."""
    request.warn(str(request.config_error))
    if _is_news(request) or request.event.name == SESSION_START:
        holding = f"kmd keeps to the last valid gates and reminders until {CONFIG_FILE} is fixed"
        _tell(request, reply, [f"{holding}: {request.config_error}"])


def report_idle_gates(request: Request, reply: Reply) -> None:
    """Add the reasons why some gates of a valid config are off."""
    config, reasons = request.config, _deleted(request, request.root)
    if not request.config_error:
        hook_scope(config, request.options.scope, None, lambda problem: reasons.append(f"kmd: {problem}."))
    for name in dict.fromkeys(scopes_with_triggers(config)):
        if name not in config.scopes and name != request.scope:
            remedy = f"write `{ALL_SCOPES}:` for every scope, or name one of: {', '.join(config.scopes)}"
            file = openable(request.root, CONFIG_FILE, request.cwd)
            reasons.append(f"kmd's triggers under `{name}:` in {file} are off, as it is no scope; {remedy}.")
    try:
        if request.options.triggers:
            read_trigger_file(request.options.triggers, request.root)
    except ConfigError as error:
        reasons.append(f"kmd's triggers from --triggers are off: {error}")
    _tell(request, reply, reasons)


def fixes_config(request: Request) -> bool:
    """Whether the call does nothing but read or change `vault.yaml`, which no gate may then stop."""
    call, config = request.call, real(os.path.join(request.root, CONFIG_FILE))
    if call.line is None:
        return set(map(real, call.files)) == {config}
    from kmd.shell.reads import read_by
    from kmd.shell.writes import written_by

    touched = [{real(path) for path in (*written_by(it), *read_by(it))} for it in call.commands]
    harmless = (
        paths == {config} or (not paths and command.program in _ONLY_PRINT)
        for command, paths in zip(call.commands, touched, strict=True)
    )
    return {config} in touched and all(harmless)


def _deleted(request: Request, root: str | None) -> list[str]:
    """Name a project that has a `.kmd` folder but no vault, unless the folder is that of the vault in use."""
    markers = (vacant_project(folder) for folder in request.folders if not request.options.root)
    return [
        f"kmd's gates for {os.path.dirname(marker)} are off: it has a .kmd folder, but no "
        f"vault/{CONFIG_FILE}. Restore that file, or remove the folder."
        for marker in dict.fromkeys(markers)
        if marker and marker != (root and project_kmd_folder(root))
    ]


def _is_news(request: Request) -> bool:
    """Whether the session has yet to hear of this state of `vault.yaml`, and can at this event."""
    try:
        status = os.stat(os.path.join(request.root, CONFIG_FILE))
    except (OSError, KmdError):
        return False
    key = f"config@{status.st_ctime_ns}-{status.st_mtime_ns}"  # on Windows `st_ctime` is when it was made
    return request.event.name != STOP and request.session.claim(key, lasting=True)


def _tell(request: Request, reply: Reply, problems: list[str]) -> None:
    place: dict[str, object] = {"path": CONFIG_FILE, "file": None, "line": 1}
    with suppress(KmdError):  # there may be no vault
        place["file"] = path_from(real(request.cwd), request.root, CONFIG_FILE)
    for problem in map(printable, problems):
        finding = place | {"rule": "config", "severity": "error", "message": problem}
        reply.report = {"findings": [*(reply.report or {}).get("findings", ()), finding], "synced": False}
        reply.context.append(problem)
        reply.notices.append(problem)
