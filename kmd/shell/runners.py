"""Runners: programs such as `uv run`, `npx` and `python -m`, which start a project's own tools."""

from kmd.shell.commands import SHELLS, Arguments, Command, is_assignment

_UV = "-p -w --python --with --with-editable --with-requirements --from --project --directory --package"
_UV += " --extra --group --only-group --no-group --env-file --index --index-url --config-file"
_NODE = "-p -c -C -F --package --call --prefix --workspace --filter --dir --cwd"
# Each program's subcommands that run the rest of the line, and its options that take a value.
_RUNNERS = {
    "uv": ("run|tool run", _UV),
    "uvx": ("", _UV),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "hatch", "rye", "pixi"), ("run", "-C -e -p --directory")),
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("run", "-n -p --name --prefix --cwd")),
    "pipx": ("run", "--spec --python"),
    "coverage": ("run", "--source --rcfile --include --omit"),
    **dict.fromkeys(("npx", "pnpx", "bunx"), ("", f"{_NODE} -w")),
    "npm": ("exec|x", f"{_NODE} -w"),
    **dict.fromkeys(("pnpm", "yarn", "bun"), ("exec|dlx|x|run|", _NODE)),
    **dict.fromkeys(("bundle", "composer", "asdf", "rbenv", "pyenv"), ("exec", "")),
    "mise": ("exec|x", "-C --cd"),
    "dotenv": ("run|", "-e -f -c -v"),
    **dict.fromkeys(("cross-env", "xvfb-run", "corepack"), ("", "")),
    **dict.fromkeys(("python", "py", "pypy"), ("", "-W -X")),
    **dict.fromkeys(("node", "tsx", "ts-node", "ruby", "php"), ("", "-r --require --import --env-file")),
    **dict.fromkeys(SHELLS, ("", "-o -O")),
}
_INLINE = "-c -e -p -s -n --eval --print"  # with these an interpreter runs no file
_INTERPRETERS = {"python", "py", "pypy", "node", "tsx", "ts-node", "ruby", "php", *SHELLS}
# What pnpm, yarn and bun do themselves. Any other word is a script or a tool of the project.
OWN_COMMANDS = frozenset(
    "add audit bin cache config create dedupe deploy dlx env exec fetch global help i import info init "  # noqa: SIM905
    "install link list ln login ls outdated pack patch pm prune publish rebuild remove rm run set setup "
    "store un uninstall unlink up update upgrade version view why workspace workspaces x".split()
)


def run_by(command: Command) -> Command | None:
    """Return the command that a runner starts, or None if this is no runner."""
    program = command.family
    if program not in _RUNNERS:
        return None
    subcommands, valued = _RUNNERS[program]
    arguments = command.arguments(valued, options_first=True)
    if program == "python" and (first := "".join(command.words[1:2])).startswith("-m") and first[2:]:
        return command.running([first[2:], *command.words[2:]])
    if program in _INTERPRETERS:
        is_file = not arguments.has(_INLINE.replace("-e ", "") if program in SHELLS else _INLINE)
        return command.running(arguments.operands) if is_file and arguments.operands else None
    words, folders = arguments.operands, arguments.values("--directory -C --dir --cwd")
    if program == "yarn" and words[:1] == ["workspace"]:
        words = words[2:]
    name = next((it.split() for it in subcommands.split("|") if words[: len(it.split())] == it.split()), None)
    if name is None or (not name and program in ("pnpm", "yarn", "bun") and OWN_COMMANDS & {*words[:1]}):
        return None
    if program == "mise" and "--" in words:
        words = [*name, *words[words.index("--") :]]
    inner = Arguments(words[len(name) :], valued, options_first=True)
    words = inner.operands
    while words and is_assignment(words[0]):
        del words[0]
    if not words:
        return None
    tool = words[0][0] + words[0][1:].partition("@")[0].partition("==")[0] if words[0] else ""
    return command.within(folders + inner.values("--directory")).running([tool, *words[1:]])


def runner_name(runner: Command) -> list[str]:
    """Return the words that name a runner or wrapper, without its options: `uv run`, `python -m`, `sudo`."""
    if runner.family in _INTERPRETERS:
        return [runner.words[0], *(word for word in runner.words[1:] if word == "-m")][:2]
    names = (name.split() for name in _RUNNERS.get(runner.family, ("", ""))[0].split("|"))
    return [runner.words[0], *next((name for name in names if {*name} <= {*runner.words}), [])]
