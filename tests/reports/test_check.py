import json
import os
import subprocess
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.project import ADR, gate, hint
from tests.support import CONFIG, KMD, Sandbox, adr, page

NO_PRINT = gate("no-print", writes=["src/**"], adds=r"\bprint\(")
HEADER = gate("header", creates=["src/*.py"], lacks="^# Copyright")
SUBJECT = gate("subject", runs="git commit", message={"lacks": "^(feat|fix): "})
MIGRATION = gate("migration", on="stop", changed=["models"], unless={"changed": ["migrations"]})


@pytest.fixture
def check(project, kmd):
    def run(*arguments, cwd=".", **options):
        return kmd("check", *arguments, cwd=project / cwd, **options)

    return run


@pytest.fixture
def found(check):
    def run(*arguments, **options):
        result = check("--format", "json", *arguments, status=None, **options)
        findings = json.loads(result.out)["findings"]
        assert result.code == any(it["severity"] == "error" for it in findings)
        return [(it["severity"], it["rule"], it["path"], it["line"]) for it in findings]

    return run


def branch(project, *triggers):
    """Commit everything to main, and start a branch."""
    if triggers:
        project.triggers(*triggers)
    project.commit("Start", 1)
    project.git("branch", "-M", "main")
    project.git("switch", "-qc", "topic")


def test_it_judges_the_branchs_commits_and_working_tree(project, found, check):
    project.write("src/old.py", "print(0)\n")
    session = [gate("tested", runs="git commit", unless={"ran": "make test"}), hint(keywords=["ship"])]
    others = [gate("built", writes=["dist"]), gate("todo", adds="TODO", enforce="ask")]
    title = gate("title", runs="gh pr create", message={"has": "."})
    branch(project, NO_PRINT, HEADER, SUBJECT, MIGRATION, title, *others, *session)
    project.commit("Change things", 2, "models/cart.py", "dist/app.js")
    project.commit("fixup! Change things", 3, "models/cart.py")
    project.commit('Revert "fix: round"', 4, "models/cart.py")
    project.write("src/old.py", "print(0)\nprint(1)\nprint(2)  # kmd: allow no-print\n# TODO\n")
    project.write("src/new.py", "")
    assert found() == [
        ("error", "subject", None, None),
        ("error", "migration", "models/cart.py", 1),
        ("error", "header", "src/new.py", 1),
        ("error", "no-print", "src/old.py", 2),
        ("warning", "todo", "src/old.py", 4),
        ("notice", "built", "dist/app.js", 1),
    ]
    text = check(status=1, cwd="src").out
    assert "error: old.py:2 [no-print] no-print!\n" in text
    assert text.endswith("6 rules judged, 3 skipped as needing a session; 1 line excused\n")
    project.write("migrations/2.sql", "")
    assert "migration" not in [it[1] for it in found()]


def test_only_strict_fails_on_a_warning(project, check):
    branch(project, NO_PRINT | {"enforce": "warn", "text": "Log it."})
    project.write("src/a.py", "print(1)\n")
    assert "warning: src/a.py:1" in check().out
    check("--strict", status=1)


def test_what_the_default_branch_gained_is_not_the_branchs(project, found):
    project.write("src/a.py", "print(1)\n")
    branch(project, NO_PRINT, SUBJECT)
    project.git("switch", "-q", "main")
    project.commit("Drop it", 2, "src/a.py")
    project.git("switch", "-q", "topic")
    assert found() == []


def test_renamed_and_moved_lines_add_nothing(project, found):
    for name in "abc":
        project.write(f"src/{name}.py", f"print('{name}')\n")
    branch(project, NO_PRINT, HEADER)
    project.git("mv", "src/a.py", "src/renamed.py")
    (project / "src/b.py").rename(project / "src/untracked.py")
    project.write("src/c.py", "")
    project.write("src/d.py", "# Copyright\nif x:\n    print('c')\n")
    assert found() == []


