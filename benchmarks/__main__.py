"""Time each step in units of B, the time of `python -c pass`, beside its budget. Exits 1 on a miss."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import report
from benchmarks.bench import Bench, Result
from benchmarks.make_repository import make_repository
from benchmarks.make_vault import SCOPE, make_vault

# Each is a module with `steps(bench)`, and gets a project of its own.
SUITES = ["core", "editing", "hooks", "memory", "view", "setup", "check", "real"]


def main() -> int:
    options = _options()
    sized = [suite for suite in options.suites if suite != "real"]
    if options.peer:
        sized.append("peers")
    plan = [(suite, f"{pages:,}", pages, None) for pages in options.pages for suite in sized]
    if "real" in options.suites:
        plan.append(("real", "generated", 1000, None))
    plan += [("real", checkout.resolve().name, 1000, checkout.resolve()) for checkout in options.checkout]
    if options.folder:
        plan.append(("folder", options.folder.name, 0, options.folder))
    results: report.Results = {}
    for suite, vault, pages, source in plan:
        for result in _run(suite, pages, source, options):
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
    checkout = "also time a scratch clone of this repository"
    parser.add_argument("--checkout", action="append", default=[], type=Path, help=checkout)
    peer = "also time this executable; its name is qmd, nah or cc-safety-net, and any other means a kmd"
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PATH", help=peer)
    parser.add_argument("--report", type=Path, metavar="DIR", help="write a table and charts here")
    return parser.parse_args()


def _run(suite: str, pages: int, source: Path | None, options: argparse.Namespace) -> Iterator[Result]:
    with tempfile.TemporaryDirectory(prefix="kmd-bench-") as scratch:
        # `kmd init --local` names the scope for the folder.
        kmd, project = str(Path(sys.executable).with_name("kmd")), Path(scratch).resolve() / SCOPE
        peers = {name: str(Path(path).absolute()) for name, path in (p.split("=", 1) for p in options.peer)}
        bench = Bench(kmd, project, pages, options.seed, options.runs, peers)
        project.mkdir()
        if suite != "real":
            _add_vault(bench, source)
        elif source:
            bench.git("clone", "--quiet", str(source), ".")
            bench.git("remote", "set-url", "origin", str(project))
        else:
            make_repository(project, bench.seed)
        yield from import_module(f"benchmarks.{suite}").steps(bench)


def _add_vault(bench: Bench, folder: Path | None) -> None:
    (bench.project / ".kmd").mkdir()
    bench.git("init", "--quiet")
    if folder:
        shutil.copytree(folder, bench.vault)
        bench.run("init", "--adopt", "vault")
    else:
        make_vault(bench.vault, bench.pages, bench.seed, bench.project)
    bench.run("sync")


def _line(result: Result, vault: str) -> str:
    milliseconds = f"{result.milliseconds:,.1f} ms" if result.milliseconds else ""
    measured, budget = f"{result.value:,.1f} {result.unit}", f"of {result.budget}" if result.budget else ""
    line = f"{result.step:<46}{vault:>10}{milliseconds:>13}{measured:>11} {budget}"
    return f"{line} MISSED" if result.missed else line


sys.exit(main())
