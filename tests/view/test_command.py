import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import KMD, page
from tests.view.support import data_in


def test_by_default_the_file_goes_into_the_state_folder(vault):
    vault.write("notes/a.md", page())
    vault.write("notes/broken.md", "")
    before = vault.snapshot()
    whole, shop = (Path(vault.kmd("view", *flags).stdout.strip()) for flags in ([], ["--scope", "shop"]))
    assert whole.parent == shop.parent == vault / ".kmd/state"
    assert [len(data_in(file.read_bytes())["pages"]) for file in (whole, shop)] == [2, 0]
    assert vault.snapshot() == before


def test_out_names_the_file(vault):
    assert vault.kmd("view", "--out", "new folder/v.html").stdout == f"{vault / 'new folder/v.html'}\n"
    assert vault.read("new folder/v.html").startswith("<!doctype html>")


def test_out_cannot_replace_a_page(vault):
    vault.write("notes/a.md", page())
    assert "ends in .html" in vault.kmd("view", "--out", "notes/a.md", status=2).stderr
    assert vault.read("notes/a.md") == page()


@pytest.mark.parametrize("scope", ["shap", ""])
def test_an_unknown_scope_lists_the_valid_ones(vault, kmd, scope):
    assert "valid scopes: blog, shop" in kmd("view", "--scope", scope, "--out", "v.html", status=1).err
    assert not (vault / "v.html").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal, and a script as the browser")
def test_it_opens_on_a_terminal_only(vault):
    browser = vault.write("../browser", '#!/bin/sh\necho "$1" >> "$0.log"\n')
    browser.chmod(0o755)
    environment = {"BROWSER": str(browser)}
    file = Path(vault.kmd("view", env=environment).stdout.strip())
    controller, terminal = os.openpty()
    for flags in (["--no-open"], []):
        command = [KMD, "view", *flags]
        subprocess.run(command, cwd=vault.root, env=os.environ | environment, stdout=terminal, check=True)
    os.close(terminal)
    os.close(controller)
    assert vault.read("../browser.log") == f"{file.as_uri()}\n"
