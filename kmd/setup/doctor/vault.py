"""The health of a vault and of its index."""

import os
from collections.abc import Iterator
from typing import Any

from kmd.config.locate import enclosing_vault
from kmd.config.state import index_path
from kmd.index.snapshot import Snapshot
from kmd.index.store import recorded
from kmd.setup.doctor import Diagnosis
from kmd.text.terminal import counted

_DEAD_TRIGGER = "trigger-never-fires"


def no_vault(folder: str) -> Diagnosis:
    remedy = "run `kmd init --local`, or for a vault that you have, `kmd config set default_vault <path>`"
    if unmarked := enclosing_vault(os.path.realpath(folder)):
        remedy = f"make a .kmd folder in {unmarked}, to use the vault there"
    return Diagnosis("no vault is in force here", remedy)


def health(snapshot: Snapshot) -> tuple[dict[str, Any], list[Diagnosis]]:
    findings = snapshot.findings()
    pages = {
        "indexed": snapshot.page_count,
        "held": snapshot.held,
        "skipped": sorted(snapshot.skipped()),
        "errors": len(snapshot.errors),
        "warnings": len(findings) - len(snapshot.errors),
    }
    problems = [
        Diagnosis(f"{finding.path}:{finding.line} {finding.message}", "fix the trigger, or remove it")
        for finding in findings
        if finding.rule == _DEAD_TRIGGER
    ]
    if snapshot.errors:
        errors = counted(len(snapshot.errors), "error")
        problems.append(Diagnosis(f"the vault has {errors}", "run `kmd validate`, and fix what it lists"))
    return pages, problems


def index_state(root: str) -> dict[str, Any]:
    owner, synced = recorded(path := index_path(root))
    return {"path": path, "bytes": os.path.getsize(path) if owner else None, "synced": synced}


def index_problems(index: dict[str, Any]) -> Iterator[Diagnosis]:
    """Report an index that is absent after a refresh, which means that it cannot be written."""
    if index["bytes"] is None:
        message = f"cannot write {index['path']}, so each call rebuilds the index in memory"
        yield Diagnosis(message, "make room, or fix the folder's permissions")
