"""Make users' text safe to print."""

import json
import re


def one_line(text: str) -> str:
    """Escape line breaks, control characters and the undecodable bytes of a file name."""
    if text.isprintable():
        return text
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", _escaped, text)


def printable(text: str) -> str:
    """Escape control characters and undecodable bytes, but keep line breaks and tabs."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", _escaped, text.replace("\r\n", "\n"))


def as_json(value: object) -> str:
    """Write indented JSON, escaping every character that a terminal would act on."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\ud800-\udfff]", lambda character: f"\\u{ord(character[0]):04x}", text)


def clipped(text: str, length: int) -> str:
    """Put text on one line, and cut it to `length` with an ellipsis."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(count: int, singular: str, plural: str = "") -> str:
    """Write a count with its noun: `1 page`, `2 pages`."""
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def and_more(shown: list[str], total: int) -> str:
    """Join the first names of a list, and count the rest: `a, b and 3 more`."""
    listed = ", ".join(shown)
    return f"{listed} and {total - len(shown)} more" if total > len(shown) else listed


def _escaped(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode("ascii")


def clipped_at_word(text: str, length: int) -> str:
    """Clip a text at a space, if one is near its limit: some languages have none."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(0, length - 24), length)
    return text[: space if space > 0 else length - 1] + "…"
