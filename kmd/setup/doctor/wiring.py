"""What would keep a wired harness from calling kmd, or from obeying it."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kmd.harness.base import PLUGIN, SERVER
from kmd.setup.doctor import Diagnosis
from kmd.setup.registrations import (
    THE_PLUGIN,
    Registered,
    Registration,
    has_right_codec,
    has_right_event,
    is_optional,
    missed_by_matchers,
)
from kmd.setup.settings import at


def wiring_problems(found: Registration, vault: str | None, folder: str) -> Iterator[Diagnosis]:
    for path, error in found.unreadable.items():
        if found.is_wired or _mentions_kmd(path):
            yield Diagnosis(f"cannot read {path}: {error}", "fix that file")
    if not found.is_wired:
        return
    for check in (_missing, _wrong_command, _narrow, _missing_programs, _switched_off, _untrusted):
        yield from check(found)
    yield from _unguarded(found)
    yield from _in_subfolder(found, folder)
    if vault:
        yield from _wrong_vault(found, vault, folder)


def _mentions_kmd(path: Path) -> bool:
    with suppress(OSError):
        return bool(re.search(f"kmd|{PLUGIN}".encode(), path.read_bytes()))
    return True


def _by_trigger(found: Registration) -> dict[str, list[Registered]]:
    return {name: [it for it in found.hooks if it.call.name == name] for name in found.harness.events}


def _missing(found: Registration) -> Iterator[Diagnosis]:
    title, install = found.harness.title, f"run `kmd install {found.harness.name}`"
    unwired = (trigger for trigger, hooks in _by_trigger(found).items() if not hooks)
    if missing := [trigger for trigger in unwired if not is_optional(trigger)]:
        yield Diagnosis(f"{title} does not call kmd on {', '.join(missing)}", install)
    if not found.servers:
        remedy = (
            f'{install}; if there is a "{SERVER}" server already, enable it, or rename it if it is another'
        )
        yield Diagnosis(f"{title} does not start kmd's MCP server", remedy)


def _wrong_command(found: Registration) -> Iterator[Diagnosis]:
    harness = found.harness
    for source, call in found.hooks:
        if not (event := harness.events.get(call.name)):
            continue
        remedy = f"make the command `{harness.command(event)}`, keeping its other arguments"
        if not has_right_event(harness, call):
            yield Diagnosis(f"the {call.name} hook in {source} answers another event", remedy)
        elif not has_right_codec(harness, call):
            lack = f"lacks --harness {harness.name}, so {harness.title} ignores its denials"
            yield Diagnosis(f"the pretool hook in {source} {lack}", remedy)


def _unguarded(found: Registration) -> Iterator[Diagnosis]:
    """Report the commands that 1.0.0 wrote, in the file that a team commits."""
    harness = found.harness
    text = json.dumps(found.files.get(path := harness.paths(found.project)[0]))
    if any(json.dumps(harness.bare_command(event)) in text for event in harness.events.values()):
        message = f"the hooks in {path} fail for a teammate without kmd, and some agents then deny every call"
        yield Diagnosis(message, f"run `kmd install {harness.name}` again")


def _in_subfolder(found: Registration, folder: str) -> Iterator[Diagnosis]:
    harness = found.harness
    if not harness.reads_parents and found.hooks and not Registration(harness, Path(folder).resolve()).hooks:
        remedy = f"start it in {found.project}, or run `kmd install {harness.name} --user`"
        yield Diagnosis(f"{harness.title} loads no hooks when it is started in this subfolder", remedy)


def _narrow(found: Registration) -> Iterator[Diagnosis]:
    for trigger, hooks in _by_trigger(found).items():
        if hooks and (missed := missed_by_matchers(found.harness, trigger, [it.call for it in hooks])):
            message = f"the {trigger} hook in {hooks[0].source} is too narrow: it misses {', '.join(missed)}"
            yield Diagnosis(message, "remove its `matcher`, and any `if` or `async`")


def _missing_programs(found: Registration) -> Iterator[Diagnosis]:
    """Report absolute paths that are no program. A bare name may be on a PATH that only the harness has."""
    for source, program in dict.fromkeys((it.source, it.call.program) for it in found.hooks + found.servers):
        path = os.path.expanduser(program)
        if os.path.isabs(path) and "$" not in path and not shutil.which(path):
            yield Diagnosis(f"{source} calls {program}, which is not a program", "call plain `kmd` instead")


def _switched_off(found: Registration) -> Iterator[Diagnosis]:
    if not found.harness.hooks_off:
        return
    name, off = found.harness.hooks_off
    *tables, key = name.split(".")
    values = [(path, at(it, *tables)[key]) for path, it in found.files.items() if key in at(it, *tables)]
    if values and values[-1][1] is off:
        yield Diagnosis(f"{found.harness.title} runs no hooks", f"remove {name} from {values[-1][0]}")


def _untrusted(found: Registration) -> Iterator[Diagnosis]:
    """Report hooks that Codex has no record of trusting. Whether a hash is current, only Codex knows."""
    trusted = [
        key.replace("_", "").lower()
        for settings in found.files.values()
        for key, state in at(settings, "hooks", "state").items()
        if "trusted_hash" in at(state) and at(state).get("enabled", True)
    ]

    def is_trusted(hook: Registered) -> bool:
        source = f"{PLUGIN}@" if hook.source == THE_PLUGIN else hook.source.replace("_", "").lower()
        return any(key.startswith(source) and f":{hook.call.name.lower()}:" in key for key in trusted)

    by_trigger = _by_trigger(found)
    lacking = [name for name, hooks in by_trigger.items() if hooks and not any(map(is_trusted, hooks))]
    if found.harness.needs_trust and lacking:
        message = f"{found.harness.title} has not been told to trust kmd on {', '.join(lacking)}"
        yield Diagnosis(message, found.harness.next_step)


def _wrong_vault(found: Registration, vault: str, folder: str) -> Iterator[Diagnosis]:
    def reaches(entry: Registered) -> bool:
        return bool((location := found.vault_of(entry.call, folder)) and location.root == vault)

    parts = _by_trigger(found) | {"its server": found.servers}
    if wrong := [part for part, entries in parts.items() if entries and not any(map(reaches, entries))]:
        message = f"{found.harness.title} does not use the vault {vault} for {', '.join(wrong)}"
        remedy = (
            "have each entry name the same vault; or name none, and run `kmd config set default_vault <path>`"
        )
        yield Diagnosis(message, remedy)
