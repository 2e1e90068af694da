"""`kmd remember`."""

import os
import time
from contextlib import suppress
from typing import Annotated

import typer

from kmd.cli.common import DryRun, VaultArgument, find_config, listed, project_folder, warn
from kmd.cli.writing import read_stdin, run_edit
from kmd.config.locate import default_vault_root
from kmd.config.scope import code_root
from kmd.config.settings import Config, load_config
from kmd.edit.filing import filing_scope
from kmd.edit.remember import MemoryRequest, checked, plan_remember
from kmd.errors import UsageError
from kmd.system.paths import real
from kmd.text.globs import Globs
from kmd.text.timestamps import instant, span

_FAR_FUTURE = 250e9  # in the year 9892


def remember(
    text: Annotated[str, typer.Argument(help="One thing, in quotes. `-` reads it from stdin.")],
    vault: VaultArgument = None,
    type: Annotated[
        str | None,
        typer.Option("--as", help="fact (the default), decision, constraint, belief, question or episode."),
    ] = None,
    scope: Annotated[str, typer.Option(help="By default, the scope of this repository.")] = "",
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    ttl: Annotated[str | None, typer.Option(help="How long it holds: 12h, 30d, 2w, or until a date.")] = None,
    source: Annotated[str | None, typer.Option(help="Where it was learnt.")] = None,
    applies_to: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="The files that it governs. May be repeated.")
    ] = None,
    id: Annotated[str | None, typer.Option(help="A name. Using it again revises the same page.")] = None,
    personal: Annotated[
        bool, typer.Option("--personal", help="Write to this machine's default vault.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Record one thing worth keeping, as a note. Prints its path."""
    if personal and vault:
        raise UsageError("give either a vault or --personal")
    if text == "-":
        text = read_stdin("10,000 characters")
    type, globs = type and type.lower(), listed(applies_to)
    wanted = checked(MemoryRequest(text, type, None, confidence, _expiry(ttl), source, globs, id))
    config = load_config(default_vault_root()) if personal else find_config(vault)
    wanted = wanted._replace(scope=(scope or None) if personal else _scope(config, scope))
    wanted = wanted._replace(applies_to=tuple(_from_root(config, wanted, glob) for glob in wanted.applies_to))
    run_edit(config, lambda snapshot: plan_remember(snapshot, wanted, os.getcwd()), dry_run)
    if wanted.applies_to and (root := code_root(config, wanted.scope, project_folder())):
        _name_unmatched(root, wanted.applies_to)


def _name_unmatched(root: str, globs: tuple[str, ...]) -> None:
    """Warn of a likely typo. It is no error, since the code may be still to come."""
    from kmd.code.files import WorkingFiles

    files = WorkingFiles(root)
    with suppress(OSError):  # no checkout on this machine
        for glob in globs:
            if not (glob.startswith("!") or files.match(Globs([glob]))):
                warn(f'--applies-to "{glob}" matches no file in {root}; correct it in the page, if it should')


def _scope(config: Config, asked: str) -> str | None:
    scope = filing_scope(config, asked, project_folder(), warn)
    if config.scopes and not scope:
        warn("this folder is in no scope's repo, so the memory is for all scopes; --scope chooses one")
    return scope


def _expiry(ttl: str | None) -> float | None:
    if ttl is None:
        return None
    now = time.time()
    moment = now + seconds if (seconds := span(ttl)) else instant(ttl.strip())
    if moment is None or not now < moment < _FAR_FUTURE:
        raise UsageError(f'--ttl cannot be "{ttl}"; give a span (12h, 30d, 2w) or a date in the future')
    return moment


def _from_root(config: Config, wanted: MemoryRequest, glob: str) -> str:
    """Make an absolute glob relative to the code's root, or it would match nothing in another clone."""
    root = code_root(config, wanted.scope, project_folder()) if os.path.isabs(glob) else None
    for form in (glob, real(glob)):
        if root and form.startswith(inside := os.path.join(root, "")):
            return form.removeprefix(inside).replace(os.sep, "/")
    return glob