LINES = st.lists(
    st.sampled_from(
        ["print(1)", "  print(1)", "x", "", "++ y", "print(2) # kmd: allow no-print", "# Copyright"]
    ),
    max_size=5,
)


def test_an_edit_and_its_diff_get_the_same_verdict(project, found):
    branch(
        project, NO_PRINT, HEADER, gate("indent", adds="^ +p"), gate("both", adds="^x$", lacks="Copyright")
    )

    @settings(max_examples=30)
    @given(
        st.sampled_from(["src/a.py", "lib/a.py"]), st.none() | LINES, LINES, st.sampled_from(["\n", "\r\n"])
    )
    def holds(path, old, new, ending):
        (project / path).unlink(missing_ok=True)
        if old is not None:
            project.write(path, "\n".join(old))
        project.git("add", "-A")
        project.git("commit", "--allow-empty", "-qm", "Before")
        text = ending.join(new)
        said = project.hook(
            "pretool", tool_name="Write", tool_input={"file_path": path, "content": text}
        ).stdout
        project.write(path, text)
        denied = {id for id in ("no-print", "header", "indent", "both") if f"{id}!" in (said or "")}
        assert {it[1] for it in found("--base", "HEAD")} == denied
        project.git("add", "-A")
        assert {it[1] for it in found("--staged")} == denied

    holds()


@pytest.mark.parametrize("weaker", [[], [NO_PRINT | {"enforce": "ask"}], [NO_PRINT | {"writes": ["lib"]}]])
def test_a_diff_cannot_lift_the_rule_that_it_breaks(project, found, weaker):
    branch(project, NO_PRINT)
    project.triggers(*weaker)
    assert [it[:2] for it in found()] == [("notice", "triggers-changed")]
    project.write("src/a.py", "print(1)\n")
    assert [it[:2] for it in found()] == [("error", "no-print"), ("notice", "triggers-changed")]


def test_staged_judges_the_index_alone(project, found, check):
    branch(project, NO_PRINT)
    project.write("src/a.py", "print(1)\n")
    project.decide('["src"]')
    project.write("vault/notes/bad.md", "---\ntitle: [\n---\n")
    assert found("--staged") == []
    project.git("add", "-A")
    project.write("src/a.py", "")
    project.triggers()
    (project / "vault/notes/bad.md").unlink()
    (project / "vault" / ADR).unlink()
    assert [it[2] for it in found("--staged")] == ["src/a.py", "vault/notes/bad.md"]
    assert "Cache for an hour" in check("--staged", status=1).out


def test_staged_pages_are_read_from_git_and_leave_the_index_true(project, found, kmd):
    project.write("vault/notes/a.md", page("Fine."))
    branch(project, NO_PRINT)
    project.write("vault/notes/a.md", page("See [[b]]."))
    project.git("add", "-A")
    project.write("vault/notes/b.md", page("Not added."))
    dangling = [("error", "dangling-link", "vault/notes/a.md")]
    assert [it[:3] for it in found("--staged")] == dangling
    project.write("vault/notes/a.md", page("Mended, on disk alone."))
    assert [it[:3] for it in found("--staged")] == dangling
    assert "notes/a.md" in kmd("search", "mended", cwd=project.root).out
    project.git("add", "vault/notes/b.md")
    assert found("--staged") == []


def test_an_untracked_library_page_is_not_staged(project, check):
    project.write("vault/vault.yaml", f"{CONFIG}library: ['../docs/**']\n")
    branch(project)
    project.write("src/a.py", "")
    project.git("add", "-A")
    project.write("docs/a.md", "---\napplies_to: [src]\n---\n# Keep it small\n")
    assert "Keep it small" not in check("--staged").out
    project.git("add", "-A")
    assert "Keep it small" in check("--staged").out


