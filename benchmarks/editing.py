"""`kmd new`, `links`, `mv` and `watch`."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, Result

_BUDGET: dict[int, float] = {10_000: 40}
_BACKLINKS = 100


def steps(bench: Bench) -> Iterator[Result]:
    folder = bench.vault / "notes" / "editing"
    folder.mkdir(parents=True)
    _write(folder / "hub-0.md", "")
    for number in range(_BACKLINKS):
        _write(folder / f"spoke-{number}.md", "See [[hub-0]].")
    made: list[str] = []
    names = pairwise(f"hub-{number}" for number in count())
    try:
        yield bench.time("new", lambda: made.append(bench.run("new", "note", f"Retry {len(made)}")), _BUDGET)
        yield bench.time("links", lambda: bench.run("links", "hub-0"), _BUDGET)
        yield bench.time("mv, 100 backlinks", lambda: bench.run("mv", *next(names)), _BUDGET)
        yield Result("watch, save to finding", _milliseconds_to_show(bench, folder / "spoke-0.md"), "ms", 200)
    finally:
        shutil.rmtree(folder)
        for path in made:
            (bench.project / path.strip()).unlink()


def _write(file: Path, body: str) -> None:
    file.write_text(
        f"---\ntitle: Retries\ntags: [cache]\nupdated: 2026-01-02\n---\n{body}\n", encoding="utf-8"
    )


def _milliseconds_to_show(bench: Bench, file: Path) -> float:
    times = []
    with subprocess.Popen(
        [bench.kmd, "watch"], cwd=bench.project, env=bench.environment, stdout=subprocess.PIPE
    ) as watch:
        assert watch.stdout
        try:
            watch.stdout.readline()
            for number in range(bench.runs):
                time.sleep(0.3)
                start = time.perf_counter()
                _write(file, f"[[gone-{number}]]")
                next(line for line in watch.stdout if b"gone-%d" % number in line)
                times.append(time.perf_counter() - start)
        finally:
            watch.kill()
    return median(times) * 1000
