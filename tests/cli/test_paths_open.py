"""Each path that a command prints opens from the working directory."""

import json
import re

import pytest

from tests.support import adr, page

_PAGE = re.compile(r"[\w./:-]*[\w-]\.md")


@pytest.fixture
def here(project, monkeypatch, request):
    project.write("src/a.py", "")
    project.write("vault/projects/shop/adr/adr-cache.md", adr(applies_to='["src/**"]'))
    project.write("vault/notes/walrus.md", page("A walrus. [[adr-cache]]"))
    project.write("vault/notes/broken.md", page("[[gone]]"))
    project.write("vault/notes/old.md", page("A walrus.", memory="fact", stale_after="2026-01-03"))
    return project / request.param


@pytest.mark.parametrize("here", [".", "src", "vault"], indirect=True)
def test_in_text_and_in_json(here, kmd):
    def opens(*arguments):
        said = kmd(*arguments, cwd=here, status=None)
        named = _PAGE.findall(said.out + said.err)
        assert named
        assert [path for path in named if not (here / path).is_file()] == []

    opens("prime", "shop", "--task", "walrus")
    opens("prime", "--file", str(here.joinpath("." if here.name == "project" else "..", "src/a.py")))
    opens("reflect")
    opens("validate")
    opens("links", "--orphans")
    hits = json.loads(kmd("search", "walrus", cwd=here).out)["results"]
    assert {hit["path"] for hit in hits} == {"notes/walrus.md", "notes/old.md"}
    assert all((here / hit["file"]).is_file() for hit in hits)
    [dangling] = json.loads(kmd("links", "broken", "--json", cwd=here).out)["outgoing"]
    assert "file" not in dangling
    opens("links", "walrus")
    opens("reflect", "--apply")
    opens("supersede", "old", "walrus")
    assert (here / kmd("mv", "walrus", "seal", cwd=here).out.split()[3]).is_file()
