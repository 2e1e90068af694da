"""Read a config file through a JSON copy of its checked values, which spares YAML and pydantic."""

import json
import os
import stat
from binascii import crc32
from collections.abc import Callable

from kmd.config.caches import build
from kmd.errors import KmdError
from kmd.lean_typing import Any
from kmd.system.files import replace_file

_MOST_BYTES = 1 << 20
_BUILD = build("config/schema.py", "config/trigger_schema.py", "config/checking.py", "text/yaml_reader.py")


class ConfigError(KmdError):
    """A config file is missing or invalid."""


def read_checked(path: str, state_folder: str, check: Callable[[str, str], Any]) -> Any:
    """`check(path, text)` gives the file's values as JSON data, or raises ConfigError."""
    text, status = read_text(path)
    # The text makes the copy exact. The inode and change time cannot be forged by a copy that a clone brings.
    key = [_BUILD, status.st_ino, status.st_ctime_ns, text]
    copy = os.path.join(state_folder, "cache", f"{crc32(os.fsencode(path)):08x}.json")
    try:
        if not os.path.islink(copy):
            with open(copy, "rb") as file:
                stored_key, values = json.loads(file.read())
            if stored_key == key:
                return values
    except (OSError, ValueError, TypeError, RecursionError):
        pass
    values = check(path, text)
    try:  # noqa: SIM105 (importing contextlib would cost every hook)
        replace_file(copy, json.dumps([key, values]).encode())
    except OSError:
        pass
    return values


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
