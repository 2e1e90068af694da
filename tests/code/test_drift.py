import shutil

import pytest

from kmd.code.drift import _Code, drift
from tests.project import ADR, Project
from tests.support import adr


def subjects(project, folder=None):
    survey = project.ask(lambda snapshot: drift(snapshot, folder))
    assert not survey.unknown
    return {
        path: "nothing" if found.matches_nothing else [commit["subject"] for commit in found.commits]
        for path, found in survey.drifted.items()
    }


@pytest.fixture
def decided(project):
    project.decide('["src/cache/**", "!**/*_test.py"]')
    project.commit("Start", 2, "src/cache/lru.py", "src/main.py")
    return project


def test_only_later_commits_to_governed_files_count(decided):
    assert subjects(decided) == {}
    decided.commit("Elsewhere", 3, "src/main.py", "src/cache/lru_test.py")
    assert subjects(decided) == {}
    decided.commit("Evict", 4, "src/cache/lru.py", "src/cache/é b.py")
    decided.commit("Resize", 5, "src/cache/lru.py")
    assert subjects(decided) == {ADR: ["Resize", "Evict"]}


def test_updating_or_committing_the_page_clears_it(decided):
    decided.commit("Evict", 4, "src/cache/lru.py")
    decided.decide("src/cache/", updated="2026-01-04")
    assert subjects(decided) == {}
    decided.decide("src/cache/")
    assert subjects(decided) == {ADR: ["Evict"]}
    decided.commit("Both", 6, "src/cache/lru.py")
    assert subjects(decided) == {}


def test_commits_of_one_second_are_told_apart(decided):
    decided.commit("After", 2, "src/cache/lru.py")
    assert subjects(decided) == {ADR: ["After"]}
    decided.decide("src/cache")
    decided.commit("Review", 2)
    assert subjects(decided) == {}


def test_a_merge_counts_as_its_commits(decided):
    decided.git("checkout", "-qb", "side")
    decided.commit("On the side", 4, "src/cache/lru.py")
    decided.git("checkout", "-q", "-")
    decided.commit("Meanwhile", 5, "src/cache/ttl.py")
    decided.git("merge", "-q", "--no-edit", "side")
    assert subjects(decided) == {ADR: ["Meanwhile", "On the side"]}


@pytest.mark.parametrize("glob", ["lib/**", "lib/new.py", "lib", '"**/new.py"'])
def test_globs_that_match_nothing(decided, glob):
    decided.decide(glob, updated="2026-02-01")
    assert subjects(decided) == {ADR: "nothing"}
    decided.write("lib/new.py", "not yet committed")
    assert subjects(decided) == {}


@pytest.mark.parametrize("fields", [{"status": "archived"}, {"stale_after": "2026-01-03"}])
def test_only_live_pages_drift(decided, fields):
    decided.decide("gone/**", **fields)
    assert subjects(decided) == {}


def test_a_repo_below_the_checkouts_top(project):
    project.configure(repo="apps/shop")
    project.decide("src/**")
    project.commit("Start", 2, "apps/shop/src/a.py", "src/a.py")
    project.commit("Other", 3, "src/a.py")
    project.commit("Ours", 4, "apps/shop/src/a.py")
    assert subjects(project) == {ADR: ["Ours"]}


def test_a_vault_apart_from_its_code(project, tmp_path):
    wiki = Project(tmp_path / "wiki")
    wiki.configure(repo=project.root)
    wiki.write(f"vault/{ADR}", adr(applies_to="src/**"))
    project.commit("Before", 3, "src/a.py")
    assert subjects(wiki) == {ADR: ["Before"]}
    wiki.git("init", "-q")
    wiki.commit("Record", 4)
    project.commit("After", 5, "src/a.py")
    assert subjects(wiki) == {ADR: ["After"]}
    project.git("worktree", "add", "-q", tmp_path / "tree", "HEAD~1")
    assert subjects(wiki, str(tmp_path / "tree")) == {}


def test_it_is_never_guessed(decided, tmp_path, monkeypatch):
    def reason(project):
        survey = project.ask(drift)
        assert not survey.drifted
        return survey.unknown[ADR]

    decided.commit("Evict", 4, "src/cache/lru.py")
    decided.git("clone", "-q", "--depth=1", decided.root.as_uri(), tmp_path / "shallow")
    assert "shallow clone" in reason(Project(tmp_path / "shallow"))
    shutil.copytree(decided.root, tmp_path / "export", ignore=shutil.ignore_patterns(".git"))
    assert "not in a git checkout" in reason(Project(tmp_path / "export"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert reason(decided) == "git is not installed"


def test_only_touched_pages_are_judged_again_and_the_result_is_a_fresh_ones(decided, monkeypatch):
    other = "projects/shop/adr/adr-main.md"
    decided.decide("src/main.py", other)
    decided.commit("Both", 3)
    judged, judge = [], _Code._from_history
    monkeypatch.setattr(
        _Code, "_from_history", lambda code, pages: judged.append([*pages]) or judge(code, pages)
    )

    def check(expected, again):
        judged.clear()
        assert subjects(decided) == expected
        assert {page.path for pages in judged for page in pages} == again
        shutil.rmtree(decided / ".kmd/state/cache")
        assert subjects(decided) == expected

    check({}, {ADR, other})
    decided.commit("Docs", 4, "readme.txt")
    check({}, set())
    decided.git("checkout", "-qb", "side")
    decided.commit("Evict", 5, "src/cache/lru.py")
    check({ADR: ["Evict"]}, {ADR})
    decided.git("checkout", "-q", "-")
    decided.commit("Main", 6, "src/main.py")
    check({other: ["Main"]}, {ADR, other})
    decided.git("merge", "-q", "--no-commit", "side")
    (decided / "src/main.py").unlink()
    decided.commit("Merge", 7)
    check({ADR: ["Evict"], other: "nothing"}, {ADR, other})
    decided.write(f"vault/{ADR}", decided.read(f"vault/{ADR}") + "Checked.\n")
    decided.commit("Review", 8)
    check({other: "nothing"}, {ADR})


def test_a_vault_that_gains_its_own_repository_and_commits(project, tmp_path):
    code = Project(tmp_path / "code")
    code.write("src/a.py", "")
    code.git("init", "-q")
    code.commit("Start", 2)
    shutil.rmtree(project / ".git")
    project.configure(repo=code.root.as_posix())
    project.decide("src/")
    code.commit("Evict", 4, "src/a.py")
    assert subjects(project)[ADR][0] == "Evict"
    project.git("init", "-q")
    project.commit("Pages", 5)
    assert subjects(project) == {}
    code.commit("Resize", 6, "src/a.py")
    assert subjects(project) == {ADR: ["Resize"]}
    project.write(f"vault/{ADR}", project.read(f"vault/{ADR}") + "Checked.\n")
    project.commit("Review", 7)
    assert subjects(project) == {}
