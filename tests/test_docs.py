import re

import pytest

from examples import tour
from kmd.vault.markdown import scan
from kmd.vault.resolve import anchor_key
from tests.support import REPOSITORY

README = REPOSITORY / "README.md"
DOCS = sorted((REPOSITORY / "docs").glob("*.md"))
PAGES = [README, REPOSITORY / "CHANGELOG.md", *DOCS]


@pytest.mark.parametrize("page", [README, tour.WALKTHROUGH], ids=lambda page: page.name)
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    steps = tour.steps(text)
    assert len(steps) == text.count("\n$ ") > 0
    shop = tour.Shop(tmp_path)
    for command, shown in steps:
        printed = shop.run(command).stdout
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), (
            command,
            printed,
        )
    assert shop.run("kmd validate --strict").returncode == 0


def test_the_readmes_table_lists_every_page():
    table = README.read_text(encoding="utf-8").split("## Documentation")[1]
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in table] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_the_docs_resolve(page):
    for link in scan(page.read_text(encoding="utf-8")).links:
        target = page.parent / link.target if link.target else page
        assert target.exists(), link
        if link.fragment:
            assert anchor_key(link.fragment) in map(
                anchor_key, scan(target.read_text(encoding="utf-8")).anchors
            ), link
