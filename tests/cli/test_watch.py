import os
import subprocess
import sys
import threading

import pytest

from tests.support import KMD, page


def test_watch_shows_findings_as_they_come_and_go(vault):
    vault.write("notes/a.md", page())
    with subprocess.Popen([KMD, "watch"], cwd=vault.root, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        limit = threading.Timer(30, watch.kill)
        limit.start()
        try:
            assert watch.stdout.readline() == "watch: 0 finding(s)\n"
            vault.write("notes/.draft", page("[[gone]]")).replace(vault / "notes/a.md")
            assert any("dangling-link" in line for line in watch.stdout)
            vault.write("vault.yaml", "kinds: [")
            assert any("fixed" in line for line in watch.stdout)
            vault.configure("rules: {dangling-link: off}")
            assert any("0 finding" in line for line in watch.stdout)
        finally:
            limit.cancel()
            watch.kill()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_first_errors_and_counts_the_rest(vault):
    for number in range(10):
        vault.write(f"notes/{number}.md", page("[[gone]]"))
    ours, theirs = os.openpty()
    size = {"COLUMNS": "60", "LINES": "8", "TERM": "xterm"}
    with subprocess.Popen([KMD, "watch"], cwd=vault.root, stdout=theirs, env=os.environ | size) as watch:
        os.close(theirs)
        try:
            with open(ours, encoding="utf-8") as screen:
                lines = [screen.readline() for _ in range(4)]
        finally:
            watch.kill()
    assert "notes/0.md" in lines[0]
    assert lines[3] == "watch: 10 finding(s), 7 not shown\n"


def test_watch_frees_reference_cycles_while_it_runs(vault):
    script = """
import sys, weakref
from kmd.__main__ import main
from kmd.vault.watcher import Watcher

class Cycle:
    def __init__(self):
        self.itself = self

def wait(watcher):
    garbage = weakref.ref(Cycle())
    work = [[] for _ in range(100_000)]
    print("leaked" if garbage() else "freed")
    raise KeyboardInterrupt

Watcher.wait, sys.argv = wait, ["kmd", "watch"]
main()
"""
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=vault.root, text=True)
    assert shown.splitlines() == ["watch: 0 finding(s)", "freed"]
