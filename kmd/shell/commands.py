"""One simple command: its arguments, and the commands that it starts in turn."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile

from kmd.lean_typing import NamedTuple
from kmd.system.checkout import checkout_root
from kmd.system.paths import native

# A path that is read or written may end in one of these. Shell wildcards stay in it.
INTO = "/"  # if it is a folder, something in it
TREE = "/**"  # if it is a folder, everything in it
# Where a line is spelt out, these stand around what only the running shell knows. The first may be alone.
UNKNOWN, END_OF_UNKNOWN = "\uf8f4", "\uf8f5"

_NEEDS_QUOTES = frozenset(" \t\n'\";&|<>")
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "$SHELL", "${SHELL}", "$BASH"}
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
# Programs that run the rest of their line, with their options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "command", "coproc", "nohup", "setsid"), ""),
    **dict.fromkeys(("timeout", "gtimeout"), "-s -k --signal --kill-after"),
    "caffeinate": "-t -w",
    "doas": "-u -C",
    "env": "-u -C -S -P --unset --chdir --split-string",
    "exec": "-a",
    "flock": "-w -E --timeout",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "time": "-f -o --format --output",
}
_OWN_FIRST_OPERAND = {"flock", "timeout", "gtimeout"}


class Arguments:
    """A program's options and operands. `valued` names the options that take a value: "-o --output".

    getopt will not do, since it stops at an option that it was not told of.
    """

    def __init__(self, words: Sequence[str], valued: str = "", *, options_first: bool = False) -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or word == "-":
                self.operands += [word, *rest] if options_first else [word]
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append((name, next(rest, "") if name in takes_value and not equals else value))
            else:
                for end, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[end:] or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.options if name in names.split()]

    def has(self, names: str) -> bool:
        return bool(self.values(names))


class Command(NamedTuple):
    words: list[str]
    folder: str | None  # None after a `cd` to somewhere that only the running shell knows
    stdin: str = ""  # as far as the line itself shows it
    outputs: tuple[str, ...] = ()  # where redirections write
    appends: bool = False  # whether they do so with `>>`
    inputs: tuple[str, ...] = ()  # the files that it is fed, before `stdin`
    via: "tuple[Command, ...]" = ()  # the wrappers and runners that start it, outermost first
    is_behind_runner: bool = False
    chain: int = 0  # the line's commands from this place up to this one have succeeded, if it runs

    @property
    def program(self) -> str:
        name = self.words[0] if self.words else ""
        if name.startswith(("$(which ", "$(command -v ")):
            name = name.removesuffix(")").rpartition(" ")[2]
        return name.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe").removesuffix(".cmd")

    @property
    def family(self) -> str:
        """The program without its version: `python` for `python3.12`."""
        return self.program.rstrip("0123456789.") or self.program

    def arguments(self, valued: str = "", *, options_first: bool = False) -> Arguments:
        return Arguments(self.words[1:], valued, options_first=options_first)

    def spellings(self) -> list[str]:
        """List what a `command` pattern is tried on: the words, with and without the program's folder."""
        if self.is_behind_runner:
            return []
        arguments = "".join(f" {_quoted(word)}" for word in self.words[1:])
        return [name + arguments for name in {self.program, *self.words[:1]} if name]

    def locate(self, path: str) -> str | None:
        """Return the absolute path that a word names, or None if the line alone cannot tell."""
        path = native(as_typed(path))
        start, slash, rest = path.partition("/")
        if start in ("~", "$HOME", "${HOME}"):
            path = os.path.expanduser("~") + slash + rest
        elif start in ("$PWD", "${PWD}", "$(pwd)", "`pwd`"):
            path = "." + slash + rest
        elif start in ("$(git rev-parse --show-toplevel)", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}"):
            path = ((self.folder and checkout_root(self.folder)) or "$") + slash + rest
        if not path or path[0] in "$`" or not (self.folder or os.path.isabs(path)):
            return None
        return os.path.normpath(os.path.join(self.folder or "", path))

    def locate_all(self, paths: Iterable[str]) -> Iterator[str]:
        """Locate those of the paths that can be, with `/` on every system, and keeping `INTO` or `TREE`."""
        for path in paths:
            reach = TREE if path.endswith(TREE) else INTO if path.endswith(INTO) else ""
            if located := self.locate(path.removesuffix(reach) or reach[:1]):
                yield located.replace(os.sep, "/").rstrip("/") + reach

    def named_in_code(self, scripts: list[str], calls: str) -> Iterator[str]:
        """Yield the files that a one-off script plainly names in the calls that a regex finds."""
        code = "\n".join([*scripts, self.stdin])
        for call in re.finditer(calls, code) if code else ():
            name = call[call.lastindex or 0]
            variable = (
                rf"""\b{re.escape(name)}\s*=\s*(?:(?:pathlib\.)?Path\()?['"]([^'"\n]+)['"]\)?\s*(?:$|[;\n])"""
            )
            is_literal = code[call.start(call.lastindex or 0) - 1] in "'\""
            yield from [name] if is_literal else re.findall(variable, code[: call.start()])[-1:]

    def within(self, folders: list[str]) -> "Command":
        command = self
        for folder in folders:
            command = command._replace(folder=command.locate(folder))
        return command

    def running(self, words: list[str]) -> "Command":
        return self._replace(words=words)


