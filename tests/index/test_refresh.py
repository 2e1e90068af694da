import os
import shutil
import sqlite3
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmd.config.state import index_path
from kmd.index import check
from kmd.index.refresh import Step
from kmd.search.results import Query, search
from kmd.system.parallel import PARALLEL_THRESHOLD
from tests.inspecting import ask, brief, findings, found, indexed, primed
from tests.support import CONFIG, REPOSITORY, Sandbox, adr, page

PATHS = [
    "notes/a.md",
    "notes/B.md",
    "notes/deep/a.md",
    "docs/b.md",
    "notes/chart.png",
    "projects/shop/primer.md",
    "projects/shop/adr/adr-x.md",
    "projects/shop/adr/adr-y.md",
    "projects/blog/adr/adr-x.md",
]
NAMES = ["a", "b", "adr-x", "adr-y"]
PROSE = [
    "walrus",
    "narwhal",
    "# Top",
    "line ^id",
    "![[chart.png]]",
    "[[deep/a]]",
    "[x](../docs/b.md)",
    "[x](deep/)",
]
PROSE += [f"[[{name}{fragment}]]" for name in NAMES for fragment in ("", "#Top", "#^id")]
CONFIGS = [
    CONFIG,
    CONFIG + 'library: ["docs/**"]',
    CONFIG + 'library: ["**", "!notes/deep/**"]',
    CONFIG + "rules: {missing-heading: error, dangling-link: off}",
    CONFIG + "rules: {dangling-link: warning, ref-resolves: warning, supersession-reciprocal: warning}",
    CONFIG.replace("  blog: {status: active}\n", ""),
    CONFIG.replace("authentication", "cache"),
]

paths = st.sampled_from(PATHS)
references = st.dictionaries(
    st.sampled_from(["supersedes", "superseded_by", "blocked_by"]), st.sampled_from(NAMES), max_size=2
)
bodies = st.lists(st.sampled_from(PROSE), max_size=3).map("\n\n".join)
edits = st.one_of(
    st.tuples(st.just("write"), paths, bodies, references),
    st.tuples(st.just("write"), paths, bodies, st.just({})),
    st.tuples(
        st.just("write"),
        paths,
        bodies,
        st.sampled_from([{"title": "a: b"}, {"title": None}, {"updated": "2999-01-01"}]),
    ),
    st.tuples(st.just("move"), paths, paths),
    st.tuples(st.just("delete"), st.sampled_from([*PATHS, "notes/deep", "projects"])),
    st.tuples(st.just("configure"), st.sampled_from(CONFIGS)),
)


def apply(vault, edit):
    match edit:
        case "write", path, body, fields:
            is_adr = "/adr/" in path
            vault.write(path, adr(body, path.split("/")[1], **fields) if is_adr else page(body, **fields))
        case "move", old, new if (vault / old).exists():
            (vault / new).parent.mkdir(parents=True, exist_ok=True)
            (vault / old).replace(vault / new)
        case "delete", path if (vault / path).exists():
            (shutil.rmtree if (vault / path).is_dir() else os.unlink)(vault / path)
        case "configure", text:
            vault.write("vault.yaml", text)


def answers(vault):
    hits = ask(
        vault,
        lambda snapshot: search(snapshot, Query("walrus narwhal top page", limit=50, here=str(vault.root))),
    )
    return hits, primed(vault, task="walrus") | {"vault_root": None}


