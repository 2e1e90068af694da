"""Files that are written from the code: `make docs` writes them, and a test compares them."""

import inspect

from kmd.config.rule_ids import RULE_IDS
from kmd.config.schema import json_schema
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


GENERATED = {"docs/rules.md": rules_page, "kmd/config/vault.schema.json": json_schema}

if __name__ == "__main__":
    for path, text in GENERATED.items():
        (REPOSITORY / path).write_text(text(), encoding="utf-8", newline="\n")
