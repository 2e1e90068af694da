"""`kmd mv` and `kmd supersede`."""

import os
from functools import partial
from typing import Annotated

import typer

from kmd.cli.common import DryRun, VaultOption, find_config
from kmd.cli.writing import run_edit
from kmd.edit.move.plan import plan_merge, plan_move
from kmd.edit.supersede import plan_supersede
from kmd.index.refresh import Step


def mv(
    old: Annotated[str, typer.Argument(help="A page, folder or attachment, by path or bare name.")],
    new: Annotated[str, typer.Argument(help="A new name, a new path, or a folder to move it into.")],
    merge: Annotated[bool, typer.Option("--merge", help="Fold OLD into the existing page NEW.")] = False,
    vault: VaultOption = None,
    dry_run: DryRun = False,
) -> None:
    """Move or rename, and rewrite every link so that it reaches what it did before."""
    planner = partial(plan_merge if merge else plan_move, old=old, new=new)
    command = ["merge" if merge else "mv", old, new, os.getcwd()]
    run_edit(find_config(vault), planner, dry_run, step=Step.CHECK, command=command)


def supersede(
    old: Annotated[str, typer.Argument(help="The page that no longer holds.")],
    new: Annotated[str, typer.Argument(help="The page that replaces it.")],
    vault: VaultOption = None,
    dry_run: DryRun = False,
) -> None:
    """Record that one page replaces another: both pointers, the status and the timestamps."""
    run_edit(find_config(vault), partial(plan_supersede, old=old, new=new), dry_run, step=Step.CHECK)
