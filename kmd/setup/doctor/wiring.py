"""What would keep a wired harness from calling kmd, or from obeying it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kmd.harness.table import PLUGIN, SERVER
from kmd.setup.doctor.problem import Problem
from kmd.setup.invocations import answers, is_obeyed, unheard
from kmd.setup.registrations import THE_PLUGIN, Entry, Registration
from kmd.setup.settings import at


def wiring_problems(found: Registration, vault: str | None, folder: str) -> Iterator[Problem]:
    for path, error in found.unreadable.items():
        if found.is_wired or _mentions_kmd(path):
            yield Problem(f"cannot read {path}: {error}", "mend that file")
    if not found.is_wired:
        return
    for check in (_missing, _miswritten, _narrow, _lost_programs, _switched_off, _untrusted):
        yield from check(found)
    if vault:
        yield from _astray(found, vault, folder)


def _mentions_kmd(path: Path) -> bool:
    with suppress(OSError):
        return bool(re.search(f"kmd|{PLUGIN}".encode(), path.read_bytes()))
    return True


def _by_trigger(found: Registration) -> dict[str, list[Entry]]:
    return {name: [it for it in found.hooks if it.call.name == name] for name in found.harness.events}


def _missing(found: Registration) -> Iterator[Problem]:
    title, install = found.harness.title, f"run `kmd install {found.harness.name}`"
    if missing := [trigger for trigger, hooks in _by_trigger(found).items() if not hooks]:
        yield Problem(f"{title} does not call kmd on {', '.join(missing)}", install)
    if not found.servers:
        remedy = (
            f'{install}; if there is a "{SERVER}" server already, enable it, or rename it if it is another'
        )
        yield Problem(f"{title} does not start kmd's MCP server", remedy)


def _miswritten(found: Registration) -> Iterator[Problem]:
    harness = found.harness
    for source, call in found.hooks:
        if not (event := harness.events.get(call.name)):
            continue
        remedy = f"make the command `{harness.command(event)}`, keeping its other arguments"
        if not answers(harness, call):
            yield Problem(f"the {call.name} hook in {source} answers another event", remedy)
        elif not is_obeyed(harness, call):
            lack = f"lacks --harness {harness.name}, so {harness.title} ignores its denials"
            yield Problem(f"the pretool hook in {source} {lack}", remedy)


def _narrow(found: Registration) -> Iterator[Problem]:
    for trigger, hooks in _by_trigger(found).items():
        if hooks and (missed := unheard(found.harness, trigger, [it.call for it in hooks])):
            message = f"the {trigger} hook in {hooks[0].source} is too narrow: it misses {', '.join(missed)}"
            yield Problem(message, "remove its `matcher`, and any `if` or `async`")


def _lost_programs(found: Registration) -> Iterator[Problem]:
    """A bare name may be the shell's own, or on a PATH that only the harness has."""
    for source, program in dict.fromkeys((it.source, it.call.program) for it in found.hooks + found.servers):
        path = os.path.expanduser(program)
        if os.path.isabs(path) and "$" not in path and not shutil.which(path):
            yield Problem(f"{source} calls {program}, which is not a program", "call plain `kmd` instead")


def _switched_off(found: Registration) -> Iterator[Problem]:
    if not found.harness.hooks_off:
        return
    name, off = found.harness.hooks_off
    *tables, key = name.split(".")
    values = [(path, at(it, *tables)[key]) for path, it in found.files.items() if key in at(it, *tables)]
    if values and values[-1][1] is off:
        yield Problem(f"{found.harness.title} runs no hooks", f"remove {name} from {values[-1][0]}")


def _untrusted(found: Registration) -> Iterator[Problem]:
    """Codex records trust by a hook's source and event. Whether the hash is current, only Codex knows."""
    trusted = [
        key.replace("_", "").lower()
        for settings in found.files.values()
        for key, state in at(settings, "hooks", "state").items()
        if "trusted_hash" in at(state) and at(state).get("enabled", True)
    ]

    def is_trusted(hook: Entry) -> bool:
        source = f"{PLUGIN}@" if hook.source == THE_PLUGIN else hook.source.replace("_", "").lower()
        return any(key.startswith(source) and f":{hook.call.name.lower()}:" in key for key in trusted)

    lacking = [
        name for name, hooks in _by_trigger(found).items() if hooks and not any(map(is_trusted, hooks))
    ]
    if found.harness.needs_trust and lacking:
        message = f"{found.harness.title} has not been told to trust kmd on {', '.join(lacking)}"
        yield Problem(message, found.harness.next_step)


def _astray(found: Registration, vault: str, folder: str) -> Iterator[Problem]:
    def reaches(entry: Entry) -> bool:
        return bool((location := found.vault_of(entry.call, folder)) and location.root == vault)

    parts = _by_trigger(found) | {"its server": found.servers}
    if astray := [part for part, entries in parts.items() if entries and not any(map(reaches, entries))]:
        message = f"{found.harness.title} does not use the vault {vault} for {', '.join(astray)}"
        remedy = (
            "have each entry name the same vault; or name none, and run `kmd config set default_vault <path>`"
        )
        yield Problem(message, remedy)
