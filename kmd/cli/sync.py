"""`kmd sync`."""

from pathlib import Path

import typer

from kmd.cli.common import VaultArgument, ask, find_config, progress_bar, say, warn
from kmd.cli.validate import print_findings
from kmd.config.settings import Config
from kmd.config.starter import SCHEMA_FILE, refresh_schema
from kmd.config.state import index_path
from kmd.errors import KmdError
from kmd.index.refresh import Step
from kmd.index.snapshot import Published, Snapshot
from kmd.rules.finding import Finding, errors_among
from kmd.system.paths import openable


def sync(vault: VaultArgument = None) -> None:
    """Validate, then publish every change to the index. With any error, publish nothing and exit 1."""
    config = find_config(vault)
    findings, unadvanced, published, indexed, skipped = ask(config, _report, Step.SYNC)
    print_findings(config.root, findings)
    if errors := errors_among(findings):
        warn(f"sync aborted: {len(errors)} validation error(s); no database writes")
        raise typer.Exit(1)
    say(f"sync: {config.root} → {index_path(config.root)}")
    unindexed = {finding.path for finding in findings if finding.rule == "not-indexed"}
    for path in filter(unindexed.__contains__, skipped):
        warn(f"  skip: {openable(config.root, path)} (no title or no kind)")
    if not indexed:
        warn("sync: the vault has no page to index yet")
    print_findings(config.root, unadvanced)
    try:
        if refresh_schema(Path(config.root)):
            warn(f"sync: wrote {openable(config.root, SCHEMA_FILE)}")
    except OSError as error:
        warn(f"sync: cannot write {openable(config.root, SCHEMA_FILE)} ({error.strerror})")
    if config.values.get("search"):
        _embed(config)
    changed, deleted, links_cleared = published
    say(
        f"done: {changed} changed, {indexed - changed} unchanged, {len(skipped)} skipped, "
        f"{deleted} pages deleted, {links_cleared} link orphans cleared"
    )


def _embed(config: Config) -> None:
    from kmd.search import semantic

    try:
        with progress_bar() as progress:
            if semantic.is_on(config) and (count := semantic.embed(config, progress)):
                warn(f"sync: embedded {count} page(s)")
    except (KmdError, OSError) as error:
        warn(f"sync: not embedded, so searched by keyword only: {error}")


def _report(snapshot: Snapshot) -> tuple[list[Finding], list[Finding], Published, int, list[str]]:
    unadvanced = snapshot.unadvanced_since(snapshot.previous_sync)
    return snapshot.findings(), unadvanced, snapshot.published, snapshot.page_count, snapshot.skipped()
