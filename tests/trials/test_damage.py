"""An index that is truncated, overwritten, another tool's or taken away."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from kmd.config.state import index_path
from kmd.index import integrity
from kmd.search.results import Query, search
from tests.inspecting import ask, findings, found, primed
from tests.support import Sandbox, adr, page
from tests.trials.support import Server, assert_index_is_right, contents, fill, is_stored, save, times, word

PAGES = 30
BLOCK = 4096
TYPESCRIPT_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY AUTOINCREMENT, path UNIQUE, title, summary, body);
CREATE VIRTUAL TABLE IF NOT EXISTS pages_fts USING fts5(title, summary, body, content='pages');
CREATE TABLE IF NOT EXISTS links (source_path, target_path, link_text);
CREATE TABLE IF NOT EXISTS events (id, ts, scope, operation, path, note);
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value);
DELETE FROM pages;
"""


def execute(index, script):
    with closing(sqlite3.connect(index)) as db:
        db.executescript(script)


def truncated(index, random):
    os.truncate(index, random.randrange(index.stat().st_size))


def overwritten(index, random):
    index.write_bytes(random.randbytes(index.stat().st_size))


def overwritten_in_part(index, random):
    with index.open("r+b") as file:
        file.seek(random.randrange(index.stat().st_size // BLOCK) * BLOCK)
        file.write(random.choice([bytes(BLOCK), random.randbytes(BLOCK)]))


def left_by_the_typescript_kmd(index, random):
    shutil.rmtree(index.parent)
    index.parent.mkdir()
    execute(index, TYPESCRIPT_SCHEMA)


def opened_by_the_typescript_kmd(index, random):
    execute(index, TYPESCRIPT_SCHEMA)


def with_a_stray_log(index, random):
    for suffix in ("-wal", "-shm"):
        Path(f"{index}{suffix}").write_bytes(random.randbytes(random.randrange(100_000)))


def deleted(index, random):
    index.unlink()


def deleted_with_its_folder(index, random):
    shutil.rmtree(index.parent)


DAMAGE = [
    truncated,
    overwritten,
    overwritten_in_part,
    left_by_the_typescript_kmd,
    opened_by_the_typescript_kmd,
    with_a_stray_log,
    deleted,
    deleted_with_its_folder,
]


@pytest.fixture
def index(vault):
    fill(vault, Random(0), PAGES)
    vault.write("projects/shop/adr/adr-long.md", adr("The tide turns. [[n1#Nowhere]]\n" * 600))
    ask(vault, id)
    return Path(index_path(str(vault.root)))


def answers(vault):
    hits = ask(vault, lambda snapshot: search(snapshot, Query("berth tide", limit=50)))
    return hits, primed(vault, task="tide"), findings(vault)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_gives_no_wrong_answer(vault, index, damage):
    right, random = answers(vault), Random(0)
    for _ in range(times(3, 100)):
        damage(index, random)
        assert answers(vault) == right
        assert is_stored(vault)
    assert_index_is_right(vault)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE versions SET outline = '[1]'",
        "UPDATE versions SET details = '{'",
        "UPDATE versions SET body = CAST(x'ff' AS TEXT)",
        "UPDATE versions SET body = NULL",
        "DELETE FROM versions",
        "UPDATE folders SET listing = x'ff'",
        "UPDATE folders SET listing = 7",
        "UPDATE meta SET value = 'x' WHERE key != 'identity'",
        "DROP TABLE findings",
    ],
)
def test_damage_inside_a_value_is_mended_with_no_stamp_to_show_it(vault, index, statement):
    right = answers(vault)
    integrity.remove(str(index))
    execute(index, statement)
    assert answers(vault) == right
    assert_index_is_right(vault)


@pytest.mark.parametrize(
    "bug", [lambda snapshot: snapshot.db.execute("SELECT nothing FROM"), lambda snapshot: snapshot.nothing]
)
def test_a_bug_is_not_taken_for_damage(vault, bug):
    vault.write("notes/a.md", page("walrus"))
    ask(vault, id)
    vault.write("notes/a.md", page("[[nowhere]]"))
    with pytest.raises((sqlite3.OperationalError, AttributeError), match=r"syntax|nothing"):
        ask(vault, bug)
    assert found(vault, "walrus") == ["notes/a.md"]


@pytest.mark.parametrize("damage", [truncated, overwritten, deleted, deleted_with_its_folder])
def test_damage_while_others_hold_the_log(vault, index, damage):
    random = Random(0)
    for turn in range(times(1, 10)):
        with closing(sqlite3.connect(index, isolation_level=None)) as holder:
            holder.execute("BEGIN").execute("SELECT * FROM meta")
            save(vault, "notes/own.md", page(word(1, turn)))
            vault.kmd("sync")
            damage(index, random)
            assert vault.json("search", word(1, turn))["results"][0]["path"] == "notes/own.md"
        ask(vault, contents)  # an index in use has no stamp, so damage waits for the query that meets it
        assert_index_is_right(vault)


def test_a_running_server_outlives_each_kind(vault, index):
    random = Random(0)
    with Server(vault) as server:
        for turn, damage in enumerate([*DAMAGE, lambda *_: vault.kmd("db", "reset")] * times(1, 20)):
            assert server.found(word(3)) == ["notes/3/n3.md"]
            damage(index, random)
            save(vault, "notes/own.md", page(word(1, turn)))
            assert server.found(word(1, turn)) == ["notes/own.md"]
    assert is_stored(vault)


@pytest.mark.parametrize("name", ["moved", "50% #1 ?mode=ro é"])
def test_a_moved_vault_answers_at_its_new_place(vault, index, tmp_path, name):
    moved = Sandbox(vault.root.rename(tmp_path / name))
    (moved / "notes/3/n3.md").write_text(page("walrus"), encoding="utf-8")
    assert (found(moved, "walrus"), found(moved, word(3))) == (["notes/3/n3.md"], [])
    assert is_stored(moved)
    assert not vault.root.exists()


def test_a_server_whose_vault_moves_says_so_and_serves_the_next_one_there(vault, index, tmp_path):
    with Server(vault) as server:
        assert server.found(word(3))
        vault.root.rename(tmp_path / "moved")
        assert "vault.yaml" in server.search(word(3))["message"]
        assert not vault.root.exists()
        Sandbox(vault.root).with_vault().write("notes/3/n3.md", page("walrus"))
        assert (server.found("walrus"), server.found(word(3))) == (["notes/3/n3.md"], [])
