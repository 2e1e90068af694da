"""The table of commands, and the command line's one error boundary."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NamedTuple

import typer

from kmd import __version__
from kmd.errors import KmdError, UsageError
from kmd.text.terminal import printable


class Subcommand(NamedTuple):
    module: str  # in this package; its function is named after the command
    group: str


COMMANDS = {
    "init": Subcommand("init", "Set up"),
    "install": Subcommand("install", "Set up"),
    "uninstall": Subcommand("install", "Set up"),
    "doctor": Subcommand("doctor", "Set up"),
    "config": Subcommand("config", "Set up"),
    "validate": Subcommand("validate", "Check and index"),
    "check": Subcommand("check", "Check and index"),
    "sync": Subcommand("sync", "Check and index"),
    "db": Subcommand("config", "Check and index"),
    "search": Subcommand("search", "Read"),
    "prime": Subcommand("prime", "Read"),
    "resource": Subcommand("resource", "Read"),
    "view": Subcommand("view", "Read"),
    "links": Subcommand("links", "Read"),
    "new": Subcommand("new", "Edit"),
    "mv": Subcommand("mv", "Edit"),
    "supersede": Subcommand("mv", "Edit"),
    "watch": Subcommand("watch", "Edit"),
    "remember": Subcommand("remember", "Remember"),
    "reflect": Subcommand("reflect", "Remember"),
    "mcp": Subcommand("mcp", "Serve agents"),
}
_HOOK_HELP = "Answer one event from a coding agent, given as JSON on stdin. `kmd hook -h` lists its options."


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name = arguments[0] if arguments and arguments[0] in COMMANDS else None
    try:
        if name in ("new", "remember"):  # before Typer, whose complaints repeat the arguments
            from kmd.text.secrets import refuse_secrets

            refuse_secrets(*arguments)
        _build(name)(arguments or ["--help"], prog_name="kmd")
    except SystemExit as leaving:
        return int(leaving.code or 0) if arguments or "_KMD_COMPLETE" in os.environ else 2
    except (KmdError, OSError) as error:
        print(f"kmd {name}: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _build(only: str | None) -> typer.Typer:
    """Build the app with one command, as each costs milliseconds to load; or with all, for help."""
    app = typer.Typer(
        add_completion=only is None,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview if only is None else lambda: None)
    for name in [only] if only else COMMANDS:
        command = COMMANDS[name]
        function = getattr(import_module(f"kmd.cli.{command.module}"), name)
        app.command(name, rich_help_panel=command.group)(function)
    if not only:  # listed for help alone: `kmd.__main__` runs it without Typer
        app.command("hook", help=_HOOK_HELP, rich_help_panel="Serve agents")(lambda: None)
    return app


def _overview(
    version: Annotated[bool, typer.Option("--version", "-v", help="Print the version and exit.")] = False,
) -> None:
    """A markdown vault that serves as memory for coding agents."""
    if version:
        print(__version__)
        raise typer.Exit
