import pytest

from kmd.hooks.freshness import verdict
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
def test_when_finds_a_page_at_any_depth_that_its_glob_reaches(vault, glob):
    vault.write("projects/shop/plan/deep/plan-a.md", page())
    when = {"name": "newer-than", "fresh": ["notes/retro-*.md"], "than": [glob]}
    assert verdict(str(vault.root), when) == "unmet"
    assert verdict(str(vault.root), when | {"than": ["projects/*/plan/*.md"]}) == "vacuous"
