"""What the commands that write pages share."""

from collections.abc import Callable

from kmd.cli.common import ask, say, warn
from kmd.config.settings import Config
from kmd.edit.plan import Plan, apply, diff, writing
from kmd.index.snapshot import Snapshot
from kmd.text.terminal import printable


def carry_out(
    config: Config,
    command: list[str],
    planner: Callable[[Snapshot], Plan],
    dry_run: bool,
    report: Callable[[str], None] = say,
) -> None:
    """`command` names a change that cannot be planned twice. It is empty for one that can."""
    if dry_run:
        plan = ask(config, planner)
        print("".join(f"{printable(line)}\n" for line in diff(plan)), end="")
    else:
        with writing(config.root) as finished:
            if finished and command and finished.command == command:
                plan = Plan(receipt=finished.receipt)
            else:
                for line in ["finished an interrupted change:", *finished.receipt] if finished else ():
                    warn(line)
                plan = ask(config, planner)
                apply(config.root, plan, command)
        for line in plan.receipt:
            report(line)
    for line in plan.warnings:
        warn(line)
