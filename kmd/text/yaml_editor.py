"""Edit a YAML mapping's text in place. A round trip through a YAML library would respace the rest of it."""

import json
import re
from typing import Any

import yaml

from kmd.errors import KmdError
from kmd.text.yaml_reader import YamlError, read_yaml

_BOM = "\ufeff"
_PLAIN = re.compile(r"(?i)(?!(null|true|false|yes|no|on|off|y|n)$)[^\W\d][\w./-]*")


def scalar(text: str) -> str:
    """Text as a YAML scalar that every reader takes for that text."""
    return text if _PLAIN.fullmatch(text) else quoted(text)


def quoted(text: str) -> str:
    unprintable = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
    return re.sub(unprintable, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def with_value(text: str, key: str, written: str) -> str:
    """Set a top-level key to `written`, which is YAML on one line."""
    source = _Source(text)
    if entry := source.entries.get(key):
        start, end = source.start_of(entry[1]), source.end_of(entry[1])
        colon = source.text.index(":", source.end_of(entry[0])) + 1
        if start == end or entry[1].start_mark.line != entry[0].start_mark.line:
            start, end, written = colon, max(colon, end), f" {written}"
        edited = source.spliced(start, end, written)
    elif source.root and source.root.flow_style:
        edited = source.extended_flow(source.root, [f"{scalar(key)}: {written}"])
    else:
        edited = source.with_lines(len(source.text), [f"{scalar(key)}: {written}"])
    return _verified(edited, source.values | {key: read_yaml(f"value: {written}").value["value"]}, key)


def without_key(text: str, key: str) -> str:
    source = _Source(text)
    name, value = source.entries[key]
    start, end = source.start_of(name), source.end_of(value)
    # A comment on the line stays.
    end += len(re.split(r"(?<=\n)|[^ \t\r\n,]", source.text[end:], maxsplit=1)[0])
    rest = {other: kept for other, kept in source.values.items() if other != key}
    return _verified(source.spliced(start, end, ""), rest, key)


def with_key_renamed(text: str, key: str, right: str) -> str:
    source = _Source(text)
    name = source.entries[key][0]
    expected = {right if other == key else other: value for other, value in source.values.items()}
    return _verified(source.spliced(source.start_of(name), source.end_of(name), scalar(right)), expected, key)


def with_item_replaced(text: str, key: str, position: int, item: str) -> str:
    source = _Source(text)
    node, items = source.entries[key][1].value[position], list(source.values[key])
    items[position] = item
    edited = source.spliced(source.start_of(node), source.end_of(node), scalar(item))
    return _verified(edited, source.values | {key: items}, key)


def flow_list(items: list[str]) -> str:
    return f"[{', '.join(map(scalar, items))}]"


def with_items(text: str, key: str, items: list[str]) -> str:
    """Append to a top-level list, in the style that it is written in."""
    source = _Source(text)
    sequence, written = source.entries[key][1], list(map(scalar, items))
    if sequence.flow_style:
        edited = source.extended_flow(sequence, written)
    else:
        first = source.start_of(sequence.value[0])
        dash = re.findall(r"(?m)^ *- *", source.text[:first])[-1].rstrip() + " "
        line_end = source.text.find("\n", source.end_of(sequence)) + 1 or len(source.text)
        edited = source.with_lines(line_end, [dash + item for item in written])
    return _verified(edited, source.values | {key: source.values[key] + items}, key)


def without_item(text: str, key: str, position: int) -> str:
    """Remove any item but the first. A comment on its line stays."""
    source = _Source(text)
    sequence, items = source.entries[key][1], list(source.values[key])
    start, end = source.start_of(sequence.value[position]), source.end_of(sequence.value[position])
    start = source.text.rindex("," if sequence.flow_style else "-", 0, start)
    line, line_end = source.text.rfind("\n", 0, start) + 1, source.text.find("\n", end) + 1
    if line_end and not (source.text[line:start] + source.text[end:line_end]).strip():
        start, end = line, line_end
    del items[position]
    return _verified(source.spliced(start, end, ""), source.values | {key: items}, key)


def mapping(text: str) -> dict[str, Any]:
    if not isinstance(value := read_yaml(text).value or {}, dict):
        raise KmdError("the YAML is not a set of `key: value` lines; mend it by hand")
    return value


def composed(text: str) -> Any:
    """Only the slow, pure-Python composer counts offsets in characters. It refuses tabs that YAML allows."""
    return yaml.compose(text.replace("\t", " "), yaml.CBaseLoader if text.isascii() else yaml.BaseLoader)


class _Source:
    def __init__(self, text: str) -> None:
        self._mark = _BOM if text.startswith(_BOM) else ""
        self.text = text.removeprefix(_BOM)
        self.values = mapping(self.text)
        root = composed(self.text)
        self.root: Any = root if isinstance(root, yaml.MappingNode) else None
        self.entries = {str(key.value): (key, value) for key, value in (self.root.value if self.root else ())}
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def start_of(self, node: Any) -> int:
        return int(node.start_mark.index)

    def end_of(self, node: Any) -> int:
        """A block's own end mark lies past the comments and blank lines that follow it."""
        while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
            node = node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1]
        return max(len(self.text[: node.end_mark.index].rstrip()), self.start_of(node))

    def spliced(self, start: int, end: int, written: str) -> str:
        return self._mark + self.text[:start] + written + self.text[end:]

    def with_lines(self, position: int, lines: list[str]) -> str:
        opening = self._newline if position and self.text[position - 1] != "\n" else ""
        return self.spliced(position, position, opening + "".join(line + self._newline for line in lines))

    def extended_flow(self, node: Any, written: list[str]) -> str:
        if not node.value:
            return self.spliced(self.end_of(node) - 1, self.end_of(node) - 1, ", ".join(written))
        end = self.end_of(node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1])
        return self.spliced(end, end, "".join(f", {item}" for item in written))


def _verified(edited: str, expected: dict[str, Any], key: str) -> str:
    """Anchors and other rare spellings could make an edit change more than was meant."""
    try:
        if (read_yaml(edited.removeprefix(_BOM)).value or {}) == expected:
            return edited
    except YamlError:
        pass
    raise KmdError(f'"{key}" is written in a way that kmd cannot safely edit; change it by hand')
