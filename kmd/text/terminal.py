"""Users' text, made safe to print."""

import re


def one_line(text: str) -> str:
    """No line break, escape sequence or undecodable byte of a file name survives."""
    if text.isprintable():
        return text
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", _escaped, text)


def printable(text: str) -> str:
    """As `one_line`, but lines and tabs stay."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", _escaped, text.replace("\r\n", "\n"))


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def _escaped(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode("ascii")
