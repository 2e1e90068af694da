"""`new adr` and `supersede` in a team's own form."""

import json
import time

import pytest

TODAY = time.strftime("%Y-%m-%d", time.gmtime())
NYGARD = "# {n}. {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Context\n\n## Decision\n\n{text}\n"
MADR = (
    "---\nstatus: {status}\ndate: {date}\ndeciders:{who}\n---\n\n# {title}\n\n## Decision Outcome\n\n{text}\n"
)
LOG4BRAINS = "# {title}\n\n- Status: {status}\n- Date: {date}\n\n## Decision\n\n{text}\n"
BOLD = "# {title}\n\n**Status: {status}**\n\n## Decision\n\n{text}\n"
TYPED = "# ADR-00{n}: {title}\n\n**Status:** {status}\n\n## Decision\n\n{text}\n"


def filled(form, status, n=1, title="Poll", date="2025-03-04", who=" Ana", text="We poll."):
    return form.format(n=n, title=title, date=date, status=status, who=who, text=text)


@pytest.fixture
def run(project, kmd):
    project.configure("library: [../docs]\n")
    return lambda *arguments, **options: kmd(*arguments, cwd=project.root, **options)


@pytest.mark.parametrize(
    ("form", "status", "old", "new"),
    [
        (NYGARD, "Accepted", "0001-poll.md", "0002-push-it.md"),
        (MADR, "accepted", "0001-poll.mdx", "0002-push-it.mdx"),
        (LOG4BRAINS, "accepted", "20250304-poll.md", f"{TODAY.replace('-', '')}-push-it.md"),
        (LOG4BRAINS, "accepted", "2025-03-04-poll.md", f"{TODAY}-push-it.md"),
        (LOG4BRAINS, "accepted", "poll.md", "push-it.md"),
        (BOLD, "Accepted", "1.md", "2.md"),
        (BOLD, "Accepted", "ACME-ADR-Web-0001-poll.md", "ACME-ADR-Web-0002-push-it.md"),
        (TYPED, "Accepted", "ADR-001_poll.md", "ADR-002_push_it.md"),
    ],
)
def test_new_continues_the_folder_the_numbering_and_the_form(project, run, form, status, old, new):
    project.write(f"docs/adr/{old}", filled(form, status))
    assert run("new", "adr", "Push it", "--summary", "We push.").out == f"docs/adr/{new}\n"
    proposed = "Proposed" if status.istitle() else "proposed"
    assert project.read(f"docs/adr/{new}") == filled(form, proposed, 2, "Push it", TODAY, "", "We push.")
    assert "already exists" in run("new", "adr", "Push it", status=1).err


def test_new_takes_a_body_and_another_folder(project, run):
    project.write("docs/adr/0001-poll.md", filled(LOG4BRAINS, "accepted"))
    project.write("docs/adr/0007-diagram.md", "---\nkind: doc\n---\n")
    run("new", "adr", "Push", "--body", "# Push\n\n## Why\n\nSpeed.")
    assert (
        project.read("docs/adr/0008-push.md")
        == f"# Push\n\n- Status: proposed\n- Date: {TODAY}\n\n## Why\n\nSpeed.\n"
    )
    assert run("new", "adr", "Own", "--in", "projects/shop/adr").out == "vault/projects/shop/adr/adr-own.md\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("form", "status", "superseded", "below", "added"),
    [
        (NYGARD, "Accepted", "Superseded by [2. Push](0002-push.md)", "Accepted\n", "\nSupersedes [1. Poll]"),
        (MADR, "accepted", '"superseded by [Push](0002-push.md)"', "# Push\n", "\nSupersedes [Poll]"),
        (LOG4BRAINS, "accepted", "superseded by [Push](0002-push.md)", "accepted\n", "- Supersedes [Poll]"),
    ],
)
def test_supersede_writes_in_the_form(project, run, form, status, superseded, below, added, end):
    newer = filled(form, status, 2, "Push")
    project.write("docs/adr/0001-poll.md", filled(form, status).replace("\n", end))
    project.write("docs/adr/0002-push.md", newer.replace("\n", end))
    for _ in range(2):
        run("supersede", "0001-poll", "0002-push")
        assert project.read("docs/adr/0001-poll.md") == filled(form, superseded).replace("\n", end)
        expected = newer.replace(below, f"{below}{added}(0001-poll.md)\n")
        assert project.read("docs/adr/0002-push.md") == expected.replace("\n", end)
    assert "successors" in run("supersede", "0002-push", "0001-poll", status=1).err


@pytest.mark.parametrize(
    "text",
    [
        "# Poll\n\n**Status: Accepted**\n",
        "# Poll\n\n- *Status:* **Accepted** (after the review of March)\n",
        "# Poll\n\n| Status | Date |\n|---|---|\n| Accepted | 2025-01-01 |\n",
        "Poll\n====\nWe poll.",
        "---\nstatus: accepted\ndeciders: @ana\n---\n# Poll\n",
        '+++\nstatus = "accepted"\n+++\n# Poll\n',
    ],
)
def test_a_page_of_the_vault_supersedes_a_record_of_any_form(project, run, text):
    project.write("docs/adr/0001-poll.md", text)
    project.decide("src/")
    run("supersede", "0001-poll", "adr-cache")
    hits = json.loads(run("search", "poll", "--status", "superseded", "--json").out)["results"]
    assert [hit["superseded_by"] for hit in hits] == ["projects/shop/adr/adr-cache.md"]
    assert "uperseded by [Cache for an hour](../../vault/projects/" in project.read("docs/adr/0001-poll.md")
