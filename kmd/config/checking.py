"""Check a YAML file against a pydantic model, and word each problem for the person who typed it."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from kmd.config.reading import ConfigError
from kmd.text.spelling import closest, suggest
from kmd.text.terminal import one_line
from kmd.text.yaml_errors import paste_error
from kmd.text.yaml_reader import Document, Literal, YamlError, read_yaml

Path = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "text",
    "list_type": "a list, as in [a, b]",
    "dict_type": "a mapping, as in {key: value}",
    "model_type": "a mapping, as in {key: value}",
    "int_type": "a whole number",
    "bool_type": "true or false",
}


def _as_typed(value: object) -> object:
    return value.value if isinstance(value, Literal) else value


Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(gt=0), BeforeValidator(_as_typed)]
Switch = Annotated[bool, BeforeValidator(_as_typed)]


def optional(description: str, **options: Any) -> Any:
    """Declare a key that may be left out, but not left empty."""
    return Field(default_factory=lambda: None, description=description, **options)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    def conflicts(self) -> Iterator[tuple[Path, str]]:
        """Yield the problems that lie between keys, each with its path from this mapping."""
        return iter(())


def check_file(path: str, text: str, model: type[BaseModel]) -> tuple[Any, dict[str, int]]:
    """Return the file's values as JSON data, and the line of each key and item by its `/`-joined path."""
    try:
        document = read_yaml(text)
    except YamlError as error:
        raise ConfigError(f"{path}:{error.line}: {one_line(str(error))}") from None
    try:
        checked = model.model_validate(document.value)
        problems = list(checked.conflicts()) if isinstance(checked, Strict) else []
    except ValidationError as error:
        problems = _reworded(error.errors(), document, model)
    if problems:
        found = sorted((_line(document, place), _dotted(place), problem) for place, problem in problems)
        # With a no-break space, a line can read as valid YAML of another shape.
        if pasted := next(
            filter(None, (paste_error(text, line - 1, line + 1) for line, *_ in found[:5])), None
        ):
            found.insert(0, (pasted[0] + 1, _dotted(()), "; ".join(pasted[1:])))
        listed = [one_line(f"  - {place}: {problem} (line {line})") for line, place, problem in found]
        raise ConfigError("\n".join([f"{path} is invalid:", *listed]))
    lines = {"/".join(map(str, place)): line for place, line in document.lines.items() if len(place) < 5}
    return checked.model_dump(mode="json", exclude_unset=True, by_alias=True), lines


def _reworded(
    errors: list[ErrorDetails], document: Document, model: type[BaseModel]
) -> list[tuple[Path, str]]:
    problems: list[tuple[Path, str]] = []
    misspelt: set[Path] = set()
    for error in sorted(errors, key=lambda error: error["type"] == "missing"):
        place = _without_union_tags(error, document.value)
        if error["type"] == "extra_forbidden":
            keys = _keys_at(place[:-1], model.model_json_schema())
            misspelt.add((*place[:-1], closest(str(place[-1]), keys) or ""))
            problems.append((place, f"unknown key; {suggest(str(place[-1]), keys)}"))
        elif place not in misspelt:
            problems.append((place, _wording(error)))
    return problems


def _wording(error: ErrorDetails) -> str:
    kind, given = error["type"], error["input"]
    if kind == "missing":
        return "is required; add it"
    if kind == "literal_error" and isinstance(given, str):
        choices = error["ctx"]["expected"].split("'")[1::2]
        return f'"{given}" is not allowed; {suggest(given, choices)}'
    if kind in ("string_too_short", "too_short"):
        return "must not be empty"
    if kind in _EXPECTED:
        return f"{'is empty, but ' if given is None else ''}must be {_EXPECTED[kind]}"
    return error["msg"].removeprefix("Value error, ").replace("Input should", "must")


def _without_union_tags(error: ErrorDetails, value: Any) -> Path:
    """Drop from pydantic's path the members of unions that it tried."""
    place: list[str | int] = []
    for step in error["loc"]:
        if (isinstance(value, dict) and step in value) or (isinstance(value, list) and isinstance(step, int)):
            value = value[step]  # type: ignore[index]
            place.append(step)
    return (*place, error["loc"][-1]) if error["type"] == "missing" else tuple(place)


def _keys_at(place: Path, schema: dict[str, Any]) -> list[str]:
    def members(node: Any) -> list[dict[str, Any]]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return members(schema["$defs"][node["$ref"].rpartition("/")[2]])
        choices = node.get("anyOf") or node.get("oneOf")
        return [member for choice in choices for member in members(choice)] if choices else [node]

    nodes = members(schema)
    for step in place:
        inner = (
            n.get("properties", {}).get(step) or n.get("items") or n.get("additionalProperties")
            for n in nodes
        )
        nodes = [member for node in inner for member in members(node)]
    return [key for node in nodes for key in node.get("properties", {})]


def _line(document: Document, place: Path) -> int:
    holders = (place[:length] for length in range(len(place), 0, -1))
    return next((document.lines[holder] for holder in holders if holder in document.lines), 1)


def _dotted(place: Path) -> str:
    return ".".join(map(str, place)) or "(root)"


def by_shape(value: object) -> str:
    """Pick the member of a union by what was written, so that only that member's problems are reported."""
    if isinstance(value, dict | BaseModel):
        return "<mapping>"
    return "<list>" if isinstance(value, list) else "<text>"
