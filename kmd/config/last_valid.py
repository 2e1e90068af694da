"""The last valid `vault.yaml`, whose gates hold while the file is invalid. It is state, not a cache."""

import json
import os
from binascii import crc32
from contextlib import suppress

from kmd.config.state import state_folder
from kmd.lean_typing import Any
from kmd.system.cache import sealed, unsealed
from kmd.system.files import replace_file


def keep(root: str, checked: object) -> None:
    """Store a vault's checked values and their lines. None records that no valid version is known."""
    with suppress(OSError):
        replace_file(_path(root), sealed(json.dumps([root, checked]).encode()))


def kept(root: str) -> Any:
    """Return what was last stored. Raises LookupError if nothing was."""
    if os.path.isfile(path := _path(root)) and os.path.realpath(path) == path:
        with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
            owner, checked = json.loads(unsealed(file.read()))
            if owner == root:
                return checked
    raise LookupError(root)


def _path(root: str) -> str:
    return os.path.join(state_folder(root), f"last-valid-{crc32(os.fsencode(root)):08x}.json")
