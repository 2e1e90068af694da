"""Edit a YAML mapping's text in place. A round trip through a YAML library would respace the rest of it."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from kmd.errors import KmdError
from kmd.text.yaml_reader import Place, YamlError, read_spans, read_yaml

_BOM = "\ufeff"
_PLAIN = re.compile(r"(?i)(?!(null|true|false|yes|no|on|off|y|n)$)[^\W\d][\w./-]*")


def scalar(text: str) -> str:
    """Write text as a YAML scalar, in quotes only if some reader could take it for another value."""
    return text if _PLAIN.fullmatch(text) else quoted(text)


def quoted(text: str) -> str:
    """Write text as a double-quoted YAML scalar."""
    unprintable = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
    return re.sub(unprintable, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def with_value(text: str, key: str, written: str) -> str:
    """Set a top-level key to `written`, which is YAML on one line."""
    source = _Source(text)
    if key in source.values:
        start, end, _, (_, key_end) = source.spans[key,]
        colon = source.text.find(":", key_end) + 1
        if start == end or "\n" in source.text[key_end:start]:
            start, end, written = colon, max(colon, end), f" {written}"
        edited = source.spliced(start, end, written)
    elif () in source.spans and source.spans[()].is_flow:
        edited = source.extended_flow((), list(source.values), [f"{scalar(key)}: {written}"])
    else:
        edited = source.with_lines(len(source.text), [f"{scalar(key)}: {written}"])
    return _verified(edited, source.values | {key: read_yaml(f"value: {written}").value["value"]}, key)


def without_key(text: str, key: str) -> str:
    source = _Source(text)
    _, end, _, (start, _) = source.spans[key,]
    # A comment on the line stays.
    end += len(re.split(r"(?<=\n)|[^ \t\r\n,]", source.text[end:], maxsplit=1)[0])
    rest = {other: kept for other, kept in source.values.items() if other != key}
    return _verified(source.spliced(start, end, ""), rest, key)


def with_key_renamed(text: str, key: str, right: str) -> str:
    source = _Source(text)
    expected = {right if other == key else other: value for other, value in source.values.items()}
    return _verified(source.spliced(*source.spans[key,].key, scalar(right)), expected, key)


def with_item_replaced(text: str, key: str, position: int, item: str) -> str:
    source = _Source(text)
    items = list(source.values[key])
    items[position] = item
    edited = source.spliced(*source.item(key, position), scalar(item))
    return _verified(edited, source.values | {key: items}, key)


def with_item_value(text: str, key: str, position: int, inner: str, value: str) -> str:
    """Change a key of a mapping that is an item of a top-level list."""
    source = _Source(text)
    items = list(source.values[key])
    items[position] = items[position] | {inner: value}
    start, end, *_ = source.spans[key, position, inner]
    return _verified(source.spliced(start, end, scalar(value)), source.values | {key: items}, key)


def flow_list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"


def with_items(text: str, key: str, items: list[str]) -> str:
    """Append to a top-level list, in the style that it is written in."""
    source = _Source(text)
    sequence, written = source.spans[key,], list(map(scalar, items))
    if sequence.is_flow:
        edited = source.extended_flow((key,), range(len(source.values[key])), written)
    else:
        first, _ = source.item(key, 0)
        dash = re.findall(r"(?<![^\r\n]) *- *", source.text[:first])[-1].rstrip() + " "
        line_end = source.text.find("\n", sequence.end) + 1 or len(source.text)
        edited = source.with_lines(line_end, [dash + item for item in written])
    return _verified(edited, source.values | {key: source.values[key] + items}, key)


def without_item(text: str, key: str, position: int) -> str:
    """Remove a list's item, other than its first. A comment on its line stays."""
    source = _Source(text)
    sequence, items = source.spans[key,], list(source.values[key])
    start, end = source.item(key, position)
    start = source.text.rindex("," if sequence.is_flow else "-", 0, start)
    line, line_end = source.text.rfind("\n", 0, start) + 1, source.text.find("\n", end) + 1
    if line_end and not (source.text[line:start] + source.text[end:line_end]).strip():
        start, end = line, line_end
    del items[position]
    return _verified(source.spliced(start, end, ""), source.values | {key: items}, key)


def mapping(text: str) -> dict[str, Any]:
    return _as_mapping(read_yaml(text).value)


def _as_mapping(value: Any) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise KmdError("the YAML is not a set of `key: value` lines; fix it by hand")
    return value or {}


class _Source:
    def __init__(self, text: str) -> None:
        self._mark = _BOM if text.startswith(_BOM) else ""
        self.text = text.removeprefix(_BOM)
        value, self.spans = read_spans(self.text)
        self.values = _as_mapping(value)
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def item(self, key: str, position: int) -> tuple[int, int]:
        """Return where a list's item starts and ends."""
        if not (span := self.spans.get((key, position))):
            raise _unsafe(key)
        return span.start, span.end

    def spliced(self, start: int, end: int, written: str) -> str:
        return self._mark + self.text[:start] + written + self.text[end:]

    def with_lines(self, position: int, lines: list[str]) -> str:
        opening = self._newline if position and self.text[position - 1] != "\n" else ""
        return self.spliced(position, position, opening + "".join(line + self._newline for line in lines))

    def extended_flow(self, place: Place, children: Sequence[str | int], written: list[str]) -> str:
        if not children:
            return self.spliced(self.spans[place].end - 1, self.spans[place].end - 1, ", ".join(written))
        end = self.spans[*place, children[-1]].end
        return self.spliced(end, end, "".join(f", {item}" for item in written))


def _verified(edited: str, expected: dict[str, Any], key: str) -> str:
    """Return the edit if it reads as expected. Anchors and rare spellings can make it change more."""
    with suppress(YamlError):
        if (read_yaml(edited.removeprefix(_BOM)).value or {}) == expected:
            return edited
    raise _unsafe(key)


def _unsafe(key: str) -> KmdError:
    return KmdError(f'"{key}" is written in a way that kmd cannot safely edit; change it by hand')
