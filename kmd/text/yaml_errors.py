"""Turn libyaml's error into the syntax error that a person made, and what to write instead."""

import json
import re

import yaml

# Errors that libyaml trips over a line later, or under a name that says nothing of them.
_PASTED = (
    (r"(```|~~~)", "the YAML is inside a Markdown fence", "remove the fence's lines"),
    (r"[ -]*+([\w-]++:)?[\xa0\u202f]", "YAML does not take a no-break space for a space", "retype it"),
)
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]"
_ENTRY = r"\s*((?:- )?[\w-]+:|-) +(\S.*)"
_LONGEST_ADVICE = 120


def paste_error(text: str, first: int = 0, last: int | None = None) -> tuple[int, str, str] | None:
    """Find a fence or no-break space pasted into these lines. Return its line from 0, problem and remedy."""
    for number, line in enumerate(text.split("\n")[first:last], first):
        for pattern, problem, remedy in _PASTED:
            if re.match(pattern, line):
                return number, problem, remedy
    return None


def conflict_line(text: str) -> int | None:
    """Find the line, from 0, of git's first conflict marker."""
    marker = re.search(r"(?m)^<{7}( |\r?$)", text)
    return text.count("\n", 0, marker.start()) if marker else None


def explain(error: yaml.YAMLError, text: str) -> tuple[int, str, str]:
    """Explain an error as its line from 0, the problem and the remedy."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, control.start()) if (control := re.search(_CONTROL, text)) else 0
        return line, "a control character is not allowed in YAML", "remove it"
    lines = text.rstrip().split("\n")
    opened_earlier = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if opened_earlier and error.context_mark else error.problem_mark
    line = min(mark.line, len(lines) - 1)
    if found := paste_error(text, max(line - 1, 0), line + 1) or _commented_bracket(lines[: line + 1]):
        return found
    if line and re.fullmatch(r"[\w-]+:\S.*", lines[line - 1]):
        line -= 1
    return line, f"invalid YAML ({error.problem})", _remedy(lines[line].rstrip())


def _commented_bracket(lines: list[str]) -> tuple[int, str, str] | None:
    """Find a line such as `tags: [#ops, db]`, where a comment hides the closing bracket."""
    for number, line in enumerate(lines):
        bare = re.sub(r"""(?<!\w)(?:"[^"]*"|'[^']*')""", "", line)
        code = re.split(r"(?<=[\[{ ,])#", bare)[0]
        if re.match(r"[ -]*+(?:[\w-]++: ++)?[\[{]", code) and _depth(code) > _depth(bare) <= 0:
            remedy = "put the text that holds it in quotes"
            if line.lower().startswith("tags:"):
                remedy = _write(re.sub(r"(?<=[\[ ,])#(?=\S)", "", line.rstrip()))
            return number, "`#` starts a comment in YAML, which hides the closing bracket", remedy
    return None


def _depth(text: str) -> int:
    return sum(map(text.count, "[{")) - sum(map(text.count, "]}"))


def _remedy(line: str) -> str:
    if re.match(r" *\t", line):
        return "indent with spaces, not tabs"
    if cramped := re.fullmatch(r"\s*([\w-]+):(\S.*)", line):
        return _write(f"{cramped[1]}: {cramped[2]}")
    if not (entry := re.fullmatch(_ENTRY, line)):
        return "write each entry as `key: value`, indented like its neighbours"
    lead, value = entry.groups()
    if value[0] in "[{" and value.count(value[0]) > value.count(closer := "]" if value[0] == "[" else "}"):
        return f"close the `{value[0]}` with `{closer}`"
    if value[0] == '"' and "\\" in value:
        return "use single quotes around text that holds a backslash"
    if value[0] in "\"'" and value.count(value[0]) == 1:
        return "close the quote"
    if value[0] in "\"'`@%*&!|>[{" or re.search(r":( |$)", value):
        inner = value[1:-1] if value[0] + value[-1] in ('""', "''", "“”", "\u2018\u2019") else value
        return _write(f"{lead} {json.dumps(inner, ensure_ascii=False)}")
    return "indent this line like its neighbours"


def _write(line: str) -> str:
    return f"write `{line}`" if len(line) <= _LONGEST_ADVICE else "put the value in double quotes"
