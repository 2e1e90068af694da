from tests.inspecting import ask, indexed
from tests.support import page


def test_sync_reports_what_it_did(vault):
    vault.write("notes/a.md", page("[[b]]"))
    vault.write("notes/b.md", page())
    vault.write("projects/shop/primer.md", "# Primer")
    vault.write("research/x/draft.md", page())
    first = vault.kmd("sync")
    assert first.stdout.splitlines() == [
        f"sync: {vault.root} → {vault / '.kmd/db/index.db'}",
        "done: 2 changed, 0 unchanged, 2 skipped, 0 pages deleted, 0 link orphans cleared",
    ]
    assert "\n  skip: research/x/draft.md" in first.stderr
    (vault / "notes/a.md").unlink()
    (vault / "notes/b.md").touch()
    assert (
        "0 changed, 1 unchanged, 2 skipped, 1 pages deleted, 1 link orphans cleared"
        in vault.kmd("sync").stdout
    )


def test_with_any_error_sync_publishes_nothing(vault):
    vault.write("notes/good.md", page())
    vault.write("notes/bad.md", page("[[gone]]"))
    done = vault.kmd("sync", status=1)
    assert (done.stdout, done.stderr.splitlines()[-1]) == (
        "",
        "sync aborted: 1 validation error(s); no database writes",
    )
    vault.kmd("validate", status=1)
    assert ask(vault, lambda snapshot: snapshot.published.changed) == 1
    assert indexed(vault) == ["notes/good.md"]


def test_an_unadvanced_timestamp_is_reported_once_even_if_a_search_came_first(vault):
    vault.write("notes/a.md", page("one"))
    vault.kmd("sync")
    vault.write("notes/a.md", page("two"))
    vault.kmd("search", "two")
    assert vault.kmd("validate", "--strict").stderr == ""
    assert vault.kmd("sync").stderr.startswith("warning: notes/a.md:4 [updated-not-advanced]")
    assert vault.kmd("sync").stderr == ""


def test_only_sync_writes_the_schema_and_nothing_writes_a_page(vault):
    vault.write("notes/a.md", "\ufeff" + page())
    before = vault.snapshot()
    for command in (["validate"], ["search", "page"], ["prime", "shop"], ["resource", "wiki://authoring"]):
        vault.kmd(*command)
    assert vault.snapshot() == before
    assert "vault.schema.json" in vault.kmd("sync").stderr
    assert vault.snapshot().items() - before.items() == {
        ("vault.schema.json", (vault / "vault.schema.json").read_bytes())
    }
