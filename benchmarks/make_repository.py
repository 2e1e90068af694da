"""Write a repository of the real kind from a seed: python -m benchmarks.make_repository DIR [--seed N].

It has over 3,000 files and 10,000 commits, a long `.gitignore`, decision records, rule files, and docs that
name paths, functions and make targets. Some commits move or delete a file, so some of those have drifted.
"""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.make_vault import Words

_COMMITS, _PACKAGES, _FOLDERS, _IGNORE_LINES, _TARGETS = 10_000, 30, 12, 400, 20
_START, _INTERVAL = 1_600_000_000, 4 * 3600  # seconds
# What a commit does, and how many in a hundred do it.
_SHARES = {"add": 32, "edit": 59, "move": 2, "delete": 1, "write": 3, "revise": 3}

Changes = dict[str, str | None]  # by path; None deletes


class _Project:
    def __init__(self, seed: int) -> None:
        self._words = Words(seed)
        self._random = self._words.random
        self._code: dict[str, list[str]] = {}  # each file's functions
        self._docs: dict[str, str] = {}

    def commits(self) -> Iterator[Changes]:
        patterns = (
            self._random.choice(["{}/", "*.{}", "/{}-out", "**/{}/*.tmp"]).format(f"{self._name()}_{number}")
            for number in range(_IGNORE_LINES)
        )
        first: Changes = {
            ".gitignore": "\n".join(["node_modules/", "dist/", *patterns, ""]),
            "Makefile": "".join(f"task-{number}:\n\ttrue\n" for number in range(_TARGETS)),
        }
        for _ in range(100):
            first |= self._add()
        yield first | {"README.md": self._text(), "AGENTS.md": self._text(), "CLAUDE.md": "@AGENTS.md\n"}
        for action in self._random.choices(list(_SHARES), list(_SHARES.values()), k=_COMMITS - 1):
            yield getattr(self, f"_{action}")()

    def _add(self) -> Changes:
        path = self._new_path()
        self._code[path] = [self._function() for _ in range(self._random.randint(4, 30))]
        return {path: "".join(self._code[path])}

    def _edit(self) -> Changes:
        paths = self._pick(self._random.randint(1, 4))
        for path in paths:
            functions = self._code[path]
            place = self._random.randrange(len(functions))
            is_renamed = self._random.random() < 0.1
            functions[place] = self._function("" if is_renamed else _name_of(functions[place]))
        return {path: "".join(self._code[path]) for path in paths}

    def _move(self) -> Changes:
        (old,), new = self._pick(1), self._new_path()
        self._code[new] = self._code.pop(old)
        return {old: None, new: "".join(self._code[new])}

    def _delete(self) -> Changes:
        (path,) = self._pick(1)
        del self._code[path]
        return {path: None}

    def _write(self) -> Changes:
        package, text = self._package(), self._text()
        title, _, body = text.partition("\n")
        record = f"{title}\n\n## Status\n\nAccepted\n\n## Decision\n\n{self._words(30)}.\n{body}"
        kinds = [
            (f"docs/{self._random.choice(['guides', 'design', 'reference'])}/{self._name()}.md", text),
            (f"docs/adr/{len(self._docs):04}-{self._name()}.md", record),
            (f"{package}/AGENTS.md", text),
            (f".cursor/rules/{self._name()}.mdc", f"---\nglobs: {package}/**/*.py\n---\n{text}"),
        ]
        ((path, text),) = self._random.choices(kinds, [12, 5, 2, 1])
        self._docs[path] = text
        return {path: text}

    def _revise(self) -> Changes:
        if not self._docs:
            return self._write()
        path = self._random.choice(list(self._docs))
        self._docs[path] += self._section()
        return {path: self._docs[path]}

    def _text(self) -> str:
        return f"# {self._words(4).title()}\n" + "".join(self._section() for _ in range(5))

    def _section(self) -> str:
        (path,) = self._pick(1)
        function = _name_of(self._random.choice(self._code[path]))
        naming = f"`{path}` has `{function}()`. Run `make task-{self._random.randrange(_TARGETS)}`."
        return f"\n## {self._words(3).title()}\n\n{self._words(self._random.randint(40, 140))}.\n{naming}\n"

    def _function(self, name: str = "") -> str:
        first, second, third, *rest = self._words(12).split()
        head = f'def {name or self._name()}({first}_id, {second}_value):\n    """{" ".join(rest)}."""\n'
        return f"{head}    {third}_total = {first}_id + {second}_value\n    return {third}_total\n\n\n"

    def _pick(self, count: int) -> list[str]:
        """Older files are the more likely, as in any project."""
        paths = list(self._code)
        return [paths[int(len(paths) * self._random.random() ** 2)] for _ in range(count)]

    def _new_path(self) -> str:
        return f"{self._package()}/src/part{self._random.randrange(_FOLDERS)}/{self._name()}.py"

    def _package(self) -> str:
        return f"packages/package{self._random.randrange(_PACKAGES)}"

    def _name(self) -> str:
        return "_".join(self._random.choices(self._words.ranked, k=2))


def _name_of(function: str) -> str:
    return function.removeprefix("def ").partition("(")[0]


def _stream(seed: int) -> Iterator[str]:
    """Yield the input of `git fast-import`. All of it is ASCII, so a length is a size."""
    for number, changes in enumerate(_Project(seed).commits()):
        author, message = (
            f"bench <bench@example.invalid> {_START + number * _INTERVAL} +0000",
            f"Change {number}",
        )
        yield f"commit refs/heads/main\ncommitter {author}\ndata {len(message)}\n{message}\n"
        for path, text in changes.items():
            yield f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}\n"


def make_repository(root: Path, seed: int) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=root, input="".join(_stream(seed)).encode(), check=True
    )
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=root, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    make_repository(options.folder, options.seed)
