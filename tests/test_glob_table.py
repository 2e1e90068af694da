"""Each form of glob against each key that takes globs."""

import json
import re

import pytest

from tests.project import ADR, answer, gate
from tests.support import page

# The globs, the paths that they match, and the paths that they do not. Each is a list of words.
FORMS = {
    "file": ("docs/a.md", "docs/a.md", "docs/b.md lib/docs/a.md"),
    "dot-slash": ("./docs/*.md", "docs/a.md", "lib/docs/a.md"),
    "leading-slash": ("/docs/**", "docs/a.md", "lib/docs/a.md"),
    "folder": ("dist", "dist/a.md dist/deep/a.md", "distant/a.md lib/dist/a.md"),
    "folder-slash": ("dist/", "dist/a.md dist/deep/a.md", "distant/a.md"),
    "folder-after-wildcard": ("pkg/*/gen", "pkg/a/gen/deep/a.md", "pkg/a/general/a.md pkg/a/b/gen/a.md"),
    "negation": ("dist/** !dist/keep.md", "dist/a.md", "dist/keep.md"),
    "negated-folder": ("dist !dist/keep", "dist/keeper.md", "dist/keep/a.md"),
    "braces": ("{docs,lib}/*.md", "docs/a.md lib/a.md", "src/a.md"),
    "range": ("docs/[a-c].md", "docs/b.md", "docs/d.md docs/ab.md"),
    "negated-range": ("docs/[!a].md", "docs/b.md", "docs/a.md"),
    "star": ("src/*", "src/a.md", "src/deep/a.md"),
    "question-mark": ("docs/a?b.md", "docs/a1b.md", "docs/ab.md docs/a/b.md"),
    "two-stars": ("docs/**/a.md", "docs/a.md docs/x/y/a.md", "docs/ba.md"),
    "dot-folder": (".github/**", ".github/a.md", "github/a.md"),
    "dot-folder-after-wildcard": ("*/.github/**", "app/.github/a.md", "app/docs/a.md"),
    "brackets-as-written": ("app/[slug]/**", "app/[slug]/a.md", "app/other/a.md"),
    "backslash": (r"docs\guide\*.md", "docs/guide/a.md", "docs/a.md"),
}
REFERENCE = "notes/reference.md"
# For `when` to read in the checkout: every path of the table.
CHECKOUT = ["../**/*.md", "../.github/**", "../*/.github/**"]


