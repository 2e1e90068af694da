import random
import re
import subprocess
import threading

import pytest

from kmd.config.settings import load_config
from kmd.edit import files, plan
from kmd.edit.move import plan_move
from kmd.errors import KmdError
from kmd.index.refresh import consult
from tests.support import KMD, Sandbox, adr, page

TARGETS = re.compile(rb"(?<!`)\[\[[^#\]]+|\]\([^#]+|<[^>]+|same_as: [^#]+")


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path / "box").with_vault()


def planned(box, old, new):
    return consult(load_config(str(box.root)), lambda snapshot: plan_move(snapshot, old, new))


def reached(box):
    def question(snapshot):
        return {
            each.path: [snapshot.resolver.resolve(each.path, link).path for link in each.links]
            for each in snapshot.current_pages()
        }

    return consult(load_config(str(box.root)), question)


def test_new_pages_validate_and_never_overwrite(box):
    title = 'A "b": c/d\ne {{date}}'
    box.kmd("new", "plan", "Cart", "--scope", "shop")
    story = box.kmd("new", "story", title, "--parent", "plan-cart", "--body", "-", stdin="Text").stdout
    assert story == "projects/shop/plan/cart/story-1-a-b-c-d-e-date.md\n"
    assert "{{date}}" in box.read(story.strip())
    assert "<!--" not in box.read("projects/shop/plan/plan-cart.md")
    assert "already exists" in box.kmd("new", "plan", "Cart", "--scope", "shop", status=1).stderr
    box.kmd("validate", "--strict")


@pytest.mark.parametrize("seed", range(12))
def test_a_move_keeps_every_link_and_every_other_byte(box, seed):
    dice = random.Random(seed)
    names = ["notes/a/one", "notes/a/two", "notes/b/three", "notes/b/c/four"]
    for name in names:
        one, two, three = dice.choices(names, k=3)
        bare, up = one.rpartition("/")[2], "../" * name.count("/")
        body = f"é [[{bare}#H\\|x]] `[[{bare}]]` ![[{two}]] [t]({up}{three}.md#H) [r]\n\n[r]: <{up}{two}.md>"
        text = page(body, same_as=f"{bare} # why", see=f"'[[{two}]]'")
        box.write(f"{name}.md", dice.choice(["", "\ufeff"]) + text.replace("\n", dice.choice(["\n", "\r\n"])))
    old, new = dice.choice(
        [
            ("notes/a", "notes/b/c/d e"),
            ("notes/a/one.md", "notes/b/two.md"),
            ("notes/b/three.md", "notes/it's (x).md"),
        ]
    )
    before, texts = reached(box), box.snapshot()
    with plan.writing(str(box.root)):
        plan.apply(str(box.root), planned(box, old, new))
    place = {path: plan.moved(path, old, new) for path in before}
    assert reached(box) == {place[path]: [place[each] for each in links] for path, links in before.items()}
    for path in before:
        masked = [TARGETS.sub(b"", text) for text in (texts[path], box.snapshot()[place[path]])]
        assert masked[0] == masked[1]


@pytest.mark.parametrize("survived", range(3))
def test_running_again_finishes_a_move_and_keeps_later_edits(box, monkeypatch, survived):
    box.write("notes/old.md", page())
    for name in "abc":
        box.write(f"notes/{name}.md", page("[[old]]\n\nEnd"))
    write, allowed = files.write_if_unchanged, iter(range(survived))
    monkeypatch.setattr(files, "write_if_unchanged", lambda *given: (next(allowed), write(*given))[1])
    with pytest.raises(StopIteration):
        plan.apply(str(box.root), planned(box, "old", "new"), ["mv", "old", "new"])
    box.write("notes/c.md", page("[[old]]\n\nEnd\nMore"))
    assert "moved notes/old.md" in box.kmd("mv", "old", "new").stdout
    assert box.read("notes/b.md") == page("[[new]]\n\nEnd")
    assert box.read("notes/c.md") == page("[[new]]\n\nEnd\nMore")


def test_a_file_that_changed_and_a_bad_target_are_refused(box):
    box.write("notes/old.md", page())
    box.write("notes/a.md", page("[[old]]"))
    move = planned(box, "old", "new")
    box.write("notes/a.md", page("[[old]] and more"))
    before = box.snapshot()
    with pytest.raises(KmdError, match="changed after"):
        plan.apply(str(box.root), move)
    for target in ("a", "../away.md", "x#y"):
        with pytest.raises(KmdError):
            planned(box, "old", target)
    assert "+[[new]] and more" in box.kmd("mv", "old", "new", "--dry-run").stdout
    assert box.snapshot() == before


def test_merge_supersede_and_links(box):
    for name in ("a", "b", "c"):
        box.write(f"projects/shop/adr/adr-{name}.md", adr(f"Text of {name}"))
    box.write("notes/n.md", page("[[adr-c]]"))
    box.kmd("mv", "adr-c", "adr-b", "--merge")
    box.kmd("supersede", "adr-a", "adr-b")
    box.kmd("validate", "--strict")
    merged = box.read("projects/shop/adr/adr-b.md")
    assert all(part in merged for part in ("Text of c", "aliases: [adr-c]", "supersedes: adr-a"))
    assert len(box.json("links", "adr-b", "--json")["backlinks"]) == 2
    assert len(box.json("links", "n", "--to", "adr-a", "--json")["steps"]) == 3
    assert box.json("links", "--orphans", "--json") == {"orphans": [{"path": "notes/n.md"}]}


def test_fixing_twice_equals_fixing_once(box):
    slips = {"title": "Cache: keep", "kind": "ADR", "tags": "[authentication] # why", "supersedes": "adr-a"}
    box.write("projects/shop/adr/adr-a.md", adr().replace("status", "Status"))
    box.write("projects/shop/adr/adr-b.md", adr(scope="blog", **slips).replace("\n", "\r\n"))
    box.write("notes/Fresh idea.md", "---\ntags: [cache]\n---\nText")
    assert box.kmd("validate", status=1).stderr.count("(fixable)") == 4
    box.kmd("validate", "--fix", "--strict")
    once = box.snapshot()
    box.kmd("validate", "--fix")
    assert box.snapshot() == once
    assert "tags: [auth] # why\r\n" in box.read("projects/shop/adr/adr-b.md")


def test_watch_shows_findings_as_they_come_and_go(box):
    box.write("notes/a.md", page())
    with subprocess.Popen([KMD, "watch"], cwd=box.root, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        limit = threading.Timer(30, watch.kill)
        limit.start()
        try:
            assert watch.stdout.readline() == "watch: 0 finding(s)\n"
            box.write("notes/.draft", page("[[gone]]")).replace(box / "notes/a.md")
            assert any("dangling-link" in line for line in watch.stdout)
            box.write("vault.yaml", "kinds: [")
            assert any("mended" in line for line in watch.stdout)
            box.configure("rules: {dangling-link: off}")
            assert any("0 finding" in line for line in watch.stdout)
        finally:
            limit.cancel()
            watch.kill()
