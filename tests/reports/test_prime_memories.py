import re

from kmd.reports.prime.collect import prime
from kmd.reports.prime.render import briefing
from tests.project import ADR
from tests.server.support import talk
from tests.support import adr, page


def brief(project, task="", budget=2000):
    return project.ask(
        lambda snapshot: briefing(
            prime(snapshot, "shop", task, None, snapshot.config.root),
            snapshot.config,
            snapshot.config.root,
            budget,
        )
    )


def test_constraints_and_questions_outlast_a_long_primer_and_many_decisions(project):
    project.write("vault/projects/shop/primer.md", "A long line of the primer.\n" * 2000)
    for number in range(60):
        project.write(f"vault/projects/shop/adr/adr-{number}.md", adr(summary="Decided at length. " * 9))
    for number in range(8):
        project.write(
            f"vault/projects/shop/notes/c{number}.md", page(memory="constraint", title=f"Never {number}")
        )
        project.write(f"vault/notes/q{number}.md", page(memory="question", title=f"Why {number}?"))
    project.write("vault/notes/answered.md", page(memory="question", status="archived"))
    project.write("vault/projects/blog/notes/theirs.md", page(memory="constraint"))
    project.write("vault/notes/hunch.md", page(memory="belief", confidence=0.7, summary="It is DNS."))
    text = brief(project)
    assert (text.count(": Never "), text.count(": Why ")) == (8, 8)
    assert "- notes/hunch.md: (confidence 0.7) It is DNS." in text
    assert "answered" not in text
    assert "theirs" not in text
    assert len(text.encode()) <= 8000
    assert all(part in brief(project, budget=1) for part in (": Never ", ": Why "))


def test_a_stale_page_is_nowhere(project):
    stale = {"stale_after": "2026-01-03", "title": "Bygone cache"}
    project.write("vault/projects/shop/adr/adr-bygone.md", adr("[[adr-cache]]", **stale))
    project.write("vault/projects/shop/notes/bygone.md", page(memory="constraint", **stale))
    project.write("vault/projects/blog/notes/bygone-too.md", page("[[adr-cache]]", **stale))
    project.write(f"vault/{ADR}", adr("cache [[adr-bygone]]", stale_after="2999-01-01"))
    text = brief(project, "the cache")
    assert ADR in text
    assert "bygone" not in text.lower()


def test_drift_is_marked_or_said_to_be_unknown(project):
    project.decide("src/a.py")
    project.commit("Start", 2, "src/a.py")
    assert "Drift" not in brief(project)
    project.commit("Change", 3, "src/a.py")
    assert f"- {ADR} [drifted]: Entries expire hourly." in brief(project)
    assert re.search(rf"## Drifted\n- {ADR}: line \d+ names `src/a.py`, which \w+ changed", brief(project))
    (project / ".git").rename(project / ".not-git")
    assert "Drift is unknown" in brief(project)
    assert "[drifted]" not in brief(project)


def test_for_a_file(project, sandbox):
    project.decide("src/**")
    project.commit("Start", 2, "src/a.py")
    line = f"vault/{ADR}: Cache for an hour — Entries expire hourly."
    assert project.kmd("prime", "--file", "new.py", cwd="src").stdout.endswith(f"/project/{line}\n")
    assert project.kmd("prime", "--file", "README.md").stdout == "No page governs README.md.\n"
    sandbox.write("elsewhere/x", "")
    found = sandbox.json("prime", "shop", project / "vault", "--file=src/a.py", "--json", cwd="elsewhere")
    assert [(each["path"], each["drifted"]) for each in found["pages"]] == [(ADR, False)]
    result = talk(project, lambda client: client.call_tool("prime", {"file": "src/a.py"}))
    assert result.content[0].text.splitlines()[-1] == f"- {line}"
