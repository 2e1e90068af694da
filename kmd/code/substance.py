"""Tell a change in what code does from one in its comments and white space."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

_KEYWORDS = "def|class|fn|func|fun|function|struct|enum|trait|interface|type|module|record|const|let|var|val"
_INDENTED = ("Python", "YAML")


def differs(path: str, old: bytes, new: bytes) -> bool:
    """Whether two versions of a file, or of part of one, differ in substance."""
    if old == new:
        return False
    if b"\0" in old or b"\0" in new:
        return True
    return any(one != other for one, other in zip_longest(_tokens(path, old), _tokens(path, new)))


def definition(content: bytes, name: str) -> bytes:
    """Cut out the definitions of a name: each one's first line, and what is indented under it."""
    if name.encode() not in content:
        return b""
    start = re.compile(
        rf"""(?x) (?:[\w()]++\ ++)*? (?:{_KEYWORDS})\*?\ ++(?:\([^)]*+\)\ |self\.)? {name}\b
        | (?!(?:return|await|new|else|throw|if|for|while|match|switch)\b)
          (?:[\w<>\[\],*&:]++\ ++)*? \*? {name} (?:<[^>]*+>)? \( (?:[^()]*+\)[^;(=]*\{{\s*$)
        | (?:[A-Z_]++\b(?<={name}) | (?<![\ \t]){name}) \ *+(?::[^=]++)?=(?!=)""".encode()
    )
    kept: list[bytes] = []
    depth = None
    for line in content.splitlines():
        indent = len(line) - len(line.lstrip())
        text = line[indent:]
        if depth is not None and (
            not text or indent > depth or text.startswith((b")", b"]", b"{", b"#", b"//"))
        ):
            kept.append(line)
        elif depth is not None and indent == depth and re.match(rb"\}|end\b", text):
            kept.append(line)
            depth = depth if text.endswith((b"{", b"(")) else None
        elif len(line) < 500 and name.encode() in line and start.match(line, indent):
            kept.append(line)
            depth = indent
        else:
            depth = None
    return b"\n".join(kept)


def _tokens(path: str, content: bytes) -> Iterator[str]:
    from pygments.token import Comment, String

    text, lexer = content.decode(errors="replace"), _lexer(posixpath.basename(path))
    if not lexer:
        yield from text.split()
        return
    levels, brackets, margin = [0], 0, ""  # `margin` is the line so far, while that is blank
    starts_line = True
    for kind, value in lexer.get_tokens(text):
        is_comment = kind in Comment and kind not in Comment.Preproc and kind not in Comment.PreprocFile
        if is_comment or kind in String.Doc or (value.isspace() and kind not in String):
            starts_line = starts_line or "\n" in value
            margin = value.rpartition("\n")[2] if "\n" in value else margin + value
            continue
        if starts_line and not brackets and lexer.name in _INDENTED:
            levels = [level for level in levels if level < len(margin)] + [len(margin)]
            yield f"\n{len(levels)}"
        starts_line = False
        if kind in String:
            yield value
        else:
            brackets += (value in ("(", "[", "{")) - (value in (")", "]", "}"))
            yield from re.findall(r"\w+|\S", value)


@cache
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None
