"""Turn libyaml's complaint into the slip that a person made, and what to write instead."""

import json
import re

import yaml

_CONFLICT = re.compile(r"^<{7}( |\r?$)", re.MULTILINE)
_ENTRY = re.compile(r"\s*((?:- )?[\w-]+:|-) +(\S.*?)\s*")
_LONGEST_ADVICE = 120


def explain(error: yaml.YAMLError, text: str) -> tuple[int, str, str]:
    """The line from 0, the problem and the remedy."""
    if conflict := _CONFLICT.search(text):
        return text.count("\n", 0, conflict.start()), "git conflict markers", "finish the merge"
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.encode()[: getattr(error, "position", 0)].count(b"\n")
        return line, "a control character is not allowed in YAML", "remove it"
    lines = text.split("\n")
    opened_earlier = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if opened_earlier and error.context_mark else error.problem_mark
    line = min(mark.line, len(lines) - 1)
    if line and re.fullmatch(r"[\w-]+:\S.*", lines[line - 1]):
        line -= 1
    return line, f"invalid YAML ({error.problem})", _remedy(lines[line].rstrip())


def _remedy(line: str) -> str:
    if re.match(r" *\t", line):
        return "indent with spaces, not tabs"
    if re.match(r"[ -]*\xa0|[^:]*:\xa0", line):
        return "replace the no-break space with a plain one"
    if cramped := re.fullmatch(r"\s*([\w-]+):(\S.*)", line):
        return _write(f"{cramped[1]}: {cramped[2]}")
    if not (entry := _ENTRY.fullmatch(line)):
        return "write each entry as `key: value`, indented like its neighbours"
    lead, value = entry.groups()
    if value.startswith("[") and re.search(r"[\[ ,]#", value):
        return _write(f"{lead} {value.replace('#', '')}")
    if value[0] in "[{" and value.count(value[0]) > value.count(closer := "]" if value[0] == "[" else "}"):
        return f"close the `{value[0]}` with `{closer}`"
    if value[0] == '"' and "\\" in value:
        return "use single quotes around text that holds a backslash"
    if value[0] in "\"'" and value.count(value[0]) == 1:
        return "close the quote"
    if value[0] in "\"'`@%*&!|>[{" or re.search(r":( |$)", value):
        inner = value[1:-1] if value[0] == value[-1] and value[0] in "\"'" else value
        return _write(f"{lead} {json.dumps(inner, ensure_ascii=False)}")
    return "indent this line like its neighbours"


def _write(line: str) -> str:
    return f"write `{line}`" if len(line) <= _LONGEST_ADVICE else "put the value in double quotes"
