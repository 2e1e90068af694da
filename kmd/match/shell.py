"""Reads a shell line for the simple commands that it would run, and where."""

from itertools import islice, product

from kmd.match import shell_syntax
from kmd.match.commands import Command, Script, is_assignment, printed_by, started_by, without_git_options
from kmd.match.shell_syntax import Token

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}"}
_DECLARATIONS = {"export", "local", "declare", "readonly", "typeset"}
_DEEPEST = 24
_MOST_ROUNDS = 32
_LONGEST_VALUE = 4096


def commands(line: str, folder: str | None) -> list[Command]:
    """Every branch counts as taken, and every function as called."""
    found: list[Command] = []
    _Shell(found, folder, {}, 0).read(line)
    return found


class _Shell:
    """What one shell process knows. A subshell is a copy."""

    def __init__(self, found: list[Command], folder: str | None, variables: dict[str, list[str]], depth: int):
        self.found, self.folder, self.depth = found, folder, depth
        self.variables = dict(variables)  # a loop's variable has several values
        self.previous: str | None = None
        self.pushed: list[str | None] = []

    def child(self, folder: str | None) -> "_Shell":
        return _Shell(self.found, folder, self.variables, self.depth + 1)

    def read(self, line: str) -> None:
        if self.depth > _DEEPEST:
            return
        shells, piped = [self], ""
        pending: list[Token] = []
        for token in shell_syntax.tokens(line):
            shell = shells[-1]
            if token.nodes:
                pending.append(token)
                for code in shell_syntax.scripts(token):
                    shell.child(shell.folder).read(code)
                continue
            ran = shell.run(pending, piped) if pending else []
            piped = "\n".join(map(printed_by, ran)) if token.kind == "pipe" else ""
            pending = []
            if token.kind == "open":
                shells.append(_Shell(self.found, shell.folder, shell.variables, self.depth))
            elif token.kind == "close" and len(shells) > 1:
                shells.pop()

    def run(self, tokens: list[Token], piped: str) -> list[Command]:
        ran = [self.expand(tokens, piped, variables) for variables in self.rounds(tokens)]
        for command in ran:
            self.start(command, self.depth)
        return ran

    def rounds(self, tokens: list[Token]) -> list[dict[str, str]]:
        """The variables' values, once for each turn of the loops whose variables the command uses."""
        if not self.variables:
            return [{}]
        typed = "".join(shell_syntax.text(node) for token in tokens for node in token.nodes)
        used = [name for name in self.variables if f"${name}" in typed or f"${{{name}" in typed]
        turns = islice(product(*(self.variables[name] for name in used)), _MOST_ROUNDS)
        return [dict(zip(used, values, strict=True)) for values in turns]

    def expand(self, tokens: list[Token], stdin: str, variables: dict[str, str]) -> Command:
        words: list[str] = []
        outputs: list[str] = []
        operator = ""
        for kind, nodes in tokens:
            if kind == "heredoc":
                stdin = "".join(map(shell_syntax.text, nodes[1:]))
            elif kind == "word":
                value = shell_syntax.value(nodes, variables)
                if not operator:
                    words += value
                elif operator == "<<<":
                    stdin = " ".join(value)
                elif ">" in operator and not (operator == ">&" and value[0].isdigit()):
                    outputs += value
            operator = nodes[0].type if kind == "redirection" else ""
        return Command(self.past_preamble(words), self.folder, stdin, tuple(outputs))

    def past_preamble(self, words: list[str]) -> list[str]:
        """Drops keywords and assignments, and notes the variables that are set."""
        words = words[next((at for at, word in enumerate(words) if word not in _KEYWORDS), len(words)) :]
        if words[:2] == ["time", "{"]:
            return self.past_preamble(words[2:])
        if words[:1] in (["for"], ["select"], ["case"]):
            if words[0] == "for" and words[3:]:
                self.variables[words[1]] = words[3:]
            return []
        program = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        if program == len(words) or words[0] in _DECLARATIONS:
            for name, _, value in (word.partition("=") for word in words if is_assignment(word)):
                self.variables[name] = [value[:_LONGEST_VALUE]]
        return words[program:]

    def start(self, command: Command, depth: int) -> None:
        if command.outputs:  # they are opened where the shell stands, whatever `git -C` says
            self.found.append(Command([], command.folder, outputs=command.outputs))
        if not command.words or depth > _DEEPEST:
            return
        command = without_git_options(command._replace(outputs=()))
        self.found.append(command)
        self.move(command)
        for inner in started_by(command):
            if isinstance(inner, Script):
                self.child(inner.folder).read(inner.code)
            else:
                self.start(inner, depth + 1)

    def move(self, command: Command) -> None:
        program = command.program.lower()
        if program == "popd" and self.pushed:
            self.folder = self.pushed.pop()
        elif program in ("cd", "pushd", "set-location"):
            target = next((word for word in command.words[1:] if word == "-" or word[:1] != "-"), "~")
            if program == "pushd":
                self.pushed.append(self.folder)
            self.previous, self.folder = (
                self.folder,
                self.previous if target == "-" else command.locate(target),
            )
