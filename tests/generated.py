"""Files that are written from the code: `make docs` writes them, and a test compares them."""

import inspect
import re

from kmd.config.rule_ids import RULE_IDS
from kmd.config.schema import json_schema
from kmd.harness.registry import installables
from kmd.rules.engine import RULES
from tests.support import REPOSITORY

RULES_INTRODUCTION = """\
# Validation rules

<!-- Written by `make docs` from the manuals in kmd/rules/. -->

A finding reads `<severity>: <path>:<line> [<rule>] <message>`. An error fails `kmd validate` and `kmd sync`,
and holds its page out of the index. A warning fails only `kmd validate --strict`.

Set any rule to `error`, `warning` or `off` under `rules:` in `vault.yaml`. A library page gets only the rules
about files and links, and only as warnings. A primer gets the same rules, at their own severities.

The examples show just enough of a page to fail or pass the one rule, in a vault with the scopes `shop` and
`blog`. The tests run them.
"""


def rules_page():
    rules = [RULES[id] for id in RULE_IDS]
    rows = [f"| [{rule.id}](#{rule.id}) | {rule.severity} |" for rule in rules]
    table = "\n".join(["| Rule | Default |", "|---|---|", *rows])
    manuals = [f"## {rule.id}\n\n{inspect.cleandoc(rule.manual)}" for rule in rules]
    return "\n\n".join([RULES_INTRODUCTION.rstrip(), table, *manuals]) + "\n"


def setup_page():
    titles = ["Harness", "Run", "A prompt's reminder comes", "A call's reminder comes", "Asks", "Sends back"]
    titles += ["Shows notices", "Hooks, server and skills"]
    rows = [titles, ["---"] * len(titles), *map(_harness_row, installables().values())]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page = (REPOSITORY / "docs/setup.md").read_text(encoding="utf-8")
    return re.sub(r"(?m)^\| Harness \|.*\n(\|.*\n)*", lambda _: table, page, count=1)


def _harness_row(harness):
    moments = {"pretool": "Before it", "posttool": "After it", "prompt": "By the next prompt"}
    return [
        f"`{harness.name}`: {harness.title}",
        harness.run_with or "**Not run**",
        "After the next call" if "prompt" in harness.drops_context_at else "With it",
        next(moment for event, moment in moments.items() if event not in harness.drops_context_at),
        "Yes" if harness.can_ask else "No",
        harness.sends_back,
        "Yes" if harness.shows_notices else "No",
        ", ".join(f"`{place}`" for place in dict.fromkeys(harness.project)),
    ]


GENERATED = {
    "docs/rules.md": rules_page,
    "docs/setup.md": setup_page,
    "kmd/config/vault.schema.json": json_schema,
}

if __name__ == "__main__":
    for path, text in GENERATED.items():
        (REPOSITORY / path).write_text(text(), encoding="utf-8", newline="\n")
