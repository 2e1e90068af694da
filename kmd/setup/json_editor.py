"""Read JSON that may hold comments, and edit it by splicing its text, so that all else keeps its layout."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_COMMENTS = re.compile(rf"{_STRING}|({_COMMENT})", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[]}}])")
_LEAD = {"[": re.compile(r"[\s,]*()"), "{": re.compile(rf"[\s,]*({_STRING})\s*:\s*")}
_DECODER = json.JSONDecoder()


def loads(text: str) -> Any:
    """Parse a document. An empty one is an empty object. Raises ValueError."""
    return json.loads(_plain(text).strip() or "{}", object_pairs_hook=_without_repeats)


def edited(text: str, new: dict[str, Any]) -> str:
    """Return the document, changed to hold `new`. Every comment stays."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text += (newline if has_comments(text) and not text.endswith("\n") else "") + "{}" + newline
    step = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    while (document := _Document(text, step[0] if step else "  ", newline)).value != new:
        text = document.one_change(document.plain.index("{"), document.value, new)
    return text


def has_comments(text: str) -> bool:
    return any(_COMMENTS.findall(text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    """Put spaces in place of all that JSON does not allow, so that offsets stay the same."""
    return _blank(_TRAILING_COMMAS, _blank(_COMMENTS, re.sub("^\N{BOM}", " ", text)))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


class _Member(NamedTuple):
    start: int  # of its key, if it has one
    value: int
    end: int


class _Document:
    def __init__(self, text: str, step: str, newline: str) -> None:
        self.text, self.step, self.newline = text, step, newline
        self.plain = _plain(text)
        self.value = json.loads(self.plain)

    def one_change(self, start: int, old: Any, new: Any) -> str:
        """Return the text with the first difference mended, in the value that begins at `start`."""
        end = _DECODER.raw_decode(self.plain, start)[1]
        if not (isinstance(new, dict | list) and type(old) is type(new)):
            return self.text[:start] + json.dumps(new) + self.text[end:]
        members = self._members(start, end - 1)
        olds, news = (it if isinstance(it, dict) else dict(enumerate(it)) for it in (old, new))
        for index, (key, value) in enumerate(olds.items()):
            if key in news and news[key] == value:
                continue
            if key not in news or (isinstance(new, list) and len(new) < len(old)):
                return self._without(members, index, start, end - 1)
            return self.one_change(members[index].value, value, news[key])
        key = next(key for key in news if key not in olds)
        label = f"{json.dumps(key)}: " if isinstance(new, dict) else ""
        return self._with(members, label, news[key], start, end - 1)

    def _members(self, opener: int, closer: int) -> list[_Member]:
        members, end, last = [], opener + 1, len(self.plain[:closer].rstrip())
        while end < last and (lead := _LEAD[self.plain[opener]].match(self.plain, end)):
            end = _DECODER.raw_decode(self.plain, lead.end())[1]
            members.append(_Member(lead.start(1), lead.end(), end))
        return members

    def _with(self, members: list[_Member], label: str, value: Any, opener: int, closer: int) -> str:
        text, place = self.text, self._space_before(closer)
        closing = text[place:closer]
        if members and "\n" not in text[opener:closer]:
            lead, dumped = " ", json.dumps(value)
        else:
            margin = self._margin(members[-1].start) if members else self._margin(opener) + self.step
            lead = self.newline + margin
            dumped = json.dumps(value, indent=self.step).replace("\n", lead)
            if not members and "\n" not in closing:
                closing = self.newline + self._margin(opener)
        head, added = text[:place], lead + label + dumped
        if members and self._comma_after(members[-1]) is not None:
            added += ","
        elif members:
            head = f"{head[: members[-1].end]},{head[members[-1].end :]}"
        return head + added + closing + text[closer:]

    def _without(self, members: list[_Member], index: int, opener: int, closer: int) -> str:
        member, text = members[index], self.text
        start, comma = self._space_before(member.start), self._comma_after(member)
        if comma is None and index:
            comma = self._comma_after(members[index - 1])
        head, tail = text[:start], text[member.end :]
        if comma is not None and comma < start:
            head = head[:comma] + head[comma + 1 :]
        elif comma is not None:
            tail = text[member.end : comma] + text[comma + 1 :]
        lead = self.newline + self._margin(member.start)
        head += "".join(lead + it for it in _COMMENTS.findall(text[member.start : member.end]) if it)
        if not _plain(head + "}").endswith("}") and not re.match(r"[ \t]*\r?\n", tail):
            head += lead  # what follows would otherwise join a line's comment
        is_empty = len(head) == opener + 1 and not text[member.end : closer].strip(", \t\r\n")
        return head + (text[closer:] if is_empty else tail)

    def _comma_after(self, member: _Member) -> int | None:
        found = re.compile(r"\s*,").match(_blank(_COMMENTS, self.text), member.end)
        return found.end() - 1 if found else None

    def _space_before(self, offset: int) -> int:
        return len(self.text[:offset].rstrip())

    def _margin(self, offset: int) -> str:
        line = self.text[:offset].rpartition("\n")[2]
        return line[: len(line) - len(line.lstrip(" \t"))]
