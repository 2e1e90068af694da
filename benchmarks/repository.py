"""Measure search and recall on a real repository's docs: python -m benchmarks.repository NAME DOCS_DIR

NAME picks the model-labelled questions, and any tasks, in prompts/, whose first lines give the repository and
commit. DOCS_DIR is its docs/, whose Markdown is copied into a vault. Nothing was tuned on pydantic-ai or
gemini-cli.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from benchmarks.ranking import ask, configure
from benchmarks.recall import print_everyday, prompts, told

_WITH_TASKS = ("toolhive", "pydantic-ai")


def print_questions(root: Path, name: str) -> None:
    questions = prompts(f"{name}-questions.tsv")
    right, answered, strong, wrong, unanswerable = 0, 0, 0, [], []
    for row, (answer, _) in zip(questions, ask(root, [(row[0], None) for row in questions], 1), strict=True):
        is_strong, hits = answer["match"] == "strong", answer["results"]
        if len(row) == 1:
            unanswerable.append(is_strong)
        elif hits and re.search(row[1], hits[0]["path"]):
            right += 1
            answered += bool(re.search(row[2], hits[0]["excerpt"], re.IGNORECASE))
            strong += is_strong
        else:
            wrong.append(is_strong)
    print(f"Right page first: {right} of {right + len(wrong)}; excerpt answers: {answered}; strong: {strong}")
    print(f"Wrong page first, and strong: {sum(wrong)} of {len(wrong)}")
    print(f"No answer in the docs, and strong: {sum(unanswerable)} of {len(unanswerable)}")


def print_tasks(root: Path, name: str) -> None:
    tasks = prompts(f"{name}-tasks.tsv")
    named = [re.findall(r"(?m)^- (\S+):", told(root, task, None)) for task, _ in tasks]
    right = sum(
        any(re.search(pattern, path) for path in paths)
        for (_, pattern), paths in zip(tasks, named, strict=True)
    )
    print(f"Tasks: a right page for {right} of {len(tasks)}, of {sum(map(len, named))} pages named")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*_WITH_TASKS, "uv", "vite", "gemini-cli"])
    parser.add_argument("docs", type=Path, metavar="DOCS_DIR")
    options = parser.parse_args()
    docs = options.docs
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for page in docs.rglob("*.md"):
            (copy := root / "docs" / page.relative_to(docs)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(page, copy)
        configure(root)
        print_questions(root, options.name)
        if options.name in _WITH_TASKS:
            print_tasks(root, options.name)
        print_everyday(root, [None])


if __name__ == "__main__":
    main()
