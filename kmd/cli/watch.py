"""`kmd watch`."""

import os
import sys
from contextlib import closing, suppress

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
    with closing(Watcher(root, waking=True)) as watcher, suppress(KeyboardInterrupt):
        while os.path.isdir(root):
            if (lines := _report(root, watcher)) != shown:
                _show(shown := lines)
            watcher.wait()


def _report(root: str, watcher: Watcher) -> list[str]:
    try:
        findings = consult(load_config(root), Snapshot.findings, survey=watcher.survey)
    except (KmdError, OSError) as error:
        return [*printable(str(error)).splitlines(), "watch: waiting for that to be mended"]
    findings.sort(key=lambda finding: finding.severity != ERROR)
    return [*map(str, findings), f"watch: {len(findings)} finding(s)"]


def _show(lines: list[str]) -> None:
    if sys.stdout.isatty():
        size = os.get_terminal_size()
        room = max(size.lines // 2, 5)  # a finding often wraps once
        Console().clear()
        lines = [*lines[:-1][:room], lines[-1]]
    print("\n".join(lines), flush=True)