@pytest.mark.parametrize("how", ["-a", "src/a.py"])
def test_a_git_hook_sees_what_is_being_committed(project, how):
    project.write("src/a.py", "")
    branch(project, NO_PRINT)
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n'{KMD}' check --staged\n").chmod(0o755)
    project.write("src/a.py", "print(1)\n")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        project.git("commit", "-m", "Print", how)
    assert "src/a.py:1 [no-print]" in failure.value.stderr


def test_a_packages_triggers_follow_its_files(project, found):
    lists = {"blog": [NO_PRINT, SUBJECT], "_all": [MIGRATION | {"changed": ["blog/src"]}]}
    scopes = CONFIG.replace("blog: {", "blog: {repo: blog, ").replace("shop: {", "shop: {repo: ., ")
    project.write("vault/vault.yaml", f"{scopes}triggers_extra: {json.dumps(lists)}\n")
    project.write(
        "inner/vault/vault.yaml", f"{CONFIG}triggers_extra: {json.dumps({'_all': [gate(adds='p')]})}\n"
    )
    branch(project)
    project.commit("print(1)", 2, "src/a.py", "migrations/1.sql")
    project.commit("fix: print(1)", 3, "blog/src/a.py", "blog/b.py", "inner/a.py")
    expected = [("error", "no-print", "blog/src/a.py", 1), ("error", "gate", "inner/a.py", 1)]
    assert found() == found(cwd="src") == expected


def test_it_names_the_live_shared_pages_that_govern_the_diff(project, check):
    project.write(".gitignore", "adr-mine.md\nsrc/local.py\n")
    project.decide('["src/**"]')
    project.decide('["src/**"]', "projects/shop/adr/adr-old.md", status="archived")
    project.decide('["src/**"]', "projects/shop/adr/adr-mine.md")
    project.decide('["lib/**"]', "projects/shop/adr/adr-other.md")
    branch(project)
    project.commit("Change", 2, "src/a.py", "src/b.py", "src/local.py", "README.md")
    (page,) = json.loads(check("--format", "json").out)["pages"]
    assert (page["path"], page["files"], page["changed"]) == (ADR, ["src/a.py", "src/b.py"], False)
    project.decide('["src/**"]', title="Cache for a day")
    assert f"- vault/{ADR} (changed too): Cache for a day\n    src/a.py, src/b.py\n" in check().out


def test_only_new_errors_and_broken_references_count(project, found):
    project.write("vault/notes/bad.md", "---\ntitle: [\n---\n")
    project.write("vault/projects/shop/adr/adr-a.md", adr("See [[adr-b]]."))
    project.write("vault/projects/shop/adr/adr-b.md", adr())
    project.write("vault/projects/shop/adr/adr-c.md", adr("It is in `src/cart.py`.", applies_to='["src"]'))
    project.write("src/cart.py", "x\n")
    branch(project)
    project.git("mv", "src/cart.py", "src/basket.py")
    assert [it[:3] for it in found()] == [("warning", "broken-reference", "vault/projects/shop/adr/adr-c.md")]
    project.git("rm", "-q", "vault/projects/shop/adr/adr-b.md")
    assert [it[2] for it in found() if it[0] == "error"] == ["vault/projects/shop/adr/adr-a.md"]


def test_a_removed_identifier_or_target_breaks_its_reference(project, check):
    project.write(f"vault/{ADR}", adr("Call `evict_oldest()`.\n\nRun `make lint`.", applies_to='["src"]'))
    project.write("src/lru.py", "def evict_oldest():\n    pass\n")
    project.write("Makefile", "lint:\n\ttrue\n")
    branch(project)
    project.write("src/lru.py", "def evict():\n    pass\n")
    project.write("Makefile", "check:\n\ttrue\n")
    text = check("--strict", status=1).out
    assert "`evict_oldest()`, which this change removed" in text
    assert "`make lint`, which this change removed" in text


