import threading
from contextlib import closing

import pytest

from kmd.index.store import Store
from tests.project import answer, gate
from tests.support import page


@pytest.mark.parametrize(
    "glob",
    [
        "**",
        "**/plan-*.md",
        "projects/*/plan/**",
        "pro**/plan-a.md",
        "projects/**/deep/*.md",
        "*/s?op/{plan,x}/*/*.md",
    ],
)
def test_when_finds_a_page_at_any_depth_that_its_glob_reaches(project, glob):
    project.write("vault/projects/shop/plan/deep/plan-a.md", page())
    assert verdict(project, glob) == "unmet"
    assert verdict(project, "projects/*/plan/*.md") == "vacuous"


def test_a_file_that_is_no_page_counts_until_it_is_gone(project):
    file = project.write("vault/journal/work.md", page())
    assert verdict(project, "journal") == "unmet"
    assert project.ask(lambda snapshot: (snapshot.page_count, snapshot.skipped())) == (0, [])
    file.unlink()
    assert verdict(project, "journal") == "vacuous"


def verdict(project, than):
    when = {"name": "newer-than", "fresh": ["notes/retro-*.md"], "than": [than]}
    project.triggers(gate(tool="Bash", when=when))
    return answer(project.shell("ls", explain=True))["triggers"][0]["when"]


def test_no_gate_waits_for_the_index(project):
    project.write("vault/notes/work.md", page())
    with closing(Store(str(project / "vault"))) as store, store.writing():
        thread = threading.Thread(target=lambda: verdicts.append(verdict(project, "notes")), daemon=True)
        verdicts = []
        thread.start()
        thread.join(15)
        assert verdicts == ["unmet"]