class Script(NamedTuple):
    code: str
    folder: str | None


def as_typed(text: str) -> str:
    return text.replace(UNKNOWN, "").replace(END_OF_UNKNOWN, "")


def without_git_options(command: Command) -> Command:
    if command.program != "git":
        return command
    arguments = command.arguments(_GIT_OPTIONS, options_first=True)
    if not arguments.operands:
        return command
    return command.within(arguments.values("-C")).running([command.words[0], *arguments.operands])


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def started_by(command: Command) -> Iterator[Command | Script]:
    """Yield what a wrapper such as `sudo`, `bash -c` or `xargs` would run."""
    program, words = command.program, command.words[1:]
    if program in _WRAPPERS:
        yield from _wrapped(command)
    elif program in SHELLS:
        yield from _shell_scripts(command)
    elif program == "xargs":
        yield _xargs_command(command)
    elif program == "parallel":
        yield from _parallel_scripts(command)
    elif program == "find":
        yield from _find_commands(command)
    elif program == "eval":
        yield Script(" ".join(words), command.folder)
    elif program == "trap":
        yield from (Script(code, command.folder) for code in Arguments(words).operands[:1])
    elif program == "watch":
        yield Script(" ".join(Arguments(words, "-n --interval", options_first=True).operands), command.folder)
    elif program in ("su", "script"):
        scripts = Arguments(words, "-c --command").values("-c --command")
        if program == "script" and not scripts:  # BSD's takes a log, then the command
            yield command.running(Arguments(words, "-t", options_first=True).operands[1:])
        yield from (Script(code, command.folder) for code in scripts)
    elif program in ("pwsh", "powershell", "cmd") and words:
        flags = [at for at, word in enumerate(words) if word.lower() in ("-c", "-command", "/c")]
        yield from (Script(" ".join(words[at + 1 :]), command.folder) for at in flags[:1])
    elif program == "git" and words[:2] == ["submodule", "foreach"]:
        yield Script(" ".join(Arguments(words[2:], options_first=True).operands), None)


def printed_by(command: Command) -> str:
    """Return what a command prints, as far as the line shows it. A glob stands for its files."""
    operands = command.arguments().operands
    match command.program:
        case "echo" | "printf":
            words = command.words[1:]
            if words[1:] and (words[0] in ("-e", "-n") or words[0].startswith("%")):
                del words[0]
            return " ".join(words).replace("\\n", "\n")
        case "find":
            return "\n".join(find_globs(command))
        case "ls":
            return "\n".join(operands)
        case "grep" | "rg" if command.arguments().has("-l --files-with-matches"):
            return "\n".join(f"{path}\n{path}/" for path in operands[1:])  # itself, or something in it
        case "cat" | "sort" | "uniq" | "tee" | "head" | "tail":
            return command.stdin
    return ""


