"""Read a harness's JSON or TOML settings, and write them back in the style that they had."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kmd.errors import KmdError

Settings = dict[str, Any]
_DECODER = json.JSONDecoder()
_LEAD = {"[": re.compile(r"(?:\s*,)?((\s*))"), "{": re.compile(r'(?:\s*,)?((\s*)("(?:[^"\\]|\\.)*")\s*:\s*)')}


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
    """Edit the JSON document `like` to hold the settings. All that did not change keeps its layout."""
    text = (like or b"").decode()
    body, newline = text.strip("\ufeff \t\r\n"), _newline(text)
    step = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    new = _Writer(step[0] if step else "  ", newline).write(body, settings, newline)
    return (text.replace(body, new, 1) if body else text.rstrip() + new + newline).encode()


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


class _Member(NamedTuple):
    key: str | None
    value: Any
    lead: str  # the space and the key before the value
    gap: str  # that space alone
    text: str


class _Writer(NamedTuple):
    step: str
    newline: str

    def write(self, text: str, new: Any, gap: str) -> str:
        """Rewrite one value. `gap` is the space before the member that holds it, which gives its margin."""
        old = json.loads(text or "null")
        if old == new:
            return text
        if not (old and new and isinstance(new, dict | list) and type(old) is type(new)):
            return self._dump(new, gap)
        members = list(_members(text))
        pairs = new.items() if isinstance(new, dict) else [(None, item) for item in new]
        parts = [self._member(members, key, value) for key, value in pairs]
        return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]

    def _member(self, members: list[_Member], key: str | None, value: Any) -> str:
        for old in members:
            if old.value == value if key is None else old.key == key:
                return old.lead + self.write(old.text, value, old.gap)
        gap = members[-1].gap or " "
        return gap + ("" if key is None else f"{json.dumps(key)}: ") + self._dump(value, gap)

    def _dump(self, value: Any, gap: str) -> str:
        _, breaks, margin = gap.rpartition("\n")
        text = json.dumps(value, indent=self.step if breaks else None)
        return text.replace("\n", self.newline + margin)


def _members(text: str) -> Iterator[_Member]:
    end, last = 1, len(text[:-1].rstrip())
    while end < last and (lead := _LEAD[text[0]].match(text, end)):
        value, end = _DECODER.raw_decode(text, lead.end())
        key = json.loads(lead[3]) if text[0] == "{" else None
        yield _Member(key, value, lead[1], lead[2], text[lead.end() : end])
