"""A real folder of Markdown, adopted in a copy. Its queries are its own pages' names."""

import random
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Result
from benchmarks.core import Server
from benchmarks.view import real_steps


def steps(bench: Bench) -> Iterator[Result]:
    pages = sorted(page for page in bench.vault.rglob("*.md") if page.parent != bench.vault / "templates")
    pick = partial(random.Random(bench.seed).choice, pages)
    edited = pick()
    edit, posttool = partial(bench.edit, edited), partial(bench.write_hook, "posttool", edited)

    def question() -> str:
        return f"How does {pick().stem} work with {pick().stem}?"

    for command in ("validate", "sync"):
        yield bench.time(
            f"{command}, no cache", partial(bench.run, command), before=bench.forget_index, slow=True
        )
    bench.forget_index()
    yield bench.peak_memory("sync, no cache: memory", ["sync"])
    for command in ("validate", "sync"):
        yield bench.time(f"{command}, nothing changed", partial(bench.run, command))
    yield bench.time("kmd search", lambda: bench.run("search", question()))
    yield bench.time("kmd prime", partial(bench.run, "prime"))
    yield bench.time("hook posttool, one page edited", posttool, before=edit)
    server = Server(bench)
    try:
        yield bench.time("MCP search", lambda: server.call("search", query=question()))
    finally:
        server.close()
    yield bench.time("kmd reflect", partial(bench.run, "reflect"), slow=True)
    yield from real_steps(bench)
