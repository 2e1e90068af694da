"""Whether a search of a whole tree would show a line of a guarded file.

Only searches that disregard `.gitignore` are tried. Any other would cost each search a walk of the project.
"""

import os
import re
from collections.abc import Iterator, Sequence

from kmd.shell.commands import Arguments, Command
from kmd.shell.reads import search_showing_lines
from kmd.triggers.call import Call

_CLASSES = {"alpha": "A-Za-z", "alnum": "A-Za-z0-9", "upper": "A-Z", "lower": "a-z", "digit": "0-9"}
_CLASSES |= {"space": r"\s", "blank": r" \t", "xdigit": "0-9A-Fa-f"}


def shows_line_of(call: Call, written: Sequence[str]) -> bool:
    for command in call.commands:
        if command.program not in ("grep", "egrep", "fgrep", "rg"):
            continue
        arguments = search_showing_lines(command)
        deep = (
            "-u --unrestricted --no-ignore --no-ignore-vcs"
            if command.program == "rg"
            else "-r -R --recursive"
        )
        if arguments and arguments.has(deep):
            files = _searched_files(call, written, command, arguments)
            if any(_finds_line(command.program, arguments, file) for file in files):
                return True
    return False


def _searched_files(
    call: Call, written: Sequence[str], command: Command, arguments: Arguments
) -> Iterator[str]:
    from kmd.shell.reads import expanded
    from kmd.text.globs import matches
    from kmd.triggers.paths import covered_under

    if arguments.has("-t --type"):
        return
    names = arguments.values("-g --glob --iglob --include")
    if any(name[:1] != "!" and name.strip("*/") for name in names):  # `searched` has judged these
        return
    skipped = [*arguments.values("--exclude --exclude-dir"), *(name[1:] for name in names if name[:1] == "!")]
    is_unrestricted = len(arguments.values("-u --unrestricted")) > 1 or arguments.has("-. --hidden")
    if command.program == "rg" and not is_unrestricted:
        skipped.append(".*")
    located = (path for path in command.locate_all(arguments.operands or ["."]) if "\0" not in path)
    for folder in filter(os.path.isdir, (each for path in located for each in expanded(path))):
        for file in covered_under(call, written, folder):
            name = file[len(folder) :].lstrip("/")
            if not any(matches(f"**/{it.rstrip('/')}{rest}", name) for it in skipped for rest in ("", "/**")):
                yield file


def _finds_line(program: str, arguments: Arguments, file: str) -> bool:
    from kmd.system.files import text_of
    from kmd.triggers import regexes
    from kmd.triggers.changes import lines_of

    lines = [line for line in lines_of(text_of(file) or "") if line]
    if arguments.has("-v --invert-match -f --file"):
        return bool(lines)
    sources = [_as_regex(program, arguments, pattern) for pattern in arguments.values("-e --regexp")]
    try:
        return regexes.found(sources, lines, ignore_case=arguments.has("-i -S --ignore-case --smart-case"))
    except regexes.Unusable:  # in a dialect of its own, so it may match
        return bool(lines)


def _as_regex(program: str, arguments: Arguments, pattern: str) -> str:
    if program == "fgrep" or arguments.has("-F --fixed-strings"):
        pattern = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", pattern)
    else:
        pattern = re.sub(r"\[:(\w+):\]", lambda it: _CLASSES.get(it[1], r"\S"), pattern)
        pattern = re.sub(r"\\[<>]", r"\\b", pattern)
        if program == "grep" and not arguments.has("-E -P --extended-regexp --perl-regexp"):
            # In a basic regex, these are operators only behind a backslash.
            pattern = re.sub(r"(\\?)([(){}|+?])", lambda it: it[2] if it[1] else f"\\{it[2]}", pattern)
    return rf"\b(?:{pattern})\b" if arguments.has("-w --word-regexp") else pattern
