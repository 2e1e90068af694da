"""Each limit, just under and just over, and inputs made to be slow. All run under caps on time and memory."""

import json
import os

import pytest

from kmd.harness.reply import MOST_SAID
from tests.support import CONFIG, page
from tests.trials.support import MIB, SOAK, capped, times

PAGE_LIMIT = 16 * MIB
SHAPES = {
    "prose": "The walrus sleeps on the ice.\n\n",
    "one line": "walrus ",
    "one word": "a",
    "blank lines": "\n",
    "headings": "# a\n",
    "links": "[[big]] ",
    "links to headings": "[[big#b]]\n\n# b\n",
    "dangling links": "[[gone]] ",
    "markdown links": "[a](big.md) ",
    "[[": "[[",
    "open labels": "[[a|[x]",
    "%%": "%%",
    "<!--": "a <!--",
    "backticks": "`",
    "code spans": "`a` ",
    "emphasis": "*a* ",
    "list items": "- a\n",
    "nested quotes": ">",
    "escapes": "\\%%",
    "tags": "#a ",
    "footnotes": "[^a]",
    "dollars": "$a ",
    "camel case": "aB",
    "ideographs": "海象",
}


@pytest.fixture(autouse=True)
def bystander(vault):
    vault.write("notes/bystander.md", page("narwhal"))


