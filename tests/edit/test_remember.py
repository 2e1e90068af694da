import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kmd.cli import app
from kmd.text.timestamps import DAY, instant
from kmd.vault.parse import parse_page
from tests.support import CONFIG, Sandbox, page

TEXT = "The staging database listens on port 5433."


@pytest.fixture
def remember(project, monkeypatch, capsys):
    """Runs the command in this process. Gives the page, and what was said on stderr."""
    monkeypatch.chdir(project.root)

    def run(*arguments, status=0):
        assert app.run(["remember", *arguments]) == status
        out, err = capsys.readouterr()
        return (None if status else parse_page(out.strip(), Path(out.strip()).read_bytes())), err

    return run


def findings(project):
    return project.ask(lambda snapshot: snapshot.findings())


def test_every_option_reaches_a_valid_page(project, remember):
    options = "--as=belief --confidence=0.85 --ttl=30d --source=standup --applies-to=db/**,{a,b}.py --id=port"
    found, _ = remember(TEXT, *options.split(), "--applies-to", str(project / "src/db.py"))
    assert found.path == "vault/projects/shop/notes/mem-port.md"
    assert instant(found.fields.pop("stale_after")) - instant(found.updated) == pytest.approx(30 * DAY, abs=2)
    assert found.fields == {
        "title": TEXT,
        "summary": TEXT,
        "memory": "belief",
        "id": "port",
        "confidence": "0.85",
        "applies_to": ["db/**", "{a,b}.py", "src/db.py"],
        "source": "standup",
        "tags": ["memory"],
        "created": found.updated,
        "updated": found.updated,
    }
    assert found.body.strip() == TEXT
    assert findings(project) == []


@pytest.mark.parametrize(
    "text",
    [
        'no: "quotes", #hash & *stars: {{title}} \\n',
        "---\ntitle: forged\n---\nbody",
        "../../../etc/passwd",
        "CON",
        "🎉",
        "null",
        "数据库端口是 5433" * 40,
        "Use [[ -f x ]] and [[gone]], not [x](gone.md) or ![[y.png]]",
        "<<<<<<< HEAD\n```\n=======\n>>>>>>> theirs",
        "a\x1b[2J\x85\u2028\ufffe b <!-- open",
        "x" * 10_000,
    ],
    ids=range(11),
)
def test_text_stays_text(project, remember, text):
    found, _ = remember("--", text)
    assert Path(found.path).parent == Path("vault/projects/shop/notes")
    assert len(Path(found.path).name.encode()) < 100
    assert text in found.body
    assert (found.text("memory"), found.tags) == ("fact", ["memory"])
    assert findings(project) == []
    before = project.snapshot()
    assert remember("--", text)[1] == "already remembered\n"
    assert project.snapshot() == before


def test_a_link_that_reaches_a_page_stays_a_link(project, remember):
    project.write("vault/notes/ports.md", page())
    assert "ports" in [link.target for link in remember("See [[ports]]")[0].links if not link.field]


def test_the_same_text_updates_its_fields(project, remember):
    first, _ = remember(TEXT, "--as=belief", "--confidence=0.5", "--applies-to=a")
    again, _ = remember(f" {TEXT.upper().rstrip('.')} ", "--confidence=1", "--applies-to=b")
    assert again.path == first.path
    assert [again.fields[key] for key in ("summary", "memory", "confidence", "applies_to")] == [
        *(TEXT, "belief", "1"),
        ["a", "b"],
    ]


def test_an_expired_memory_comes_back(project, remember):
    old = page(TEXT, summary=TEXT, memory="fact", status="archived", stale_after="2026-01-03")
    project.write("vault/projects/shop/notes/old.md", old)
    found, _ = remember(TEXT)
    assert (Path(found.path).name, found.status, found.text("stale_after")) == ("old.md", "active", "")


