"""Each hook, as a harness runs it."""

import os
from collections.abc import Callable, Iterator

from benchmarks.bench import INDEX_PAGE, Bench, Result

_SHELL_GATES = r"""
  _all:
    - {id: reads-shell, on: pretool, enforce: block, command: 'git push\b.* -f\b', reason: Forced.}
    - {id: reads-writes, on: pretool, enforce: block, writes: ['dist/**', '**/*.lock'], reason: Generated.}
"""


def steps(bench: Bench) -> Iterator[Result]:
    def hook(event: str, expected: str, **fields: object) -> Callable[[], None]:
        return lambda: bench.hook(event, expected, "bench", **fields)

    def shell(event: str, expected: str, line: str) -> Callable[[], None]:
        return hook(event, expected, tool_name="Bash", tool_input={"command": line})

    def write(event: str, expected: str, path: str) -> Callable[[], None]:
        return lambda: bench.write_hook(event, path, expected)

    yield bench.time("hook pretool, a file tool", write("pretool", "", "src/main.py"), 2.8)
    yield bench.time("hook pretool, a denial", write("pretool", "deny", "dist/app.js"), 2.8)
    yield bench.time("hook pretool, args_match", shell("pretool", "", "git push origin main"), 2.8)
    yield bench.time("hook pretool, when", shell("pretool", "deny", "git tag v1"), 10)
    yield bench.time("hook prompt", hook("prompt", "retro", prompt="Please cut a release today"), 3.5)
    yield bench.time("hook session-start", hook("session-start", "Wiki scope"), {1000: 7})
    yield bench.time("hook posttool, outside the vault", write("posttool", "", "src/main.py"), 2.8)
    yield bench.time("hook posttool, nothing changed", shell("posttool", "", "ls"), {1000: 5, 10_000: 9})
    yield bench.time("hook stop", hook("stop", ""), {1000: 5, 10_000: 9})

    def edited() -> None:  # in a new session, as each hears a warning once
        page = {"file_path": str(bench.project / INDEX_PAGE)}
        bench.hook(
            "posttool", "updated-not-advanced", os.urandom(4).hex(), tool_name="Write", tool_input=page
        )

    yield bench.time("hook posttool, one page edited", edited, {1000: 8, 10_000: 12}, before=bench.edit)
    with (bench.vault / "vault.yaml").open("a", encoding="utf-8") as config:
        config.write(_SHELL_GATES)
    line = "cd src && make -j4 2>&1 | tee build.log; git commit -am 'Build it' && git push origin main"
    yield bench.time("hook pretool, reading a shell line", shell("pretool", "", line), 3.5)
