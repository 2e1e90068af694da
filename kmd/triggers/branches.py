"""The branch that a call works on."""

import os
from collections.abc import Iterator

from kmd.lean_typing import TYPE_CHECKING
from kmd.system.checkout import checkout_root, current_branch
from kmd.triggers.call import Call
from kmd.triggers.matchers import selected_commands
from kmd.triggers.trigger import Trigger

if TYPE_CHECKING:
    from kmd.shell.commands import Command

_CREATING = "-b -B -c -C --create --force-create --orphan"


def branches(call: Call, trigger: Trigger) -> Iterator[str | None]:
    """Yield the branch, if known, of each command that the trigger is about, or each file of another call."""
    if call.line is None:
        yield from (_at_start(call, folder) for folder in [*map(os.path.dirname, call.files)] or [call.cwd])
    commands = selected_commands(call, trigger)
    if (
        call.line
        and not trigger.names_commands
        and trigger.written.keys() & {"writes", "creates", "adds", "lacks"}
    ):
        from kmd.shell.writes import written_by

        commands = [command for command in commands if any(written_by(command))]
    visited: dict[str | None, list[str | None]] = {}  # for each checkout, its branches in turn
    for command in call.commands:
        if command.folder is None:
            continue
        checkout = checkout_root(command.folder)
        if checkout not in visited:
            visited[checkout] = [None, _at_start(call, command.folder)]
        if any(command is each for each in commands):
            yield visited[checkout][-1]
        visited[checkout] += switched_to(command, visited[checkout][-2])


def switched_to(command: "Command", previous: str | None) -> list[str | None]:
    """Return the branch that a command leaves its checkout on, in a list that is empty if it stays."""
    name = [command.program, *command.words[1:2]]
    if name == ["gh", "pr"] and command.words[2:3] == ["checkout"]:
        return [None]
    if name not in (["git", "switch"], ["git", "checkout"], ["git", "branch"]):
        return []
    arguments = command.arguments("" if name[1] == "branch" else _CREATING)
    operands = arguments.operands[1:]
    if name[1] == "branch":
        return [operands[0]] if arguments.has("-m -M --move") and len(operands) == 1 else []
    if created := arguments.values(_CREATING):
        return [_if_known(created[-1])]
    if arguments.has("-d --detach"):
        return [None]
    if len(operands) != 1 or "--" in command.words[:-1] or arguments.has("-p --patch --ours --theirs"):
        return []
    if name[1] == "checkout" and os.path.lexists(command.locate(operands[0]) or ""):
        return []
    if arguments.has("-t --track"):
        return [operands[0].partition("/")[2]]
    return [previous if operands[0] == "-" else _if_known(operands[0])]


def _if_known(word: str) -> str | None:
    return None if "$" in word or "`" in word else word


def _at_start(call: Call, folder: str) -> str | None:
    if call.given_branch:
        return call.given_branch
    checkout = checkout_root(folder)
    return current_branch(checkout) if checkout else None
