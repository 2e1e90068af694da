"""Pointers, recall, drift, remember and reflect, where 1,000 pages govern code that has a history."""

import json
from collections.abc import Callable, Iterator
from itertools import count

from benchmarks.bench import Bench, Result
from benchmarks.core import Server
from benchmarks.make_vault import SCOPE

_GOVERNING = 1000
_COMMITS = 30


def steps(bench: Bench) -> Iterator[Result]:
    words, serials = bench.words, count(_COMMITS)
    summaries = _tie_to_code(bench)

    def call(expected: str, tool: str, key: str, text: str) -> Callable[[], None]:
        modules = count()
        return lambda: bench.hook(
            "pretool", expected, text, tool_name=tool, tool_input={key: text.format(next(modules))}
        )

    def first_read(session: str) -> None:
        bench.hook("pretool", "governed", session, tool_name="Read", tool_input={"file_path": "src/m0/a.py"})

    def prompt() -> None:
        number = next(serials)
        bench.hook(
            "prompt", "Wiki pages", f"s{number}", prompt=f"Tell me of {summaries[number % len(summaries)]}"
        )

    read, shell = ("Read", "file_path"), ("Bash", "command")
    yield bench.time("hook pretool, a file that no page governs", call("", *read, "lib/{}.py"), 2.8)
    yield bench.time("hook pretool, a pointer", call("governed", *read, "src/m{}/a.py"), 3.3)
    may_refresh = {1000: 4.5, 10_000: 9.0}
    yield bench.time(
        "hook pretool, the first of a session", lambda: first_read(f"s{next(serials)}"), may_refresh
    )
    yield bench.time(
        "hook pretool, the first of a turn",
        call("governed", *read, "src/m{}/b.py"),
        may_refresh,
        before=lambda: bench.hook("prompt", session="src/m{}/b.py", prompt="go"),
    )
    yield bench.time("hook pretool, a shell line with no pointer", call("", *shell, "cat lib/{}.py"), 2.8)
    yield bench.time(
        "hook pretool, a shell line's pointer", call("governed", *shell, "cat src/m{}/a.py"), 3.5
    )
    yield bench.time("hook prompt, with recall", prompt, {1000: 7})
    if "[drifted]" not in bench.run("prime", SCOPE):
        raise RuntimeError("prime marks no page as drifted")
    yield bench.time("kmd prime, with drift", lambda: bench.run("prime", SCOPE), {1000: 16, 10_000: 21})
    yield bench.time(
        "kmd prime, after a commit",
        lambda: bench.run("prime", SCOPE),
        {1000: 16 + 15, 10_000: 21 + 15},  # prime, and drift after one commit
        before=lambda: _commit(bench, next(serials)),
    )
    server = Server(bench)
    try:
        yield bench.time("MCP prime, with drift", lambda: server.call("prime", scope=SCOPE), {10_000: 2.5})
    finally:
        server.close()
    yield bench.time("kmd reflect", lambda: bench.run("reflect"), {10_000: 400}, slow=True)
    yield bench.time("kmd remember", lambda: bench.run("remember", words(12)))


def _tie_to_code(bench: Bench) -> list[str]:
    """Pages of the first scope and of none come first, as they govern this code. Returns their summaries."""
    pages = [page for page in sorted(bench.vault.rglob("*.md")) if page.name != "primer.md"]
    own, projects = bench.vault / "projects" / SCOPE, bench.vault / "projects"
    others = [page for page in pages if page.is_relative_to(projects) and not page.is_relative_to(own)]
    ours = sorted(set(pages) - set(others), key=lambda page: (not page.is_relative_to(own), page))
    summaries = []
    for number, page in enumerate([*ours, *others][:_GOVERNING]):
        _, title, rest = page.read_text(encoding="utf-8").split("\n", 2)
        globs = json.dumps([f"src/m{number}/**", f"src/m{number}/a.py", f"**/test_m{number}.py"])
        page.write_text(f"---\n{title}\napplies_to: {globs}\n{rest}", encoding="utf-8")
        (bench.project / f"src/m{number}").mkdir(parents=True)
        (bench.project / f"src/m{number}/a.py").write_text("pass\n", encoding="utf-8")
        summaries.append(rest.partition('summary: "')[2].partition('"')[0])
    with (bench.vault / "vault.yaml").open("a", encoding="utf-8") as config:
        config.write("recall: {budget: 2048}\n")
    bench.git("add", "src", "vault")
    for number in range(_COMMITS):
        _commit(bench, number)
    bench.run("sync")
    return summaries[: len(ours)]


def _commit(bench: Bench, number: int) -> None:
    (bench.project / f"src/m{number % _COMMITS}/a.py").write_text(f"x = {number}\n", encoding="utf-8")
    bench.commit()
