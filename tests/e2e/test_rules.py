"""`ask`, `adds`, `unless: ran` and stop rules, in the real clients."""

from tests.e2e.scripted_model import say
from tests.support import CONFIG

TRIGGERS = """
triggers_extra:
  shop:
    - {id: ask, on: pretool, enforce: ask, runs: touch asked, reason: SAW_ask}
    - {id: debug, on: pretool, enforce: block, writes: [src], adds: debugger, reason: SAW_adds}
    - {id: tests, on: pretool, enforce: block, runs: touch shipped, changed: [src], unless: {ran: check.sh},
       reason: SAW_unless}
    - {id: migration, on: stop, enforce: block, changed: [models], unless: {changed: [migrations]},
       reason: SAW_stop}
"""


def set_up(client):
    project = client.project
    project.write(".kmd/.gitignore", "*\n")
    project.write("vault/vault.yaml", CONFIG.replace("shop: {", "shop: {repo: ., ") + TRIGGERS)
    project.write("check.sh", 'test -z "$1"\n')
    project.write("generate.sh", "mkdir -p src && echo debugger > src/made.js\n")
    client.wire_hooks(f"--harness {client.name}")
    return project


def test_added_text_the_order_of_work_and_a_stop_rule(client):
    project = set_up(client)
    told = client.converse(
        "go",
        client.create("src/bad.js", "debugger\n"),
        client.create("src/good.js", "run()\n"),
        client.shell("touch shipped early"),
        client.shell("sh check.sh"),
        client.shell("touch shipped"),
        client.create("models/cart.js", "cart\n"),
        client.shell("sh generate.sh"),
        say("Done"),
    )
    marks = ["SAW_adds", "SAW_unless", "SAW_stop", "src/made.js:1"]
    assert [next((n for n, text in enumerate(told) if mark in text), None) for mark in marks] == [1, 3, 8, 8]
    assert len(told) == 9
    assert [(project / name).exists() for name in ("src/bad.js", "early", "shipped")] == [False, False, True]


def test_a_failed_run_does_not_count(client):
    project = set_up(client)
    steps = client.create("src/a.js", "a\n"), client.shell("sh check.sh fail"), client.shell("touch shipped")
    assert "SAW_unless" in client.converse("go", *steps)[3]
    assert not (project / "shipped").exists()


def test_claude_puts_the_question_and_with_nobody_there_refuses(claude):
    project = set_up(claude)
    told = claude.converse("go", claude.shell("touch asked"))
    assert "SAW_ask" in told[1]
    assert "Ask the user first" not in told[1]
    assert not (project / "asked").exists()


def test_codex_is_told_to_ask_and_passes_once_after_the_answer(codex):
    project = set_up(codex)
    told = codex.converse("go", codex.shell("touch asked"), codex.shell("touch asked"))
    assert "Ask the user first" in told[1]
    assert not (project / "asked").exists()
    told = codex.converse(
        "yes", codex.shell("touch asked"), codex.shell("touch asked"), flags=("resume", "--last")
    )
    assert (project / "asked").exists()
    assert [text.count("SAW_ask") for text in told[1:]] == [
        told[0].count("SAW_ask"),
        told[0].count("SAW_ask") + 1,
    ]
