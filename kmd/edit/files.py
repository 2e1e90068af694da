"""Write a file so that a crash leaves all of the old text or all of the new."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's permissions. Replaces a symlink rather than writing through it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".kmd-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_if_absent(path: Path, content: bytes) -> None:
    if not os.path.lexists(path):
        write_atomically(path, content)