def test_the_same_id_revises_the_page_and_keeps_what_people_added(project, remember):
    first, _ = remember(TEXT, "--id=port")
    edited = project.read(first.path).replace("memory:", "# Ours\nmemory:") + "\nAsk ops first.\n"
    project.write(first.path, "\ufeff" + edited.replace("\n", "\r\n"))
    second, said = remember("Staging moved to port 6000.", "--id=port")
    assert (second.path, second.summary) == (first.path, "Staging moved to port 6000.")
    assert second.body == "\nStaging moved to port 6000.\n\nAsk ops first.\n"
    assert TEXT in said
    written = project.read(first.path)
    assert written.startswith("\ufeff")
    assert "# Ours\r\n" in written
    assert written.count("\n") == written.count("\r\n")
    assert remember("Another", "--id=PORT!")[0].path != first.path


def test_a_near_duplicate_is_mentioned(remember):
    first, _ = remember(TEXT)
    assert remember("Tide tables come in January.")[1] == ""
    second, said = remember("Staging database is listening on port 5434")
    assert second.path != first.path
    assert said == f"similar: {first.path}\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([" "], 2, "nothing to remember"),
        (["x" * 10_001], 1, "limit"),
        (["\udcff"], 2, "not UTF-8"),
        (["x", "--as=constrant"], 2, '"constraint"'),
        (["x", "--confidence=80"], 2, "from 0 to 1"),
        (["x", "--confidence=nan"], 2, "from 0 to 1"),
        (["x", "--ttl=30"], 2, "30d"),
        (["x", "--ttl=999999y"], 2, "30d"),
        (["x", "--applies-to=../y"], 2, "leaves the repository"),
        (["x", "--scope=../y"], 1, "valid scopes"),
        (["x", "--personal"], 1, "default_vault"),
    ],
)
def test_bad_input_writes_nothing(project, remember, arguments, status, message):
    before = project.snapshot()
    assert message in remember(*arguments, status=status)[1]
    assert project.snapshot() == before


def test_a_dry_run_and_a_symlinked_folder(project, remember, tmp_path):
    before = project.snapshot()
    assert f"+{TEXT}" in project.kmd("remember", TEXT, "--dry-run").stdout
    assert project.snapshot() == before
    (tmp_path / "outside").mkdir()
    (project / "vault/projects").symlink_to(tmp_path / "outside")
    assert "symlink" in remember(TEXT, status=1)[1]
    assert not list((tmp_path / "outside").iterdir())


def test_personal(project, remember, tmp_path):
    own = Sandbox(tmp_path / "own").with_vault()
    project.kmd("config", "set", "default_vault", own.root)
    assert Path(remember("I like tabs", "--personal")[0].path).parent == own / "notes"


def test_agents_at_once(project):
    texts = [TEXT] * 3 + ["One thing", "Quite another"]
    with ThreadPoolExecutor(len(texts)) as pool:
        paths = list(pool.map(lambda text: project.kmd("remember", "-", stdin=text).stdout, texts))
    assert len(set(paths)) == len(list((project / "vault").rglob("*.md"))) == 3


def test_two_branches_with_one_memory_merge_cleanly(project, remember):
    project.commit("Start", 2)
    for branch in ("left", "right"):
        project.git("checkout", "-qb", branch, "HEAD" if branch == "left" else "HEAD~1")
        remember(TEXT, f"--source={branch}")
        project.commit(branch, 3)
    project.git("merge", "--no-edit", "left")
    assert findings(project) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Delete a branch with -D", "Delete a branch with -d"),
        ("Read `config` first", "Read `Config` first"),
        ("Stage with git add", "Stage with git add ."),
        ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ],
)
def test_a_small_difference_in_code_is_another_memory(remember, first, second):
    assert remember(first)[0].path != remember(second)[0].path