@settings(max_examples=80)
@given(
    st.lists(
        st.tuples(st.lists(edits, min_size=1, max_size=3), st.sampled_from(Step)), min_size=3, max_size=8
    )
)
def test_any_run_of_edits_and_refreshes_equals_a_run_with_no_cache(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        vault = Sandbox(f"{scratch}/vault").with_vault()
        for number, (batch, step) in enumerate(rounds):
            for edit in batch:
                apply(vault, edit)
            ask(vault, lambda snapshot: None, step)
            fresh = Sandbox(
                shutil.copytree(vault.root, f"{scratch}/{number}", ignore=lambda _, names: {"db"})
            )
            assert findings(vault) == findings(fresh)
        if not ask(vault, lambda snapshot: snapshot.errors):
            assert answers(vault) == answers(fresh)


def test_a_large_batch_gives_the_findings_of_small_ones(vault):
    count = PARALLEL_THRESHOLD + 50
    for number in range(count):
        vault.write(
            f"notes/n{number}.md",
            page(f"# H{number % 2}\n[[n{number + 1}]] " + "[[n0#H1]]" * (number % 50 == 0)),
        )
        if number % 100 == 0:
            findings(vault)
    gradual = [it.as_data(str(vault.root), str(vault.root)) | {"fixable": False} for it in findings(vault)]
    vault.kmd("db", "reset")
    assert vault.json("validate", "--format", "json", status=1)["findings"] == gradual
    assert len(gradual) == count // 50 + 1


def test_only_what_changed_is_read(vault, monkeypatch):
    for name in "abc":
        vault.write(f"notes/{name}.md", page("[[a]]"))
    vault.kmd("sync")
    read = []
    monkeypatch.setattr(
        check, "read_bytes", lambda root, path: read.append(path) or (vault / path).read_bytes()
    )
    vault.write("notes/c.md", page("walrus"))
    (vault / "notes/a.md").unlink()
    assert brief(vault) == ["error notes/b.md:6 dangling-link"]
    assert read == ["notes/c.md"]


def test_an_edit_that_keeps_the_size_and_time_is_seen(vault):
    file = vault.write("notes/a.md", page("walrus"))
    before = file.stat()
    for word in ("beluga", "walrus") * 10:
        file.write_text(page(word))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert found(vault, word) == ["notes/a.md"]


def test_a_page_with_errors_is_held_and_freezes_nothing_else(vault):
    vault.write("notes/a.md", page("walrus"))
    vault.write("notes/gone.md", page("walrus"))
    vault.kmd("sync")
    synced = vault.json("config", "--json")["synced"]
    vault.write("notes/a.md", page("narwhal [[nowhere]]"))
    vault.write("notes/Untitled.md", "")
    vault.write("notes/new.md", page("beluga"))
    (vault / "notes/gone.md").unlink()
    assert indexed(vault) == ["notes/a.md", "notes/new.md"]
    assert (found(vault, "walrus"), found(vault, "narwhal")) == (["notes/a.md"], [])
    assert vault.json("search", "beluga")["held"] == {
        "count": 2,
        "paths": ["notes/Untitled.md", "notes/a.md"],
        "files": ["notes/Untitled.md", "notes/a.md"],
    }
    assert vault.json("config", "--json")["synced"] == synced

    vault.write("notes/nowhere.md", page())
    (vault / "notes/Untitled.md").unlink()
    assert found(vault, "narwhal") == ["notes/a.md"]
    assert vault.json("config", "--json")["synced"] > synced


def test_a_page_from_the_future_is_published_when_its_time_comes(vault, monkeypatch):
    vault.write("notes/a.md", page(updated="2099-01-01"))
    assert indexed(vault) == []
    monkeypatch.setattr("time.time", lambda: 5e9)
    assert (indexed(vault), findings(vault)) == (["notes/a.md"], [])


def foreign(index):
    index.unlink()
    db = sqlite3.connect(index)
    db.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE pages (id, path); CREATE TABLE meta (key, value)"
    )
    db.close()


def without_table(index):
    db = sqlite3.connect(index)
    db.execute("DROP TABLE versions")
    db.close()


@pytest.mark.parametrize(
    "damage",
    [
        foreign,
        without_table,
        lambda index: index.write_bytes(b""),
        lambda index: index.write_bytes(b"not a database" * 999),
        lambda index: os.truncate(index, index.stat().st_size // 2),
        lambda index: index.write_bytes(index.read_bytes()[:20_000].ljust(index.stat().st_size, b"\xff")),
    ],
)
def test_a_damaged_or_foreign_index_is_rebuilt(vault, damage):
    vault.write("projects/shop/adr/adr-a.md", adr("walrus"))
    before = answers(vault)
    damage(vault / index_path(str(vault.root)))
    assert answers(vault) == before
    assert "0 changed, 1 unchanged" in vault.kmd("sync").stdout


def test_an_index_that_came_with_a_copy_is_not_believed(vault, tmp_path):
    vault.write("notes/a.md", page("walrus"))
    vault.kmd("sync")
    db = sqlite3.connect(vault / ".kmd/db/index.db", isolation_level=None)
    db.execute("UPDATE pages SET title = 'Planted'")
    db.close()
    clone = Sandbox(shutil.copytree(vault.root, tmp_path / "clone"))
    assert clone.json("search", "walrus")["results"][0]["title"] == "A page"


def test_findings_do_not_outlive_the_code_that_gave_them(vault, tmp_path):
    vault.write("notes/a.md", page("[[gone]]"))
    assert "names no page" in vault.kmd("validate", status=1).stderr
    rules = shutil.copytree(REPOSITORY / "kmd", tmp_path / "later/kmd") / "rules/links.py"
    rules.write_bytes(rules.read_bytes().replace(b"names no page", b"leads nowhere"))
    later = vault.kmd("validate", status=1, env={"PYTHONPATH": str(tmp_path / "later")})
    assert "leads nowhere" in later.stderr


def test_reads_answer_where_no_index_can_be_written(vault):
    vault.write("notes/a.md", page("walrus"))
    vault.write(".kmd/db", "a file where the folder should be")
    assert found(vault, "walrus") == ["notes/a.md"]
    assert "cannot write the index" in vault.kmd("sync", status=1).stderr
