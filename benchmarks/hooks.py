"""Each hook, as a harness runs it. A step's answer is checked, since a hook that fails is quick."""

import json
from collections.abc import Callable, Iterator
from itertools import count

from benchmarks.bench import Bench, Result
from benchmarks.make_vault import SCOPE, Words

_SHELL_GATES = r"""
  _all:
    - {id: reads-shell, on: pretool, enforce: block, command: 'git push\b.* -f\b', reason: Forced.}
    - {id: reads-writes, on: pretool, enforce: block, writes: ['dist/**', '**/*.lock'], reason: Generated.}
"""


def steps(bench: Bench) -> Iterator[Result]:
    words, serials = Words(bench.seed), count()

    def hook(event: str, expected: str, **fields: object) -> Callable[[], None]:
        """An empty `expected` means silence."""

        def run() -> None:
            ids = {"session_id": "bench", "tool_use_id": f"call-{next(serials)}", "cwd": str(bench.project)}
            said = bench.run("hook", event, "--harness", "claude", stdin=json.dumps(ids | fields))
            if expected not in said or bool(said) != bool(expected):
                raise RuntimeError(f"kmd hook {event} said {said!r}")

        return run

    def shell(event: str, expected: str, line: str) -> Callable[[], None]:
        return hook(event, expected, tool_name="Bash", tool_input={"command": line})

    def write(event: str, expected: str, path: str) -> Callable[[], None]:
        return hook(event, expected, tool_name="Write", tool_input={"file_path": str(bench.project / path)})

    index = f"vault/projects/{SCOPE}/index.md"

    def edit() -> None:
        with (bench.project / index).open("a", encoding="utf-8") as page:
            page.write(f"\n{words(10)}\n")

    yield bench.time("hook pretool, a file tool", write("pretool", "", "src/main.py"), 2.8)
    yield bench.time("hook pretool, a denial", write("pretool", "deny", "dist/app.js"), 2.8)
    yield bench.time("hook pretool, args_match", shell("pretool", "", "git push origin main"), 2.8)
    yield bench.time("hook pretool, when", shell("pretool", "deny", "git tag v1"), 10)
    yield bench.time("hook prompt", hook("prompt", "retro", prompt="Please cut a release today"), 3.5)
    yield bench.time("hook session-start", hook("session-start", "Wiki scope"), {1000: 7})
    yield bench.time("hook posttool, outside the vault", write("posttool", "", "src/main.py"), 2.8)
    yield bench.time("hook posttool, nothing changed", shell("posttool", "", "ls"), {1000: 7, 10_000: 13})
    yield bench.time("hook stop", hook("stop", ""), {1000: 7, 10_000: 13})
    edited = write("posttool", "updated-not-advanced", index)
    yield bench.time("hook posttool, one page edited", edited, {1000: 10, 10_000: 20}, before=edit)
    with (bench.vault / "vault.yaml").open("a", encoding="utf-8") as config:
        config.write(_SHELL_GATES)
    line = "cd src && make -j4 2>&1 | tee build.log; git commit -am 'Build it' && git push origin main"
    yield bench.time("hook pretool, reading a shell line", shell("pretool", "", line), 4.5)
