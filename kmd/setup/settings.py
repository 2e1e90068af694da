"""Read a harness's JSON or TOML settings, and write them back in the style that they had."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kmd.errors import KmdError
from kmd.setup import json_editor

Settings = dict[str, Any]


class SettingsError(KmdError):
    """The file cannot be changed without risk to what it holds."""


def parse(path: Path, content: bytes | None) -> Settings:
    try:
        text = (content or b"").decode("utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else json_editor.loads(text)
    except (ValueError, RecursionError) as error:
        form = "TOML" if path.suffix == ".toml" else "JSON"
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


def rewritten(path: Path, content: bytes | None, settings: Settings) -> bytes:
    """Edit a file's content to hold the settings. All that did not change keeps its layout."""
    text = (content or b"").decode()
    if path.suffix != ".toml":
        return json_editor.edited(text, settings).encode()
    before = parse(path, content)
    for piece in _toml_pieces(difference(before, settings)):
        text = _without(text, piece)
    for piece in _toml_pieces(difference(settings, before)):
        text = _with(text, piece)
    try:
        if _filled(tomllib.loads(text.removeprefix("\N{BOM}"))) == _filled(settings):
            return text.encode()
    except ValueError:
        pass
    raise SettingsError("its layout and comments could not be kept")


def difference(one: Any, other: Any) -> Any:
    """Return the parts of one value that the other lacks, under their keys."""
    if isinstance(one, dict) and isinstance(other, dict):
        parts = {key: difference(it, other.get(key)) for key, it in one.items() if it != other.get(key)}
        return {key: part for key, part in parts.items() if part not in ({}, [])}
    if isinstance(one, list) and isinstance(other, list):
        ours, theirs = [it for it in one if it not in other], [it for it in other if it not in one]
        return [*filter(None, map(difference, ours, theirs)), *ours[len(theirs) :]]
    return one


def is_blank(value: Any) -> bool:
    """Whether settings hold nothing but empty maps and lists."""
    return value == [] or (isinstance(value, dict) and all(map(is_blank, value.values())))


def _filled(settings: Settings) -> Settings:
    return {key: value for key, value in settings.items() if value != {}}


def _toml_pieces(settings: Settings) -> Iterator[str]:
    """Write each key at the top as a line, and each map of maps as tables."""
    for key, value in settings.items():
        if not isinstance(value, dict):
            yield f"{key} = {json.dumps(value)}\n"
            continue
        for name, table in value.items():
            yield f"[{key}.{name}]\n" + "".join(_toml_pieces(table))


def _with(text: str, piece: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if piece.startswith("["):
        return text + (f"\n{piece}" if text else piece).replace("\n", newline)
    # After any table it would belong to that table. A first comment may name the schema, and stays first.
    return re.sub(r"\A\ufeff?(#.*\n)*", lambda top: top[0] + piece.replace("\n", newline), text)


def _without(text: str, piece: str) -> str:
    lines = r"\r?\n".join(map(re.escape, piece.splitlines())) + r"\r?\n"
    # The line break before a table is ours only if the table still ends the file.
    return re.sub(rf"(\r?\n)?{lines}\Z|{lines}" if piece.startswith("[") else lines, "", text, count=1)
