"""Read a harness's JSON or TOML settings, and write them back in the style that they had."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from kmd.errors import KmdError
from kmd.setup.json_editor import rewritten

Settings = dict[str, Any]


class SettingsError(KmdError):
    """The file cannot be changed without risk to what it holds."""


def parse(path: Path, content: bytes | None) -> Settings:
    try:
        text = (content or b"").decode("utf-8-sig")
        if path.suffix == ".toml":
            return tomllib.loads(text)
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        form = "TOML" if path.suffix == ".toml" else "JSON without comments"
        raise SettingsError(f"it is not {form}, in UTF-8 ({error})") from None
    if not isinstance(settings, dict):
        raise SettingsError("it is not a JSON object")
    return settings


def at(value: Any, *keys: str) -> Settings:
    """Return the map under the keys, or an empty one, whatever shape the file has."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def section(holder: Settings, key: str, shape: type) -> Any:
    """Return the list or map under a key, made if it is absent."""
    if not isinstance(holder.setdefault(key, shape()), shape):
        raise SettingsError(f'"{key}" is not a {"list" if shape is list else "map"}')
    return holder[key]


def servers_key(path: Path) -> str:
    return "mcp_servers" if path.suffix == ".toml" else "mcpServers"


def as_json(settings: Settings, like: bytes | None = None) -> bytes:
    old = (like or b"").decode()
    return rewritten(old, settings, _newline(old)).encode()


def toml_table(name: str, values: Settings) -> str:
    return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


def with_table(content: bytes | None, table: str) -> bytes:
    old = (content or b"").decode()
    return (old + (f"\n{table}" if old else table).replace("\n", _newline(old))).encode()


def without_table(content: bytes | None, table: str) -> bytes:
    old = (content or b"").decode()
    lines = r"\r?\n".join(map(re.escape, table.splitlines()))
    # The line break before the table is ours only if the table still ends the file or follows a gap.
    return re.sub(rf"(\r?\n)?{lines}\r?\n\Z|{lines}\r?\n", "", old, count=1).encode()


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _without_repeats(pairs: list[tuple[str, Any]]) -> Settings:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique
