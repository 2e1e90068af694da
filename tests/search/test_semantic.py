"""With the real model, which is downloaded once."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kmd.config.settings import load_config
from kmd.errors import KmdError
from kmd.search.passages import passages
from kmd.search.semantic import embed
from tests.search.support import ask, found, names, notes, served
from tests.support import REPOSITORY

QUESTION = "Which animal did I adopt?"
PUPPY = "We brought home a puppy from the shelter last weekend."
BUDGET = "The quarterly budget was approved after a long meeting about invoices and tax.\n" * 30


@pytest.fixture(scope="session")
def model_folder():
    try:
        from kmd.search.model import model_files

        _, tokenizer = model_files(may_download=True)
    except (ImportError, KmdError) as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"search semantically is not tested: {error}")
    return Path(tokenizer).parent


@pytest.fixture
def vault(vault, model_folder, monkeypatch):
    monkeypatch.setenv("KMD_MODEL_DIR", str(model_folder))
    vault.configure("search: {semantic: true}\n")
    notes(vault, diary=f"{BUDGET}\n## Home\n\n{PUPPY}", servers="Restart nginx after changing OPS-4172.")
    return vault


def sync(vault):
    ask(vault, "publish")
    return embed(load_config(str(vault.root)))


def test_sync_embeds_with_the_model_from_the_hub(vault, model_folder, monkeypatch):
    monkeypatch.delenv("KMD_MODEL_DIR")
    if model_folder.parent.name != "snapshots":
        pytest.skip("KMD_MODEL_DIR stands in for the hub")
    monkeypatch.setenv("HF_HUB_CACHE", str(model_folder.parents[2]))
    assert "embedded 2" in vault.kmd("sync").stderr
    answer = vault.json("search", QUESTION, "--explain")
    assert (names(answer), answer["results"][0]["heading"]) == (["diary"], "Home")
    assert answer["results"][0]["explain"]["similarity"] > 0.2
    assert "notes" not in answer


def test_meaning_invents_no_answer_and_keeps_to_filters(vault):
    sync(vault)
    assert ask(vault, "How do volcanoes erupt?", semantic=True)["match"] == "none"
    assert found(vault, QUESTION, semantic=True, scope="shop") == []
    assert found(vault, "OPS-4172", semantic=True) == ["servers"]


def test_meaning_is_not_strong_without_the_telling_word(vault):
    notes(vault, sessions="Is JSON allowed for session serialization?")
    notes(vault, **{f"n{n}": f"Session {n} allowed serialization of invoices." for n in range(8)})
    sync(vault)
    answer = ask(vault, "Is JSON5 allowed for session serialization?", semantic=True, explain=True)
    assert answer["results"][0]["explain"]["similarity"] > 0.7
    assert answer["match"] == "weak"


def test_a_page_on_the_topic_is_not_strong_for_that_alone(vault):
    notes(vault, backups="The database is dumped every night, and the dumps are copied to cold storage.")
    sync(vault)
    answer = ask(vault, "Who restores the nightly database backups?", semantic=True, explain=True)
    assert names(answer)[0] == "backups"
    assert answer["results"][0]["explain"]["similarity"] > 0.45
    assert answer["match"] == "weak"


def test_a_page_not_yet_embedded_is_found_by_keyword(vault):
    sync(vault)
    notes(vault, new="The walrus has tusks.")
    answer = ask(vault, "walrus", semantic=True)
    assert names(answer)[0] == "new"
    assert answer["notes"][0].startswith("1 page is not embedded yet")


def test_only_new_passages_are_embedded(vault, monkeypatch):
    from kmd.search.model import Model

    assert (sync(vault), sync(vault)) == (2, 0)
    texts, real = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda model, text: texts.append(text) or real(model, text))
    shutil.move(vault / "notes/servers.md", vault / "notes/moved.md")
    vault.write("notes/diary.md", vault.read("notes/diary.md").replace("puppy", "kitten"))
    sync(vault)
    assert ["kitten" in text for text in texts] == [True]


def test_pages_are_cut_again_when_the_code_that_cuts_them_changes(vault, tmp_path_factory):
    assert sync(vault) == 2
    changed = tmp_path_factory.mktemp("changed")
    shutil.copytree(REPOSITORY / "kmd", changed / "kmd")
    cutter = changed / "kmd/search/passages.py"
    cutter.write_bytes(cutter.read_bytes().replace(b"_LENGTH = 600", b"_LENGTH = 500"))
    code = "import sys; from kmd.config.settings import load_config; from kmd.search.semantic import embed; "
    code += "from kmd.index.refresh import consult; config = load_config(sys.argv[1]); consult(config, id); "
    command = [sys.executable, "-c", code + "print(embed(config))", vault.root]
    assert subprocess.run(command, cwd=changed, capture_output=True, text=True, check=True).stdout == "2\n"


def test_a_damaged_cache_is_rebuilt(vault):
    sync(vault)
    next((vault / ".kmd/db").glob("vectors-*.db")).write_bytes(b"rubbish" * 1000)
    answer = ask(vault, "nginx", semantic=True)
    assert (names(answer), "keyword only" in answer["notes"][0]) == (["servers"], True)
    assert sync(vault) == 2


def test_without_the_model_search_answers_by_keyword(vault, monkeypatch):
    monkeypatch.setenv("KMD_MODEL_DIR", str(vault / "nowhere"))
    answer = ask(vault, "nginx", semantic=True)
    assert (names(answer), "KMD_MODEL_DIR" in answer["notes"][0]) == (["servers"], True)


@pytest.mark.parametrize("command", [["sync"], ["search", "nginx"]])
def test_without_the_extra_commands_work_and_say_so(vault, command):
    code = "import sys; sys.modules['onnxruntime'] = None; from kmd.__main__ import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", code, *command], cwd=vault.root, capture_output=True, check=True
    )
    assert b"knowledge-markdown[semantic]" in done.stdout + done.stderr
    assert command == ["sync"] or b"notes/servers.md" in done.stdout


def test_the_server_embeds_in_the_background(vault):
    with served(vault) as call:
        deadline = time.monotonic() + 60
        while "notes" in (answer := call(query=QUESTION).structured_content) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert names(answer) == ["diary"]


def test_passages_carry_their_place_and_leave_code_out():
    body = f"{BUDGET}## Home\n```sh\nrm -rf\n```\n{PUPPY} See [the vet](https://example.com/vet)."
    found = passages("Diary", "", body)
    assert found[-1] == (30, f"Diary: Home {PUPPY} See the vet .")
    assert all(len(text) < 700 for _, text in found)


def test_the_end_of_a_long_page_is_embedded():
    assert PUPPY in passages("Diary", "", BUDGET * 40 + PUPPY)[-1][1]
    huge = passages("Diary", "", BUDGET * 400)
    assert (len(huge) <= 1000, huge[-1][0] > 11_900) == (True, True)
