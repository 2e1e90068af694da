"""What the commands share: finding the vault, and talking to a terminal."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from kmd.config.locate import Location, NoVaultError, enclosing_vault, locate, project_vault
from kmd.config.settings import Config, load_config
from kmd.system.paths import real, relative
from kmd.text.terminal import as_json, one_line

if TYPE_CHECKING:
    from rich.progress import Progress

    from kmd.index.refresh import Answer, Step
    from kmd.index.snapshot import Snapshot

VaultArgument = Annotated[
    str | None, typer.Argument(metavar="VAULT", help="The vault's root. By default, the one in force here.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
VaultOption = Annotated[str | None, typer.Option(help="The vault's root. By default, the one in force here.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print a diff, and write nothing.")]

_PROGRESS_DELAY = 0.5


def project_folder() -> str:
    return os.environ.get("KMD_PROJECT_DIR") or os.getcwd()


def find_vault(positional: str | None = None) -> Location:
    try:
        location = locate(positional, project_folder())
    except NoVaultError:
        _mention_unmarked_vault(None)
        raise
    if not positional:
        _mention_unmarked_vault(location.root)
    return location


def find_config(positional: str | None = None) -> Config:
    return load_config(find_vault(positional).root)


def ask(config: Config, question: "Callable[[Snapshot], Answer]", step: "Step | None" = None) -> "Answer":
    """Refresh the index, showing progress, and put a question to it."""
    from kmd.index.refresh import Step, consult

    with progress_bar() as progress:
        return consult(config, question, step or Step.PUBLISH, progress=progress)


def print_json(value: object) -> None:
    print(as_json(value))


def say(*lines: str) -> None:
    for line in lines:
        print(one_line(line))


def warn(line: str) -> None:
    print(one_line(line), file=sys.stderr)


def workspace() -> str:
    """Return the folder from which the reader of an annotation opens paths."""
    return real(os.environ.get("GITHUB_WORKSPACE") or os.getcwd())


def annotation(file: str | None, line: int | None, rule: str, severity: str, message: str) -> str:
    """Write a finding as GitHub Actions' command. `file` is absolute."""

    def escaped(text: str, special: str = "%\r\n:,") -> str:
        return one_line("".join(f"%{ord(letter):02X}" if letter in special else letter for letter in text))

    place = f"file={escaped(relative(file, workspace()))},line={line}," if file else ""
    return f"::{severity} {place}title={escaped(rule)}::" + escaped(message, "%\r\n")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback for (label, done, total). The bar shows on a terminal, once the work proves slow."""
    due = time.monotonic() + _PROGRESS_DELAY if sys.stderr.isatty() else float("inf")
    bar: Progress | None = None

    def report(label: str, done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.1
            bar = bar or _start_bar()
            bar.update(bar.task_ids[0], description=label, completed=done, total=total, refresh=True)

    try:
        yield report
    finally:
        if bar:
            bar.stop()


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar


def _mention_unmarked_vault(chosen: str | None) -> None:
    nearest = enclosing_vault(real(project_folder()))
    if nearest and nearest != chosen and getattr(project_vault(nearest), "root", None) != nearest:
        warn(f"kmd: passing over the vault at {nearest}; create a .kmd folder in it to use it from here")


def listed(values: list[str] | None) -> tuple[str, ...]:
    """Flatten a repeated option, any value of which may itself be a list: `["a", "b"]` or `[a, b]`."""
    items: list[str] = []
    for value in values or ():
        # `[a-z]` and `[slug]/[id]` are globs, not lists.
        if whole := re.fullmatch(r"""\s*\[(\s*(?:['"].*)?|[^][]*[,/*][^][]*)\]\s*""", value, re.DOTALL):
            found = re.findall(r"""'([^']*)'|"([^"]*)"|((?:\{[^}]*\}|[^,'"])+)""", whole[1])
            items += filter(None, ("".join(forms).strip() for forms in found))
        else:
            items.append(value)
    return tuple(items)


def ask_yes_no(question: str, default: bool) -> bool:
    print(f"{question} [{'Y/n' if default else 'y/N'}] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        warn("")
        return False
    return answer.strip().lower() in ("y", "yes") if answer.strip() else default
