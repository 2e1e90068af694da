"""Read frontmatter as other tools write it: TOML, JSON, labelled YAML, and YAML that is not quite valid."""

import re
from typing import Any

from kmd.text.yaml_reader import Document, YamlError, read_yaml
from kmd.vault import instructions
from kmd.vault.frontmatter import Frontmatter, block_span, read_frontmatter
from kmd.vault.page import Flaw

_MOST_CHARACTERS = 1 << 20
_OPENER = re.compile(r"(\+\+\+|---(?:toml|json|yaml|yml)|\{(?=\s*\"))[ \t]*\r?\n")


def read_library_frontmatter(text: str, as_yaml: Frontmatter, kind: str) -> Frontmatter:
    """Read a library page's frontmatter, given what reading it as plain YAML came to.

    The invalid YAML of a rule file or a record is read a key at a time, keeping a bad value as typed.
    """
    if opener := _OPENER.match(text):
        return _other_format(text, opener[1])
    is_invalid = as_yaml.flaw and as_yaml.flaw.rule == "frontmatter-parse"
    if is_invalid and kind in ("adr", instructions.KIND) and (span := block_span(text)):
        document = _by_key(text[span[0] : min(span[1], _MOST_CHARACTERS)])
        # Cursor and Windsurf write `globs: *.py`, and read it back.
        return Frontmatter(document, span[2], as_yaml.flaw if kind == "adr" else None)
    return as_yaml


def _other_format(text: str, opener: str) -> Frontmatter:
    import tomllib

    from frontmatter.default_handlers import BaseHandler, JSONHandler

    fence = r"[{}]" if opener == "{" else r"\+\+\+" if opener == "+++" else rf"(?:\A{opener}|---)"
    handler = (JSONHandler if opener == "{" else BaseHandler)(re.compile(rf"(?m)^{fence}[ \t]*\r?$\n?"))
    start = 0
    try:
        block, body = handler.split(text)
        start = len(text) - len(body)
        if opener in ("---yaml", "---yml"):
            return read_frontmatter(f"---\n{block}---\n")._replace(body_start=start)
        if len(block) > _MOST_CHARACTERS:
            raise ValueError("it is over the limit of 1 MiB")
        fields = _as_text(tomllib.loads(block) if opener in ("+++", "---toml") else JSONHandler().load(block))
        if not isinstance(fields, dict):
            raise ValueError("it has no keys")
    except (ValueError, RecursionError) as error:
        problem = f"the frontmatter cannot be read ({error if start else 'it is never closed'}); correct it"
        return Frontmatter(Document({}, {}), start, Flaw("frontmatter-parse", 1, problem))
    return Frontmatter(Document(fields, {(key,): 1 for key in fields}), start)


def _as_text(value: Any, depth: int = 0) -> Any:
    """Turn every scalar into text, as the YAML reader leaves them."""
    if depth > 64:
        raise ValueError("it is over the limit of 64 levels")
    if isinstance(value, dict):
        return {_as_text(key): _as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat()
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return (
        None if value is None else text.encode(errors="replace").decode()
    )  # JSON can spell half a character


def _by_key(block: str) -> Document:
    document = Document({}, {})
    line, counted = 2, 0
    for entry in re.finditer(r"(?m)^([\w-]++):((?:.*+)(?:\n[ \t-].*+)*+)", block):
        line, counted = line + block.count("\n", counted, entry.start()), entry.start()
        try:
            value = read_yaml(entry[0]).value
        except YamlError:
            value = None
        as_typed = re.sub(r"(?m)^[ \t]*- ", "", entry[2]).strip()
        document.value[entry[1]] = value.get(entry[1]) if isinstance(value, dict) else as_typed
        document.lines[entry[1],] = line
    return document
