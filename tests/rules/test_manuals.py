import inspect
import re
from textwrap import dedent

import pytest

from kmd.config.rule_ids import RULE_IDS
from kmd.rules.engine import RULES
from tests.inspecting import findings
from tests.support import CONFIG

EXAMPLE = re.compile(r"^(Given|Fails,|Passes,)(?: as)? `(.+)`:\n\n((?:    .*\n?|\n)+)", re.MULTILINE)
# These cannot be shown as a file's text. test_files.py and test_sync.py cover them.
WITHOUT_EXAMPLES = {"unreadable", "not-utf8", "page-too-large", "not-a-file", "updated-not-advanced"}
WITHOUT_EXAMPLES.add("secret")  # a scanner would flag the manual; test_secrets.py covers it


def with_keys_of(example):
    keys = "|".join(re.findall(r"^\w+", example, re.MULTILINE))
    return re.sub(rf"^({keys}):.*\n(?: .*\n)*", "", CONFIG, flags=re.MULTILINE) + example


def test_every_rule_has_an_id_in_the_list():
    assert sorted(RULES) == sorted(RULE_IDS)


@pytest.mark.parametrize("verdict", ["Fails,", "Passes,"])
@pytest.mark.parametrize("id", [id for id in RULE_IDS if id not in WITHOUT_EXAMPLES])
def test_manual_examples_hold(vault, id, verdict):
    examples = EXAMPLE.findall(inspect.cleandoc(RULES[id].manual))
    assert verdict in [role for role, _, _ in examples]
    for role, path, block in examples:
        if role in ("Given", verdict):
            text = dedent(block).strip() + "\n"
            vault.write(path, with_keys_of(text) if path == "vault.yaml" else text)
    fired = {finding.severity for finding in findings(vault) if finding.rule == id}
    assert fired == ({RULES[id].severity} if verdict == "Fails," else set())
