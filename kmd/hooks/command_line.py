"""`kmd hook`. An argument parser would exit 2 on a flag that it does not know, and that blocks the prompt."""

import os
import sys
import time

from kmd.errors import KmdError
from kmd.harness.codecs import Output
from kmd.harness.event import EVENTS, MOST_BYTES, PROMPT, Event, Options, read_event
from kmd.hooks.engine import failure, respond
from kmd.lean_typing import Any

USAGE = """\
usage: kmd hook <prompt|pretool|posttool|stop|session-start> [<vault-root>] [options]

Answers one event from a coding agent, given as JSON on stdin.

  --harness <name>       claude, codex, kiro, kiro-ide or neutral
  --default-root <path>  the vault to use where the project has none
  --scope <name>         use this scope, whatever the working directory
  --triggers <file>      a YAML or JSON list of further triggers
  --dry-run              answer, but record nothing
  --explain              print why each trigger did or did not fire
  --defer-orientation    session-start also saves its line for the next prompt"""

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
    if name == PROMPT and options.harness == "kiro-ide" and (prompt := os.environ.get("USER_PROMPT")):
        # This harness never closes stdin, and names no session.
        session = f"kiro:{os.getcwd()}:{int(time.time() // 1800)}"
        return respond(Event(name, {"prompt": prompt, "cwd": os.getcwd(), "session_id": session}), options)
    content = sys.stdin.buffer.read(MOST_BYTES + 1)
    return respond(read_event(name, content, os.environ.get("KIRO_SESSION_ID")), options)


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
