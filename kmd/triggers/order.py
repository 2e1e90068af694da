"""`changed` and `unless`: what the session's work changed, and what has been run since."""

from collections.abc import Sequence

from kmd.lean_typing import TYPE_CHECKING
from kmd.triggers import paths
from kmd.triggers.call import Call
from kmd.triggers.matchers import commands_running, selected_commands
from kmd.triggers.trigger import Trigger, listed

if TYPE_CHECKING:
    from kmd.shell.commands import Command
    from kmd.triggers.conditions import Facts

EVERYTHING = ("**",)


def has_changed(trigger: Trigger, globs: Sequence[str], facts: "Facts") -> bool:
    """Whether the work changed such a file, or the line would before the gated command."""
    earlier = facts.call.commands[: max(_gated(trigger, facts.call), default=0)]
    return _write(facts.call, earlier, globs) or last_change(globs, facts) is not None


def last_change(globs: Sequence[str], facts: "Facts") -> float | None:
    covers = paths.selector(facts.call)
    return max((moment for path, moment in facts.work().items() if covers(globs, path)), default=None)


def has_run(trigger: Trigger, facts: "Facts") -> bool:
    """Whether the awaited command has run since the last change, or will have by the gated command."""
    call, globs = facts.call, trigger.values("changed") or EVERYTHING
    gated = _gated(trigger, call)
    unguarded = [
        at for at in gated if not _ends_run(trigger, call, call.commands[call.commands[at].chain : at])
    ]
    if gated and not unguarded:
        return True
    if _write(call, call.commands[: max(unguarded, default=0)], globs):
        return False
    moment = facts.last_run(trigger)
    return moment is not None and moment >= (last_change(globs, facts) or moment)


def counts_as_run(trigger: Trigger, call: Call) -> bool:
    """Whether a call that did not fail is the run that the trigger awaits."""
    return _ends_run(trigger, call, call.commands)


def _ends_run(trigger: Trigger, call: Call, commands: "list[Command]") -> bool:
    """Whether the awaited command is among these, and none after it changes the files again."""
    awaited = commands_running(call, listed(trigger.written["unless"].get("ran")))
    places = [at for at, command in enumerate(commands) if any(command is each for each in awaited)]
    if not places:
        return False
    # What it starts itself, and a log that is kept of it, are no new work.
    later = [
        it for it in commands[places[-1] + 1 :] if it.program != "tee" and commands[places[-1]] not in it.via
    ]
    return not _write(call, later, trigger.values("changed") or EVERYTHING)


def _gated(trigger: Trigger, call: Call) -> list[int]:
    """List the places in the line of the commands that the trigger matched."""
    chosen = selected_commands(call, trigger) if trigger.names_commands else []
    return [at for at, command in enumerate(call.commands) if any(command is each for each in chosen)]


def _write(call: Call, commands: "list[Command]", globs: Sequence[str]) -> bool:
    from kmd.shell.writes import written_by

    return paths.any_covered(
        call, globs, [path for it in commands for path in written_by(it) if "\0" not in path]
    )
