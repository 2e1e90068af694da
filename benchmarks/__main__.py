"""Time each step in units of B, the time of `python -c pass`, beside its budget. Exits 1 on a miss."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import report
from benchmarks.bench import Bench, Result
from benchmarks.make_vault import make_vault

# Each is a module with `steps(bench)`, and gets a vault of its own.
SUITES = ["core", "editing", "hooks", "memory", "view", "setup", "check"]


def main() -> int:
    options = _options()
    plan = [
        (suite, pages) for pages in options.pages for suite in options.suites + ["peers"] * bool(options.peer)
    ]
    results: report.Results = {}
    for suite, pages in plan + [("folder", 0)] * bool(options.folder):
        vault = f"{pages:,}" if pages else options.folder.name
        for result in _run(suite, pages, options):
            results.setdefault(result.step, {})[vault] = result
            print(_line(result, vault), flush=True)
    if options.report:
        options.report.mkdir(parents=True, exist_ok=True)
        (options.report / "table.md").write_text(report.table(results), encoding="utf-8")
        for vault in (f"{pages:,}" for pages in options.pages):
            (options.report / f"{vault}.svg").write_text(report.chart(results, vault), encoding="utf-8")
    return any(result.missed for found in results.values() for result in found.values())


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="*", choices=SUITES, default=SUITES)
    parser.add_argument("--pages", nargs="*", type=int, default=[1000, 10_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--folder", type=Path, help="also time a copy of this folder of Markdown")
    peer = "also time this executable; the name qmd means qmd, and any other a kmd"
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PATH", help=peer)
    parser.add_argument("--report", type=Path, metavar="DIR", help="write a table and charts here")
    return parser.parse_args()


def _run(suite: str, pages: int, options: argparse.Namespace) -> Iterator[Result]:
    with tempfile.TemporaryDirectory(prefix="kmd-bench-") as scratch:
        kmd, project = str(Path(sys.executable).with_name("kmd")), Path(scratch).resolve() / "project"
        peers = {name: str(Path(path).absolute()) for name, path in (p.split("=", 1) for p in options.peer)}
        bench = Bench(kmd, project, pages, options.seed, options.runs, peers)
        (project / ".kmd").mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
        if pages:
            make_vault(bench.vault, pages, bench.seed, project)
        else:
            shutil.copytree(options.folder, bench.vault)
            bench.run("init", "--adopt", "vault")
        bench.run("sync")
        yield from import_module(f"benchmarks.{suite}").steps(bench)


def _line(result: Result, vault: str) -> str:
    milliseconds = f"{result.milliseconds:,.1f} ms" if result.milliseconds else ""
    measured, budget = f"{result.value:,.1f} {result.unit}", f"of {result.budget}" if result.budget else ""
    return f"{result.step:<46}{vault:>8}{milliseconds:>13}{measured:>11} {budget}{' MISSED' * result.missed}"


sys.exit(main())
