import json
import os
import pty
import re
import subprocess
import sys

import pytest

from kmd.cli.app import COMMANDS, run
from tests.support import KMD, page


@pytest.mark.parametrize("arguments", [["--version"], ["-v"], ["--version", "sync"]])
def test_the_version_is_bare(sandbox, arguments):
    assert re.fullmatch(r"1\.\d+\.\d+\n", sandbox.kmd(*arguments).stdout)


def test_help_lists_every_command_in_its_group(sandbox):
    shown = sandbox.kmd("-h").stdout
    assert all(name in shown and command.group in shown for name, command in COMMANDS.items())
    assert "kmd hook -h" in " ".join(shown.replace("│", "").split())
    assert sandbox.kmd(status=2).stdout == shown


def test_a_command_has_its_own_help(sandbox):
    assert "kmd sync [OPTIONS] [VAULT]" in sandbox.kmd("sync", "-h").stdout


def test_help_shows_no_python_type_for_a_switch_or_a_list(capsys):
    for arguments in (["-h"], *([name, "-h"] for name in COMMANDS)):
        assert run(arguments) == 0
        shown = capsys.readouterr().out
        assert "<bool>" not in shown
        assert "list[" not in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_help_gives_an_example_that_uses_the_commands_own_options(name, capsys):
    assert run([name, "-h"]) == 0
    options, example = capsys.readouterr().out.split("Example: ")
    assert example.strip() == f"kmd {name} {COMMANDS[name].example}"
    assert {word for word in example.split() if word.startswith("-")} <= set(options.split())


@pytest.mark.parametrize("value", ["-v", "--version", "-h", "--default-root"])
def test_an_options_value_is_never_taken_for_a_flag(vault, value):
    path = vault.kmd("remember", "Prices are in cents.", "--scope", "shop", "--source", value).stdout.strip()
    assert f'source: "{value}"' in vault.read(path)


@pytest.mark.parametrize(
    "line", ["hok prompt", "--harness claude hok pretool", "pretool --harness claude", "kmd hook stop"]
)
def test_a_mistyped_hook_registration_blocks_no_prompt(vault, line):
    assert "did you mean `kmd hook`?" in vault.kmd(*line.split()).stderr


def test_a_server_may_be_registered_with_its_flags_first(vault):
    assert vault.kmd("--default-root", vault.root, "mcp", cwd="..").stderr == ""


def test_a_hook_with_its_flags_first_blocks_no_prompt(vault):
    event = json.dumps({"cwd": str(vault.root), "session_id": "a", "prompt": "hello"})
    assert vault.kmd("--harness", "claude", "hook", "prompt", "--new", stdin=event).stderr == ""


@pytest.mark.parametrize(
    ("arguments", "advice"), [(["search", "how", "to"], "in quotes"), (["sync", "notes"], "the vault's root")]
)
def test_an_argument_that_is_no_vault_gets_its_likely_remedy(vault, arguments, advice):
    vault.write("notes/a.md", page())
    assert advice in vault.kmd(*arguments, status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["nope"],
        ["sync", "--nope"],
        ["sync", ".", "surplus"],
        ["sync", "--default-root", "."],
        ["config", ".", "surplus"],
        ["config", "get", "default_vault", "surplus"],
        ["search", "a", "--limit", "many"],
        ["db"],
        ["db", "drop"],
        ["search"],
        ["resource"],
        ["mcp", ".", "--default-root", "."],
    ],
)
def test_misuse_exits_2(vault, arguments):
    assert vault.kmd(*arguments, status=2).stderr


def test_arguments_are_utf8_whatever_the_locale(vault):
    vault.write("notes/a.md", page("café"))
    answer = vault.json("search", "--limit=1", "café", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert [hit["path"] for hit in answer["results"]] == ["notes/a.md"]


def test_the_shell_can_complete_a_command(sandbox):
    asked = {"_KMD_COMPLETE": "complete_bash", "COMP_WORDS": "kmd val", "COMP_CWORD": "1"}
    assert sandbox.kmd(env=asked).stdout.split() == ["validate"]


def test_a_closed_pipe_is_no_crash(vault):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([KMD, "prime", "shop"], cwd=vault.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""


def test_slow_work_shows_a_bar_on_a_terminal(vault):
    vault.write("notes/a.md", page())
    script = "from kmd.cli import app, common; common._PROGRESS_DELAY = 0; app.run(['sync'])"
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=vault.root,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert b"Reading pages" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_a_quiet_read_loads_no_parser(vault):
    vault.write("notes/a.md", page())
    vault.kmd("search", "page")
    imported = vault.kmd("search", "page", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert not {"yaml", "pyromark", "mcp", "rich", "watchdog", "nltk"} & set(imported.split())


def test_db_reset_empties_the_cache_and_keeps_other_state(vault):
    vault.kmd("sync")
    kept = vault.write(".kmd/state/fired/a/gate", ".")
    assert list((vault / ".kmd/state/cache").iterdir())
    vault.kmd("db", "reset")
    assert (list((vault / ".kmd/state/cache").iterdir()), kept.exists()) == ([], True)


@pytest.mark.parametrize("arguments", [["search", "cache", "--tag", "a"], ["validate"], ["prime", "shop"]])
def test_text_and_defaults_need_no_pydantic(vault, arguments):
    vault.kmd("sync")
    code = "import sys; from kmd.cli.app import run; print(run(sys.argv[1:]), 'pydantic' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *arguments], cwd=vault.root, capture_output=True)
    assert done.stdout.splitlines()[-1] == b"0 False"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["search", "a", "--limit", "x"], "--limit"),
        (["validate", "--format", "x"], "json"),
        (["mv", "a"], "Missing"),
    ],
)
def test_other_values_are_still_checked(vault, arguments, complaint):
    assert complaint in vault.kmd(*arguments, status=2).stderr
