from dataclasses import replace

from tests.e2e.scripted_model import Step, say
from tests.support import CONFIG, adr

POINTER = "is governed by vault/projects/shop/adr/adr-cache.md: Cache hourly"


def set_up(client, extra=""):
    project = client.project
    project.write(".kmd/.gitignore", "*\n")
    project.write("vault/vault.yaml", CONFIG.replace("shop: {", "shop: {repo: ., ") + extra)
    project.write("vault/projects/shop/adr/adr-cache.md", adr(title="Cache hourly", applies_to="src/cache/"))
    project.write("src/cache/lru.py", "pass\n")
    client.wire_hooks(f"--harness {client.name}")
    return project


def read(client, path):
    """As each client does it: Codex has no tool for reading but its shell."""
    if client.name == "codex":
        return client.shell(f"sed -n '1,200p' {path}")
    return Step("Read", {"file_path": str(client.project / path)})


def test_the_governing_decision_arrives_on_the_first_touch_only(client):
    set_up(client)
    steps = [client.create("src/main.py", "x\n"), read(client, "src/cache/lru.py")]
    told = client.converse("go", *steps, client.create("src/cache/new.py", "x\n"))
    assert [text.count(POINTER) for text in told] == [0, 0, 1, 1]
    told = client.converse("go", client.create("src/cache/other.py", "x\n"))
    assert [text.count(POINTER) for text in told] == [0, 1]


def test_a_memory_from_one_conversation_is_recalled_in_the_next(client):
    set_up(client, "recall: {budget: 2048}\ncapture: {remind: true}\n")
    remember = client.shell("kmd remember 'The staging database listens on port 5433.'")
    told = client.converse("go", client.create("src/db.py", "x\n"), remember)
    assert "recorded nothing" not in told[-1]
    assert "listens on port 5433" in client.converse("Which port does the staging database use?")[0]
    assert "5433" not in client.converse("Please run the tests")[0]


def test_stop_asks_once_to_record(client):
    set_up(client, "capture: {remind: true}\n")
    told = client.converse("go", client.create("src/db.py", "x\n"))
    assert ["recorded nothing" in text for text in told] == [False, False, True]


def test_compaction_names_the_pages_so_far(codex):
    set_up(codex)
    touch = replace(read(codex, "vault/projects/shop/adr/adr-cache.md"), tokens=900_000)
    told = codex.converse("go", touch, say("A summary"))
    assert "read or wrote: vault/projects/shop/adr/adr-cache.md" in told[-1]
