"""Write a valid vault of any size from a seed: python -m benchmarks.make_vault DIR PAGES [--seed N].

Pages average 3 KB of Zipf-distributed words, with headings, lists, a code fence and five wikilinks that
favour a few hubs. There is a scope for every 200 pages, and the first has a repo and 24 triggers.
"""

import argparse
import json
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

SCOPE = "app-0"
TAGS = ["auth", "api", "sync", "storage", "search", "build", "release", "testing", "security", "performance"]

_FUNCTION_WORDS = "the of and to a in is that for it with as on be by this are from or at an not"
_KIND_SHARES = {"story": 5, "spec": 4, "note": 4, "adr": 3, "article": 2, "ops": 1}
_PAGES_PER_SCOPE = 200
_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)


class Words:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = ["".join(pair) for pair in product("bcdfghklmnprstvz", "aeiou")]
        coined = ("".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(30_000))
        self._rank([*_FUNCTION_WORDS.split(), *TAGS, *dict.fromkeys(coined)])

    def learn(self, text: str) -> None:
        """Draw from a text's words from now on, if it has any."""
        if counts := Counter(re.findall(r"[a-z]+", text.lower())):
            self._rank([word for word, _ in counts.most_common()])

    def _rank(self, ranked: list[str]) -> None:
        self.ranked = ranked
        self._cumulative = list(accumulate(1 / rank for rank in range(1, len(self.ranked) + 1)))

    def __call__(self, count: int) -> str:
        return " ".join(self.random.choices(self.ranked, cum_weights=self._cumulative, k=count))


def make_vault(root: Path, count: int, seed: int, repo: Path) -> None:
    words = Words(seed)
    scopes = [f"app-{number}" for number in range(max(1, count // _PAGES_PER_SCOPE))]
    pages = dict(page for scope in scopes for page in _front_pages(scope))
    kinds = words.random.choices(list(_KIND_SHARES), list(_KIND_SHARES.values()), k=count - len(pages))
    pages |= (_page(kind, words.random.choice(scopes), number) for number, kind in enumerate(kinds))
    names = [Path(path).stem for path in pages if Path(path).stem != "index"]

    _write(root / "vault.yaml", _config(scopes, repo, words))
    for scope in scopes:
        _write(root / "projects" / scope / "primer.md", f"# Primer\n\n{words(80)} [[plan-{scope}]]\n")
    for path, fields in pages.items():
        targets = [names[int(len(names) * words.random.random() ** 3)] for _ in range(5)]
        _write(root / path, _frontmatter(fields, words) + _body(targets, words))


def _front_pages(scope: str) -> list[tuple[str, dict[str, object]]]:
    common: dict[str, object] = {"scope": scope, "status": "active"}
    identity = {"kind": "project", **common, "methodology": "sdd", "phase": 1, "repo": scope}
    return [
        (f"projects/{scope}/index.md", identity),
        (f"projects/{scope}/plan/plan-{scope}.md", {"kind": "plan", **common}),
    ]


def _page(kind: str, scope: str, number: int) -> tuple[str, dict[str, object]]:
    name = f"{kind}-{number}.md"
    fields: dict[str, object] = {"kind": kind, "scope": scope, "status": "active", "sources": []}
    if kind == "note":
        return f"notes/{name}", {}
    if kind == "article":
        return f"research/topic-{number % 7}/{name}", {"kind": kind, "status": "active"}
    if kind == "story":
        fields |= {"parent": f"plan-{scope}", "triage_state": "needs-triage", "category": "enhancement"}
        return f"projects/{scope}/plan/plan-{scope}/{name}", fields | {"blocked_by": []}
    return f"projects/{scope}/{kind}/{name}", fields


def _frontmatter(fields: dict[str, object], words: Words) -> str:
    updated = _EPOCH + timedelta(seconds=words.random.randrange(30_000_000))
    entries = {
        "title": f'"{words(5).title()}"',
        **fields,
        "summary": f'"{words(16)}"',
        "tags": f"[{', '.join(words.random.sample(TAGS, 2))}]",
        "created": f'"{_EPOCH:%Y-%m-%dT%H:%M:%SZ}"',
        "updated": f'"{updated:%Y-%m-%dT%H:%M:%SZ}"',
    }
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in entries.items()) + "---\n\n"


def _body(targets: list[str], words: Words) -> str:
    blocks = []
    for target in targets:
        paragraph = f"{words(words.random.randint(20, 90))}. See [[{target}]], `{words(1)}`."
        items = "\n".join(f"- {words(9)}" for _ in range(words.random.randint(0, 5)))
        blocks += [f"## {words(3).title()}", paragraph, items]
    fence = f'```bash\nif [[ -f "$file" ]]; then echo {words(2)}; fi\n```'
    return "\n\n".join(filter(None, [*blocks, fence])) + "\n"


def triggers(words: Words) -> str:
    """Return the end of a `vault.yaml`, which gives the first scope its triggers."""
    block = {"on": "pretool", "enforce": "block"}
    remind = {"on": "prompt", "enforce": "inject"}
    retro = {"name": "newer-than", "fresh": ["notes/retro-*.md"], "than": ["projects/*/plan/plan-*.md"]}
    listed: list[dict[str, object]] = [
        {"id": "release", **remind, "keywords": ["release"], "dedup": "never", "text": "Hold a retro first."},
        {"id": "no-dist", **block, "files": ["dist/**"], "reason": "That file is generated."},
        {"id": "no-force", **block, "tool": "Bash", "args_match": "git push.*--force", "reason": "No force."},
        {
            "id": "retro",
            **block,
            "tool": "Bash",
            "args_match": r"\bgit tag\b",
            "when": retro,
            "reason": "Retro.",
        },
    ]
    for number in range(10):
        *keywords, program = words.random.sample(words.ranked[500:], 3)
        warning = {"on": "pretool", "enforce": "warn", "args_match": f"{program} --now"}
        listed.append({"id": f"reminder-{number}", **remind, "keywords": keywords, "text": f"R{number}"})
        listed.append({"id": f"warning-{number}", **warning, "text": f"W{number}"})
    return f"triggers_extra:\n  {SCOPE}:\n" + "".join(f"    - {json.dumps(it)}\n" for it in listed)


def _config(scopes: list[str], repo: Path, words: Words) -> str:
    entries = {
        "scopes": {
            scope: {"status": "active"} | ({"repo": str(repo)} if scope == SCOPE else {}) for scope in scopes
        },
        "kinds": ["project", "plan", "topic", "src", *_KIND_SHARES],
        "statuses": ["draft", "active", "superseded", "archived"],
        "methodologies": ["sdd", "tdd", "hybrid"],
        "tags": {"canonical": TAGS, "aliases": {"authentication": "auth"}},
    }
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in entries.items()) + triggers(words)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    make_vault(options.folder, options.pages, options.seed, Path.cwd())
