"""A shell line as a flat run of words and operators, from tree-sitter's parse.

The grammar finds quotes, substitutions and heredocs well. How it groups them cannot be relied on: a
redirection is hung on a whole `&&` list, words after one become its target, and a long pipeline swallows the
next line. So only the leaves are used, with the text between them.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache

from kmd.lean_typing import TYPE_CHECKING, Any, NamedTuple
from kmd.shell.commands import END_OF_UNKNOWN, UNKNOWN

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_EXPANSIONS = {"simple_expansion", "expansion"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_WORDS = {"string", "translated_string", "number", "array", "concatenation", "variable_assignment"}
_WORDS |= {"brace_expression", "arithmetic_expansion"} | _EXPANSIONS | _SUBSTITUTIONS
_ENDS = {";", ";;", ";&", ";;&", "(", ")"}
_CONNECTORS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&"}
_REDIRECTIONS = {">", ">>", ">|", "&>", "&>>", ">&", "<", "<&", "<<<"}
_SILENT = {"comment", "file_descriptor", "heredoc_body", "heredoc_end", "<<", "<<-", ">&-", "<&-"}
_MOST_REPAIRS = 32
SPELT_OUT = " "  # a variable that no line can set; with it, what is not known is marked


class Token(NamedTuple):
    kind: str  # with nodes: word, redirection, heredoc or expression. Without: end, a connector, `(` or `)`.
    nodes: "list[Node]"  # a word's adjacent parts; a heredoc's start and body


def tokens(line: str) -> list[Token]:
    source = line.replace("\r\n", "\n").encode(errors="replace")
    source, leaves = _parse(source)
    found: list[Token] = []
    end = 0
    for node in leaves:
        gap = source[end : node.start_byte].replace(b"\\\n", b"")
        end = node.end_byte
        if b"\n" in gap or source.startswith(b"\n", node.start_byte):
            gap = b"\n"
            if not (found and found[-1].kind in _CONNECTORS):
                found.append(Token("end", []))
        token = _token(node)
        if token and token.kind == "word" and found and found[-1].kind == "word" and gap in (b"", b"\\ "):
            found[-1].nodes.append(node)
        elif token:
            found.append(token)
    return [*found, Token("end", [])]


def text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def scripts(token: Token) -> Iterator[str]:
    """Yield the shell code that runs when this token is expanded."""
    if token.kind == "heredoc":
        start, *body = token.nodes
        if not body or not {*text(start)}.isdisjoint("'\"\\"):
            return
        yield from _backquoted(text(body[0]))
    pending = token.nodes[::-1]
    while pending:
        node = pending.pop()
        if node.type not in _SUBSTITUTIONS:
            pending += node.children[::-1]
        elif (code := text(node).strip()).startswith("`"):
            yield from _backquoted(code)
        else:
            yield code[2:].removesuffix(")")


def value(nodes: "list[Node]", variables: dict[str, str]) -> list[str]:
    """Expand a token's parts into words. What only the running shell could know stays as typed."""
    written = "".join(_unquoted(node, variables, quoted=False) for node in nodes)
    words = [word for word in written.split(_BREAK) if word] or [""]
    if "\uf8f2" in written:
        from kmd.text.globs import alternatives

        words = [each for word in words for each in alternatives(word.translate(_SWAP_BRACES))]
        words = [word.translate(_SWAP_BRACES) for word in words]
    return [word.translate(_PLAIN_BRACES) for word in words]


def heredoc_text(token: Token, variables: dict[str, str]) -> str:
    """Return what a heredoc feeds its command."""
    start, *body = token.nodes
    written = "".join(map(text, body))
    if SPELT_OUT not in variables:
        return written
    if body:  # the grammar leaves out the first line's indentation
        around = start.parent or start
        before = (around.text or b"")[: body[0].start_byte - around.start_byte]
        written = before.rpartition(b"\n")[2].decode(errors="replace") + written
    if start.prev_sibling and start.prev_sibling.type == "<<-":
        written = re.sub(r"(?m)^\t+", "", written)
    if not {*text(start)}.isdisjoint("'\"\\"):
        return written

    def expansion(found: re.Match[str]) -> str:
        return found[1] or _looked_up(found[0], variables) or f"{UNKNOWN}{found[0]}{END_OF_UNKNOWN}"

    return re.sub(r"\\([$`\\])|\$(?:\w+|\{[^}]*\}|\([^)]*\))|`[^`]*`", expansion, written)


# Private-use characters mark what was outside quotes, and so still means something to the shell.
_BREAK = "\uf8f0"
_BRACES = str.maketrans("{,}", "\uf8f1\uf8f2\uf8f3")
_PLAIN_BRACES = str.maketrans("\uf8f1\uf8f2\uf8f3", "{,}")
_SWAP_BRACES = _BRACES | _PLAIN_BRACES


