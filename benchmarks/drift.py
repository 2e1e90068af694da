"""Score drift's marks on real repositories.

    python -m benchmarks.drift CHECKOUT... [--labels FILE]

Each checkout is cloned to a scratch folder, and given a vault whose library is all its Markdown. Every mark
is printed with its line, to be read. FILE has a JSON object on each line, with `repo` (whose last part is the
checkout's name), `doc`, `line`, `reference` and a `verdict` of `stale` or `fine`. A mark with no
label counts as neither right nor wrong.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from kmd.code.drift import drift
from kmd.config.settings import load_config
from kmd.index.refresh import consult
from kmd.vault.instructions import form_of

_CONFIG = """\
scopes: {}
kinds: [note]
statuses: [active]
methodologies: [tdd]
tags: {canonical: [], aliases: {}}
library: ['../**/*.md', '../**/.*/**/*.md', '../**/.cursor/rules/**/*.mdc']
"""

Key = tuple[str, str, int, str]


def marks(checkout: Path) -> dict[Key, tuple[dict[str, Any], str]]:
    """Return each piece of evidence, with the text of its line."""
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch).resolve()
        subprocess.run(
            ["git", "clone", "--quiet", "--shared", checkout, clone], check=True, capture_output=True
        )
        (clone / ".kmd").mkdir()
        (clone / "vault").mkdir()
        (clone / "vault/vault.yaml").write_text(_CONFIG, encoding="utf-8")
        config = load_config(str(clone / "vault"))
        consult(config, lambda _: None)
        started = time.perf_counter()
        report = consult(config, drift)
        print(f"{checkout.name}: {time.perf_counter() - started:.1f} s, {len(report.unknown)} pages unknown")
        found = {}
        for path, page in report.drifted.items():
            lines = (clone / "vault" / path).read_text(encoding="utf-8", errors="replace").split("\n")
            for each in page.evidence:
                key = checkout.name, path.removeprefix("../"), each["line"], each["reference"]
                found[key] = each, lines[each["line"] - 1].strip()
        return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--labels", type=Path)
    arguments = parser.parse_args()
    rows = map(
        json.loads, arguments.labels.read_text(encoding="utf-8").splitlines() if arguments.labels else []
    )
    labels = {
        (it["repo"].split("/")[-1], it["doc"], it["line"], it["reference"]): it["verdict"] for it in rows
    }
    found = {key: mark for checkout in arguments.checkouts for key, mark in marks(checkout).items()}
    names = {checkout.name for checkout in arguments.checkouts}
    missed = [
        key for key, verdict in labels.items() if verdict == "stale" and key[0] in names and key not in found
    ]
    counts: Counter[tuple[str, str]] = Counter()
    for key in [*found, *missed]:
        outcome = (
            {"stale": "right", "fine": "wrong"}.get(labels.get(key, ""), "unlabelled")
            if key in found
            else "missed"
        )
        counts["instruction files" if form_of(key[1]) else "other docs", outcome] += 1
        evidence, line = found.get(key, ({}, ""))
        print(
            outcome,
            "{}/{}:{} {}".format(*key),
            evidence.get("change", ""),
            evidence.get("moved_to") or "",
            "|",
            line[:200],
        )
    for (group, outcome), count in sorted(counts.items()):
        print(f"{group}: {count} {outcome}")


if __name__ == "__main__":
    main()
