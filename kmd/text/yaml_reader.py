"""The one YAML reader: 1.2 core rules over libyaml's events, with line numbers and bounds.

Scalars stay text, spelled as written. Building from events rather than with `yaml.load` bounds nesting
before C recursion can overflow, and constructs no object that a tag asks for.
"""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent
from yaml._yaml import CParser

from kmd.text.yaml_errors import conflict_line, explain

MAX_BYTES = 1 << 20
MAX_DEPTH = 64
MAX_NODES = 100_000

_TOO_DEEP = (f"the YAML nests past the limit of {MAX_DEPTH} levels", "flatten it")
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_LITERAL = re.compile(
    r"true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[\da-fA-F]+|[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?",
    re.ASCII,
)
# JSON's escape for an emoji, which YAML 1.2 allows and libyaml refuses.
_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_BACKSLASH = chr(0x10D000 + ord("\\"))
# Pasted text holds these. libyaml takes some for line breaks and refuses the rest, so they are disguised.
_MISREAD = "".join(map(chr, [*range(0x80, 0xA0), 0x2028, 0x2029]))
_DISGUISES = "".join(chr(0x10D000 + ord(character)) for character in _MISREAD)

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value


class Literal(str):
    """An unquoted number or boolean. It serves as text too, so `1.10` keeps its last digit."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float:
        if self[0] in "tTfF":
            return self[0] in "tT"
        if self.startswith(("0o", "0x")):
            return int(self, 0)
        return int(self) if self.lstrip("+-").isdigit() else float(self)


class Document(NamedTuple):
    value: Any
    lines: dict[Place, int]  # where each key or list item starts


class Span(NamedTuple):
    """Where a value is written, as offsets in characters. It includes any anchor, tag and quotes."""

    start: int
    end: int
    is_flow: bool  # a collection in brackets or braces
    key: tuple[int, int]  # where its key is written, if it has one


class YamlError(ValueError):
    def __init__(self, line: int, problem: str, remedy: str) -> None:
        super().__init__(f"{problem}; {remedy}")
        self.line = line


class ConflictError(YamlError):
    """The YAML holds git's conflict markers."""


def read_yaml(text: str, first_line: int = 1) -> Document:
    return _read(text, first_line, _Builder)[0]


def read_spans(text: str) -> tuple[Any, dict[Place, Span]]:
    """Read the value, and where each part of it is written. Parts that an alias stands for have no span."""
    document, builder = _read(text, 1, lambda respelt, line: _SpanBuilder(respelt, line, text))
    return document.value, builder.spans


def _read(text: str, first_line: int, build: Any) -> tuple[Document, Any]:
    if len(text) > MAX_BYTES // 4 and len(text.encode()) > MAX_BYTES:
        raise YamlError(first_line, "the YAML is over the limit of 1 MiB", "move the bulk elsewhere")
    try:
        builder = build(text, first_line)
        return builder.document(), builder
    except UnicodeDecodeError:  # libyaml undoes a tag's % escapes, whatever bytes they give
        line = first_line + text.count("\n", 0, max(text.find("!"), 0))
        raise YamlError(
            line, "a tag's % escapes are not UTF-8", "put text that starts with ! in quotes"
        ) from None
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):
            raise YamlError(first_line, *_TOO_DEEP) from None
        # YAML 1.2 allows a tab on a blank line or before a comment, and libyaml does not.
        if (respelt := re.sub(r"(?m)^ *+\t[ \t]*+(?=#|\r?$)", "", text)) != text:
            return _read(respelt, first_line, build)
        if (conflict := conflict_line(text)) is not None:
            raise ConflictError(first_line + conflict, "git conflict markers", "finish the merge") from None
        line, problem, remedy = explain(error, text)
        raise YamlError(first_line + line, problem, remedy) from None


def _events(text: str) -> Any:
    """Return a function that gives the next event. Disguises keep every character's line and column."""
    if "\\u" not in text and (text.isascii() or not re.search(f"[{_MISREAD}]", text)):
        return CParser(text).get_event
    text = re.sub(_SURROGATE_PAIR, lambda pair: pair[0].replace("\\", _BACKSLASH), text)
    parser = CParser(text.translate(str.maketrans(_MISREAD, _DISGUISES)))
    restored = str.maketrans(_DISGUISES + _BACKSLASH, _MISREAD + "\\")

    def emoji(pair: re.Match[str]) -> str:
        return str(json.loads(f'"{pair[0].translate(restored)}"'))

    def next_event() -> Any:
        if isinstance(event := parser.get_event(), ScalarEvent) and not event.value.isascii():
            if event.style == '"':
                event.value = re.sub(f"(?:{_BACKSLASH}u[0-9a-fA-F]{{4}}){{2}}", emoji, event.value)
            event.value = event.value.translate(restored)
        return event

    return next_event


