"""`kmd watch`."""

import gc
import os
import sys
from contextlib import closing, suppress
from itertools import accumulate, takewhile

from rich.cells import cell_len
from rich.console import Console

from kmd.cli.common import VaultArgument, find_vault
from kmd.config.settings import load_config
from kmd.errors import KmdError
from kmd.index.refresh import consult
from kmd.index.snapshot import Snapshot
from kmd.rules.finding import ERROR
from kmd.text.terminal import printable
from kmd.vault.watcher import Watcher


def watch(vault: VaultArgument = None) -> None:
    """Show the current findings and keep the index current while you edit. Ctrl-C stops it."""
    root, shown = find_vault(vault).root, None
    gc.freeze()
    gc.enable()
    with closing(Watcher(root, waking=True)) as watcher, suppress(KeyboardInterrupt):
        while os.path.isdir(root):
            if (lines := _report(root, watcher)) != shown:
                _show(shown := lines)
            watcher.wait()


def _report(root: str, watcher: Watcher) -> list[str]:
    try:
        findings = consult(load_config(root), Snapshot.findings, walk=watcher.walk)
    except (KmdError, OSError) as error:
        return [*printable(str(error)).splitlines(), "watch: waiting for that to be fixed"]
    findings.sort(key=lambda finding: finding.severity != ERROR)
    return [*(finding.shown(root, os.getcwd()) for finding in findings), f"watch: {len(findings)} finding(s)"]


def _show(lines: list[str]) -> None:
    if sys.stdout.isatty():
        console = Console()
        console.clear()
        lines = _fitted(lines, console.width, console.height)
    print("\n".join(lines), flush=True)


def _fitted(lines: list[str], width: int, height: int) -> list[str]:
    """Cut the lines to fit the screen, keeping the first ones and the last: errors come first."""
    *body, status = lines
    rows = accumulate(-(-cell_len(line) // width) or 1 for line in body)
    count = max(sum(1 for _ in takewhile(lambda used: used <= height - 2, rows)), 1)
    if count < len(body):
        status += f", {len(body) - count} not shown"
    return [*body[:count], status]
