"""How often, and when last, each trigger has fired on this machine.

A firing appends one byte to the trigger's file, so the file's size and time are the whole record, and
parallel hooks need no lock.
"""

import os
from binascii import crc32

from kmd.config.settings import Config
from kmd.config.state import is_vault, state_folder
from kmd.config.triggers import effective
from kmd.hooks.session import file_name
from kmd.lean_typing import Any, NamedTuple
from kmd.system.checkout import in_main_checkout
from kmd.system.files import make_folder
from kmd.triggers.trigger import Trigger


class Activity(NamedTuple):
    times: int
    last: float | None  # seconds since the epoch


def activity(root: str, trigger: Trigger) -> Activity:
    try:
        status = os.lstat(_path(root, trigger))
    except OSError:
        return Activity(0, None)
    return Activity(status.st_size, status.st_mtime)


def record_firing(root: str, trigger: Trigger) -> None:
    path = _path(root, trigger)
    make_folder(os.path.dirname(path))
    descriptor = os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0), 0o666)
    try:
        os.write(descriptor, b".")
    finally:
        os.close(descriptor)


def _path(root: str, trigger: Trigger) -> str:
    """Locate a trigger's count, which the worktrees of a repository share."""
    if (main := in_main_checkout(root)) and is_vault(main):
        root = main
    return os.path.join(
        state_folder(root), "fired", f"{crc32(os.fsencode(root)):08x}", file_name(trigger.name)
    )


def live_triggers(config: Config, scopes: list[str | None]) -> list[dict[str, Any]]:
    """List each trigger once, with its firings and the scopes where it applies. "" stands for no scope."""
    live: dict[int, dict[str, Any]] = {}
    for scope in scopes:
        for trigger in effective(config, scope)[0]:
            fired = activity(config.root, trigger)._asdict() | {"description": trigger.description}
            live.setdefault(id(trigger.written), {**trigger.written, **fired, "scopes": []})["scopes"].append(
                scope or ""
            )
    return list(live.values())
