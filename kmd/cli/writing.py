"""What the commands that write pages share."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from kmd.cli.common import ask, say, warn
from kmd.config.settings import Config
from kmd.edit.transaction import Journal, Plan, apply, diff, writing
from kmd.errors import KmdError
from kmd.index.refresh import Step
from kmd.index.snapshot import Snapshot
from kmd.text.secrets import redacted
from kmd.text.terminal import printable
from kmd.vault.parse import MAX_PAGE_BYTES


def read_stdin(limit: str) -> str:
    """Read standard input, but never more than a page can hold. `limit` is the one to name in a refusal."""
    content = sys.stdin.buffer.read(MAX_PAGE_BYTES + 1)
    if len(content) > MAX_PAGE_BYTES:
        raise KmdError(f"the text is over the limit of {limit}; shorten it")
    return content.decode(errors="surrogateescape")


def run_edit(
    config: Config,
    planner: Callable[[Snapshot], Plan],
    dry_run: bool,
    report: Callable[[str], None] = say,
    step: Step = Step.PUBLISH,
    command: Sequence[str] = (),
) -> None:
    """Plan an edit under the lock, then apply it or print its diff.

    `command` is an idempotency key, for a change that cannot be planned twice.
    A planner that reads only current pages can skip the search index with `Step.CHECK`.
    """
    with nullcontext() if dry_run else writing(config.root) as finished:
        if finished and not (command and finished.command == command):
            for line in ("finished an interrupted change:", *finished.receipt):
                warn(line)
        if command and (receipt := Journal(config.root).receipt_of(command)):
            plan = Plan(receipt=receipt, warnings=[] if finished else ["already done; nothing was written"])
        else:
            plan = ask(config, planner, step)
            if not dry_run:
                apply(config.root, plan, command)
    if dry_run:
        print("".join(f"{printable(line)}\n" for line in diff(config.root, plan)), end="")
    for line in () if dry_run else plan.receipt:
        report(line)
    for line in plan.warnings:
        warn(redacted(line))
