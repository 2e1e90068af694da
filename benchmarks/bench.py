"""What every suite times with. Each run is paired with a bare interpreter's, so that load cancels out."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median

from benchmarks.make_vault import SCOPE, Words

INDEX_PAGE = f"vault/projects/{SCOPE}/index.md"

Budget = float | dict[int, float] | None  # for any size, or by the number of pages


@dataclass
class Result:
    step: str
    value: float
    unit: str
    budget: float | None
    milliseconds: float | None = None

    @property
    def missed(self) -> bool:
        return self.budget is not None and self.value > self.budget


@dataclass
class Bench:
    kmd: str
    project: Path  # a git checkout that holds `vault/` and `.kmd/`, and is the first scope's repo
    pages: int
    seed: int
    runs: int
    peers: dict[str, str]  # executables, by name

    @property
    def vault(self) -> Path:
        return self.project / "vault"

    @cached_property
    def words(self) -> Words:
        return Words(self.seed)

    @property
    def environment(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("KMD_", "WIKI_", "CLAUDE_", "XDG_"))
        }
        return kept | {"HOME": str(self.project.parent / "home")}

    def run(self, *arguments: str, stdin: str = "") -> str:
        """Run kmd in the project, and fail unless it succeeds."""
        done = subprocess.run(
            [self.kmd, *arguments],
            cwd=self.project,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise RuntimeError(f"kmd {' '.join(arguments)} exited {done.returncode}:\n{done.stderr[-2000:]}")
        return done.stdout

    def git(self, *arguments: str, check: bool = True) -> str:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        command = ["git", *settings, *arguments]
        done = subprocess.run(
            command, cwd=self.project, env=self.environment, stdout=subprocess.PIPE, check=check
        )
        return os.fsdecode(done.stdout)

    def commit(self, *added: str) -> None:
        """Commit every change to a tracked file, and some new paths."""
        if added:
            self.git("add", *added)
        self.git("commit", "--quiet", "--all", "--message", "fix: a change")

    def hook(self, event: str, expected: str | None = None, session: str = "bench", **fields: object) -> None:
        """A hook that fails is quick, so its answer must hold `expected`. An empty one means silence."""
        ids = {"session_id": session, "tool_use_id": os.urandom(8).hex(), "cwd": str(self.project)}
        said = self.run("hook", event, "--harness", "claude", stdin=json.dumps(ids | fields))
        if expected is not None and (expected not in said or bool(said) != bool(expected)):
            raise RuntimeError(f"kmd hook {event} said {said!r}")

    def write_hook(self, event: str, path: str | Path, expected: str | None = None) -> None:
        self.hook(event, expected, tool_name="Write", tool_input={"file_path": str(self.project / path)})

    def edit(self, path: str | Path = INDEX_PAGE) -> None:
        with (self.project / path).open("a", encoding="utf-8") as page:
            page.write(f"\nOne more line, {os.urandom(4).hex()}.\n")

    def time(
        self,
        step: str,
        action: Callable[[], object],
        budget: Budget = None,
        before: Callable[[], object] = lambda: None,
        slow: bool = False,
    ) -> Result:
        """The median time of `action`, in B. `before` is not timed, and neither is a first run."""
        times, bare = [], []
        for _ in range(1 + (max(1, self.runs // 3) if slow else self.runs)):
            before()
            bare += [_seconds(_bare_interpreter) for _ in range(3)]
            times.append(_seconds(action))
        seconds = median(times[1:])
        return Result(step, seconds / median(bare), "B", self.budget(budget), seconds * 1000)

    def peak_memory(self, step: str, arguments: Sequence[str], budget: Budget = None) -> Result:
        """Of the largest process. Run from a small one, since a child inherits its parent's peak."""
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", script, self.kmd, *arguments]
        peak = int(subprocess.check_output(command, cwd=self.project, env=self.environment))
        return Result(step, peak / (2**20 if sys.platform == "darwin" else 2**10), "MB", self.budget(budget))

    def budget(self, budget: Budget) -> float | None:
        return budget.get(self.pages) if isinstance(budget, dict) else budget

    def forget_index(self) -> None:
        for state in (self.project / ".kmd/db", self.project / ".kmd/state", self.project.parent / "home"):
            shutil.rmtree(state, ignore_errors=True)
        (self.project.parent / "home").mkdir()


def _bare_interpreter() -> None:
    subprocess.run([sys.executable, "-c", "pass"], check=True)


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
