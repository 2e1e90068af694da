"""Decision records in a team's own form."""

import json

import pytest

from kmd.vault.parse import parse_page

FOLDER = "docs/adr"


def record(text, name="0002-queue.md"):
    return parse_page(f"../{FOLDER}/{name}", text.encode(), in_library=True)


def nygard(status, title="1. Poll"):
    return f"# {title}\n\nDate: 2025-03-04\n\n## Status\n\n{status}\n\n## Decision\n\nWe will poll.\n"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (nygard("Accepted"), "active"),
        (nygard("Pending"), "draft"),
        (nygard("Review"), "draft"),
        ("# Q\n\n**Date:** 2025-01-01 | **Status:** Rejected | **By:** Ana\n", "rejected"),
        ("# Q\n\nDate: 2025-01-01 · Status: Accepted\n", "active"),
        ("# Q\n\n**Status**\n\nAccepted\n", "active"),
        ("# Q\n\n**Status:**\nDeprecated\n", "deprecated"),
        ("# Q\n\nStatus:\n\n## Accepted risks\n", "unknown"),
        ('# Q\n\n## Decision Outcome\n\nChosen option: "Poll".\n', "unknown"),
        (nygard("Accepted\n\nAmended by [3. Push](0003-push.md)"), "active"),
        (nygard("Accepted\n\nSuperceded by [3. Push](0003-push.md)"), "superseded"),
        (nygard("~~Accepted~~ Deprecated"), "deprecated"),
        (nygard("- 2024-01-02: proposed\n- 2024-02-03: accepted"), "active"),
        (nygard("Accepted. Rejected options are listed below."), "active"),
        (nygard("Accepted, and will be superseded by ADR-9"), "active"),
        (nygard("Accepted (superseded by ADR-9)"), "superseded"),
        (nygard("Accepted; partially superseded by ADR-9"), "active"),
        (nygard("Not accepted"), "rejected"),
        (nygard("Not implemented"), "unknown"),
        (nygard("Angenommen"), "unknown"),
        (nygard("Proposed | Accepted | Deprecated"), "unknown"),
        (nygard("`accepted`"), "active"),
        (nygard("<!-- Accepted -->"), "unknown"),
        ("# Q\n\n- *Status:* **Deprecated** (see [the next](0003-push.md))\n", "deprecated"),
        ("# Q\n\n**Status**: ✅ Implemented\n", "active"),
        ("# Q\r\n\r\n* Status: rejected\r\n", "rejected"),
        ("# Q\n\n## Status: On hold\n", "draft"),
        ("# Q\n\n| Date | Status |\n|---|---|\n| 2025-01-01 | Approved |\n", "active"),
        ("# Q\n\n| Status | Proposed |\n|---|---|\n| Date | 2025-01-01 |\n", "draft"),
        ("---\nstatus: {proposed}\n---\n# Q\n", "draft"),
        ("---\nStatus: Accepted\n---\n# Q\n", "active"),
        ("---\nstatus: superseded by [ADR-0030](0030-x.md)\n---\n# Q\n", "superseded"),
        ("---\nstatus: accepted\ndeciders: @ana, @bo\n---\n# Q\n", "active"),
        ("---\nstatus: accepted\nsuperseded_by: N/A\n---\n# Q\n", "active"),
        ("---\nstatus: accepted\nsuperseded-by: 7\n---\n# Q\n", "superseded"),
        ("---\nstatus: accepted\n---\n# Q\n\n> **Superseded by [ADR-7](0007-x.md).**\n", "superseded"),
        ("status: proposed\ndate: 2025-01-01\n---\n\n# Q\n", "draft"),
        ('+++\nstatus = "accepted"\n+++\n# Q\n', "active"),
        ("# Q\n\n```\nStatus: accepted\n```\n\n## Options\n\nStatus: accepted\n", "unknown"),
        (nygard("Accepted") + "\n## Options\n\n- Superseded by [a queue](queue.md)\n", "active"),
    ],
)
def test_status(text, status):
    assert record(text).status == status


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("README.md", "doc"),
        ("adr-template.md", "doc"),
        ("0000-template.md", "doc"),
        ("ACME-ADR-0000-template.md", "doc"),
        ("NNNN-template.md", "doc"),
        ("adr-short-template.md", "doc"),
        ("0007-html-template.md", "adr"),
        ("adr-007-html-template.md", "adr"),
    ],
)
def test_only_records_are_records(name, kind):
    assert record("# Q\n", name).kind == kind


