import shutil

import pytest

from kmd.code.drift import drift, unmatched
from tests.project import ADR, Project
from tests.support import adr, page

LRU = "src/cache/lru.py"
CODE = "import os\n\n\ndef evict_oldest(cache):\n    cache.pop()\n\n\ndef resize(cache):\n    pass\n"
CHANGED = CODE.replace("pop", "clear")
NOTE = "notes/layout.md"


def on(day):
    moment = f"2026-01-{day:02}T12:00:00Z"
    return {"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment}


def marks(project, folder=None):
    """Each piece of evidence, with its commit's subject. A run with no cache must agree."""
    survey = project.ask(lambda snapshot: drift(snapshot, folder))
    assert not survey.unknown
    for cache in project.root.glob("**/state/cache"):
        kept = cache.rename(cache.with_name("kept"))
        assert project.ask(lambda snapshot: drift(snapshot, folder)) == survey
        shutil.rmtree(cache)
        kept.rename(cache)
    return [
        " ".join(filter(None, (it["reference"], it["change"], it["moved_to"], "by", commit["subject"])))
        for found in survey.drifted.values()
        for it in found.evidence
        for commit in found.commits
        if commit["id"] == it["commit"]
    ]


def change(project, subject="Change", day=4, text=CHANGED):
    project.write(LRU, text)
    project.commit(subject, day)


def review(project, day):
    project.decide(LRU, updated=f"2026-01-{day:02}T11:00:00Z")
    project.commit("Review", day)


@pytest.fixture
def decided(project):
    project.write(LRU, CODE)
    project.decide(LRU)
    project.commit("Start", 2, "src/main.py")
    project.git("branch", "-M", "main")
    assert marks(project) == []
    return project


def join(project, how):
    """Bring the branch `side` into `main`, on the 9th."""
    if how == "rebase":
        project.git("checkout", "-q", "side")
        project.git("rebase", "main", env={"GIT_COMMITTER_DATE": on(9)["GIT_COMMITTER_DATE"]})
        return
    project.git("checkout", "-q", "main")
    if how == "cherry-pick":
        project.git("cherry-pick", "main..side", env={"GIT_COMMITTER_DATE": on(9)["GIT_COMMITTER_DATE"]})
    else:
        project.git("merge", *{"merge": ["--no-ff", "--no-commit"], "squash": ["--squash"]}[how], "side")
        project.commit("Join", 9)


@pytest.mark.parametrize("how", ["merge", "squash", "rebase", "cherry-pick"])
class TestJoiningBranches:
    def test_a_review_does_not_clear_a_change_on_another_branch(self, decided, how):
        decided.git("checkout", "-qb", "side")
        review(decided, 3)
        decided.git("checkout", "-q", "main")
        change(decided)
        assert marks(decided) == [f"{LRU} changed by Change"]
        join(decided, how)
        assert marks(decided) == [f"{LRU} changed by Change"]
        review(decided, 10)
        assert marks(decided) == []

    def test_a_change_and_its_review_stay_together(self, decided, how):
        decided.git("checkout", "-qb", "side")
        change(decided)
        review(decided, 5)
        decided.git("checkout", "-q", "main")
        decided.commit("Elsewhere", 6, "src/main.py")
        join(decided, how)
        assert marks(decided) == []

    def test_a_new_page_names_what_another_branch_moved(self, decided, how):
        decided.git("checkout", "-qb", "side")
        decided.write(f"vault/{NOTE}", page("It starts in `src/main.py`.", updated="2026-01-03"))
        decided.commit("Describe", 3)
        decided.git("checkout", "-q", "main")
        decided.git("mv", "src/main.py", "src/app.py")
        decided.commit("Rename", 4)
        join(decided, how)
        assert marks(decided) == ["src/main.py moved src/app.py by Rename"]


def test_an_earlier_change_that_the_review_lacked(decided):
    decided.git("checkout", "-qb", "side")
    change(decided)
    decided.git("checkout", "-q", "main")
    review(decided, 5)
    join(decided, "merge")
    assert marks(decided) == [f"{LRU} changed by Change"]


def test_a_change_that_only_a_merge_made(decided):
    decided.git("checkout", "-qb", "side")
    decided.commit("Side", 3, "src/side.py")
    decided.git("checkout", "-q", "main")
    decided.git("merge", "--no-ff", "--no-commit", "side")
    change(decided, "Merge")
    assert marks(decided) == [f"{LRU} changed by Merge"]


@pytest.mark.parametrize("command", [None, "rm"])
def test_a_revert_clears_it(decided, command):
    decided.git("rm", LRU) if command else decided.write(LRU, CHANGED)
    decided.commit("Change", 4)
    assert marks(decided) == [f"{LRU} {'removed' if command else 'changed'} by Change"]
    decided.git("revert", "--no-edit", "HEAD", env=on(5))
    assert marks(decided) == []


def test_only_a_review_clears_it(decided):
    change(decided)
    decided.decide(LRU, tags="[memory]")
    decided.commit("Tag", 5)
    assert marks(decided) == [f"{LRU} changed by Change"]
    assert decided.kmd("mv", "adr-cache", "adr-hourly").returncode == 0
    assert marks(decided) == [f"{LRU} changed by Change"]
    decided.commit("Rename the page", 6)
    assert marks(decided) == [f"{LRU} changed by Change"]
    decided.decide(LRU, ADR.replace("cache", "hourly"), updated="2026-01-07")
    assert marks(decided) == []


def test_a_page_with_no_date_is_reviewed_by_its_body(decided):
    decided.configure("library: ['../docs/*.md']\n")
    decided.decide("src/**")
    decided.write("docs/a.md", f"---\napplies_to: {LRU}\n---\nEvict the oldest entry first.\n")
    decided.commit("Describe", 3)
    change(decided)
    decided.git("mv", "docs/a.md", "docs/b.md")
    decided.commit("Rename", 5)
    assert marks(decided) == [f"{LRU} changed by Change"]
    decided.write("docs/b.md", decided.read("docs/b.md").replace("the oldest", "every"))
    decided.commit("Correct", 6)
    assert marks(decided) == []


@pytest.mark.parametrize(
    ("glob", "moved_to"),
    [(LRU, "lib/store/lru.py"), ("src/cache/", "lib/store/"), ("src/cache/*.py", "lib/store/*.py")],
)
def test_a_renamed_file_is_followed(decided, glob, moved_to):
    decided.decide(glob)
    decided.commit("Govern", 3, "src/main.py")
    decided.git("mv", "src/cache", "lib")
    decided.commit("Move", 4)
    decided.git("mv", "lib", "store")
    (decided / "lib").mkdir()
    decided.git("mv", "store", "lib/store")
    decided.commit("Again", 5)
    assert marks(decided) == [f"{glob} moved {moved_to} by Move"]


def test_a_worktree_is_judged_by_its_own_head(decided, tmp_path):
    decided.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    change(tree)
    assert marks(decided) == []
    assert marks(tree) == marks(decided, str(tree.root)) == [f"{LRU} changed by Change"]


@pytest.mark.parametrize(
    ("text", "is_change"),
    [
        (CODE.replace("pop()", "pop(\n    )  # the last"), False),
        (CODE.replace("    pass", '    """Resize it."""\n    pass').replace("\n", "\r\n"), False),
        (CODE.replace("    ", "  "), False),
        (CODE.replace("def resize", "    def resize").replace("    pass", "        pass"), True),
    ],
)
def test_comments_and_white_space_are_no_change(decided, text, is_change):
    change(decided, text=text)
    assert bool(marks(decided)) == is_change


def test_a_wide_glob_drifts_only_by_a_definition_that_the_page_names(decided):
    decided.write(f"vault/{ADR}", adr("Call `evict_oldest()`.", applies_to="src/**", updated="2026-01-03"))
    decided.commit("Widen", 3)
    change(decided, "Resize", 4, CODE.replace("pass", "evict_oldest(cache)"))
    assert marks(decided) == []
    change(decided, day=5)
    assert marks(decided) == ["evict_oldest() changed by Change"]
    change(decided, "Drop", 6, "pass\n")
    assert marks(decided) == ["evict_oldest() removed by Drop"]
    decided.write("lib/new.py", CODE)
    decided.commit("Restore", 7)
    assert marks(decided) == []


NAMES = """Run `make lint`, then `evict_oldest` in src/main.py.

```sh
npm run build && make docs
```

Neither `src/never.py` nor `neverThere` was there. Use the cache, not `src/cache/lru.py`.
"""


@pytest.mark.parametrize(
    ("path", "fields", "expected"),
    [
        ("AGENTS.md", None, ["make lint", "evict_oldest", "src/main.py", "npm run build"]),
        (f"vault/{NOTE}", {}, ["make lint", "src/main.py", "npm run build"]),
        (f"vault/{NOTE}", {"status": "archived"}, []),
        (f"vault/{NOTE}", {"stale_after": "2026-01-03"}, []),
        ("CHANGELOG.md", None, []),
        ("docs/adr/0001-cache.md", None, []),
        ("docs/adr/README.md", None, []),
    ],
)
def test_what_each_kind_of_page_is_held_to(project, path, fields, expected):
    project.configure("library: ['../*.md', '../docs/']\n")
    project.write(path, NAMES if fields is None else page(NAMES, **fields))
    project.write("Makefile", "lint docs:\n\ttrue\n")
    project.write("package.json", '{"scripts": {"build": "true"}}')
    project.write(LRU, CODE)
    project.commit("Start", 2, "src/main.py")
    assert marks(project) == []
    project.git("rm", "-r", "src")
    project.write("Makefile", "docs:\n\ttrue\n")
    project.commit("Clear", 3, "package.json")
    assert marks(project) == [f"{name} removed by Clear" for name in expected]


def test_a_line_written_after_the_loss_is_no_evidence(decided):
    decided.write(f"vault/{NOTE}", page("It starts in `src/main.py`."))
    decided.commit("Describe", 2)
    decided.git("rm", "src/main.py")
    decided.commit("Drop", 4)
    decided.write(f"vault/{NOTE}", page("Intro.\n\n- It starts in `src/main.py`", updated="2026-01-05"))
    decided.commit("Review", 5)
    assert marks(decided) == ["src/main.py removed by Drop"]
    decided.write("src/main.py", "not committed")
    assert marks(decided) == []
    (decided / "src/main.py").unlink()
    decided.write(f"vault/{NOTE}", page("Until May we had `src/main.py`.", updated="2026-01-06"))
    assert marks(decided) == []


@pytest.mark.parametrize("glob", ["lib/**", "lib/new.py", "lib", '"**/new.py"'])
def test_globs_that_never_matched_are_listed_apart(decided, glob):
    def listed():
        return decided.ask(lambda snapshot: unmatched(snapshot, drift(snapshot), None))

    decided.decide(glob)
    assert (marks(decided), listed()) == ([], [ADR])
    decided.write("lib/new.py", "not yet committed")
    assert listed() == []


def test_a_repo_below_the_checkouts_top(project):
    project.configure(repo="apps/shop")
    project.decide("src/a.py")
    project.commit("Start", 2, "apps/shop/src/a.py", "src/a.py")
    project.commit("Other", 3, "src/a.py")
    assert marks(project) == []
    project.git("mv", "apps/shop/src/a.py", "apps/shop/é b.py")
    project.commit("Ours", 4)
    assert marks(project) == ["src/a.py moved é b.py by Ours"]


def test_a_vault_apart_from_its_code(decided, tmp_path):
    wiki = Project(tmp_path / "wiki")
    wiki.configure(repo=decided.root.as_posix())
    wiki.write(f"vault/{ADR}", adr("See `src/main.py`.", applies_to=LRU))
    assert marks(wiki) == []
    decided.git("rm", "src/main.py")
    change(decided)
    both = [f"{LRU} changed by Change", "src/main.py removed by Change"]
    assert marks(wiki) == both
    wiki.git("init", "-q")
    wiki.commit("Record", 5)
    assert marks(wiki) == both
    review(wiki, 6)
    assert marks(wiki) == []


def test_it_is_never_guessed(decided, tmp_path, monkeypatch):
    def reason(project):
        survey = project.ask(drift)
        assert not survey.drifted
        return survey.unknown[ADR]

    change(decided)
    decided.git("clone", "-q", "--depth=1", decided.root.as_uri(), tmp_path / "shallow")
    assert "shallow clone" in reason(Project(tmp_path / "shallow"))
    shutil.copytree(decided.root, tmp_path / "export", ignore=shutil.ignore_patterns(".git"))
    assert "not in a git checkout" in reason(Project(tmp_path / "export"))
    decided.git("clone", "-q", decided.root, "vendor")
    decided.decide("vendor/src/main.py")
    decided.commit("Vendor", 5)
    assert "submodule" in reason(decided)
    decided.commit("Later", 6, "later.py")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert reason(decided) == "git is not installed"


def test_a_rule_files_globs_start_at_its_home(project):
    project.configure("library: ['../**/.claude/rules/*.md']\n")
    project.write("web/.claude/rules/api.md", "---\npaths:\n  - '*.ts'\n  - api/**\n---\nSee `api/a b.ts`.\n")
    project.commit("Start", 2, "web/api/a b.ts", "api/other.ts")
    project.git("mv", "web/api", "web/routes")
    project.commit("Move", 3)
    assert marks(project) == ["api/** moved routes/** by Move", "api/a b.ts moved routes/a b.ts by Move"]


@pytest.mark.parametrize(
    ("title", "count"), [("Change Register", 0), ("v3.0 features", 0), ("What's new", 0), ("Migrations", 1)]
)
def test_a_title_can_tell_a_record_of_the_past(project, title, count):
    project.configure("library: ['../docs/']\n")
    project.write("docs/page.md", f"# {title}\n\nSee `src/main.py`.\n")
    project.commit("Start", 2, "src/main.py")
    project.git("rm", "src/main.py")
    project.commit("Drop", 3)
    assert len(marks(project)) == count


def test_a_moved_folder_that_lost_files_since_and_a_naming_style(project):
    project.configure("library: ['../AGENTS.md']\n")
    project.write("AGENTS.md", "Put tools in `src/tools/`, and name them in `PascalCase`.\n")
    for name, text in {"a": "first", "b": "PascalCase", "c": "third"}.items():
        project.write(f"src/tools/{name}.py", text)
    project.commit("Start", 2)
    project.git("mv", "src", "lib")
    project.commit("Move", 3)
    project.git("rm", "lib/tools/b.py", "lib/tools/c.py")
    project.commit("Trim", 4)
    (found,) = project.ask(drift).drifted["../AGENTS.md"].evidence
    assert (found["reference"], found["moved_to"]) == ("src/tools/", "lib/tools/")


@pytest.mark.parametrize("named", ["api/cli.txt", "api/"])
def test_a_removed_path_that_git_ignores_is_generated(project, named):
    project.write(f"vault/{NOTE}", page(f"See `gen/{named}`."))
    project.commit("Start", 2, "gen/api/cli.txt")
    project.git("rm", "-rq", "gen")
    project.commit("Remove", 3)
    assert marks(project) == [f"gen/{named} removed by Remove"]
    project.write(".gitignore", "/gen/api/\n")
    project.commit("Generate", 4)
    assert marks(project) == []
