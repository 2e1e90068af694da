"""Time each step in units of B, the time of `python -c pass`, beside its budget. Exits 1 on a miss."""

import argparse
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench, Result
from benchmarks.make_vault import make_vault

# Each is a module with `steps(bench)`, and gets a vault of its own.
SUITES = ["core", "editing", "hooks", "memory", "view"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--pages", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--kmd", default=str(Path(sys.executable).with_name("kmd")))
    options = parser.parse_args()

    missed = False
    print(f"{'step':<52}{'pages':>8}{'ms':>9}{'measured':>12}{'budget':>9}")
    for pages in options.pages:
        for suite in options.suites:
            with tempfile.TemporaryDirectory(prefix="kmd-bench-") as scratch:
                bench = Bench(
                    options.kmd, Path(scratch).resolve() / "project", pages, options.seed, options.runs
                )
                _prepare(bench)
                for result in import_module(f"benchmarks.{suite}").steps(bench):
                    print(_row(result, pages), flush=True)
                    missed |= result.missed
    return int(missed)


def _prepare(bench: Bench) -> None:
    make_vault(bench.vault, bench.pages, bench.seed, bench.project)
    (bench.project / ".kmd").mkdir()
    subprocess.run(["git", "init", "--quiet"], cwd=bench.project, check=True)
    bench.run("sync")


def _row(result: Result, pages: int) -> str:
    milliseconds = "" if result.milliseconds is None else f"{result.milliseconds:.1f}"
    measured = f"{result.value:.1f} {result.unit}"
    verdict = "  MISSED" if result.missed else ""
    return f"{result.step:<52}{pages:>8}{milliseconds:>9}{measured:>12}{result.budget or '':>9}{verdict}"


sys.exit(main())
