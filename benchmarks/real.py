"""A real repository, or a generated one of that kind: what depends on its size, and then the other suites.

Where a budget goes by the number of pages, that of 1,000 applies.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import cycle, pairwise

from benchmarks import core, editing, hooks, setup
from benchmarks.bench import INDEX_PAGE, Bench, Result
from benchmarks.make_vault import SCOPE, triggers

_PACKAGES, _FOLDERS_IN_EACH = 1500, 10
_CODE = (".py", ".js", ".ts", ".go", ".rs", ".java", ".rb", ".c", ".cpp", ".cs", ".toml")
_PRIME = 16  # B, to which drift's budgets are added


def steps(bench: Bench) -> Iterator[Result]:
    def start_over() -> None:
        bench.forget_index()
        bench.git("reset", "--quiet", "--hard")
        for folder in (bench.vault, bench.project / ".kmd"):
            shutil.rmtree(folder, ignore_errors=True)

    def start() -> None:
        bench.run("init", "--local", "--yes")
        bench.run("prime")

    _add_ignored_packages(bench)
    yield bench.time("init --local, then the first prime", start, 400, start_over, slow=True)
    with (bench.vault / "vault.yaml").open("a", encoding="utf-8") as config:
        config.write(triggers(bench.words))
    bench.run("new", "plan", SCOPE)
    bench.commit("vault", ".kmd")
    code, pages = _code_and_pages(bench)
    yield from _drift_steps(bench, code)
    yield from hooks.steps(bench)
    bench.commit()
    yield from _stop_steps(bench, code)
    yield from _check_steps(bench, code, pages[0])
    yield from core.steps(bench)
    yield from editing.steps(bench)
    yield bench.time("kmd reflect", partial(bench.run, "reflect"), slow=True)
    yield bench.time("kmd remember", lambda: bench.run("remember", bench.words(12)))
    yield bench.time("view", partial(bench.run, "view"), slow=True)
    yield from setup.steps(bench)


def _drift_steps(bench: Bench, code: list[str]) -> Iterator[Result]:
    prime, moves = partial(bench.run, "prime"), pairwise(cycle([code[0], f"{code[0]}.moved"]))

    def edit() -> None:
        bench.edit(code[0])
        bench.commit()

    def move() -> None:
        bench.git("mv", *next(moves))
        bench.commit()

    forget = partial(shutil.rmtree, bench.project / ".kmd/state/cache")
    yield bench.time("kmd prime, drift for the first time", prime, _PRIME + 250, forget, slow=True)
    # The later "kmd search" follows a reset, so it also judges each page that it finds for the first time.
    yield bench.time("kmd search, drift already judged", lambda: bench.run("search", bench.words(8)), _PRIME)
    yield bench.time("kmd prime, after a commit", prime, _PRIME + 15, edit)
    yield bench.time("kmd prime, after a cited file moved", prime, _PRIME + 15, move)
    if not (bench.project / code[0]).exists():
        move()


def _stop_steps(bench: Bench, code: list[str]) -> Iterator[Result]:
    sessions: list[str] = []

    def work(line: str) -> None:
        bench.git("reset", "--quiet", "--hard")
        sessions.append(os.urandom(4).hex())
        bench.hook("prompt", session=sessions[-1], prompt="go")
        bench.hook("pretool", session=sessions[-1], tool_name="Bash", tool_input={"command": line})
        if line.startswith("git mv"):
            bench.git(*line.split()[1:])
        else:
            bench.edit(code[0])

    def stop() -> None:
        bench.hook("stop", session=sessions[-1])

    budget = hooks.budget_with_git(bench)
    yield bench.time("hook stop, after an edit", stop, budget, partial(work, "make format"))
    move = partial(work, f"git mv {code[0]} {code[0]}.moved")
    yield bench.time("hook stop, after a cited file moved", stop, budget, move)
    bench.git("reset", "--quiet", "--hard")


def _check_steps(bench: Bench, code: list[str], page: str) -> Iterator[Result]:
    check = partial(bench.run, "check", "--staged")
    for file in code[:10]:
        bench.edit(file)
    bench.git("add", "--update")
    yield bench.time("check --staged, 10 files", check, 30)
    bench.edit(page)
    yield bench.time("check --staged, a page unstaged", check, 30, partial(bench.edit, page))
    bench.git("checkout", "--quiet", "--", page)
    bench.run("new", "note", "Not added yet")
    yield bench.time("check --staged, a page untracked", check, 30)
    bench.commit("vault")
    yield bench.time("check, the last commit", partial(bench.run, "check", "--base", "HEAD~"))


def _code_and_pages(bench: Bench) -> tuple[list[str], list[str]]:
    """List the files of code, the most cited first, and the docs. Their words become the queries."""
    files = [it for it in bench.git("ls-files", "-z").split("\0") if re.fullmatch(r"[\w./-]+", it)]
    pages = [it for it in files if re.fullmatch(r"(docs/.*|AGENTS|CONTRIBUTING|README)\.md", it)]
    pages = [it for it in pages if not (bench.project / it).is_symlink()]
    text = "\n".join((bench.project / it).read_text(encoding="utf-8", errors="replace") for it in pages)
    bench.words.learn(text)
    cited = Counter(re.findall(r"`([\w./-]+)`", text))
    code = sorted((it for it in files if it.endswith(_CODE)), key=lambda it: ("/" not in it, -cited[it]))
    return code, pages or [INDEX_PAGE]


def _add_ignored_packages(bench: Bench) -> None:
    if not bench.git("check-ignore", "node_modules/", check=False):
        (bench.project / ".git/info").mkdir(exist_ok=True)
        (bench.project / ".git/info/exclude").write_text("node_modules/\n", encoding="utf-8")
    for number in range(_PACKAGES):
        package = bench.project / f"node_modules/package{number}"
        for folder in range(_FOLDERS_IN_EACH - 1):
            (package / f"lib{folder}").mkdir(parents=True)
        (package / "README.md").write_text("# A package\n", encoding="utf-8")
