"""The console script."""

import gc
import os
import sys

from kmd import __version__


def main() -> None:
    # Start-up allocates much and frees little, and tearing modules down is as slow as a small
    # command's work. Commands that stay running turn the collector on again.
    gc.disable()
    if sys.platform == "win32":  # which would otherwise run a `git.exe` that a cloned folder holds
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    status = _run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _run(arguments: list[str]) -> int:
    # Hooks run on every call, and plugin launchers ask for the version before each: no Typer for either.
    if arguments in (["--version"], ["-v"]):
        print(__version__)
        return 0
    if arguments[:1] == ["hook"]:
        from kmd.hooks import command_line

        return command_line.run(arguments[1:])
    from kmd.cli import app
    from kmd.harness.event import EVENTS

    name = next((word for word in arguments if word in (*app.COMMANDS, "hook", *EVENTS)), None)
    if name in ("hook", "mcp") and arguments[0].startswith("-"):  # a registration with its flags first
        arguments.remove(name)
        return _run([name, *arguments])
    if name in ("hook", *EVENTS):  # a mistyped registration; the usual exit 2 would block every prompt
        print(f"kmd: unknown command {arguments[0]!a}; did you mean `kmd hook`?", file=sys.stderr)
        return 0
    return app.run(arguments)


if __name__ == "__main__":
    main()
