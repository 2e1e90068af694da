"""Start-up is nearly all of a hook's time, so what the hot paths may import is spelled out."""

import json
import subprocess
import sys
import time

import pytest

from tests.project import gate, hint

BASELINE = "import binascii, collections.abc, functools, gc, json, re"
REPORT = "print(*sys.modules, file=sys.stderr)"
HOT_PACKAGES = (
    "kmd.hooks",
    "kmd.harness",
    "kmd.shell",
    "kmd.system",
    "kmd.text",
    "kmd.triggers",
    "kmd.errors",
    "kmd.lean_typing",
    "kmd.__main__",
)
POINTERS = {"kmd.code", "kmd.code.governing", "kmd.index", "kmd.index.governing"}
HOT_CONFIG = {
    f"kmd.config.{name}" for name in ("reading", "locate", "scope", "settings", "state", "triggers")
}
WARNINGS = {"warnings", "_py_warnings", "_contextvars"}  # which newer Pythons' own modules bring
SHELL = {"tree_sitter", "tree_sitter_bash", "importlib", "__future__"} | WARNINGS


def loaded(code, stdin=""):
    command = [sys.executable, "-c", f"import sys; {code}; {REPORT}"]
    return set(
        subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stderr.split()
    )


@pytest.mark.parametrize(
    ("event", "fields", "also"),
    [
        ("pretool", {"tool_name": "Edit", "tool_input": {"file_path": "dist/a.js"}}, set()),
        ("posttool", {"tool_name": "Edit", "tool_input": {"file_path": "src/a.py"}}, set()),
        ("pretool", {"tool_name": "Bash", "tool_input": {"command": "make && git push"}}, SHELL),
        (
            "prompt",
            {"prompt": "a release"},
            {"sqlite3", "_sqlite3", "datetime", "_datetime", "math"} | WARNINGS,
        ),
    ],
)
def test_hot_paths_import_nothing_else(project, event, fields, also):
    project.triggers(gate(command="git push"), gate("b", writes=["dist/**"]), hint(keywords=["release"]))
    time.sleep(0.05)  # files as new as the export of governing pages would make it doubtful
    project.hook("pretool", tool_name="Read", tool_input={"file_path": "fills/the/caches"})
    code = f"from kmd.__main__ import _run; _run(['hook', '{event}'])"
    extra = loaded(code, json.dumps(project.payload(**fields))) - loaded(BASELINE) - HOT_CONFIG
    extra -= POINTERS
    extra = {name for name in extra if not name.startswith(HOT_PACKAGES) and name.split(".")[0] not in also}
    assert extra == {"kmd", "kmd.config"}


def test_the_version_is_printed_before_anything_is_imported():
    assert loaded("from kmd.__main__ import _run; _run(['--version'])") - loaded("import gc") == {
        "kmd",
        "kmd.__main__",
    }
