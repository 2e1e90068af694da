"""Read a shell line for the simple commands that it would run, and where."""

from itertools import islice, product

from kmd.shell import syntax
from kmd.shell.commands import (
    UNKNOWN,
    Command,
    Script,
    is_assignment,
    printed_by,
    started_by,
    without_git_options,
)
from kmd.shell.cwd import CwdTracker, Folders
from kmd.shell.syntax import SPELT_OUT, Token

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}"}
_DECLARATIONS = {"export", "local", "declare", "readonly", "typeset"}
_LISTERS = ("find ", "ls ", "grep ", "rg ")
# The commonest programs, for which the table of runners need not be loaded.
_NO_RUNNERS = {"git", "cd", "ls", "cat", "echo", "grep", "rg", "sed", "head", "tail", "find", "make", "rm"}
_MAX_DEPTH = 24
_MOST_ITERATIONS = 32
_LONGEST_VALUE = 4096


def commands(line: str, folder: str | None, *, spelt_out: bool = False) -> list[Command]:
    """List a line's simple commands. Every branch counts as taken, and every function as called.

    `spelt_out` is for reading the text that a line passes: `$(cat <<EOF)` becomes what it prints, a
    redirection holds what is written to it, and what cannot be known is marked.
    """
    found: list[Command] = []
    _Shell(found, [folder], {SPELT_OUT: [""]} if spelt_out else {}, 0, Command([], None)).read(line)
    return found


class _Shell:
    """What one shell process knows. A subshell is a copy."""

    def __init__(
        self,
        found: list[Command],
        folders: Folders,
        variables: dict[str, list[str]],
        depth: int,
        model: Command,
    ):
        """`model` has the `via` and `chain` that its commands start with."""
        self.found, self.cwd, self.depth, self.model = found, CwdTracker(folders), depth, model
        self.variables = dict(variables)  # a loop's variable has several values
        self.is_spelt_out = SPELT_OUT in variables
        self._before_or = model.chain
        self.start_at = len(found)
        self._open: list[int] = []  # where each open group or loop began, among the commands
        self.group: int | None = None  # where the group began that has just closed

    def child(self, folders: Folders, model: Command | None = None) -> "_Shell":
        return _Shell(self.found, folders, self.variables, self.depth + 1, model or self.model)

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
            shell.follow_chain(pending, ran, token.kind)
            piped = shell.printed(ran) if token.kind == "|" else None
            pending, last, shell.group = [], ran or last, None
            if token.kind == "(":
                shells.append(_Shell(self.found, shell.cwd.folders, shell.variables, self.depth, shell.model))
            elif token.kind == ")" and len(shells) > 1:
                closed = shells.pop()
                shells[-1].group = closed.start_at
        return last

    def follow_chain(self, tokens: list[Token], ran: list[Command], separator: str) -> None:
        """Track which commands must succeed for the next to run: by `&&`, `if`, `|| exit` or `set -e`."""
        opening = [syntax.text(token.nodes[0]) for token in tokens[:2]]
        chain, is_condition = len(self.found), opening[:1] in (["if"], ["then"]) and "!" not in opening
        if separator == "||":
            self._before_or = self.model.chain
        elif ran and ran[0].program in ("exit", "return"):
            chain = self._before_or
        elif separator not in ("end", "&") or self.cwd.stops_on_error or not tokens or is_condition:
            return
        self.model = self.model._replace(chain=chain)

    def printed(self, ran: list[Command]) -> str:
        if self.is_spelt_out:
            from kmd.shell.printing import text_printed_by

            if self.group is not None:
                ran = [it for it in self.found[self.group :] if it.words]
                return "".join(map(text_printed_by, ran)) or UNKNOWN
            return text_printed_by(ran[0]) if ran else UNKNOWN
        return "\n".join(dict.fromkeys(map(printed_by, ran)))

    def substitute(self, token: Token) -> None:
        """Read each `$(...)`. The output of one that lists files is kept as a variable named `(...)`."""
        for code in syntax.scripts(token):
            count = len(self.found)
            last = self.child(self.cwd.folders).read(code)
            if self.is_spelt_out:
                if len(self.found) == count + 1 and UNKNOWN not in (text := self.printed(last)):
                    self.variables[f"({code})"] = [text.rstrip("\n")]
            elif code.startswith(_LISTERS) and (files := self.printed(last)):
                self.variables[f"({code})"] = [files[:_LONGEST_VALUE]]

    def run(self, tokens: list[Token], piped: str) -> list[Command]:
        opening = syntax.text(tokens[0].nodes[0])
        if opening in ("else", "elif"):
            self.model = self.model._replace(chain=len(self.found))
        elif opening in ("{", "for", "while", "until", "if", "case"):
            self._open.append(len(self.found))
        elif opening in ("}", "done", "fi", "esac"):
            self.group = self._open.pop() if self._open else 0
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
        used = [
            name
            for name in self.variables
            if f"${name}" in typed or f"${{{name}" in typed or name == SPELT_OUT
        ]
        turns = islice(product(*(self.variables[name] for name in used)), _MOST_ITERATIONS)
        return [dict(zip(used, values, strict=True)) for values in turns]

    def expand(self, tokens: list[Token], stdin: str, variables: dict[str, str]) -> Command:
        words: list[str] = []
        outputs: list[str] = []
        inputs: list[str] = []
        operator, appends = "", False
        for token in tokens:
            kind, nodes = token
            if kind == "heredoc":
                stdin = syntax.heredoc_text(token, variables)
            elif kind == "word":
                value = syntax.value(nodes, variables)
                if not operator:
                    words += value
                elif operator == "<<<":
                    stdin = " ".join(value)
                elif operator == "<":
                    inputs += value
                elif ">" in operator and not (operator == ">&" and value[0].isdigit()):
                    outputs += value
                    appends |= ">>" in operator
            operator = nodes[0].type if kind == "redirection" else ""
        return Command(
            self.strip_prefixes(words), None, stdin, tuple(outputs), appends, tuple(inputs), *self.model[6:]
        )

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
        if command.outputs or (command.inputs and not command.words):
            # They are opened where the shell stands, whatever `git -C` says.
            text = self.printed([command]) if self.is_spelt_out else ""
            self.found.append(
                command._replace(words=[], stdin=text, inputs=() if command.words else command.inputs)
            )
        if not command.words or depth > _MAX_DEPTH:
            return
        command = without_git_options(command._replace(outputs=(), appends=False))
        self.found.append(command)
        model = command._replace(via=(*command.via, command))
        for inner in started_by(command):
            if isinstance(inner, Script):
                self.child([inner.folder], model).read(inner.code)
            else:
                self.start(Command(*inner[:6], *model[6:]), depth + 1)
        if command.program not in _NO_RUNNERS:
            from kmd.shell.runners import run_by

            if tool := run_by(command):
                self.start(tool._replace(via=model.via, is_behind_runner=True), depth + 1)
