import random
from collections import Counter

import pytest

from benchmarks.make_vault import Words
from kmd.reports.reflect.collect import reflect
from kmd.reports.reflect.render import reflection
from kmd.reports.reflect.terms import tag_variants
from kmd.search import duplicates
from tests.project import ADR, hint
from tests.support import page


def report(project):
    return project.ask(lambda snapshot: reflect(snapshot, None, lambda trigger: False, snapshot.config.root))


def note(project, name, body="", **fields):
    project.write(f"vault/notes/{name}.md", page(body, **{"title": name} | fields))


def listed(items):
    return [item["path"].removeprefix("notes/").removesuffix(".md") for item in items]


def test_an_empty_vault(project):
    assert reflection(report(project)) == "Nothing needs upkeep."


def test_memories_that_need_a_look(project):
    note(project, "expired", memory="fact", stale_after="2026-01-03")
    note(project, "archived", memory="fact", stale_after="2026-01-03", status="archived")
    note(project, "sure", memory="belief", confidence=0.9, contradicts="[unsure, archived]")
    note(project, "unsure", memory="belief", confidence=0.4, contradicts="sure", same_as="old")
    note(project, "old", memory="question")
    note(project, "answered", memory="question", status="archived")
    note(project, "lonely", "[[lonely]] [[wanted]]")
    note(project, "wanted")
    found = report(project)
    keys = ("expired", "confident_beliefs", "old_questions", "orphans")
    assert [listed(found[key]) for key in keys] == [["expired"], ["sure"], ["old"], ["lonely"]]
    pair = ["notes/sure.md", "notes/unsure.md"]
    assert found["contradictions"] == [{"paths": pair, "files": pair}]
    assert [group["paths"] for group in found["duplicates"]] == [["notes/old.md", "notes/unsure.md"]]
    assert reflection(found).count("\n## ") == 5


def test_pages_that_are_found_by_their_place_need_no_link(project):
    project.configure('library: ["../*.md", "../docs/**"]\n')
    project.write("README.md", "# Shop\n")
    project.write("docs/adr/0001-poll.md", "# Poll\n\nStatus: accepted\n")
    project.write("AGENTS.md", "# Working here\n")
    project.write("lonely.md", "# Lonely\n")
    assert [each["path"] for each in report(project)["orphans"]] == ["../lonely.md"]


def test_drift_and_triggers_through_the_command(project):
    project.triggers(hint("used", keywords=["release"]), hint("idle", keywords=["never"]))
    project.prompt("a release")
    project.decide("src/a.py")
    project.commit("Start", 2, "src/a.py")
    project.git("mv", "src/a.py", "src/b.py")
    project.commit("Move it", 3)
    commit = project.git("rev-parse", "--short", "HEAD").strip()
    (drifted,) = project.json("reflect", "--json")["drifted"]
    (evidence,) = drifted["evidence"]
    assert "src/a.py" in project.read(f"vault/{ADR}").splitlines()[evidence["line"] - 1]
    assert [evidence[key] for key in ("reference", "commit", "moved_to")] == ["src/a.py", commit, "src/b.py"]
    text = project.kmd("reflect").stdout
    assert f"/{ADR}: line {evidence['line']} names `src/a.py`, which {commit} moved to `src/b.py`" in text
    assert "- idle (shop)" in text
    assert "used" not in text


def test_duplicates(project):
    words = Words(1)
    long = words(400).split()
    note(project, "long", " ".join(long))
    note(project, "long-edited", " ".join([*long[:200], "and", "so", "on", *long[210:]]))
    note(project, "half", " ".join(long[:150]) + words(250))
    note(project, "port", "The staging database listens on port 5433.", memory="fact")
    note(project, "port-again", "the staging database  listens on port 5433", memory="fact")
    note(project, "backup", "Backups run nightly at two, from the replica.")
    note(project, "backup-again", "Nightly backups are run from the replica.")
    assert [(group["paths"][1], group["exact"]) for group in report(project)["duplicates"]] == [
        ("notes/backup.md", False),
        ("notes/long.md", False),
        ("notes/port.md", True),
    ]


def test_a_reference_has_no_duplicates_but_its_copies(project):
    project.configure('library: ["../docs/**"]\n')
    flags, guide = Words(4)(200), Words(5)(200)
    for name in ("tool push", "tool pull"):
        project.write(f"docs/{name}.md", f"# {name}\n\n{flags}\n")
    for name in ("setup", "old setup"):
        project.write(f"docs/{name}.md", f"# {name}\n\n{guide}\n")
    (group,) = report(project)["duplicates"]
    assert group["paths"] == ["../docs/old setup.md", "../docs/setup.md"]


def test_pages_that_share_only_a_template_are_no_duplicates(project):
    words = Words(3)
    template = words(300)
    for number in range(20):
        note(project, number, f"{words(30)}\n{template}")
    assert report(project)["duplicates"] == []


@pytest.mark.parametrize("kept", [0, 30, 64])
def test_comparisons_grow_with_the_pages_and_not_their_pairs(monkeypatch, kept):
    """`kept` features are the same on every page, as a template's are."""
    compared, similarity, chance = [], duplicates.similarity, random.Random(1)
    monkeypatch.setattr(duplicates, "similarity", lambda *pair: compared.append(1) or similarity(*pair))
    sketches = [frozenset([*range(-kept, 0), *chance.sample(range(3000), 64 - kept)]) for _ in range(300)]
    duplicates.near_duplicates(list(map(str, range(600))), sketches * 2)
    assert 300 <= len(compared) <= 48 * 600


def test_tag_variants(project):
    tags = (
        "caching Cache release releases relase ci-cd ci_cd cicd authentication batch patch v1 v2 test tests"
    )
    found = tag_variants(project.config, Counter([*tags.split(), "release", "ci-cd", "tests"]))
    assert {each["tag"]: each["aliases"] for each in found} == {
        "cache": ["Cache", "caching"],
        "ci-cd": ["ci_cd", "cicd"],
        "release": ["relase", "releases"],
        "tests": ["test"],
    }


def test_phrases_that_the_glossary_lacks(project):
    words = Words(2)
    for number in range(4):
        body = f"## Next steps\n{words(40)}. A slack tide, the arrival windows. `code span` {words(40)}"
        project.write(f"vault/projects/shop/notes/{number}.md", page(body))
    glossary = page("**Arrival window**: when.", kind="glossary", scope="shop", status="active", summary="x")
    project.write("vault/projects/shop/glossary.md", glossary)
    assert report(project)["missing_phrases"] == [{"scope": "shop", "phrase": "slack tide", "pages": 4}]


def test_an_idle_triggers_cause_is_its_own(project):
    project.configure("""\
triggers_extra:
  _all:
    - {id: fine, on: prompt, enforce: inject, text: A., keywords: [a]}
    - id: dead
      on: prompt
      enforce: inject
      text: B.
      keywords: [b]
      tool: Bash
  blog:
    - {id: same, on: prompt, enforce: block, reason: C., keywords: [c]}
  shop:
    - {id: same, on: prompt, enforce: inject, text: D., keywords: [d]}
""")
    fine, dead, blog, shop = (each["cause"] for each in report(project)["idle_triggers"])
    assert (fine, shop) == (None, None)
    assert "`tool` means nothing" in dead
    assert "never blocked" in blog
