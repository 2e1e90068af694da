"""`kmd reflect`."""

import os
from functools import partial
from typing import Annotated, Any

import typer

from kmd.cli.common import DryRun, JsonFlag, VaultArgument, ask, find_config, print_json, project_folder, say
from kmd.config.settings import Config
from kmd.errors import UsageError
from kmd.hooks.firings import activity
from kmd.reports.reflect import collect as answers
from kmd.reports.reflect.render import reflection
from kmd.triggers.trigger import Trigger


def reflect(
    vault: VaultArgument = None,
    apply: Annotated[
        bool,
        typer.Option("--apply", help="Follow moved files, archive expired memories, merge exact duplicates."),
    ] = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Report what needs upkeep: expired, drifted and duplicate pages, old questions, stray tags."""
    if dry_run and (as_json or not apply):
        raise UsageError("--dry-run prints the diff of --apply; give those two, without --json")
    config = find_config(vault)
    applied: list[str] = []
    if apply:
        from kmd.cli.writing import run_edit
        from kmd.edit.reflect import plan_upkeep

        run_edit(
            config, partial(plan_upkeep, folder=project_folder()), dry_run, applied.append if as_json else say
        )
    if as_json:
        print_json(_report(config) | ({"applied": applied} if apply else {}))
    elif not apply:
        print(reflection(_report(config)))


def _report(config: Config) -> dict[str, Any]:
    def has_fired(trigger: Trigger) -> bool:
        return bool(activity(config.root, trigger).times)

    return ask(config, lambda snapshot: answers.reflect(snapshot, project_folder(), has_fired, os.getcwd()))