def test_users_text_is_inert_and_secrets_are_hidden(project, check):
    token = "ghp_" + "Zx81Kq0Lm4Tn7Vb2Rc9Wd3Ye6Uf5Ig8Oh1Pj"
    text = "`` <img src=x> @all [a](b)\n::error::x"
    project.decide('["src"]', title='"<b>bold</b> | `x`"')
    branch(project, NO_PRINT | {"reason": text}, SUBJECT)
    project.commit(f"print({token})", 2, "src/a,b.py")
    html = MarkdownIt().render(check("--format", "markdown", status=1).out)
    assert "<code>`` &lt;img src=x&gt; @all [a](b) ::error::x</code>" in html
    assert "<b>" not in html
    lines = check("--format", "github", status=1).out.splitlines()
    assert lines[1] == "::error file=src/a%2Cb.py,line=1,title=no-print::" + text.replace("\n", "%0A")
    assert lines[0].startswith("::error title=subject::subject! (commit ")
    for arguments in ([], ["--format", "json"], ["--history", "1"]):
        said = check(*arguments, status=None).out
        assert "[redacted]" in said
        assert token not in said


def test_history_counts_the_commits_that_each_rule_would_have_stopped(project, check):
    project.commit("fix: print(1)", 1, "src/a.py")
    project.commit("Tidy", 2, "src/a.py")
    project.commit("fix: print(2)", 3, "src/b.py", "src/c.py")
    project.triggers(NO_PRINT, SUBJECT, MIGRATION, gate("push", runs="git push"))
    data = json.loads(check("--history", "9", "--format", "json").out)
    assert {it["rule"]: len(it["commits"]) for it in data["rules"]} == {
        "no-print": 2,
        "subject": 1,
        "migration": 0,
    }
    assert (data["commits"], data["skipped"]) == (3, ["push"])
    text = check("--history", "2", "--trigger", "no-print").out
    assert text.startswith("no-print: would have stopped 1 of 2 commits\n")
    assert "subject" not in text
    assert "no trigger is named" in check("--history", "2", "--trigger", "typo", status=1).err


def test_what_git_cannot_tell_fails_in_one_line(project, check, kmd, tmp_path, monkeypatch):
    branch(project, NO_PRINT)
    project.commit("One", 2, "a")
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), tmp_path / "shallow")
    errors = {
        "--base": check("--base", "nowhere", status=1).err,
        "is a range": check("--base", "main...HEAD", status=1).err,
        "--unshallow": check("--base", "origin/main", cwd="../shallow", status=1).err,
        "that far back": check("--history", "5", cwd="../shallow", status=1).err,
        "not in a git checkout": kmd("check", status=1).err,
    }
    monkeypatch.setenv("PATH", "")
    errors["git is not installed"] = check(status=1).err
    assert [(words in error, error.count("\n")) for words, error in errors.items()] == [(True, 1)] * 6


@pytest.mark.parametrize("staged", [False, True])
def test_odd_files_before_the_first_commit(project, found, staged):
    project.triggers(NO_PRINT, HEADER | {"creates": ["src/*.bin"]})
    names = sorted(["src/a b.py", 'src/"q"\t\n.py', "src/é\\.py", os.fsdecode(b"src/\xff.py")])
    for name in names:
        project.write(name, "\ufeffx\r\nprint(1)\r\n")
    project.write(".gitattributes", "*.py -diff\n")
    project.write("src/blob.bin", b"print(1)\n\0\xff")
    (project / "src/link.py").symlink_to("print(1)")
    inner = Sandbox(project / "src/module")
    inner.git("init", "-q")
    inner.git("commit", "--allow-empty", "-qm", "One")
    if staged:
        project.git("add", "-A")
    findings = found("--staged") if staged else found()
    assert [it[2:] for it in findings if it[0] == "error"] == [(name, 2) for name in names]