class Keys:
    """Gives globs to a key, and returns the paths that it then takes in. Each public method is a key."""

    def __init__(self, project, kmd):
        self.project = project
        self.run = lambda *arguments: kmd(*arguments, cwd=project.root)

    def writes(self, globs, paths):
        self.project.triggers(gate(writes=globs))
        return [path for path in paths if self._denied(self._call("pretool", "Write", path))]

    def files(self, globs, paths):
        self.project.triggers(gate(files=globs))
        return [path for path in paths if self._denied(self._call("pretool", "Read", path))]

    def applies_to(self, globs, paths):
        self.project.decide(json.dumps(globs))
        self.run("sync")
        return [path for path in paths if ADR in str(self._call("pretool", "Read", path))]

    def library(self, globs, paths):
        self._library(globs, paths)
        hits = json.loads(self.run("search", "quokka", "--json", "--limit", "50").out)["results"]
        return [hit["path"] for hit in hits]

    def library_edits(self, globs, paths):
        """The pages for which posttool reports a newly broken link."""
        self._library(globs, paths)
        self.run("sync")
        reported = []
        for path in paths:
            self.project.write(f"vault/{path}", "See [[no-such-page]].\n")
            reply = answer(self._call("posttool", "Edit", f"vault/{path}")) or {"findings": []}
            reported += [finding["path"] for finding in reply["findings"] if finding["path"] == path]
            self.project.write(f"vault/{path}", "A quokka.\n")
        return reported

    def fresh(self, globs, paths):
        """The pages that open the gate by being the newest."""
        blocks = self._when(paths, fresh=globs, than=[REFERENCE])
        return [path for path in paths if not blocks(path)]

    def than(self, globs, paths):
        """The pages that close the gate by being the newest."""
        blocks = self._when(paths, fresh=[REFERENCE], than=globs)
        return [path for path in paths if blocks(path)]

    def _call(self, event, tool, path):
        file = str((self.project / path).resolve())
        return self.project.hook(event, session_id=path, tool_name=tool, tool_input={"file_path": file})

    def _denied(self, output):
        return bool(output.stdout) and answer(output)["decision"] == "deny"

    def _library(self, globs, paths):
        self.project.configure(f"library: {json.dumps(globs)}\n")
        for path in paths:
            self.project.write(f"vault/{path}", "A quokka.\n")

    def _date(self, path, day):
        """A file in the vault is dated by `updated`, and a library page in the checkout by `date`."""
        self.project.write(
            f"vault/{path}", page(updated=None, date=day) if path.startswith("../") else page(updated=day)
        )

    def _when(self, paths, **globs):
        triggers = {"shop": [gate(tool="Read", when={"name": "newer-than"} | globs)]}
        library = CHECKOUT if paths[0].startswith("../") else []
        settings = {"library": library, "triggers_extra": triggers, "rules": {"library-unmatched": "off"}}
        self.project.configure("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()))
        self._date(REFERENCE, "2026-01-02")
        for path in paths:
            self._date(path, "2026-01-01")

        def blocks(newest):
            self._date(newest, "2026-01-03")
            self.run("sync")
            output = self._call("pretool", "Read", "README.md")
            self._date(newest, "2026-01-01")
            return self._denied(output)

        return blocks


# Each key, and the way from where its globs start to the table's paths.
FROM_THE_ROOT = [("writes", ""), ("files", ""), ("applies_to", "")]
FROM_THE_VAULT = [(key, way) for key in ("library", "library_edits", "fresh", "than") for way in ("", "../")]
CELLS = [
    pytest.param(key, way, *row, id=f"{form}-{way}{key}")
    for form, row in FORMS.items()
    for key, way in FROM_THE_ROOT + FROM_THE_VAULT
    # A glob cannot start with both.
    if (form, way) != ("leading-slash", "../")
]


@pytest.fixture
def keys(project, kmd):
    return Keys(project, kmd)


def check(keys, key, way, globs, matches, others):
    globs = [re.sub(r"^!?(\./)?", rf"\g<0>{way}", glob, count=1) for glob in globs.split()]
    matches, others = ([way + path for path in paths.split()] for paths in (matches, others))

    assert sorted(getattr(keys, key)(globs, matches + others)) == sorted(matches)
    assert keys.run("validate", "--strict").err == ""


@pytest.mark.parametrize(("key", "way", "globs", "matches", "others"), CELLS)
def test_a_form_means_the_same_to_every_key(keys, key, way, globs, matches, others):
    check(keys, key, way, globs, matches, others)


@pytest.mark.parametrize(("key", "way"), FROM_THE_ROOT)
def test_a_wildcard_enters_a_dot_folder_of_code(keys, key, way):
    check(keys, key, way, "app/**", "app/a.md app/.github/a.md", "")


@pytest.mark.parametrize(("key", "way"), FROM_THE_VAULT)
def test_a_wildcard_enters_no_dot_folder_of_pages(keys, key, way):
    check(keys, key, way, "app/** lib/*/a.md", "app/a.md lib/x/a.md", "app/.github/a.md lib/.x/a.md")


@pytest.mark.parametrize("key", ["fresh", "than"])
@pytest.mark.parametrize("globs", ["./notes/retros/retro-*.md", "notes/retros/", "/notes/retros"])
def test_when_reads_managed_pages(keys, key, globs):
    check(keys, key, "", globs, "notes/retros/retro-1.md", "notes/retros-old/retro-2.md")