def find_globs(find: Command) -> list[str]:
    """Return globs for what `find` selects. With tests other than a name, all that it looks through."""
    words = list(
        dropwhile(lambda word: word in ("-H", "-L", "-P", "-E", "-X", "-x", "-s", "-d"), find.words[1:])
    )
    count = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    starts, tests = words[:count] or ["."], words[count:]
    if not {"-not", "!", "-prune", "-maxdepth"}.isdisjoint(tests):
        from kmd.shell.find import selected

        if (files := selected(find, starts, tests)) is not None:
            return files
        # Without the files, the best guess leaves the exclusions out.
        tests = tests[max((at + 1 for at, test in enumerate(tests) if test == "-prune"), default=0) :]
        tests = [
            test for before, test in zip(["", *tests], tests, strict=False) if before not in ("!", "-not")
        ]
        if {"-name", "-iname", "-path"}.isdisjoint(tests):
            return [f"{start}/*" if start != "." else start for start in starts]
    if paths := [tests[at + 1] for at, test in enumerate(tests[:-1]) if test == "-path"]:
        return [path.replace("*/", "**/") for path in paths]
    names = [tests[at + 1] for at, test in enumerate(tests[:-1]) if test in ("-name", "-iname")]
    if names:
        return [f"{start}/**/{name}" for start in starts for name in names]
    return [f"{start}/**/*" if start != "." else "$(find)" for start in starts]


def _wrapped(command: Command) -> Iterator[Command | Script]:
    arguments = command.arguments(_WRAPPERS[command.program], options_first=True)
    words = arguments.operands[1 if command.program in _OWN_FIRST_OPERAND else 0 :]
    if command.program == "command" and arguments.has("-v -V"):
        return
    if command.program in ("env", "sudo"):
        command = command.within(arguments.values("--chdir -C" if command.program == "env" else "--chdir -D"))
        while words and (is_assignment(words[0]) or words[0] == "-"):
            del words[0]
    if command.program == "env" and arguments.has("-S --split-string"):
        yield Script(" ".join(arguments.values("-S --split-string") + words), command.folder)
    elif command.program == "flock" and words[:1] == ["-c"]:
        yield Script(" ".join(words[1:]), command.folder)
    elif words:
        yield command.running(words)


def _shell_scripts(command: Command) -> Iterator[Script]:
    words = [f"-{word[1:]}" if word[:1] == "+" else word for word in command.words[1:]]
    arguments = Arguments(words, "-o -O --rcfile --init-file", options_first=True)
    if arguments.has("-n"):
        return
    if arguments.has("-c"):
        yield from (Script(code, command.folder) for code in arguments.operands[:1])
    elif arguments.has("-s") or arguments.operands in ([], ["-"]):
        yield Script(command.stdin, command.folder)


def _xargs_command(xargs: Command) -> Command:
    valued = "-I -J -R -S -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file"
    arguments = xargs.arguments(valued, options_first=True)
    items = xargs.stdin.split()
    if arguments.has("-I -J -i --replace"):
        mark = next(iter(arguments.values("-I -J")), "{}")
        return Command(_filled(arguments.operands, mark, items or ["$1"]), xargs.folder)
    return Command(arguments.operands + items, xargs.folder)


def _parallel_scripts(parallel: Command) -> Iterator[Script]:
    valued = "-j -P -n -N -a -S -I --jobs --max-args --arg-file --joblog --results --timeout --halt --delay"
    arguments = parallel.arguments(valued, options_first=True)
    template = list(takewhile(lambda word: not word.startswith(":::"), arguments.operands))
    items = [word for word in arguments.operands[len(template) :] if not word.startswith(":::")]
    code, mark = " ".join(template), next(iter(arguments.values("-I")), "{}")
    items = items or parallel.stdin.splitlines()
    if arguments.has("--dry-run"):
        return
    if not code:
        yield Script("\n".join(items), parallel.folder)
    else:
        lines = (
            code.replace(mark, it) if mark in code else f"{code} {it}" for it in map(_quoted, items or ["$1"])
        )
        yield Script("\n".join(lines), parallel.folder)


def _find_commands(find: Command) -> Iterator[Command]:
    words = iter(find.words)
    for word in words:
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            action = list(takewhile(lambda part: part not in (";", "+"), words))
            yield Command(_filled(action, "{}", find_globs(find)), find.folder)


def _filled(words: list[str], mark: str, items: list[str]) -> list[str]:
    return [word.replace(mark, item) for word in words for item in (items if mark in word else items[:1])]


def _quoted(word: str) -> str:
    if word and _NEEDS_QUOTES.isdisjoint(word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"
