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


class Command(NamedTuple):
    module: str  # in this package; its function is named after the command
    group: str
    ignores_surplus: bool = False


COMMANDS = {
    "init": Command("init", "Set up", ignores_surplus=True),
    "install": Command("install", "Set up"),
    "uninstall": Command("install", "Set up"),
    "doctor": Command("doctor", "Set up"),
    "config": Command("configure", "Set up", ignores_surplus=True),
    "validate": Command("validate", "Check and index"),
    "sync": Command("sync", "Check and index", ignores_surplus=True),
    "db": Command("configure", "Check and index", ignores_surplus=True),
    "search": Command("search", "Read", ignores_surplus=True),
    "prime": Command("prime", "Read", ignores_surplus=True),
    "resource": Command("resource", "Read", ignores_surplus=True),
    "view": Command("view", "Read"),
    "links": Command("links", "Read"),
    "new": Command("new", "Edit"),
    "mv": Command("mv", "Edit"),
    "supersede": Command("mv", "Edit"),
    "watch": Command("watch", "Edit"),
    "remember": Command("remember", "Remember"),
    "reflect": Command("reflect", "Remember"),
    "mcp": Command("mcp", "Serve agents", ignores_surplus=True),
    "hook": Command("hook", "Serve agents", ignores_surplus=True),
}


def run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if {"--version", "-v"} & set(options):
        print(__version__)
        return 0
    name, arguments = _command_first(arguments)
    if {"--help", "-h"} & set(options):
        arguments = [name, "--help"] if name else ["--help"]
    try:
        _build(name)(arguments or ["--help"], prog_name="kmd")
    except SystemExit as leaving:
        return int(leaving.code or 0) if arguments or "_KMD_COMPLETE" in os.environ else 2
    except (KmdError, OSError) as error:
        label = "init" if name == "init" else f"kmd {name}"
        print(f"{label}: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _command_first(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Flags may stand before the command, and every command accepts `--default-root`."""
    candidates = arguments if arguments and arguments[0].startswith("-") else arguments[:1]
    name = next((word for word in candidates if word in COMMANDS), None)
    if name is None:
        return None, arguments
    position = arguments.index(name)
    words = iter(arguments[:position] + arguments[position + 1 :])
    kept = [name]
    for word in words:
        if word == "--":
            kept += [word, *words]
        elif name in ("mcp", "hook") or word.partition("=")[0] != "--default-root":
            kept.append(word)
        elif "=" not in word:
            next(words, None)
    return name, kept


def _build(only: str | None) -> typer.Typer:
    """Loading a command costs milliseconds, so all of them load only for help and completion."""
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
        settings = {"allow_extra_args": command.ignores_surplus, "ignore_unknown_options": name == "hook"}
        app.command(name, rich_help_panel=command.group, context_settings=settings)(function)
    return app


def _overview(
    version: Annotated[bool, typer.Option("--version", "-v", help="Print the version and exit.")] = False,
) -> None:
    """A markdown vault that serves as memory for coding agents."""
