"""Read a shell line for the simple commands that it would run, and where."""

from itertools import islice, product

from kmd.shell import syntax
from kmd.shell.commands import Command, Script, is_assignment, printed_by, started_by, without_git_options
from kmd.shell.cwd import CwdTracker, Folders
from kmd.shell.syntax import Token

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}"}
_DECLARATIONS = {"export", "local", "declare", "readonly", "typeset"}
_LISTERS = ("find ", "ls ", "grep ", "rg ")
_MAX_DEPTH = 24
_MOST_ITERATIONS = 32
_LONGEST_VALUE = 4096


def commands(line: str, folder: str | None) -> list[Command]:
    """List a line's simple commands. Every branch counts as taken, and every function as called."""
    found: list[Command] = []
    _Shell(found, [folder], {}, 0).read(line)
    return found


class _Shell:
    """What one shell process knows. A subshell is a copy."""

    def __init__(self, found: list[Command], folders: Folders, variables: dict[str, list[str]], depth: int):
        self.found, self.cwd, self.depth = found, CwdTracker(folders), depth
        self.variables = dict(variables)  # a loop's variable has several values

    def child(self, folders: Folders) -> "_Shell":
        return _Shell(self.found, folders, self.variables, self.depth + 1)

    def read(self, line: str) -> list[Command]:
        """Collect a line's commands, and return the last one, once for each folder and turn of a loop."""
        shells, piped = [self], None
        pending: list[Token] = []
        last: list[Command] = []
        for token in syntax.tokens(line) if self.depth <= _MAX_DEPTH else ():
            shell = shells[-1]
            if token.nodes:
                pending.append(token)
                shell.substitute(token)
                continue
            ran = shell.run(pending, piped or "") if pending else []
            if ran and piped is None and token.kind != "|":  # each part of a pipeline is a subshell
                shell.cwd.follow(ran, self.found)
            shell.cwd.follow_separator(token.kind)
            piped = _printed(ran) if token.kind == "|" else None
            pending, last = [], ran or last
            if token.kind == "(":
                shells.append(_Shell(self.found, shell.cwd.folders, shell.variables, self.depth))
            elif token.kind == ")" and len(shells) > 1:
                shells.pop()
        return last

    def substitute(self, token: Token) -> None:
        """Read each `$(...)`. The output of one that lists files is kept as a variable named `(...)`."""
        for code in syntax.scripts(token):
            last = self.child(self.cwd.folders).read(code)
            if code.startswith(_LISTERS) and (files := _printed(last)):
                self.variables[f"({code})"] = [files[:_LONGEST_VALUE]]

    def run(self, tokens: list[Token], piped: str) -> list[Command]:
        expanded = [self.expand(tokens, piped, variables) for variables in self.iterations(tokens)]
        ran = [command._replace(folder=folder) for command in expanded for folder in self.cwd.folders]
        for command in ran:
            self.start(command, self.depth)
            if command.program == "read" and command.stdin.split():
                self.variables[command.words[-1]] = command.stdin.split()
        return ran

    def iterations(self, tokens: list[Token]) -> list[dict[str, str]]:
        """List the variables' values for each turn of the loops whose variables the command uses."""
        if not self.variables:
            return [{}]
        typed = "".join(syntax.text(node) for token in tokens for node in token.nodes)
        used = [name for name in self.variables if f"${name}" in typed or f"${{{name}" in typed]
        turns = islice(product(*(self.variables[name] for name in used)), _MOST_ITERATIONS)
        return [dict(zip(used, values, strict=True)) for values in turns]

    def expand(self, tokens: list[Token], stdin: str, variables: dict[str, str]) -> Command:
        words: list[str] = []
        outputs: list[str] = []
        operator = ""
        for kind, nodes in tokens:
            if kind == "heredoc":
                stdin = "".join(map(syntax.text, nodes[1:]))
            elif kind == "word":
                value = syntax.value(nodes, variables)
                if not operator:
                    words += value
                elif operator == "<<<":
                    stdin = " ".join(value)
                elif ">" in operator and not (operator == ">&" and value[0].isdigit()):
                    outputs += value
            operator = nodes[0].type if kind == "redirection" else ""
        return Command(self.strip_prefixes(words), None, stdin, tuple(outputs))

    def strip_prefixes(self, words: list[str]) -> list[str]:
        """Drop leading keywords and assignments, and record the variables that are set."""
        words = words[next((at for at, word in enumerate(words) if word not in _KEYWORDS), len(words)) :]
        if words[:2] in (["time", "{"], ["time", "cd"], ["builtin", "cd"], ["command", "cd"]):
            return self.strip_prefixes(words[1:])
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
        if not command.words or depth > _MAX_DEPTH:
            return
        command = without_git_options(command._replace(outputs=()))
        self.found.append(command)
        for inner in started_by(command):
            if isinstance(inner, Script):
                self.child([inner.folder]).read(inner.code)
            else:
                self.start(inner, depth + 1)


def _printed(ran: list[Command]) -> str:
    return "\n".join(dict.fromkeys(map(printed_by, ran)))
