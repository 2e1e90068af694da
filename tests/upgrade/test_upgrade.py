"""The vaults, config, sessions and registrations that 1.0.0 wrote open whole."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.support import KMD, Sandbox
from tests.upgrade.record import HARNESSES, HERE, QUESTIONS, ROOT, unpack

VERSION = "1.0.0"
HOOKS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "kiro": ".kiro/hooks/wiki-sdd.json"}
SERVERS = (".mcp.json", ".claude.json", ".codex/config.toml", ".kiro/settings/mcp.json")
FORCE = {"tool_name": "Bash", "tool_input": {"command": "git push -f"}}


@pytest.fixture
def old(tmp_path_factory, monkeypatch):
    old = Sandbox(tmp_path_factory.mktemp("old"))
    unpack(VERSION, old)
    Sandbox(old / "shop").git("init", "-q")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(old / "home"))
    monkeypatch.setenv("PATH", f"{Path(KMD).parent}{os.pathsep}{os.environ['PATH']}")
    return old


def includes(new, old):
    """Whether an answer has all that the old one had. It may have more keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and includes(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


def values(settings, key):
    """List the mappings, at any depth, that have a key."""
    if isinstance(settings, dict):
        return [settings] if key in settings else values(list(settings.values()), key)
    return [found for item in settings for found in values(item, key)] if isinstance(settings, list) else []


def commands(file):
    parse = tomllib.loads if file.suffix == ".toml" else json.loads
    return values(parse(file.read_text(encoding="utf-8")), "command")


@pytest.mark.parametrize("place", QUESTIONS)
def test_a_vault_gives_the_answers_that_it_gave(old, kmd, place):
    answers = (HERE / VERSION / "answers.json").read_text(encoding="utf-8")
    then, before = json.loads(answers.replace(ROOT, old.root.as_posix()))[place], old.snapshot()

    def ask(*arguments):
        return json.loads(kmd(*arguments, cwd=old / place).out)

    assert ask("validate", "--strict", "--format", "json") == then["validate"]
    assert [hit["path"] for hit in ask("search", QUESTIONS[place], "--json")["results"]] == then["search"]
    briefing = ask("prime", "--json")
    # Two changes are meant: a library page is in its repository's scope, and a retired page is not offered.
    if place == "shop":
        assert briefing["counts"].pop("doc") == 1
    for key in ("hub_pages", "recent"):
        live = [page for page in then["prime"].pop(key) if "adr-store-floats" not in page["path"]]
        assert includes(briefing[key][: len(live)], live)
    assert [key for key, value in then["prime"].items() if not includes(briefing[key], value)] == []
    assert old.snapshot() == before


def test_its_templates_still_make_valid_pages(old, kmd):
    shop = old / "shop"
    for kind, *options in (["adr"], ["spec"], ["plan"], ["story", "--parent", "plan-refunds"], ["note"]):
        kmd("new", kind, f"Another {kind}", "--summary", "It is so.", *options, cwd=shop)
    assert kmd("remember", "Round totals down.", cwd=shop).err == "already remembered\n"
    kmd("validate", "--strict", cwd=shop)
    kmd("init", "--upgrade", cwd=shop)


def send(old, line, session, **fields):
    event = json.dumps({"session_id": session, "cwd": str(old / "shop")} | fields)
    return subprocess.run(line, shell=True, cwd=old / "shop", input=event, capture_output=True, text=True)


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_registered_hooks_answer(old, harness):
    registered, for_user = (commands(old / place / HOOKS[harness]) for place in ("shop", "home"))
    assert all(hook in registered for hook in for_user)
    lines = {it["command"].split()[2]: it["command"] for it in for_user}
    assert "shop" in send(old, lines["session-start"], "new", source="startup").stdout
    assert "Read the checklist." in send(old, lines["prompt"], "new", prompt="Release it").stdout
    denied = send(old, lines["pretool"], "new", **FORCE)
    if harness == "kiro":
        assert (denied.returncode, denied.stderr) == (2, "No force.\n")
    else:
        assert json.loads(denied.stdout)["hookSpecificOutput"]["permissionDecisionReason"] == "No force."
    write = {
        "tool_name": "Write",
        "tool_input": {"file_path": str(old.write("shop/vault/notes/bad.md", "?"))},
    }
    assert "notes/bad.md" in send(old, lines["posttool"], "new", **write).stdout
    assert "notes/bad.md" in json.loads(send(old, lines["stop"], "new").stdout)["reason"]


def test_a_running_session_is_not_told_again(old):
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/cart.py"}}
    for event, fields in (("prompt", {"prompt": "Release it"}), ("pretool", read)):
        line = f"kmd hook {event} --harness claude"
        assert [bool(send(old, line, it, **fields).stdout) for it in ("old", "new")] == [False, True]


def test_the_registered_server_answers(old):
    files = [file for place in ("shop", "home") for name in SERVERS if (file := old / place / name).exists()]
    lines = [(server["command"], *server["args"]) for file in files for server in commands(file)]
    assert len(lines) == 2 * len(HARNESSES)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "prime", "arguments": {}}},
    ]
    (line,), pipe = set(lines), subprocess.PIPE
    with subprocess.Popen(line, cwd=old / "shop", stdin=pipe, stdout=pipe, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
    assert "Prices are stored as whole cents." in reply["result"]["content"][0]["text"]


def test_doctor_names_the_step_and_is_content_after_it(old, kmd):
    def remedies():
        report = json.loads(kmd("doctor", "--json", cwd=old / "shop", status=1).out)
        # Only Codex itself can record that it trusts a hook.
        return [it["remedy"] for it in report["problems"] if "in /hooks" not in it["remedy"]]

    assert remedies() == [f"run `kmd install {name}` again" for name in HARNESSES]
    kmd("install", *HARNESSES, cwd=old / "shop")
    assert remedies() == []


PLACES = pytest.mark.parametrize(("place", "flags"), [("shop", []), ("home", ["--user"])])


@PLACES
def test_installing_again_gives_what_a_new_install_would(old, kmd, place, flags):
    def wiring():
        assert "kept" not in kmd("install", *HARNESSES, *flags, cwd=old / place).out
        files = Sandbox(old / place).snapshot()
        parsers = {".json": json.loads, ".toml": tomllib.loads}
        parsed = {name: parsers.get(Path(name).suffix, str)(text.decode()) for name, text in files.items()}
        parsed[HOOKS["kiro"]]["hooks"].sort(key=str)
        return parsed

    upgraded = wiring()
    kmd("uninstall", *HARNESSES, *flags, cwd=old / place)
    assert upgraded == wiring()


@PLACES
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_uninstalling_leaves_only_what_was_the_users(old, kmd, place, flags, is_upgraded):
    for command in ("install", "uninstall") if is_upgraded else ("uninstall",):
        kmd(command, *HARNESSES, *flags, cwd=old / place)
    left = {name: text for name, text in Sandbox(old / place).snapshot().items() if name.startswith(".")}
    if place == "home":
        assert left == {".codex/config.toml": b'# Mine\nmodel = "small"\n'}
    else:
        assert list(left) == [HOOKS["claude"]]
        assert commands(old / place / HOOKS["claude"]) == [{"type": "command", "command": "make lint"}]