@lru_cache(maxsize=1024)
def _plain(text: str) -> str | None:
    return None if text in _NULLS else Literal(text) if _LITERAL.fullmatch(text) else text


class _Builder:
    def __init__(self, text: str, first_line: int) -> None:
        self._next = _events(text)
        self._first_line = first_line
        self._lines: dict[Place, int] = {}
        self._anchors: dict[str, Any] = {}
        self._nodes = 0

    def document(self) -> Document:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return Document(None, {})
        value = self._node(self._next(), ())
        self._next()
        if isinstance(second := self._next(), yaml.DocumentStartEvent) and self._node(self._next(), ()):
            raise self._error(second, "a second YAML document starts here", "remove the `---`")
        return Document(value, self._lines)

    def _node(self, event: Any, path: Place) -> Any:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise self._too_many(event)
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if event.implicit[0]:
                value = _plain(value)
        elif kind is AliasEvent:
            return self._alias(event, len(path))
        elif len(path) >= MAX_DEPTH:
            raise self._error(event, *_TOO_DEEP)
        else:
            value = self._sequence(path) if kind is SequenceStartEvent else self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _sequence(self, path: Place) -> list[Any]:
        items: list[Any] = []
        while type(event := self._next()) is not SequenceEndEvent:
            place = (*path, len(items))
            self._lines[place] = event.start_mark.line + self._first_line
            items.append(self._node(event, place))
        return items

    def _mapping(self, path: Place) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while type(event := self._next()) is not MappingEndEvent:
            if type(event) is ScalarEvent and not event.anchor:
                key = event.value
            else:
                key = str(self._node(event, (*path, "?")))
            place = (*path, key)
            if key in entries:
                raise self._error(event, f'"{key}" is also on line {self._lines[place]}', "keep one of them")
            self._lines[place] = event.start_mark.line + self._first_line
            entries[key] = self._node(self._next(), place)
        return entries

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"no anchor is named {event.anchor}", "put text that starts with * in quotes"
            )
        value = self._anchors[event.anchor]
        self._nodes -= 1
        self._count_expanded(event, value, depth)
        return value

    def _count_expanded(self, event: Any, value: Any, depth: int) -> None:
        # Long text weighs as many nodes, or a few aliases of it would expand to gigabytes.
        self._nodes += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._nodes > MAX_NODES:
            raise self._too_many(event)
        if isinstance(value, list | dict):
            if depth >= MAX_DEPTH:
                raise self._error(event, *_TOO_DEEP)
            for child in value.values() if isinstance(value, dict) else value:
                self._count_expanded(event, child, depth + 1)

    def _too_many(self, event: Any) -> YamlError:
        problem = f"the YAML is over the limit of {MAX_NODES:,} nodes once aliases expand"
        return self._error(event, problem, "move the bulk elsewhere")

    def _error(self, event: Any, problem: str, remedy: str) -> YamlError:
        return YamlError(event.start_mark.line + self._first_line, problem, remedy)


class _SpanBuilder(_Builder):
    """Also records spans, which only edits need."""

    def __init__(self, text: str, first_line: int, written: str) -> None:
        super().__init__(text, first_line)
        self.spans: dict[Place, Span] = {}
        self._written = written
        self._line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n|\Z", written))]
        self._end = 0
        self._seen: list[Any] = []
        next_event = self._next

        def remembered() -> Any:
            self._seen.append(next_event())
            return self._seen[-1]

        self._next = remembered

    def _node(self, event: Any, path: Place) -> Any:
        key, start = self._seen[-2], self._offset(event.start_mark)
        value = super()._node(event, path)
        is_flow = getattr(event, "flow_style", False)
        # A block collection ends with its last value: its own mark lies past the comments that follow.
        if is_flow or not isinstance(event, yaml.CollectionStartEvent):
            self._end = start + len(self._written[start : self._offset(self._seen[-1].end_mark)].rstrip())
        key_span = self._offset(key.start_mark), self._offset(key.end_mark)
        self.spans.setdefault(path, Span(start, self._end, is_flow, key_span))
        return value

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)
