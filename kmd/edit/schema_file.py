"""Keep `vault.schema.json`, which editors read, level with this version of kmd."""

from pathlib import Path

from kmd.config.settings import Config
from kmd.config.starter import SCHEMA_FILE, starter_schema
from kmd.system.files import write_atomically


def refresh_schema(config: Config) -> bool:
    """Whether it had to be written. A checkout's line endings do not count as a difference."""
    file, schema = Path(config.root, SCHEMA_FILE), starter_schema()
    if file.is_file() and not file.is_symlink() and file.read_bytes().splitlines() == schema.splitlines():
        return False
    write_atomically(file, schema)
    return True
