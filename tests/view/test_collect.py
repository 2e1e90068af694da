"""The view says what the other commands say."""

import json
import re

import pytest

from tests.support import CONFIG, Sandbox, adr, page
from tests.view.support import PIXEL, bodies_in, data_in, example, written

GATES = """\
triggers_extra:
  _all: [{id: no-rm, on: pretool, enforce: block, command: rm, reason: No.}]
  blog: [{id: tone, on: prompt, enforce: inject, keywords: [post], text: Be brief.}]
"""


def test_findings_and_held_pages_are_those_of_validate(vault):
    vault.write("notes/older.md", page())
    vault.kmd("sync")
    vault.write("notes/older.md", page("[[gone]]"))
    vault.write("notes/new.md", "")
    health = data_in(written(vault))["health"]
    validated = vault.json("validate", "--format", "json", status=1)["findings"]
    shown = [finding | {"file": finding["path"]} for finding in health["findings"]]
    assert shown == [finding | {"scope": ""} for finding in validated]
    assert health["held"] == [
        {"path": "notes/new.md", "older": False, "scope": ""},
        {"path": "notes/older.md", "older": True, "scope": ""},
    ]
    assert health["manuals"]["dangling-link"] == "A wikilink in the body names no page."


def test_stale_and_drifted_pages(vault):
    vault.write("vault.yaml", CONFIG.replace("shop: {", "shop: {repo: ., "))
    vault.write("notes/expired.md", page(stale_after="2026-01-03"))
    vault.write("projects/shop/adr/adr-a.md", adr(applies_to="[src/a.py]"))
    waiting = adr(
        kind="story", triage_state="ready-for-agent", parent="adr-a", category="bug", blocked_by="[]"
    )
    vault.write("projects/shop/plan/a/story-1.md", waiting)
    vault.write("src/a.py", "")
    assert [each["path"] for each in data_in(written(vault))["health"]["unknown"]] == [
        "projects/shop/adr/adr-a.md"
    ]
    vault.git("init")
    for subject in ("Begin", "Move on"):
        vault.write("src/a.py", subject)
        vault.git("add", "src", "projects")
        vault.git("commit", "-m", subject)
    health = data_in(written(vault))["health"]
    assert health["stale"] == [
        {"path": "notes/expired.md", "since": 1767398400, "scope": ""},
        {"path": "projects/shop/plan/a/story-1.md", "since": 1767312000, "story": True, "scope": "shop"},
    ]
    assert [commit["subject"] for commit in health["drifted"][0]["commits"]] == ["Move on"]


def test_work_is_that_of_prime(tmp_path):
    vault = example(tmp_path)
    stories = {story["path"]: story for story in data_in(written(vault, "tidewater"))["stories"]}
    briefed = vault.json("prime", "tidewater", "--json")["open_work"]
    assert briefed
    for story in briefed:
        shown = stories[story["path"]]
        assert len(story.pop("unticked")) == shown["slices"] - shown["ticked"]
        assert all(story[key] == shown[key] for key in ("title", "triage_state", "blocked_by", "slices"))
    assert [story["title"] for story in stories.values() if story["state"] == "ready"] == [
        "Offer a freed berth"
    ]


def test_gates_count_their_firings(vault):
    vault.configure(GATES)
    for call in "ab":
        event = {"session_id": "s", "tool_use_id": call, "cwd": str(vault.root), "tool_name": "Bash"}
        vault.kmd(
            "hook",
            "pretool",
            "--harness",
            "claude",
            stdin=json.dumps(event | {"tool_input": {"command": "rm x"}}),
        )
    gates = data_in(written(vault))["gates"]
    assert [(gate["id"], gate["scopes"], gate["times"], bool(gate["last"])) for gate in gates] == [
        ("no-rm", ["shop", "blog", ""], 2, True),
        ("tone", ["blog"], 0, False),
    ]


def test_a_scope_s_file_holds_nothing_of_another(vault):
    vault.configure(GATES)
    vault.write("projects/shop/adr/adr-a.md", adr("[[adr-b]]"))
    vault.write("projects/blog/adr/adr-b.md", adr("Confidential [[gone]]", "blog", title="Confidential"))
    html = written(vault, "shop")
    assert [(each["path"], each["beyond"]) for each in data_in(html)["pages"]] == [
        ("projects/shop/adr/adr-a.md", 1)
    ]
    assert ["is not in this view" in body["html"] for body in bodies_in(html)] == [True]
    assert not any(words in html for words in (b"Confidential", b"[[gone]]", b"Be brief", bytes(vault.root)))


def test_a_scope_s_file_quotes_no_trigger_of_another(vault):
    wrong = GATES.replace("No.}", "No., examples: {fires: [ls]}}")
    vault.configure(wrong.replace("brief.}", "brief., examples: {fires: [Confidential]}}"))
    assert b"Confidential" in written(vault, "blog")
    html = written(vault, "shop")
    assert b"Confidential" not in html
    assert ["no-rm" in finding["message"] for finding in data_in(html)["health"]["findings"]] == [True]


def test_a_scope_s_file_carries_no_image_of_another(vault):
    images = ["attachments/shared.gif", "projects/shop/own.gif", "projects/blog/other.gif"]
    for path in images:
        vault.write(path, PIXEL)
    vault.write("projects/shop/adr/adr-a.md", adr("![[shared.gif]] ![[own.gif]] ![[other.gif]]"))
    assert list(data_in(written(vault, "shop"), "contents")["images"]) == images[:2]


def test_obsidian_is_asked_for_the_folder_that_it_has_open(vault):
    (vault / "../.obsidian").mkdir()
    assert data_in(written(vault))["obsidian"] == {"vault": vault.root.parent.name, "folder": "vault"}


@pytest.mark.parametrize("cause", ["absent", "not in git", "shallow", "broken", "relative"])
def test_why_drift_is_unknown_is_said_without_a_path(tmp_path_factory, cause):
    code = Sandbox(tmp_path_factory.mktemp("private") / "my secret")
    if cause == "absent":
        code.root.rmdir()
    if cause == "shallow":
        code.git("init")
        code.write(".git/shallow", "")
    if cause == "broken":
        code.write(".git", f"gitdir: {code.root.parent.as_posix()}/gone secret")
    repo = json.dumps("../code" if cause == "relative" else str(code.root))
    home = Sandbox(tmp_path_factory.mktemp("private") / "wiki")
    home.write("vault.yaml", CONFIG.replace("shop: {", f"shop: {{repo: {repo}, "))
    home.write("projects/shop/adr/adr-a.md", adr(applies_to="[src/**]"))
    html = written(home)
    (unknown,) = data_in(html)["health"]["unknown"]
    said = {"absent": "not on this machine", "not in git": "not in a git", "broken": "git failed"}
    assert said.get(cause, cause) in unknown["reason"]
    assert not re.search(rb"private|secret", html)
