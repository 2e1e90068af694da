"""Which paths a shell command would create, change, move or delete."""

import os
from collections.abc import Callable, Iterable, Iterator

from kmd.shell import patches
from kmd.shell.commands import INTO, TREE, Arguments, Command, find_globs

# Programs that change each operand, with their options that take a value.
_CHANGE_OPERANDS = {
    **dict.fromkeys(("tee", "sponge", "unlink", "rmdir", "dos2unix", "unix2dos"), ""),
    "shred": "-n -s",
    "touch": "-r -d -t --reference --date",
    "mkdir": "-m --mode",
    "truncate": "-s -r --size --reference",
    "ed": "-p",
    "ex": "-c",
}
# Programs that write where an option says.
_OUTPUT_OPTIONS = {
    "sort": "-o --output",
    "curl": "-o --output --output-dir",
    "wget": "-O -P --output-document --directory-prefix",
    "unzip": "-d",
    "pandoc": "-o --output",
    **dict.fromkeys(("cc", "gcc", "g++", "clang"), "-o"),
}
# Programs that change their operands when given one of these options.
_REWRITE_OPTIONS = {
    "prettier": "-w --write",
    "eslint": "--fix",
    "gofmt": "-w",
    "clang-format": "-i",
    "yq": "-i --inplace",
}
_NEVER_CREATING = {"rm", "rmdir", "unlink", "shred", "rimraf", "trash", "remove-item", "del", "find", "git"}
_NEVER_CREATING |= {"chmod", "chown", "chgrp", "sed", "gsed", "perl", "awk", "gawk", "gzip", "gunzip", "xz"}
_CMDLETS = {"set-content", "add-content", "clear-content", "out-file", "new-item"}
_POWERSHELL = {"remove-item": ["rm", "-r"], "del": ["rm", "-r"], "move-item": ["mv"], "copy-item": ["cp"]}
_NAMED = r"""(?:['"]([^'"\n]+)['"]|(\w+))"""
_WRITING_CODE = (
    rf"""\bopen\(\s*{_NAMED}\s*,\s*(?:mode\s*=\s*)?['"](?:[wax]|r\+)"""
    rf"|(?:Path\(\s*{_NAMED}\s*\)|\b(\w+))\.(?:write_text|write_bytes|unlink|touch)\("
    rf"|\b(?:(?:write|append)File(?:Sync)?|(?:unlink|rm)Sync|os\.(?:remove|unlink)|rmtree)\(\s*{_NAMED}"
)


def written_by(command: Command) -> Iterator[str]:
    """Yield the absolute paths that a command writes. Each may end in `INTO` or `TREE`."""
    return command.locate_all([*command.outputs, *_targets(command)])


def made_by(command: Command) -> list[str]:
    """List the absolute paths that a command would create, if they are not there."""
    if command.words[:2] == ["git", "mv"]:
        command = command.running(command.words[1:])
    if command.program in ("cp", "mv"):
        return [target for _, target in copies(command)]
    if command.program in ("apply_patch", "patch") or command.words[:2] == ["git", "apply"]:
        parts = patches.sections("\n".join([*command.words, command.stdin])) if any(_targets(command)) else ()
        return list(command.locate_all(new for old, new, _ in parts if new != old))
    if command.program.lower() in _NEVER_CREATING or command.program in _REWRITE_OPTIONS:
        return []
    return [path for path in written_by(command) if not path.endswith((INTO, TREE))]


def copies(command: Command) -> Iterator[tuple[str, str]]:
    """Yield each file or folder that `cp`, `mv` or `install` takes, with where it goes."""
    from kmd.shell.reads import expanded

    into = "-t --target-directory"
    arguments = command.arguments(f"{into} -m -o -g")
    *words, last = (arguments.operands + arguments.values(into)) or [""]
    if (target := command.locate(last)) and "\0" not in "".join(command.words):
        is_folder = last.endswith("/") or arguments.has(into) or os.path.isdir(target)
        for path in filter(None, map(command.locate, words)):
            for source in expanded(path) or [path]:
                yield source, os.path.join(target, os.path.basename(source)) if is_folder else target


def _targets(command: Command) -> Iterable[str]:
    program, words = command.program, command.words[1:]
    if program in _CHANGE_OPERANDS:
        return Arguments(words, _CHANGE_OPERANDS[program]).operands
    if program in _OUTPUT_OPTIONS:
        outputs = Arguments(words, _OUTPUT_OPTIONS[program]).values(_OUTPUT_OPTIONS[program])
        return _each((path for path in outputs if path != "-"), INTO)
    if program in _REWRITE_OPTIONS:
        arguments = Arguments(words, "-c --config --ignore-path")
        return _each(arguments.operands, INTO) if arguments.has(_REWRITE_OPTIONS[program]) else ()
    if program.lower() in _CMDLETS or program.lower() in _POWERSHELL:
        return _powershell(command)
    finder = _TARGET_FINDERS.get(command.family)
    return finder(command) if finder else ()


def _each(paths: Iterable[str], reach: str) -> list[str]:
    return [
        written for path in paths if path for written in (path.rstrip("/") or path, path.rstrip("/") + reach)
    ]


def _remove(command: Command) -> list[str]:
    arguments = command.arguments()
    return _each(arguments.operands, TREE) if arguments.has("-r -R --recursive") else arguments.operands


def _change_mode(command: Command) -> list[str]:
    words = [word for word in command.words[1:] if word[:2] not in ("-R", "-v", "-f", "-h", "--")]
    return _each(words[1:], INTO)


