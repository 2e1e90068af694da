"""The files that a command would show or copy."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from kmd.shell.commands import INTO, TREE, Arguments, Command
from kmd.shell.options import valued_options

_SHOWING = {"cat", "tac", "nl", "head", "tail", "less", "more", "bat", "batcat", "cut", "sort", "uniq", "rev"}
_SHOWING |= {"diff", "sdiff", "comm", "join", "paste", "column", "fold", "fmt", "pr", "expand", "strings"}
_SHOWING |= {"xxd", "od", "hexdump", "base64", "base32", "iconv", "zcat", "view", "vi", "vim", "nvim", "nano"}
_SHOWING |= {"type", "get-content", "gc", "select-string"}
_MOST_OPERANDS = 200
_READING_CODE = (
    r"""\b(?:open|readFile(?:Sync)?|readTextFile|createReadStream|read(?:lines|_csv|_json)?|file_get_contents"""
    r"""|dotenv_values|load_dotenv|copy(?:file|2|FileSync)?|Bun\.file)\(\s*(?:['"]([^'"\n]+)['"]|(\w+))"""
    r"""(?=\s*\)|\s*,(?!\s*(?:mode\s*=\s*)?['"][wax][bt+]*['"]))"""
    r"""|(?:Path\(\s*(?:['"]([^'"\n]+)['"]|(\w+))\s*\)|\b(\w+))\.(?:read_text|read_bytes|open(?=\(\)))\("""
)


def shown_by(command: Command) -> Iterator[str]:
    """Yield the absolute paths that a command reads, present or not, in the form that `written_by` has."""
    return command.locate_all([*command.inputs, *_sources(command)])


def read_by(command: Command) -> list[str]:
    """List the existing files that a command shows. Some agents have no other way to read one."""
    paths = [path for path in shown_by(command) if "\0" not in path][:_MOST_OPERANDS]
    return [os.path.normpath(file) for path in paths for file in expanded(path) if os.path.isfile(file)]


def expanded(path: str) -> list[str]:
    if {*path}.isdisjoint("*?") or "**" in path:
        return [path]
    from glob import glob

    return sorted(glob(path))[:_MOST_OPERANDS]


def searched(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    """List what a search reads: what it names, or the files that its globs pick in those folders.

    A search of a whole tree is not taken to read each file in it, or one secret would forbid them all.
    """
    from kmd.text.globs import alternatives

    picked = [each for name in names if name[:1] != "!" for each in alternatives(name)]
    found = [folder.rstrip("/") + reach for folder in folders for reach in ("", INTO)]
    below = (name if "/" in name else f"**/{name}" for name in picked if name.strip("*/"))
    return found + [f"{folder.rstrip('/')}/{name}" for name in below for folder in folders]


def search_showing_lines(command: Command) -> Arguments | None:
    """Return a search's arguments, with its pattern under `-e`. None if it only names or counts files."""
    arguments = _arguments(command)
    if arguments.has("-q -l -c --quiet --silent --files --files-with-matches --files-without-match --count"):
        return None
    if "grep" in command.program and arguments.has("-L"):
        return None
    if arguments.operands and not arguments.has("-e -f --regexp --file"):
        arguments.options.append(("-e", arguments.operands.pop(0)))
    return arguments


def _sources(command: Command) -> Iterable[str]:
    program = command.program.lower()
    if program in _SHOWING:
        return _arguments(command).operands
    finder = _SOURCE_FINDERS.get(program) or _SOURCE_FINDERS.get(command.family)
    return finder(command) if finder else ()


def _arguments(command: Command) -> Arguments:
    return command.arguments(valued_options(command.program, command.words[1:]))


def _trees(paths: Iterable[str]) -> list[str]:
    return [path.rstrip("/") + reach for path in paths for reach in ("", TREE)]


def _search(command: Command) -> list[str]:
    if not (arguments := search_showing_lines(command)):
        return []
    operands = arguments.operands
    names = arguments.values("-g --glob --iglob --include")
    return searched(operands or (["."] if names else []), names)


def _filter(command: Command) -> list[str]:
    """Return the files of sed, awk or jq, whose first operand is a script unless an option gave one."""
    words = command.words
    for at in reversed([at for at, word in enumerate(words) if word in ("--arg", "--argjson")]):
        words = words[:at] + words[at + 3 :]
    arguments = _arguments(command.running(words))
    if arguments.has("-i --in-place --inplace"):
        return []
    if command.program == "yq":  # whose expression may be left out
        return [word for at, word in enumerate(arguments.operands) if at or word.endswith((".yaml", ".yml"))]
    is_given = arguments.has("-f --from-file" if command.program == "jq" else "-e -f --expression --file")
    return arguments.operands if is_given else arguments.operands[1:]


def _copied(command: Command) -> list[str]:
    into = "-t --target-directory" if command.program in ("cp", "install") else ""
    arguments = command.arguments(f"{into} {valued_options(command.program, [])}")
    sources = arguments.operands if arguments.has(into) else arguments.operands[:-1]
    is_deep = arguments.has("-r -R -a --recursive --archive") and not arguments.has("--exclude --filter")
    return _trees(sources) if is_deep else sources


def _archived(command: Command) -> list[str]:
    first, *rest = command.words[1:] or [""]
    if command.program == "zip":
        arguments = Arguments(command.words[1 : [*command.words, "-x"].index("-x")])
        is_deep = arguments.has("-r") and "-x" not in rest
        return _trees(arguments.operands[1:]) if is_deep else arguments.operands[1:]
    arguments = Arguments([first if first[:1] == "-" else f"-{first}", *rest], valued_options("tar", []))
    paths = [os.path.join(*arguments.values("-C --directory"), path) for path in arguments.operands]
    if not arguments.has("-c -r -u --create"):
        return []
    return paths if arguments.has("-X --exclude --exclude-vcs-ignores") else _trees(paths)


def _uploaded(command: Command) -> list[str]:
    arguments = _arguments(command)
    data = arguments.values("-d -F --data --data-binary --data-urlencode --json --form")
    return arguments.values("-T --upload-file") + re.findall(r"(?m)(?:^|=)[@<]([^;\n]+)", "\n".join(data))


def _git(command: Command) -> list[str]:
    arguments = _arguments(command)
    action, *operands = arguments.operands or [""]
    if action == "grep":
        return _search(command.running(command.words[1:]))
    if arguments.has("--stat --name-only --name-status --numstat --quiet"):
        return []
    if action in ("show", "diff", "blame", "cat-file") or (action == "log" and arguments.has("-p --patch")):
        return [operand.rpartition(":")[2] for operand in operands]
    return []


def _inline_code(command: Command) -> Iterator[str]:
    arguments = command.arguments("-c -e -E -r --eval --print" + (" -p" if command.family == "node" else ""))
    if command.family in ("perl", "ruby") and arguments.has("-n -p") and not arguments.has("-i"):
        yield from arguments.operands
    yield from command.named_in_code(arguments.values("-c -e -E -r -p --eval --print"), _READING_CODE)


_SOURCE_FINDERS: dict[str, Callable[[Command], Iterable[str]]] = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"), _search),
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "jq", "yq"), _filter),
    **dict.fromkeys(("cp", "scp", "rsync", "install", "copy-item"), _copied),
    **dict.fromkeys(("tar", "zip"), _archived),
    **dict.fromkeys(("source", "."), lambda command: command.words[1:2]),
    **dict.fromkeys(("python", "node", "ruby", "perl", "php", "bun"), _inline_code),
    "json.tool": lambda command: command.arguments().operands[:1],
    "dd": lambda command: [word[3:] for word in command.words if word.startswith("if=")],
    "xargs": lambda command: command.arguments("-a --arg-file", options_first=True).values("-a --arg-file"),
    "curl": _uploaded,
    "git": _git,
}
