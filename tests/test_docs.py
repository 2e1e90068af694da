import os
import re
import subprocess
from pathlib import Path
from textwrap import dedent, indent

import pytest

from kmd.vault.markdown import scan
from kmd.vault.resolve import anchor_key
from tests.support import KMD, REPOSITORY

README = (REPOSITORY / "README.md").read_text(encoding="utf-8")
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_readmes_first_commands_get_a_new_user_running(sandbox):
    (script,) = re.findall(r"```sh\n(kmd init.*?)```", README, re.DOTALL)
    sandbox.git("init", "-q")
    path = f"{Path(KMD).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=sandbox.root,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"match": "strong"' in done.stdout
    assert re.search(r"## Constraints\n.*Prices are stored in cents", done.stdout)


def test_the_readmes_gate_passes_its_examples(vault):
    (trigger,) = re.findall(r"```yaml\n(.*?) *```", README, re.DOTALL)
    vault.configure("triggers_extra:\n  _all:\n" + indent(dedent(trigger), "    "))
    assert vault.kmd("validate", "--strict").stdout == "validate: 0 finding(s)\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_the_docs_resolve(page):
    for link in scan(page.read_text(encoding="utf-8")).links:
        target = page.parent / link.target if link.target else page
        assert target.exists(), link
        if link.fragment:
            assert anchor_key(link.fragment) in map(
                anchor_key, scan(target.read_text(encoding="utf-8")).anchors
            ), link
