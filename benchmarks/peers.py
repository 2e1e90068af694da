"""The same steps for kmd and for each peer, on one vault in one run."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks.bench import INDEX_PAGE, Bench, Result
from benchmarks.make_vault import Words


def steps(bench: Bench) -> Iterator[Result]:
    for name, executable in {"kmd": bench.kmd, **bench.peers}.items():
        suite = _qmd_steps if name == "qmd" else _kmd_steps
        for result in suite(replace(bench, kmd=executable), Words(bench.seed)):
            yield replace(result, step=f"{result.step}: {name}")


def _kmd_steps(bench: Bench, words: Words) -> Iterator[Result]:
    sync = partial(bench.run, "sync")
    yield bench.time("first index", sync, before=bench.forget_index, slow=True)
    bench.forget_index()
    yield bench.peak_memory("first index, memory", ["sync"])
    yield from _later_steps(bench, words, sync)
    yield bench.time("pretool", partial(bench.write_hook, "pretool", "dist/app.js", "deny"))
    posttool = partial(bench.write_hook, "posttool", INDEX_PAGE)
    yield bench.time("posttool after an edit", posttool, before=bench.edit)


def _qmd_steps(bench: Bench, words: Words) -> Iterator[Result]:
    add = ["collection", "add", str(bench.vault), "--name", "vault"]
    yield bench.time("first index", partial(bench.run, *add), before=bench.forget_index, slow=True)
    bench.forget_index()
    yield bench.peak_memory("first index, memory", add)
    yield from _later_steps(bench, words, partial(bench.run, "update"))


def _later_steps(bench: Bench, words: Words, update: Callable[[], object]) -> Iterator[Result]:
    yield bench.time("nothing changed", update, slow=True)
    yield bench.time("one page edited", update, before=bench.edit, slow=True)
    # A peer that needs every word to match would answer a whole question quickly, with nothing.
    yield bench.time("search, two words", lambda: bench.run("search", words(2)))
