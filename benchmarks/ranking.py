"""Measure search on judged sets: python benchmarks/ranking.py SET_DIR...

Each set is written out as a vault, synced, and asked through the function that `kmd search` calls. A set is a
folder of corpus.jsonl.gz (id, title, text, scope), queries.jsonl (id, text, scope) and qrels.tsv (query id,
page id, grade). A scope is optional, and restricts its query.
"""

import argparse
import gzip
import json
import math
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from kmd.config.settings import load_config
from kmd.index.refresh import consult
from kmd.index.snapshot import Snapshot
from kmd.search.results import Query, Results, search

Record = dict[str, Any]


class JudgedVault:
    def __init__(self, folder: Path, work: Path, semantic: bool) -> None:
        self.name = folder.resolve().name
        self.root = (work / self.name).resolve()
        self.queries = _records((folder / "queries.jsonl").read_bytes())
        corpus = _records(gzip.decompress((folder / "corpus.jsonl.gz").read_bytes()))
        paths = write_vault(self.root, corpus, semantic)
        self.grades: dict[str, dict[str, float]] = defaultdict(dict)
        for line in (folder / "qrels.tsv").read_text(encoding="utf-8").splitlines():
            query, page, grade = line.split("\t")
            if float(grade) > 0:
                self.grades[query][paths[page]] = float(grade)
        self.queries = [query for query in self.queries if self.grades[query["id"]]]


def ask(root: Path, queries: Iterable[tuple[str, str | None]], limit: int) -> list[tuple[Results, float]]:
    """Each answer, with its milliseconds. The freshness check runs once, outside them."""

    def answers(snapshot: Snapshot) -> Iterator[tuple[Results, float]]:
        for text, scope in queries:
            start = time.perf_counter()
            answer = search(snapshot, Query(text, scope, limit=limit, semantic=True))
            if refusals := [note for note in answer.get("notes", []) if "keyword only" in note]:
                raise SystemExit(refusals[0])
            yield answer, (time.perf_counter() - start) * 1000

    return consult(load_config(str(root)), lambda snapshot: list(answers(snapshot)))


def write_vault(root: Path, corpus: list[Record], semantic: bool = False) -> dict[str, str]:
    """Write and sync a vault, and return each page's path by its id."""
    configure(root, {page["scope"] for page in corpus if page.get("scope")}, semantic)
    paths = {}
    for number, page in enumerate(corpus):
        folder = f"projects/{page['scope']}/docs" if page.get("scope") else "docs"
        paths[page["id"]] = path = f"{folder}/page{number}.md"
        (root / folder).mkdir(parents=True, exist_ok=True)
        title = json.dumps(page["title"], ensure_ascii=False)
        (root / path).write_bytes(f"---\ntitle: {title}\n---\n{page['text']}\n".encode())
    subprocess.run([sys.executable, "-m", "kmd", "sync", root], check=True, capture_output=True)
    return paths


def configure(root: Path, scopes: Iterable[str] = (), semantic: bool = False) -> None:
    """Make a folder a vault of library pages, since other people's links lead nowhere here."""
    config = {
        "scopes": {scope: {"status": "active"} for scope in sorted(scopes)},
        "kinds": ["note"],
        "statuses": ["active"],
        "methodologies": ["sdd"],
        "tags": {"canonical": [], "aliases": {}},
        "library": ["**/*.md"],
        "search": {"semantic": semantic},
        "recall": {},
    }
    (root / ".kmd").mkdir(parents=True, exist_ok=True)
    (root / "vault.yaml").write_text(json.dumps(config), encoding="utf-8")


def measure(vault: JudgedVault, others: list[JudgedVault]) -> dict[str, float | None]:
    asked = ask(vault.root, [(query["text"], query.get("scope")) for query in vault.queries], 10)
    rows = [
        ([hit["path"] for hit in answer["results"]], vault.grades[query["id"]], answer["match"])
        for query, (answer, _) in zip(vault.queries, asked, strict=True)
    ]
    right = [match == "strong" for paths, grades, match in rows if paths and paths[0] in grades]
    foreign = [ask(vault.root, [(query["text"], None) for query in other.queries], 1) for other in others]
    silent = [mean(answer["match"] != "strong" for answer, _ in answers) for answers in foreign]
    return {
        "nDCG@10": mean(ndcg(paths, grades) for paths, grades, _ in rows),
        "Recall@5": mean(len(grades.keys() & paths[:5]) / len(grades) for paths, grades, _ in rows),
        "empty": mean(not paths for paths, _, _ in rows),
        "right and strong": mean(right) if right else None,
        "foreign, not strong": mean(silent) if silent else None,
        "median ms": median(milliseconds for _, milliseconds in asked),
    }


def ndcg(paths: list[str], grades: dict[str, float]) -> float:
    def gain(ordered: list[float]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(ordered[:10]))

    return gain([grades.get(path, 0) for path in paths]) / gain(sorted(grades.values(), reverse=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET_DIR")
    parser.add_argument("--semantic", action="store_true", help="also search semantically")
    parser.add_argument("--foreign", action="store_true", help="also ask each set the other sets' questions")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the vaults and their vectors here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        vaults = [
            JudgedVault(folder, options.keep or Path(scratch), options.semantic) for folder in options.sets
        ]
        table = {
            vault.name: measure(vault, [other for other in vaults if options.foreign and other is not vault])
            for vault in vaults
        }
    _print(table)


def _print(table: dict[str, dict[str, float | None]]) -> None:
    rows = list(table.values())
    known = {name: [value for row in rows if (value := row[name]) is not None] for name in rows[0]}
    means: dict[str, float | None] = {name: mean(values) for name, values in known.items() if values}
    print(f"| Set | {' | '.join(means)} |\n|{'---|' * (len(means) + 1)}")
    for name, row in (table | {"mean": means}).items():
        cells = (
            "" if row[key] is None else f"{row[key]:.{1 if key == 'median ms' else 3}f}" for key in means
        )
        print(f"| {name} | {' | '.join(cells)} |")


def _records(lines: bytes) -> list[Record]:
    return [json.loads(line) for line in lines.splitlines() if line]


if __name__ == "__main__":
    main()
