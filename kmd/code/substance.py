"""Tell a change in what code does from one in its comments and white space."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from typing import Any

_KEYWORDS = "def|class|fn|func|fun|function|struct|enum|trait|interface|type|module|record|const|let|var|val"
# A null stands for the name. A keyword introduces it, it opens a method, or it is set at the margin.
_START = re.compile(
    rf"""(?x) (?:[\w()]++\ ++)*? (?:{_KEYWORDS})\*?\ ++(?:\([^)]*+\)\ |self\.)? \0(?![\w\0])
    | (?!(?:return|await|new|else|throw|if|for|while|match|switch)\b)
      (?:[\w<>\[\],*&:]++\ ++)*? \*? \0 (?:<[^>]*+>)? \( [^()]*+\)[^;(=]*\{{\s*$
    | (?<![\ \t])\0 \ *+(?::[^=]++)?=(?!=)""".encode()
)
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
    if (word := name.encode()) not in content:
        return b""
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
        elif len(line) < 500 and word in line and _START.match(line.replace(word, b"\0"), indent):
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
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    # Most endings are a lexer's alias, and trying every file pattern takes a tenth of a second.
    with suppress(ClassNotFound):
        return get_lexer_by_name(name.rpartition(".")[2])
    with suppress(ClassNotFound):
        return get_lexer_for_filename(name)
    return None
