"""`kmd hook`. An argument parser would exit 2 on a flag that it does not know, and that blocks the prompt."""

import os
import sys

from kmd.errors import KmdError
from kmd.harness.base import Harness
from kmd.harness.event import EVENTS, Event, Options
from kmd.harness.registry import HARNESSES, load, sender
from kmd.harness.reply import Output
from kmd.hooks.engine import failure, respond
from kmd.lean_typing import Any
from kmd.system.paths import native

USAGE = f"""\
usage: kmd hook <prompt|pretool|posttool|stop|session-start> [<vault-root>] [options]

Answers one event from a coding agent, given as JSON on stdin.

  --harness <name>       {"|".join(HARNESSES)}
  --default-root <path>  the vault to use where the project has none
  --scope <name>         use this scope, whatever the working directory
  --triggers <file>      a YAML or JSON list of further triggers
  --dry-run              answer, but record nothing
  --explain              print why each trigger did or did not fire
  --defer-orientation    session-start also saves its line for the next prompt

Example: kmd hook pretool --explain < event.json"""

_VALUED = ("--harness", "--default-root", "--scope", "--triggers")
_SWITCHES = ("--dry-run", "--explain", "--defer-orientation")


def run(arguments: list[str]) -> int:
    try:
        output = _answer(arguments)
    except Exception as error:
        output = failure(error)
    try:
        for stream, lines in (
            (sys.stdout, [output.stdout] if output.stdout else []),
            (sys.stderr, output.stderr),
        ):
            if stream:  # UTF-8 whatever the locale; half a surrogate pair becomes its JSON escape
                stream.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
    except OSError:
        return 0
    return output.status


def _answer(arguments: list[str]) -> Output:
    name, options = parse_arguments(arguments)
    if not arguments:
        return Output(None, [USAGE], 2)
    if {"-h", "--help"} & {*arguments}:
        return Output(USAGE)
    if name not in EVENTS:
        problem = f'unknown event "{name}"' if name else "no event is named"
        raise KmdError(f"{problem}; use one of {', '.join(EVENTS)}")
    payload = load(options.harness).receive(name)
    harness = sender(options.harness, payload)
    event = Event(name, harness.translate(payload), os.environ.get("KIRO_SESSION_ID"))
    return respond(event, options._replace(project=_session_project(event, harness)))


def _session_project(event: Event, harness: Harness) -> str | None:
    named = (os.environ.get(name, "") for name in ("KMD_PROJECT_DIR", "CLAUDE_PROJECT_DIR"))
    if folder := next(filter(os.path.isdir, map(native, named)), None):
        return os.path.abspath(folder)
    return os.getcwd() if harness.runs_hooks_in_project and event.text("cwd") else None


def parse_arguments(arguments: list[str]) -> tuple[str | None, Options]:
    flags: dict[str, Any] = {}
    operands = []
    pending = arguments[::-1]
    while pending:
        word = pending.pop()
        flag, equals, value = word.partition("=")
        field = flag[2:].replace("-", "_")
        has_next = not equals and bool(pending) and not pending[-1].startswith("--")
        if flag in _VALUED:
            flags[field] = (pending.pop() if has_next else value) or flags.get(field)
        elif flag in _SWITCHES:
            flags[field] = True
        elif not word.startswith("-"):
            operands.append(word)
        elif has_next and pending[-1] not in EVENTS and not os.path.exists(f"{pending[-1]}/vault.yaml"):
            pending.pop()  # an unknown flag's value must not be taken for the vault
    name, root, *_ = (*operands, None, None)
    return name, Options(root=root or None, **flags)