def _copy(command: Command) -> Iterator[str]:
    valued = {"install": "-m -o -g --mode", "rsync": "-e -f --exclude --include --filter --exclude-from"}
    program = command.program
    into = "" if program == "rsync" else "-t --target-directory"
    arguments = command.arguments(f"{into} {valued.get(program, '')}")
    if program == "install" and arguments.has("-d"):
        yield from arguments.operands
    *sources, target = (arguments.operands + arguments.values(into)) or [""]
    if not sources or arguments.has("--dry-run") or (program == "rsync" and arguments.has("-n")):
        return
    if program == "mv":
        yield from _each(sources, TREE)
    if target.endswith("/") or arguments.has(into) or os.path.isdir(command.locate(target) or ""):
        # A wildcard picks among the sources; it must not pick among the files that are there already.
        names = [os.path.basename(source.rstrip("/")).replace("*", "_") for source in sources]
        yield from _each((f"{target}/{name}" for name in names), INTO)
    else:
        yield from _each([target], INTO)


def _after_script(arguments: Arguments, script_options: str) -> list[str]:
    """Return the file operands. The first operand is the script, unless an option gave one."""
    return arguments.operands if arguments.has(script_options) else arguments.operands[1:]


def _sed(command: Command) -> list[str]:
    words = [word for word in command.words[1:] if word]  # BSD's sed takes `-i ''`
    words = ["-i" if word.startswith("-i.") else word for word in words]
    if "-i" in words[:-1] and words[at := words.index("-i") + 1][0] == "." and words[at][1:].isalpha():
        del words[at]  # and its suffix as a word of its own
    arguments = Arguments(words, "-e -f -l --expression --file")
    if not arguments.has("-i -I --in-place"):
        return []
    return _after_script(arguments, "-e -f --expression --file")


def _perl(command: Command) -> list[str]:
    words = [
        word.partition("i.")[0] + "i" if word[:1] == "-" and "i." in word else word for word in command.words
    ]
    arguments = Arguments(words[1:], "-e -E -M -m -I -r")
    return _after_script(arguments, "-e -E") if arguments.has("-i") else []


def _awk(command: Command) -> list[str]:
    arguments = command.arguments("-i -f -v -F")
    return _after_script(arguments, "-f") if "inplace" in arguments.values("-i") else []


def _tar(command: Command) -> list[str]:
    first, *rest = command.words[1:] or [""]
    arguments = Arguments([first if first[:1] == "-" else f"-{first}", *rest], "-f -C --file --directory")
    if arguments.has("-x --extract"):
        return _each(arguments.values("-C --directory") or ["."], INTO)
    return [
        path for path in arguments.values("-f --file") if path != "-" and arguments.has("-c -r -u --create")
    ]


def _compress(command: Command) -> list[str]:
    arguments = command.arguments()
    return [] if arguments.has("-c -l -t --stdout --list --test") else arguments.operands


def _patch(command: Command) -> list[str]:
    arguments = command.arguments("-p -i -d -o")
    return [] if arguments.has("--dry-run") else arguments.operands[:1] or patches.in_diff(command.stdin)


def _git(command: Command) -> Iterable[str]:
    action = command.words[1:2]
    arguments = Arguments(command.words[2:], "-s --source -b -B -e")
    if arguments.has("--cached --check --stat -n --dry-run"):
        return ()
    if action in (["rm"], ["mv"]):
        return _targets(command.running(command.words[1:]))
    if action == ["apply"]:
        return patches.in_diff(command.stdin)
    if action == ["restore"] and arguments.has("-S --staged") and not arguments.has("-W --worktree"):
        return ()
    if action == ["checkout"] and "--" not in command.words:  # a branch, unless a file has that name
        return [word for word in arguments.operands if os.path.isfile(command.locate(word) or "")]
    if action == ["checkout"]:
        return _each(command.words[command.words.index("--") + 1 :], INTO)
    return _each(arguments.operands, INTO) if action in (["restore"], ["clean"]) else ()


def _inline_code(command: Command) -> Iterator[str]:
    """Yield the files that a one-off script names and writes in one of the plainest ways."""
    return command.named_in_code(command.arguments("-c -e --eval").values("-c -e --eval"), _WRITING_CODE)


def _powershell(command: Command) -> Iterable[str]:
    name, words = command.program.lower(), command.words[1:]
    operands = [word for word in words if not word.startswith("-")]
    if name in _POWERSHELL:
        return _targets(command.running(_POWERSHELL[name] + operands))
    flags = [
        at for at, word in enumerate(words[:-1]) if word.lower() in ("-path", "-literalpath", "-filepath")
    ]
    return [words[at + 1] for at in flags] or operands[:1]


_TARGET_FINDERS: dict[str, Callable[[Command], Iterable[str]]] = {
    "rm": _remove,
    **dict.fromkeys(("rimraf", "trash"), lambda command: _each(command.arguments().operands, TREE)),
    "tar": _tar,
    "git": _git,
    "patch": _patch,
    "dd": lambda command: [word[3:] for word in command.words if word.startswith("of=")],
    "zip": lambda command: command.arguments().operands[:1],
    "find": lambda command: find_globs(command) if "-delete" in command.words else (),
    "apply_patch": lambda command: patches.in_patch("\n".join([*command.words, command.stdin])),
    **dict.fromkeys(("cp", "mv", "ln", "install", "rsync"), _copy),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _change_mode),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("perl", "ruby"), _perl),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("gzip", "gunzip", "bzip", "xz"), _compress),
    **dict.fromkeys(("python", "node"), _inline_code),
}