@pytest.mark.parametrize("second", ["Prune with -d", "prune with -D", "Prune with  -D."])
def test_under_an_id_any_difference_is_a_correction(remember, second):
    first, _ = remember("Prune with -D", "--id=prune")
    revised, _ = remember(second, "--id=prune")
    assert (revised.path, revised.body.strip()) == (first.path, second)


def test_a_word_in_another_case_corrects_the_page(remember):
    first, _ = remember("The flag is named DEBUG here")
    second, _ = remember("The flag is named debug here")
    assert (second.path, second.body.strip()) == (first.path, "The flag is named debug here")


@pytest.mark.parametrize(
    "old",
    [
        "walrus " * 100,
        "narwhal " * 50 + "\n\nwalrus\n\n- walrus",
        "First.\n\nThen the walrus.",
        "walrus [[nowhere]]\n\n#walrus",
        "[[nowhere]] " * 40 + "\n<!-- /memory -->\nwalrus",
    ],
    ids=range(5),
)
def test_a_revision_leaves_nothing_of_the_old_text(project, remember, old):
    first, _ = remember(old, "--id=long")
    project.write(first.path, project.read(first.path) + "\nAsk ops first.\n")
    assert remember(old)[1] == "already remembered\n"
    revised, _ = remember("Short now.", "--id=long")
    assert revised.body == "\nShort now.\n\nAsk ops first.\n"
    assert "walrus" not in project.read(first.path)


def test_a_long_memory_without_an_end_mark_is_revised(project, remember):
    first, _ = remember("walrus " * 100, "--id=long")
    project.write(first.path, project.read(first.path).replace("\n<!-- /memory -->\n", ""))
    assert remember("Short now.", "--id=long")[0].body == "\nShort now.\n"


def test_no_option_is_dropped_in_silence(project, remember):
    old = page(TEXT, summary=TEXT, memory="fact", id="a", applies_to="[src, '!src/old']")
    project.write("vault/projects/shop/notes/old.md", old)
    assert "excludes" in remember(TEXT, "--applies-to=src/old/db.py", status=1)[1]
    assert remember(TEXT, "--id=b")[0].text("id") == "b"


def test_an_ignored_page_is_named_with_its_line(project, remember):
    project.write(".gitignore", "dist/\nnotes/\n")
    for _ in range(2):
        assert ".gitignore:2: notes/" in remember(TEXT)[1]


@pytest.mark.parametrize("command", [["remember", "-"], ["new", "note", "Tides", "--body", "-"]])
def test_endless_input_is_refused(project, monkeypatch, capsys, command):
    class Endless(io.RawIOBase):
        total = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            self.total += len(buffer)
            assert self.total < 20 << 20
            return len(buffer)

    monkeypatch.chdir(project.root)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    assert app.run(command) == 1
    assert "over the limit" in capsys.readouterr().err


@pytest.mark.parametrize("repo", ["", "repo: ~/shop, "])
@pytest.mark.parametrize("other", ["../beside", "../../elsewhere"])
def test_an_unrelated_repository_is_not_the_only_scope(vault, kmd, repo, other):
    one_scope = CONFIG.replace("  blog: {status: active}\n", "").replace("shop: {", f"shop: {{{repo}")
    vault.write("vault.yaml", one_scope)
    kmd("config", "set", "default_vault", str(vault.root))
    Sandbox(vault / other).git("init", "-q")
    assert "projects/" not in kmd("remember", TEXT, cwd=other).out
    assert "give --scope" in kmd("new", "adr", "Tides", cwd=other, status=2).err
    assert "projects/shop/" in kmd("new", "adr", "Tides").out


def test_a_glob_that_matches_no_file_is_named(project, kmd):
    project.write("src/cart.py", "")
    globs = "src, **/cart.*, scr/**, !src/gone.py"
    done = kmd("remember", "Carts expire.", "--applies-to", globs, cwd=project.root)
    assert re.findall(r'--applies-to "(.*)" matches no file', done.err) == ["scr/**"]
    assert "scr/**" in project.read(done.out.strip())