def _unquoted(node: "Node", variables: dict[str, str], *, quoted: bool) -> str:
    written = text(node)
    if node.type in _EXPANSIONS or (node.type in _SUBSTITUTIONS and (SPELT_OUT in variables or not quoted)):
        known = _looked_up(written.strip(), variables)
        if known is not None:
            return known if quoted else _BREAK.join(known.split())
    if node.type in _EXPANSIONS | _SUBSTITUTIONS:
        written = "$(...)" if "\n" in written else written
        return f"{UNKNOWN}{written.strip()}{END_OF_UNKNOWN}" if SPELT_OUT in variables else written
    if node.type == "raw_string":
        return written[1:-1]
    if node.type == "ansi_c_string":
        return re.sub(
            r"(?s)\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), written[2:-1]
        )
    if node.type == "string":
        return _inside_quotes(node, variables)
    if node.type in ("concatenation", "variable_assignment"):
        return "".join(
            _unquoted(child, variables, quoted=node.type != "concatenation") for child in node.children
        )
    written = written.lstrip("\n").translate(_BRACES)
    return re.sub(r"\\\n|\\(.)", r"\1", written) if "\\" in written else written


def _looked_up(expansion: str, variables: dict[str, str]) -> str | None:
    """Return a variable's value, if known. `${a:?}` is `$a`, and `${a:-b}` is b unless the line sets a."""
    name = expansion.strip("${}")
    if name in variables:
        return variables[name]
    name, _, modifier = name.partition(":")
    if modifier[:1] not in ("-", "=", "?"):
        return None
    is_unknown = modifier[0] == "?" or SPELT_OUT in variables  # the default is only a guess
    return variables.get(name, None if is_unknown else modifier[1:].strip("'\"") or None)


def _inside_quotes(string: "Node", variables: dict[str, str]) -> str:
    source, start = string.text or b"", 1
    parts = []
    for child in string.named_children:
        if child.type != "string_content":
            typed = child.text or b""
            end = child.end_byte - string.start_byte
            parts.append(_unescaped(source[start : end - len(typed.lstrip())]))
            parts.append(_unquoted(child, variables, quoted=True).lstrip())
            start = end
    return "".join(parts) + _unescaped(source[start:-1])


def _unescaped(content: bytes) -> str:
    written = content.decode(errors="replace")
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", written) if "\\" in written else written


def _backquoted(code: str) -> list[str]:
    """List the backquoted scripts. The grammar misses them in a heredoc, and takes two in a row for one."""
    return re.split(r"(?<!\\)`", code)[1:-1:2] if "`" in code else []


def _parse(source: bytes) -> "tuple[bytes, list[Node]]":
    """Return the source, repaired where the grammar misreads heredocs, and its leaves."""
    root = _parser().parse(source).root_node
    for _ in range(_MOST_REPAIRS if b"<<" in source else 0):
        from kmd.shell.heredocs import repaired

        if (better := repaired(root, source)) is None:
            break
        source, root = better, _parser().parse(better).root_node
    return source, list(_leaves(root))


def _leaves(root: "Node") -> "Iterator[Node]":
    pending = root.children[::-1]
    while pending:
        node = pending.pop()
        if node.type in _WORDS or node.type == "heredoc_body" or _is_expression(node) or not node.child_count:
            yield node
        elif node.type == "function_definition":
            pending += node.children_by_field_name("body")
        elif node.type == "case_item":
            patterns = node.children_by_field_name("value")
            pending += [child for child in node.children[::-1] if child not in patterns]
        else:
            pending += node.children[::-1]


def _is_expression(node: "Node") -> bool:
    """Whether a node is a test or arithmetic, in which `>` compares."""
    return node.type == "test_command" or (
        node.type == "compound_statement" and node.children[0].type == "(("
    )


def _token(node: "Node") -> Token | None:
    kind = node.type
    if kind in _SILENT or node.start_byte == node.end_byte:
        return None
    if kind == "heredoc_start":
        body = node.next_sibling
        while body and body.type != "heredoc_body":
            body = body.next_sibling
        return Token("heredoc", [node, body] if body else [node])
    if kind in ("(", ")") and node.parent and node.parent.type == "subshell":
        return Token(kind, [])
    if kind in _ENDS or kind in _CONNECTORS:
        return Token(_CONNECTORS.get(kind, "end"), [])
    if kind in _REDIRECTIONS:
        return Token("redirection", [node])
    return Token("expression" if _is_expression(node) else "word", [node])


@cache
def _parser() -> "Parser":
    library, grammar = _extension("tree_sitter", "Parser"), _extension("tree_sitter_bash", "language")
    parser: Parser = library.Parser(library.Language(grammar.language()))
    return parser


def _extension(package: str, wanted: str) -> Any:
    """Load a package's extension module alone, as its `__init__` takes longer than the rest of a hook."""
    try:
        # Importing it from importlib would bring three more modules.
        finder: Any = {getattr(each, "__name__", ""): each for each in sys.meta_path}.get("PathFinder")
        found = finder.find_spec(package)
        binding = finder.find_spec(f"{package}._binding", found.submodule_search_locations)
        module = binding.loader.create_module(binding)
        binding.loader.exec_module(module)
        if hasattr(module, wanted):
            return module
    except (
        AttributeError,
        ImportError,
    ):  # the module is private, so a release without it must cost only time
        pass
    return __import__(package)
