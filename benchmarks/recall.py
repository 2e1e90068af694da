"""Measure recall on a prompt: python -m benchmarks.recall SET_DIR [OTHER_SET_DIR...]

The first set is written out as a vault (see ranking.py). Its own questions should bring a right page, and
the other sets' questions should bring nothing, like the everyday follow-ups in prompts/. Each is the first
prompt of a conversation, put to the hook engine with the default budget. What should bring nothing is asked
in each scope in turn.
"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path
from statistics import mean

from benchmarks.ranking import JudgedVault
from kmd.harness.event import PROMPT, Event, Options
from kmd.hooks.engine import respond


def told(root: Path, prompt: str, scope: str | None) -> str:
    event = Event(PROMPT, {"prompt": prompt, "session_id": "benchmark", "cwd": str(root)})
    output = respond(event, Options(root=str(root), scope=scope, dry_run=True))
    if output.stderr:
        raise SystemExit(output.stderr[0])
    return output.stdout or ""


def prompts(name: str) -> list[list[str]]:
    lines = (Path(__file__).parent / "prompts" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def print_everyday(root: Path, scopes: list[str | None]) -> None:
    for name in ("everyday", "everyday-set-aside"):
        rows = prompts(f"{name}.txt")
        spoken = [
            row[0] for row, scope in zip(rows, cycle(scopes), strict=False) if told(root, row[0], scope)
        ]
        print(f"{name}: speaks on {len(spoken)} of {len(rows)}", *spoken[:8], sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("own", type=Path, metavar="SET_DIR")
    parser.add_argument("others", nargs="*", type=Path, metavar="OTHER_SET_DIR")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        vault = JudgedVault(options.own, Path(scratch), semantic=False)
        config = json.loads((vault.root / "vault.yaml").read_bytes())
        print("| Questions | Count | With a right page | Silent | Mean bytes |\n|---|---|---|---|---|")
        said = [told(vault.root, query["text"], query.get("scope")) for query in vault.queries]
        right = [
            any(f"- {path}:" in text for path in vault.grades[query["id"]])
            for query, text in zip(vault.queries, said, strict=True)
        ]
        _print(vault.name, said, f"{mean(right):.1%}")
        for other in options.others:
            queries = map(json.loads, (other / "queries.jsonl").read_bytes().splitlines())
            asked = zip(queries, cycle(config["scopes"] or [None]), strict=False)
            _print(
                other.resolve().name, [told(vault.root, query["text"], scope) for query, scope in asked], ""
            )
        print_everyday(vault.root, list(config["scopes"]) or [None])


def _print(name: str, said: list[str], right: str) -> None:
    silent, size = mean(not text for text in said), mean(len(text.encode()) for text in said)
    print(f"| {name} | {len(said)} | {right} | {silent:.1%} | {size:.0f} |", flush=True)


if __name__ == "__main__":
    main()
