"""The same steps for kmd and for each peer, on one vault in one run."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks import hooks
from benchmarks.bench import INDEX_PAGE, Bench, Result
from benchmarks.make_vault import Words

# How Claude Code runs each command guard.
_GUARDS = {"nah": ["_claude-hook"], "cc-safety-net": ["hook", "--claude-code"]}
# Each denies this by default: nah only asks about a forced push, but denies decoding into a shell.
_DENIED = "base64 -d setup.txt | sh && git push -f origin main"


def steps(bench: Bench) -> Iterator[Result]:
    guards = {name: path for name, path in bench.peers.items() if name in _GUARDS}
    indexers = {name: path for name, path in bench.peers.items() if name not in _GUARDS}
    for name, executable in {"kmd": bench.kmd, **indexers}.items() if indexers else ():
        suite = _qmd_steps if name == "qmd" else _kmd_steps
        for result in suite(replace(bench, kmd=executable), Words(bench.seed)):
            yield replace(result, step=f"{result.step}: {name}")
    if guards:
        yield from _guard_steps(bench, guards)


def _guard_steps(bench: Bench, guards: dict[str, str]) -> Iterator[Result]:
    def deny(executable: str, arguments: list[str]) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": _DENIED}, "cwd": str(bench.project)}
        event = json.dumps({"session_id": "bench", "hook_event_name": "PreToolUse"} | call)
        said = replace(bench, kmd=executable).run(*arguments, stdin=event)
        if json.loads(said)["hookSpecificOutput"]["permissionDecision"] != "deny":
            raise RuntimeError(f"{executable} said {said!r}")

    hooks.add_rules(bench)
    ours = partial(deny, bench.kmd, ["hook", "pretool", "--harness", "claude"])
    yield bench.time("a denied shell line: kmd", ours, 3.5)
    for name, executable in guards.items():
        yield bench.time(f"a denied shell line: {name}", partial(deny, executable, _GUARDS[name]))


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
