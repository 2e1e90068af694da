import pytest

from kmd.vault.applies_to import applies_to
from kmd.vault.parse import parse_page
from tests.support import page

FILES = [f"{folder}/{name}" for folder in ("src/a", "src/b", "lib") for name in ("x.py", "x_test.py")]


def governed(vault, name):
    globs = applies_to(parse_page(name, (vault / f"notes/{name}.md").read_bytes()))
    return {file for file in FILES if file in globs}


@pytest.mark.parametrize("order", [("a", "b"), ("b", "a")])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("[src/**, '!src/b/**']", "[src/b/**]"),
        ("[src/a/**, '!**/*_test.py']", "[src/b/**]"),
        ("'src/**, !src/b/'", "[lib]"),
        ("[src, '!**/*_test.py']", "[lib, '!**/*_test.py']"),
        ("['!lib']", "[lib]"),
        ("[src/**, '!**/*_test.py']", None),
    ],
)
def test_no_file_loses_or_gains_a_page(vault, kmd, order, first, second):
    vault.write("notes/a.md", page("One.", applies_to=first))
    vault.write("notes/b.md", page("Two.", applies_to=second))
    before = governed(vault, "a") | governed(vault, "b")
    kmd("mv", *order, "--merge")
    assert governed(vault, order[1]) == before


@pytest.mark.parametrize("second", ["[src/b/**]", "[src/**, '!src/b/**']"])
def test_globs_that_no_one_list_can_hold_are_not_merged(vault, kmd, second):
    vault.write("notes/a.md", page("One.", applies_to="[src/**, '!**/*_test.py']"))
    vault.write("notes/b.md", page("Two.", applies_to=second))
    assert "add it to both pages" in kmd("mv", "a", "b", "--merge", status=1).err
    assert (vault / "notes/a.md").exists()


def test_a_live_page_is_not_merged_into_a_retired_one(vault, kmd):
    vault.write("notes/a.md", page("One."))
    vault.write("notes/b.md", page("Two.", status="archived"))
    assert "merge the other way" in kmd("mv", "a", "b", "--merge", status=1).err
    kmd("mv", "b", "a", "--merge")


@pytest.mark.parametrize("order", [("own", "shared"), ("shared", "own")])
def test_an_ignored_page_is_not_merged_with_a_shared_one(vault, kmd, order):
    vault.git("init", "-q")
    vault.write(".gitignore", "own.md\n")
    for name in order:
        vault.write(f"notes/{name}.md", page(name))
    assert "git ignores notes/own.md" in kmd("mv", *order, "--merge", status=1).err
