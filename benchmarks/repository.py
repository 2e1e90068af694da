"""Measure search and recall on a real repository's docs: python -m benchmarks.repository DOCS_DIR

DOCS_DIR is docs/ of stacklok/toolhive at e25de16cf, which the model-labelled questions and tasks in prompts/
are about. Its Markdown is copied into a vault. Recall was tuned on every other task, and nothing on the
questions.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from benchmarks.ranking import ask, configure
from benchmarks.recall import print_everyday, prompts, told


def print_questions(root: Path) -> None:
    questions = prompts("toolhive-questions.tsv")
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


def print_tasks(root: Path) -> None:
    tasks = prompts("toolhive-tasks.tsv")
    for name, rows in (("tuned on", tasks[::2]), ("set aside", tasks[1::2])):
        named = [re.findall(r"(?m)^- (\S+):", told(root, task, None)) for task, _ in rows]
        right = sum(bool(re.search(row[1], " ".join(paths))) for row, paths in zip(rows, named, strict=True))
        print(
            f"Tasks, {name}: a right page for {right} of {len(rows)}, of {sum(map(len, named))} pages named"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, metavar="DOCS_DIR")
    docs = parser.parse_args().docs
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for page in docs.rglob("*.md"):
            (copy := root / "docs" / page.relative_to(docs)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(page, copy)
        configure(root)
        print_questions(root)
        print_tasks(root)
        print_everyday(root, [None])


if __name__ == "__main__":
    main()