def test_the_decision_is_the_summary():
    options = "# Q\n\n## Decision Drivers\n\nCost.\n\n## Decision Outcome\n\n"
    page = record(f"{options}Chosen: **[a queue](q.md)**, because\n\n* it is\n  cheap\n\n### Pros\n\nMany.\n")
    assert page.summary == "a queue, because it is cheap"
    assert record(f"{options}Option 2.\n\n## Options\n### Option 2: Queue\n").summary == "Option 2 (Queue)."
    assert record(f"{options}![Plan](plan.png)\n\n### Queues\n\nOne each.\n").summary == "One each."
    page = record(nygard("Partly superseded"))
    assert (page.summary, page.updated) == ("(Partly superseded.) We will poll.", "2025-03-04")


@pytest.mark.parametrize(
    ("options", "decision", "summary"),
    [
        ("1. Poll\n2. **Queue**. It is new.", "Chosen option: **Option 2**.", "Option 2 (Queue)."),
        ("1. Poll\n2. Queue", "Option 2: it is cheap.", "Option 2 (Queue): it is cheap."),
        ("- **Option 1** Poll\n  - **Option 1.1** Poll daily", "Option 1.1.", "Option 1.1 (Poll daily)."),
        ("- **Option 1** Poll\n  - **Option 1.1** Poll daily", "Option 1.", "Option 1 (Poll)."),
        ("A. Poll\nB. Use a queue", "Option B - use a queue.", "Option B - use a queue."),
        ("1. Poll\n\nTo store:\n\n1. Files", "Option 1 twice.", "Option 1 twice."),
        ("### Rejected options\n\n1. Poll", "Option 1.", "Option 1."),
        ("", "Chosen option: **2. Queue**.", "Queue."),
        ("", "- Store: files\n- Order: none\n\nFor now", "Store: files; Order: none; For now"),
    ],
)
def test_a_summary_says_what_was_chosen(options, decision, summary):
    assert record(f"# Q\n\n## Options\n\n{options}\n\n## Decision\n\n{decision}\n").summary == summary


@pytest.fixture
def team(project, kmd):
    project.configure(f"library: ['../{FOLDER}']\n")
    project.write(f"{FOLDER}/0001-poll.md", nygard("Accepted"))

    def run(*arguments, **options):
        return kmd(*arguments, cwd=project.root, **options).out

    project.run = run
    return project


def in_force(team):
    return sorted(adr["slug"] for adr in json.loads(team.run("prime", "--json"))["active_adrs"])


@pytest.mark.parametrize(
    ("status", "is_retired"),
    [
        ("Accepted\n\nSupersedes [1. Poll](0001-poll.md)", True),
        ("Accepted (supersedes ADR-0001)", True),
        ("Accepted\n\n## Context\n\nThis ADR supersedes ADR 1 and ADR 9.", True),
        ("Accepted\n\n## Links\n\n- Supersedes [[0001-poll]]", True),
        ("Accepted\n\nSupersedes ADR-1 in part", False),
        ("Accepted\n\n## Context\n\nThis replaces 1 server.", False),
        ("Proposed\n\nSupersedes ADR-1", False),
    ],
)
def test_the_newer_record_retires_the_older(team, status, is_retired):
    assert in_force(team) == ["0001-poll"]
    newer = team.write(f"{FOLDER}/0002-push.md", nygard(status, "2. Push"))
    assert ("0001-poll" not in in_force(team)) == is_retired
    hits = {hit["path"]: hit for hit in json.loads(team.run("search", "poll", "--json"))["results"]}
    old = hits[f"../{FOLDER}/0001-poll.md"]
    expected = ("superseded", f"../{FOLDER}/0002-push.md") if is_retired else ("active", None)
    assert (old["status"], old["superseded_by"]) == expected
    newer.unlink()
    assert in_force(team) == ["0001-poll"]


def test_a_successor_is_found_by_its_number_unless_two_have_it(team):
    team.write(f"{FOLDER}/0001-poll.md", nygard("Superseded by ADR-0002"))
    team.write(f"{FOLDER}/0002-push.md", nygard("Accepted"))

    def successors():
        return team.ask(
            lambda it: it.referenced(it.published_page(f"../{FOLDER}/0001-poll.md"), "superseded_by")
        )

    assert successors() == [f"../{FOLDER}/0002-push.md"]
    team.write(f"{FOLDER}/0002-twin.md", nygard("Accepted"))
    assert successors() == []
    assert in_force(team) == ["0002-push", "0002-twin"]


def test_a_page_of_the_vault_can_supersede_a_record(team):
    team.decide("src/", supersedes="0001-poll")
    assert in_force(team) == ["adr-cache"]


def test_prime_counts_the_records_that_give_no_status(team):
    team.write(f"{FOLDER}/0002-push.md", "# Push\n")
    assert in_force(team) == ["0001-poll"]
    assert "Records whose status is unknown: 1." in team.run("prime")
    hits = json.loads(team.run("search", "push", "--kind", "adr", "--status", "unknown", "--json"))["results"]
    assert [hit["title"] for hit in hits] == ["Push"]
