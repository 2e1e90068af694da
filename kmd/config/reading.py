"""Read a config file through a JSON copy of its checked values, which spares YAML and pydantic."""

import os
import stat
from collections.abc import Callable

from kmd.errors import KmdError
from kmd.lean_typing import Any
from kmd.system.cache import Cached

_MOST_BYTES = 1 << 20


class ConfigError(KmdError):
    """A config file is missing or invalid."""


def read_checked(path: str, state_folder: str, check: Callable[[str, str], Any]) -> Any:
    """Return a config file's values. `check(path, text)` gives them as JSON data, or raises ConfigError."""
    text, status = read_text(path)
    # The text makes the copy exact. The change time cannot be forged by a copy that a clone brings.
    entry, key = Cached(state_folder, "config", path), [status.st_ctime_ns, text]
    if not (stored := entry.read(key)):
        try:
            stored = [check(path, text), None]
        except ConfigError as error:  # hooks go on working while the file is invalid, so this is cached too
            stored = [None, str(error)]
        entry.write(stored, key)
    if stored[1]:
        raise ConfigError(stored[1])
    return stored[0]


def read_text(path: str) -> tuple[str, os.stat_result]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ConfigError(f"{path} is not a regular file")
        if status.st_size > _MOST_BYTES:
            raise ConfigError(f"{path} is over the limit of 1 MiB")
        with open(path, "rb") as file:
            content = file.read()
        return content.decode().removeprefix("\ufeff"), status
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}:{line}: the file is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
