import pytest

from tests.support import page


@pytest.fixture
def vault(vault):
    vault.write("notes/a, b.md", page("[[100% gone]]"))
    vault.write("notes/sub/c.md", page(tags="[authentication]"))
    return vault


def test_findings_go_to_stderr_and_the_count_to_stdout(vault):
    done = vault.kmd("validate", status=1)
    assert done.stdout == "validate: 2 finding(s)\n"
    assert done.stderr.splitlines() == [
        "error: notes/a, b.md:6 [dangling-link] [[100% gone]] names no page; create it, or correct the name",
        'warning: notes/sub/c.md:3 [tag-alias] the tag "authentication" is an alias; use "auth" (fixable)',
    ]


@pytest.mark.parametrize(
    ("cwd", "place"),
    [
        (".", "notes/sub"),
        ("notes", "sub/c.md"),
        ("notes/sub", "."),
        ("..", "vault/notes/sub/"),
        ("notes", "notes/sub/c.md"),
    ],
)
def test_a_page_or_folder_gives_its_own_findings(vault, cwd, place):
    (only,) = vault.json("validate", place, "--format", "json", cwd=cwd)["findings"]
    assert (only["path"], only["line"], only["rule"], only["severity"]) == (
        "notes/sub/c.md",
        3,
        "tag-alias",
        "warning",
    )


def test_strict_fails_on_a_warning(vault):
    lenient, strict = (
        vault.kmd("validate", "notes/sub"),
        vault.kmd("validate", "notes/sub", "--strict", status=1),
    )
    assert (strict.stdout, strict.stderr) == (lenient.stdout, lenient.stderr)
    assert strict.stderr.startswith("warning: notes/sub/c.md:3 [tag-alias]")


def test_a_path_that_is_not_there_is_an_error(vault):
    assert "notes/typo.md is neither" in vault.kmd("validate", "notes/typo.md", status=1).stderr


def test_github_annotations_name_files_from_the_workspace(vault):
    first = vault.kmd("validate", "--format=github", cwd="..", status=1).stdout.splitlines()[0]
    assert first.startswith("::error file=vault/notes/a%2C b.md,line=6,title=dangling-link::[[100%25 gone]]")


def test_a_pages_text_cannot_drive_the_terminal(vault):
    vault.write("notes/\x1b[2J\n.md", page("[[\x1b]0;x\x07]] [[\x9bx]]", status='"\\e[31m"'))
    for format in ("text", "json", "github"):
        done = vault.kmd("validate", "--format", format, status=1)
        assert not {"\x1b", "\x9b"} & set(done.stdout + done.stderr)
