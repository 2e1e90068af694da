"""Match a shell line's commands against commands in words, as `runs` and `unless.ran` give them."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from kmd.shell.commands import Command
from kmd.shell.options import ONE_DASH, is_known, subcommand_depth, valued_options
from kmd.text import globs

_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_PASS_OPTIONS_ON = (*_SCRIPT_RUNNERS, "cargo")  # what follows their `--` is still options


def matching(written: Sequence[str], commands: Sequence[Command]) -> list[Command]:
    """Return the commands that one pattern matches and none excludes."""
    wanted = [it for each in written if each[:1] != "!" for it in patterns(each)]
    excluded = [it for each in written if each[:1] == "!" for it in patterns(each[1:])]

    def matches(command: Command, among: list[list[str]]) -> bool:
        return any(_matches(pattern, form) for form in _forms(command) for pattern in among)

    return [
        command
        for command in commands
        if command.words
        and matches(command, wanted)
        and not _asks_for_help(command)
        and not any(matches(each, excluded) for each in (command, *command.via))
    ]


def patterns(written: str) -> list[list[str]]:
    """Write a pattern's braces out, and split each into words. Raises ValueError for an open quote."""
    if "'" in written or '"' in written:
        from shlex import split

        return [words for each in globs.alternatives(written) if (words := split(each))]
    return [words for each in globs.alternatives(written) if (words := each.split())]


def _asks_for_help(command: Command) -> bool:
    if "--help" not in command.words and "-h" not in command.words and "-help" not in command.words:
        return False
    names = [name for name, _ in _Parsed(command.family, command.words[1:]).options]
    return "--help" in names or "-help" in names or (command.program == "git" and "-h" in names)


def _forms(command: Command) -> Iterator[Command]:
    """Yield the command, and its other spellings: after each runner, and with or without `run`."""
    yield command
    if command.is_behind_runner or command.family in _SCRIPT_RUNNERS:
        from kmd.shell.runners import OWN_COMMANDS, runner_name

        yield from (command.running(runner_name(outer) + command.words) for outer in command.via)
        if command.family in _SCRIPT_RUNNERS:
            first, second, *_ = [*_Parsed(command.family, command.words[1:]).operands, "", ""]
            script = second if first == "run" else first
            is_short = script in ("test", "start") if command.family == "npm" else script not in OWN_COMMANDS
            if script and is_short:
                before, after = command.words[: (at := command.words.index(first))], command.words[at:]
                yield command.running([*before, *after[1:]] if first == "run" else [*before, "run", *after])


class _Parsed:
    """A command's arguments, or a pattern's. An option that kmd does not know may or may not take a value."""

    def __init__(self, program: str, words: list[str], *, is_pattern: bool = False) -> None:
        self.options: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.follows: dict[int, int] = {}  # for an operand that may be a value, the place of its option
        self._program, self._valued = program, valued_options(program, words).split()
        if program == "git":  # these take a value only in the same word
            words = [word[:2] if word in ("-uno", "-unormal", "-uall") else word for word in words]
        at, is_open, is_over = 0, False, False
        while at < len(words):
            word, at = words[at], at + 1
            if is_over or word[:1] != "-" or word == "-":
                if is_open:
                    self.follows[len(self.operands)] = len(self.options) - 1
                if word[:1] != "+" or program != "cargo":  # which names a toolchain
                    self.operands.append(word)
                is_open = False
                continue
            self.options += self._split(word)
            name, value = self.options[-1]
            is_over = word == "--" and program not in _PASS_OPTIONS_ON
            is_open = value is None and word != "--"
            if is_open and name in self._valued and words[at:] and not (is_pattern and words[at][:1] == "-"):
                self.options[-1], at, is_open = (name, words[at]), at + 1, False

    def _split(self, word: str) -> Iterator[tuple[str, str | None]]:
        name, equals, value = word.partition("=")
        if self._program in ONE_DASH and word != "--":
            yield "-" + name.lstrip("-"), value if equals else None
        elif "-" in name[1:] or name[1:].isdigit() or (name[1:2] in "*?["):
            yield name, value if equals else None
        else:
            for end, letter in enumerate(word[1:], 2):
                if f"-{letter}" in self._valued or not (word[end : end + 1] or "a").isalpha():
                    yield f"-{letter}", word[end:].removeprefix("=") or None
                    return
                yield f"-{letter}", None

    def has_option(self, name: str, value: str | None) -> bool:
        spaced = {option: self.operands[operand] for operand, option in self.follows.items()}
        return any(
            _fits(name, given) and (value is None or _fits(value, held or spaced.get(at, "")))
            for at, (given, held) in enumerate(self.options)
        )

    def follows_long_option(self, operand: int) -> bool:
        return operand in self.follows and len(self.options[self.follows[operand]][0]) > 2

    def after(self, subcommands: list[str]) -> list[str] | None:
        """Return the operands that follow these subcommands, or None if it has others."""
        at = 0
        for name in subcommands:
            while at in self.follows and not _fits(name, self.operands[at]):
                at += 1
            if at >= len(self.operands) or not _fits(name, self.operands[at]):
                return None
            at += 1
        return self.operands[at:]


def _matches(pattern: list[str], command: Command) -> bool:
    if not _is_program(pattern[0], command):
        return False
    program = command.family
    wanted, given = _Parsed(program, pattern[1:], is_pattern=True), _Parsed(program, command.words[1:])
    if not all(given.has_option(*option) for option in wanted.options):
        return False
    words = pattern[1 : 1 + subcommand_depth(program, "".join(pattern[1:2]))]
    depth = next((at for at, word in enumerate(words) if not _may_be_subcommand(word)), len(words))
    if (operands := given.after(words[:depth])) is None:
        return False
    # `reset` in `db migrate reset` may be a subcommand, which `db migrate dev --name reset` does not run.
    plain = list(takewhile(_may_be_subcommand, pattern[1:]))
    if not is_known(program) and given.after(plain) is None:
        start = len(given.operands) - len(operands)
        operands = [word for at, word in enumerate(operands, start) if not given.follows_long_option(at)]
    # `--env prod` in a pattern is `--env=prod` too.
    named = [wanted.options[at][0] for at in wanted.follows.values()]
    operands += [value for name, value in given.options if value and name in named]
    for word in sorted(wanted.operands[depth:], key=lambda word: "*" in word):
        found = next((each for each in operands if _fits(_as_path(word), _as_path(each))), None)
        if found is None:
            return False
        operands.remove(found)
    return True


def _is_program(word: str, command: Command) -> bool:
    if "/" not in word.removeprefix("./"):
        return _fits(word := word.removeprefix("./"), command.program) or word == command.family
    path = (command.locate(command.words[0]) or command.words[0]).replace("\\", "/")
    return ("/" in command.words[0] or command.is_behind_runner) and globs.matches(
        f"**/{_as_path(word).lstrip('/')}", path
    )


def _may_be_subcommand(word: str) -> bool:
    return word[:1].isalpha() and "/" not in word and "." not in word


def _fits(glob: str, word: str) -> bool:
    """Match one word. It need not be a path, so `*` stops at a `/` only in a glob that has one."""
    return glob == word or globs.matches(glob if "/" in glob else glob.replace("*", "**"), word)


def _as_path(word: str) -> str:
    """Spell alike the words that name one place, as `./dist/` and `dist` do."""
    start, slash, rest = word.partition("/")
    if start in ("$HOME", "${HOME}"):
        word = f"~{slash}{rest}"
    return (word.removeprefix("./") or ".").rstrip("/") or "/" if word else word
