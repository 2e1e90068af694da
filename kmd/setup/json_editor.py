"""Write JSON so that all that did not change keeps its spelling and layout."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_LEAD = {
    "[": re.compile(r"(?:\s*,)?((\s*))"),
    "{": re.compile(r'(?:\s*,)?((\s*)("(?:[^"\\]|\\.)*")\s*:\s*)'),
}


class _Member(NamedTuple):
    key: str | None
    value: Any
    lead: str  # the space and the key before the value
    gap: str  # that space alone
    text: str


def rewritten(text: str, value: Any, newline: str) -> str:
    """Return the JSON document `text`, edited to hold `value`. Space and a byte-order mark around it stay."""
    body = text.strip("\ufeff \t\r\n")
    step = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    new = _Writer(step[0] if step else "  ", newline).write(body, value, newline)
    return text.replace(body, new, 1) if body else text.rstrip() + new + newline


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
