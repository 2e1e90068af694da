"""`kmd check`, on a large branch and on a small commit."""

import json
import re
from collections.abc import Iterator

from benchmarks.bench import Bench, Result

_FILES, _TRIGGERS, _PAGES, _AREAS = 3000, 200, 1000, 100
_KINDS = [
    lambda n: {"writes": [f"code/area{n % _AREAS}/**/*.py"], "adds": rf"\bbanned_{n}\("},
    lambda n: {"writes": ["**/*.py", "!**/test_*.py"], "adds": rf"^\s*import legacy{n}\b"},
    lambda n: {"creates": [f"code/area{n % _AREAS}/**"], "lacks": "^# Copyright"},
    lambda n: {"runs": "git commit", "message": {"has": rf"\bWIP-{n}\b"}},
    lambda n: {"on": "stop", "changed": [f"schema{n}"], "unless": {"changed": ["migrations"]}},
    lambda n: {"writes": [f"dist{n}/**"]},
    lambda n: {"runs": f"deploy{n} --force"},
]


def steps(bench: Bench) -> Iterator[Result]:
    if bench.pages > _PAGES:  # the size that counts here is the diff's
        return

    _add_rules_and_pages(bench)
    _write_code(bench, _FILES, 0)
    bench.commit(".")
    _write_code(bench, _FILES, 1)
    bench.commit()
    if len(json.loads(bench.run("check", "--base", "HEAD~", "--format", "json"))["pages"]) < _PAGES:
        raise RuntimeError("kmd check missed governing pages")
    yield bench.time("check, 3,000 files", lambda: bench.run("check", "--base", "HEAD~"), 125, slow=True)
    _write_code(bench, 10, 2)
    bench.git("add", "-A")
    yield bench.time("check --staged, 10 files", lambda: bench.run("check", "--staged"), 30)


def _add_rules_and_pages(bench: Bench) -> None:
    triggers = [
        {"id": f"rule-{n}", "on": "pretool", "enforce": "block", "reason": "No."} | _KINDS[n % len(_KINDS)](n)
        for n in range(_TRIGGERS)
    ]
    config = bench.vault / "vault.yaml"
    kept = re.sub(r"(?m)^triggers_extra:.*\n(?:[ -].*\n)*", "", config.read_text(encoding="utf-8"))
    config.write_text(f"{kept}\ntriggers_extra: {json.dumps({'_all': triggers})}\n", encoding="utf-8")
    (folder := bench.vault / "notes" / "check").mkdir(parents=True)
    for n in range(_PAGES):
        glob = f"code/area{n % _AREAS}/part{n // _AREAS}/**/*.py"
        fields = f"title: Decision {n}\ntags: [cache]\nupdated: 2026-01-02\napplies_to: ['{glob}']"
        (folder / f"decision-{n}.md").write_text(
            f"---\n{fields}\n---\nKeep `total()` pure.\n", encoding="utf-8"
        )


def _write_code(bench: Bench, count: int, version: int) -> None:
    """Write files of 50 lines, of which each version changes ten."""
    for n in range(count):
        file = bench.project / f"code/area{n % _AREAS}/part{n // _AREAS % 10}/module{n}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"value_{at} = total({n}, {version if at % 5 == 0 else 0})\n" for at in range(50))
        file.write_text("# Copyright\n" + "".join(lines), encoding="utf-8")
