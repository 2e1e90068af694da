"""The files that a command shows to whoever ran it. Some agents have no other way to read one."""

import os

from kmd.shell.commands import Command

_READERS = {"cat", "tac", "nl", "head", "tail", "less", "more", "bat", "sed", "awk", "cut", "jq", "yq"}
_READERS |= {"diff", "grep", "egrep", "fgrep", "rg", "ag", "type", "get-content", "gc", "select-string"}
_MOST_OPERANDS = 200


def read_by(command: Command) -> list[str]:
    """List the files that a command reads: those of its operands that exist as files."""
    if command.program.lower() not in _READERS:
        return []
    operands = command.arguments().operands[:_MOST_OPERANDS]
    located = [path for word in operands if "\0" not in word and (path := command.locate(word))]
    return [file for path in located for file in _expanded(path) if os.path.isfile(file)]


def _expanded(path: str) -> list[str]:
    if {*path}.isdisjoint("*?") or "**" in path:
        return [path]
    from glob import glob

    return sorted(glob(path))[:_MOST_OPERANDS]
