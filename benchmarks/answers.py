"""Measure excerpts and the `strong` verdict: python -m benchmarks.answers SQUAD_JSON...

Each article of a file in SQuAD's format becomes a page. Then one paragraph is taken out of every article,
each in turn, and its questions are asked again. Weights were chosen on articles 0, 2, 4 and so on;
the odd ones were set aside.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.ranking import Record, ask, write_vault


def write_articles(
    root: Path, articles: list[Record], semantic: bool, without: int | None = None
) -> dict[str, str]:
    corpus = [
        {
            "id": article["title"],
            "title": article["title"].replace("_", " "),
            "text": "\n\n".join(it["context"] for n, it in enumerate(article["paragraphs"]) if n != without),
        }
        for article in articles
    ]
    return write_vault(root, corpus, semantic)


def measure(articles: list[Record], work: Path, semantic: bool) -> list[Record]:
    """Ask each question with and without its paragraph, and note what came of it."""
    paths, rows = write_articles(work / "whole", articles, semantic), []
    for place in range(max(len(article["paragraphs"]) for article in articles)):
        write_articles(work / str(place), articles, semantic, without=place)
        asked = [
            (number, question)
            for number, article in enumerate(articles)
            for paragraph in article["paragraphs"][place : place + 1]
            for question in paragraph["qas"]
        ]
        queries = [(question["question"], None) for _, question in asked]
        answers = zip(ask(work / "whole", queries, 1), ask(work / str(place), queries, 1), strict=True)
        for (number, question), ((whole, _), (cut, _)) in zip(asked, answers, strict=True):
            top = whole["results"][0] if whole["results"] else {"path": "", "excerpt": ""}
            expected = [" ".join(answer["text"].split()) for answer in question["answers"]]
            rows.append({
                "set aside": number % 2 == 1,
                "right": top["path"] == paths[articles[number]["title"]],
                "answered": any(answer in top["excerpt"] for answer in expected),
                "strong": whole["match"] == "strong",
                "strong without": cut["match"] == "strong",
            })  # fmt: skip
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="SQUAD_JSON")
    parser.add_argument("--semantic", action="store_true", help="also search semantically")
    options = parser.parse_args()
    print("| Set | Questions | Right page | Excerpt answers | Right, and strong | Strong, paragraph out |")
    print("|---|---|---|---|---|---|")
    for file in options.files:
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        with tempfile.TemporaryDirectory() as scratch:
            rows = measure(json.loads(text)["data"], Path(scratch).resolve(), options.semantic)
        _print(file.name, rows)
        _print(f"{file.name}, set aside", [row for row in rows if row["set aside"]])


def _print(name: str, rows: list[Record]) -> None:
    shares = (
        mean(row["right"] for row in rows),
        mean(row["answered"] for row in rows),
        mean(row["strong"] for row in rows if row["right"]),
        mean(row["strong without"] for row in rows),
    )
    print(f"| {name} | {len(rows)} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
