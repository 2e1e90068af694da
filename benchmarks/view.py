"""`kmd view`."""

import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, Result
from benchmarks.make_vault import SCOPE

_RUNS = 9


def steps(bench: Bench) -> Iterator[Result]:
    yield bench.time("view, a 200-page scope", lambda: bench.run("view", "--scope", SCOPE), 90)
    yield bench.time("view, the whole vault", lambda: bench.run("view"), slow=True)


def real_steps(bench: Bench) -> Iterator[Result]:
    def view() -> str:
        return bench.run("view").strip()

    yield bench.time("view, no index", view, 1000, before=bench.forget_index, slow=True)
    yield bench.time("view", view, 1000, slow=True)
    if find_spec("playwright"):
        yield Result("view: open, filter and read a page", _seconds_to_use(Path(view())), "s", 2)


def _seconds_to_use(file: Path) -> float:
    from tests.view.browser import chromium

    times = []
    with chromium() as browser:
        for _ in range(_RUNS):
            tab = browser.new_page()
            start = time.perf_counter()
            tab.goto(file.as_uri())
            tab.fill("#filter", "a")
            tab.keyboard.press("Enter")
            tab.wait_for_selector("article")
            times.append(time.perf_counter() - start)
            tab.close()
    return median(times)
