"""The text that a command prints, where the line or a file that it names shows it."""

import re

from kmd.shell.commands import UNKNOWN, Command
from kmd.system.files import text_of

_CONVERSION = r"%[-\d.]*[sbdq]"


def text_printed_by(command: Command) -> str:
    """Return what a command prints. It holds `UNKNOWN` where only running it would tell."""
    program, words = command.program, command.words[1:]
    if program in ("", ":", "true") and not command.inputs:
        return "" if program or command.outputs else UNKNOWN
    if program == "echo":
        flags = ""
        while words and words[0][1:] and words[0][0] == "-" and not words[0][1:].strip("neE"):
            flags += words.pop(0)
        text = " ".join(words) + ("" if "n" in flags else "\n")
        return _unescaped(text) if "e" in flags else text
    if program == "printf" and words:
        return _formatted(*(words[1:] if words[0] == "--" and words[1:] else words))
    if program in ("cat", "tee", "") and not command.arguments().has("-n -b -A"):
        names = (command.arguments().operands if program == "cat" else []) or list(command.inputs) or ["-"]
        return "".join(command.stdin or UNKNOWN if name == "-" else _read(command, name) for name in names)
    return UNKNOWN


def _read(command: Command, name: str) -> str:
    text = text_of(command.locate(name) or "")
    return UNKNOWN if text is None else text


def _formatted(form: str, *values: str) -> str:
    """Apply printf, which uses its format again while values are left."""
    pieces = re.split(_CONVERSION, _unescaped(form))
    width = len(pieces) - 1
    rounds = [values[at : at + width] for at in range(0, len(values), width)] if width and values else [()]
    return "".join(
        piece.replace("%%", "%") + "".join(given[at : at + 1])
        for given in rounds
        for at, piece in enumerate(pieces)
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nt\\])", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], "\\"), text)