def test_a_large_diff_takes_bounded_memory(project, found):
    branch(project, NO_PRINT)
    project.write("src/data.py", f"{'x' * 999}\n" * 40_000 + "print(1)\n")
    project.git("add", "-A")
    tracemalloc.start()
    try:
        assert found() == [("error", "no-print", "src/data.py", 40_001)]
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("first", "last", "rules"),
    [("", "", ["header", "both"]), ("# Copyright", "", []), ("", "# Copyright", []), ("", "\0", [])],
)
def test_lacks_reads_all_of_a_large_file(project, found, first, last, rules):
    branch(project, HEADER, gate("both", adds="^y$", lacks="Copyright"))
    project.write("src/data.py", f"{first}\ny\n" + f"{'x' * 999}\n" * 5000 + last)
    assert [it[1] for it in found()] == rules


def test_a_merge_answers_only_for_what_neither_side_had(project, found):
    middle = "x\n" * 9
    project.write("src/a.py", middle)
    branch(project, NO_PRINT, HEADER)
    project.write("src/a.py", f"{middle}y\n")
    project.commit("Ours", 2)
    project.git("switch", "-q", "main")
    project.write("src/a.py", f"print(1)\n{middle}")
    project.write("src/b.py", "b\n")
    project.write("vault/notes/bad.md", "---\ntitle: [\n---\n")
    project.commit("Theirs", 3)
    project.git("switch", "-q", "topic")
    project.git("merge", "--no-commit", "main")
    assert found("--staged") == found() == []
    project.write("src/b.py", "b\nprint(2)\n")
    project.git("add", "-A")
    assert found("--staged") == found() == [("error", "no-print", "src/b.py", 2)]


def test_an_earlier_commit_of_the_branch_meets_unless(project, found):
    branch(project, MIGRATION)
    project.commit("Migrate", 2, "migrations/1.sql")
    project.write("models/cart.py", "x")
    project.git("add", "-A")
    assert found("--staged") == []
    project.git("branch", "-f", "main")
    assert [it[1] for it in found("--staged")] == ["migration"]


def test_the_default_branch_of_a_remote_with_another_name(project, found, tmp_path):
    branch(project, NO_PRINT)
    project.git("clone", "-q", "-o", "upstream", ".", tmp_path / "fork")
    Sandbox(tmp_path / "fork").git("switch", "-qc", "mine")
    assert found(cwd="../fork") == []


def test_triggers_of_a_scope_elsewhere_are_not_passed_in_silence(project, check, tmp_path):
    branch(project)
    project.commit("print(1)", 2, "src/a.py")
    lists = json.dumps({"blog": [NO_PRINT]})
    vault = str(Sandbox(tmp_path / "team").write("vault.yaml", f"{CONFIG}triggers_extra: {lists}\n").parent)
    assert "the triggers of blog are not applied" in check(vault).err
    assert "no-print" not in check(vault, "--history", "1").out
    assert "WIKI_SCOPE" in check(vault, "--history", "1", "--trigger", "no-print", status=1).err


def test_a_named_scope_brings_its_rules_and_pages(project, check, tmp_path, monkeypatch):
    project.decide('["src"]')
    project.triggers(NO_PRINT)
    vault = str((project / "vault").rename(tmp_path / "team"))
    project.write("src/a.py", "")
    branch(project)
    project.write("src/a.py", "print(1)\n")
    monkeypatch.setenv("WIKI_SCOPE", "shop")
    assert "Cache for an hour" in check(vault, status=1).out


def test_deleting_or_swapping_a_vault_is_noted(project, found):
    lists = json.dumps({"_all": [NO_PRINT]})
    inner = project.write("inner/vault/vault.yaml", f"{CONFIG}triggers_extra: {lists}\n")
    branch(project)
    inner.unlink()
    project.write(".kmd/config.yaml", "vault: vault\n")
    paths = [".kmd/config.yaml", "inner/vault/vault.yaml"]
    assert found() == [("notice", "triggers-changed", path, 1) for path in paths]


def test_a_rule_that_cannot_be_judged_is_no_pass(project, check):
    branch(project, gate(adds="^(a+)+$"))
    project.write("a.txt", "a" * 50 + "b\n")
    assert "could not judge" in check(status=1).out
