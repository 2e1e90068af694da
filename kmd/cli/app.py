"""The table of commands, and the command line's one error boundary."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NamedTuple

import typer

from kmd import __version__
from kmd.cli.typer_classes import Command, Group
from kmd.errors import KmdError, UsageError
from kmd.text.terminal import printable


class Subcommand(NamedTuple):
    module: str  # in this package; its function is named after the command
    group: str
    example: str  # its arguments


COMMANDS = {
    "init": Subcommand("init", "Set up", "--local -y"),
    "install": Subcommand("install", "Set up", "claude codex"),
    "uninstall": Subcommand("install", "Set up", "codex"),
    "doctor": Subcommand("doctor", "Set up", "--json"),
    "config": Subcommand("config", "Set up", "set default_vault ~/wiki"),
    "validate": Subcommand("validate", "Check and index", "--fix"),
    "check": Subcommand("check", "Check and index", "--base origin/main"),
    "sync": Subcommand("sync", "Check and index", "~/wiki"),
    "db": Subcommand("config", "Check and index", "reset"),
    "search": Subcommand("search", "Read", '"How do we store prices?"'),
    "prime": Subcommand("prime", "Read", '--task "add refunds"'),
    "resource": Subcommand("resource", "Read", "wiki://authoring"),
    "view": Subcommand("view", "Read", "--out vault.html"),
    "links": Subcommand("links", "Read", "retry-policy"),
    "new": Subcommand("new", "Edit", 'adr "Use a queue"'),
    "mv": Subcommand("mv", "Edit", "retry retry-policy"),
    "supersede": Subcommand("mv", "Edit", "adr-polling adr-queue"),
    "watch": Subcommand("watch", "Edit", "~/wiki"),
    "remember": Subcommand("remember", "Remember", '"Prices are in cents." --as constraint'),
    "reflect": Subcommand("reflect", "Remember", "--apply --dry-run"),
    "mcp": Subcommand("mcp", "Serve agents", "--default-root ~/wiki"),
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
        cls=Group,
        add_completion=only is None,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview if only is None else lambda: None)
    for name in [only] if only else COMMANDS:
        command = COMMANDS[name]
        function = getattr(import_module(f"kmd.cli.{command.module}"), name)
        example = f"Example: `kmd {name} {command.example}`"
        app.command(name, cls=Command, epilog=example, rich_help_panel=command.group)(function)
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
