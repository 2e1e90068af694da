"""Repair the heredocs that the grammar misreads, by writing them as here-strings.

The grammar ends one at any line that starts with the delimiter, and fails when the line that opens one
has a `;` or a second heredoc, or ends in an operator.
"""

import re
from collections.abc import Iterator

from kmd.lean_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_OPENING = rb"""(?s)<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])+)((?:\\.|[^\\\n])*)\n"""


def repaired(root: "Node", source: bytes) -> bytes | None:
    """Return the source with its first misread heredoc rewritten, or None if it has none."""
    for operator in _operators(root):
        if not (opening := re.compile(_OPENING).match(source, source.find(b"<<", operator.start_byte))):
            continue
        if (before := source[: opening.start()].rstrip(b" ")).endswith(
            b" -"
        ):  # a word that the grammar drops
            return b"%b'-' %b" % (before[:-1], source[opening.start() :])
        dash, spelled, rest = opening.groups()
        delimiter = spelled.translate(None, b"'\"\\")
        follows = rb"$\n?|(?=[)`])" if _is_in_substitution(operator) else rb"$\n?"
        last_line = rb"(?m)^%b(%b)(?:%b)" % (rb"\t*" if dash else b"", re.escape(delimiter), follows)
        closing = re.compile(last_line).search(source, opening.end())
        is_plain = b"<<" not in rest and not rest.rstrip().endswith((b"|", b"&"))
        if is_plain and _end_as_parsed(operator) == (closing.end(1) if closing else len(source)):
            continue
        body = source[opening.end() : closing.start() if closing else None]
        word = _quoted(body, expands=delimiter == spelled)
        after = source[closing.end() :] if closing else b""
        return b"%b<<< %b%b\n%b" % (source[: opening.start()], word, rest, after)
    return None


def _operators(root: "Node") -> "Iterator[Node]":
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("<<", "<<-"):
            if node.parent and node.parent.type != "binary_expression":
                yield node
        elif node.type != "heredoc_body":
            pending += node.children[::-1]


def _is_in_substitution(node: "Node") -> bool:
    while node.parent and node.type != "command_substitution":
        node = node.parent
    return node.type == "command_substitution"


def _end_as_parsed(operator: "Node") -> int | None:
    heredoc = operator.parent
    return heredoc.end_byte if heredoc and not heredoc.has_error else None


def _quoted(body: bytes, *, expands: bool) -> bytes:
    if expands and (b"$(" in body or b"`" in body):
        return b'"%b"' % re.sub(rb'(?s)(\\.|\$\([^()]*\))|"', lambda found: found[1] or b'\\"', body)
    return b"'%b'" % body.replace(b"'", b"'\"'\"'")
