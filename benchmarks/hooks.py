"""Each hook, as a harness runs it."""

import os
from collections.abc import Callable, Iterator

from benchmarks.bench import INDEX_PAGE, Bench, Result

# With the vault's own 24 these make 40, of every kind.
_RULES = r"""
  _all:
    - {id: command, GATE, command: 'git push\b.* -f\b'}
    - {id: writes, GATE, writes: ['dist/**', '**/*.lock']}
    - {id: force, GATE, runs: 'git push {--force,-f,+*}'}
    - {id: verify, GATE, runs: 'git commit {--no-verify,-n}'}
    - {id: uv, GATE, runs: [pip install, pytest, '!uv run pytest']}
    - {id: publish, GATE, runs: '{npm,pnpm,yarn} publish'}
    - {id: main, on: pretool, enforce: ask, reason: Main., runs: git merge, branch: main}
    - {id: secrets, GATE, reads: ['**/.env*', '!**/.env.example']}
    - {id: debug, GATE, writes: ['src/**/*.ts'], adds: 'console\.log\('}
    - {id: prints, GATE, writes: ['src/**/*.py'], adds: 'breakpoint\('}
    - {id: header, GATE, creates: ['**/*.cs'], lacks: '^// Copyright'}
    - {id: scripts, GATE, creates: ['*.sh']}
    - {id: subject, GATE, runs: git commit, message: {lacks: '^(feat|fix|docs): '}}
    - {id: credit, GATE, runs: gh pr create, message: {has: Generated with}}
    - {id: tested, GATE, runs: gh pr create, changed: [src], unless: {ran: make test}}
    - {id: models, on: stop, enforce: block, reason: No., changed: [models], unless: {changed: [migrations]}}
""".replace("GATE", "on: pretool, enforce: block, reason: No.")
_LINE = "cd src && make -j4 2>&1 | tee build.log; git status --short && git push origin main"


def add_rules(bench: Bench) -> None:
    with (bench.vault / "vault.yaml").open("a", encoding="utf-8") as config:
        config.write(_RULES)
    bench.run("sync")


def budget_with_git(bench: Bench) -> float:
    """Return the budget of a hook that must ask git what changed: that call, and 6 B."""
    return round(bench.time("git status", lambda: bench.git("status", "--porcelain", "-uall")).value + 6, 1)


def steps(bench: Bench) -> Iterator[Result]:
    def hook(event: str, expected: str, **fields: object) -> Callable[[], None]:
        return lambda: bench.hook(event, expected, "bench", **fields)

    def shell(event: str, expected: str, line: str) -> Callable[[], None]:
        return hook(event, expected, tool_name="Bash", tool_input={"command": line})

    def write(event: str, expected: str, path: str) -> Callable[[], None]:
        return lambda: bench.write_hook(event, path, expected)

    # These two are of a vault whose triggers need neither the shell reader nor git.
    yield bench.time("hook pretool, args_match", shell("pretool", "", "git push origin main"), 2.8)
    yield bench.time("hook stop", hook("stop", ""), {1000: 5, 10_000: 9})
    add_rules(bench)
    edit = {"file_path": "src/main.py", "old_string": "old()", "new_string": "new()"}
    yield bench.time("hook pretool, a file tool", write("pretool", "", "docs/guide.txt"), 2.8)
    yield bench.time("hook pretool, added text", hook("pretool", "", tool_name="Edit", tool_input=edit), 2.8)
    yield bench.time("hook pretool, a denial", write("pretool", "deny", "dist/app.js"), 2.8)
    yield bench.time("hook pretool, reading a shell line", shell("pretool", "", _LINE), 3.5)
    yield bench.time(
        "hook pretool, a commit's message", shell("pretool", "", "git commit -am 'fix: it'"), 3.5
    )
    yield bench.time("hook pretool, when", shell("pretool", "deny", "git tag v1"), 10)
    yield bench.time("hook prompt", hook("prompt", "retro", prompt="Please cut a release today"), 3.5)
    yield bench.time("hook session-start", hook("session-start", "Wiki scope"), {1000: 7})
    yield bench.time("hook posttool, outside the vault", write("posttool", "", "src/main.py"), 2.8)
    yield bench.time("hook posttool, nothing changed", shell("posttool", "", "ls"), {1000: 5, 10_000: 9})
    with_git = budget_with_git(bench)
    yield bench.time("hook pretool, asking git", shell("pretool", "", "gh pr create --fill"), with_git)
    yield bench.time("hook stop, asking git", hook("stop", ""), {1000: with_git})

    def edited() -> None:  # in a new session, as each hears a warning once
        page = {"file_path": str(bench.project / INDEX_PAGE)}
        bench.hook(
            "posttool", "updated-not-advanced", os.urandom(4).hex(), tool_name="Write", tool_input=page
        )

    yield bench.time("hook posttool, one page edited", edited, {1000: 8, 10_000: 12}, before=bench.edit)