def padded(text, filler, size):
    room = size - len(text.encode())
    return (text.encode() + filler.encode() * (room // len(filler.encode()))).ljust(size)


def held(vault, **caps):
    """The pages with errors, once it is clear that the rest of the vault answers."""
    status, stdout, stderr = capped(vault, "search", "narwhal", **caps)
    assert status == 0, stderr
    answer = json.loads(stdout)
    assert [hit["path"] for hit in answer["results"]] == ["notes/bystander.md"]
    return answer.get("held", {}).get("paths", [])


def refusal(vault):
    status, stdout, stderr = capped(vault, "validate")
    assert status == 1
    return stdout + stderr


def test_the_size_of_a_page(vault):
    vault.write("notes/big.md", padded(page(), "the ice " * 100 + "\n", PAGE_LIMIT))
    assert held(vault, seconds=30) == []
    for size in (PAGE_LIMIT + 1, 1 << 36):
        os.truncate(vault / "notes/big.md", size)
        assert held(vault) == ["notes/big.md"]
    assert "limit of 16 MiB" in refusal(vault)


@pytest.mark.parametrize("shape", SHAPES if SOAK else ["[[", "links to headings", "<!--", "backticks"])
def test_a_page_of_one_thing_repeated(vault, shape):
    vault.write("notes/big.md", padded(page("walrus\n"), SHAPES[shape], times(200_000, PAGE_LIMIT)))
    caps = {"seconds": 120, "memory": 2500 * MIB} if SOAK else {}
    assert held(vault, **caps) == ["notes/big.md"] * (shape == "dangling links")
    assert capped(vault, "search", "walrus", **caps)[0] == 0


def test_many_large_pages_are_not_held_in_memory_together(vault):
    size = times(2 * MIB, PAGE_LIMIT)
    for number in range(40):
        vault.write(f"notes/big{number}.md", padded(page(), "." * 999 + "\n", size))
    assert held(vault, seconds=times(30, 200), memory=times(130, 400) * MIB) == []


@pytest.mark.skipif(not SOAK, reason="it takes thousands of pages to show")
def test_the_links_of_a_page_that_has_thousands(vault):
    for number in range(5000):
        vault.write(f"notes/{number}/index.md", page("[[hub]]"))
    vault.write("notes/hub.md", page("\n".join(f"[[notes/{number}/index]]" for number in range(5000))))
    assert held(vault, seconds=30) == []
    assert "backlinks (5000)" in capped(vault, "links", "hub", seconds=3)[1]


def nested(levels):
    return "[" * (levels - 1) + "]" * (levels - 1)


def aliased(nodes):
    """Expands to about this many nodes."""
    return f"[&a [{'x,' * 99}], {'*a,' * (nodes // 100 - 1)}]"


BOMB = "[&a0 [x]," + ",".join(f"&a{n + 1} [{f'*a{n},' * 9}]" for n in range(30)) + "]"
YAML = {
    "1 MiB": ("x" * (MIB - 1000), ["x" * MIB]),
    "64 levels": (nested(64), [nested(65), nested(20_000), "{a: " * 20_000, "\n  " + "- " * 20_000]),
    "100,000 nodes": (aliased(99_900), [aliased(100_100), BOMB]),
}


@pytest.mark.parametrize("limit", YAML)
def test_frontmatter(vault, limit):
    under, over = YAML[limit]
    vault.write("notes/under.md", page(extra=under))
    for number, value in enumerate(over):
        vault.write(f"notes/over{number}.md", page(extra=value))
    assert held(vault) == [f"notes/over{number}.md" for number in range(len(over))]
    assert refusal(vault).count(f"limit of {limit}") == len(over)


@pytest.mark.parametrize("limit", YAML)
def test_vault_yaml(vault, limit):
    """No key takes such values, so one that is under the limit is read and then refused for its key."""
    under, over = YAML[limit]
    vault.configure(f"extra: {under}")
    assert "limit" not in (said := refusal(vault).replace(str(vault.root), ""))
    assert "extra" in said
    for value in over:
        vault.configure(f"extra: {value}")
        assert f"limit of {limit}" in refusal(vault)


def test_a_vault_yaml_of_the_greatest_size_works(vault):
    vault.write("vault.yaml", padded(CONFIG, "# a comment\n", MIB))
    assert held(vault) == []


@pytest.mark.parametrize("command", [["search"], ["prime", "shop", "--task"]], ids=["query", "task"])
def test_the_length_of_a_question(vault, command):
    distinct = " ".join(f"word{number}" for number in range(2000))
    for text in (distinct, '"a b" ' * 2000, "海象" * 5000)[: times(1, 3)]:
        assert capped(vault, *command, text[:10_000])[0] == 0
    status, stdout, stderr = capped(vault, *command, distinct[:10_001])
    assert status
    assert "10,000" in stdout + stderr


def pretool(vault, triggers, tool_input, size=0):
    vault.configure(f"triggers_extra: {json.dumps({'shop': triggers})}")
    event = {"session_id": "s", "cwd": str(vault.root), "tool_name": "Write", "tool_input": tool_input}
    text = json.dumps(event)
    stdin = text.replace("FILLER", "x" * (size - len(text) + len("FILLER"))).encode()
    status, stdout, stderr = capped(vault, "hook", "pretool", "--scope=shop", stdin=stdin, memory=600 * MIB)
    assert status == 0
    return json.loads(stdout or "{}"), stderr


def gate(id, **fields):
    return {"id": id, "on": "pretool", "enforce": "block", "reason": id} | fields


def test_the_size_of_an_event(vault):
    triggers, call = [gate("secret", args_match=r"\.env")], {"content": "FILLER", "file_path": ".env"}
    answer, stderr = pretool(vault, triggers, call, 64 * MIB)
    assert (answer["decision"], stderr) == ("deny", "")
    answer, stderr = pretool(vault, triggers, call, 64 * MIB + 1)
    assert (answer, "limit of 64 MiB" in stderr) == ({}, True)


def test_the_time_of_a_regex(vault):
    triggers = [gate("slow", args_match="(a+)+b"), gate("sound", tool="Write")]
    assert pretool(vault, triggers, {"content": "a" * 15 + "!"})[1] == ""
    answer, stderr = pretool(vault, triggers, {"content": "a" * 200 + "!"})
    assert (answer["reason"], "250 ms" in stderr) == ("sound", True)


def test_what_a_hook_says(vault):
    whole = "x" * MOST_SAID
    assert pretool(vault, [gate("long", tool="Write", reason=whole)], {})[0]["reason"] == whole
    cut = pretool(vault, [gate("long", tool="Write", reason=whole + "x")], {})[0]["reason"]
    assert (len(cut) <= 8000, cut.endswith("more characters left out)")) == (True, True)


def test_symlink_loops_and_a_named_pipe(vault):
    (vault / "notes/self.md").symlink_to("self.md")
    (vault / "notes/up").symlink_to("..")
    (vault / "notes/round").symlink_to("round")
    os.mkfifo(vault / "notes/x.md")
    held(vault)
    _, stdout, stderr = capped(vault, "validate")
    assert all(f"notes/{name}:1 [not-a-file]" in stdout + stderr for name in ("self.md", "up", "x.md"))
