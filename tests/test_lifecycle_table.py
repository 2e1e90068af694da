"""Each state of a page against each surface that shows pages, and one reading of a story's slices."""

import json
import re
from functools import cached_property

import pytest

from tests.project import answer
from tests.support import page

# A state's column in the table, and the fields that put a page in that state.
STATES = {
    "live": ("live", {}),
    "draft": ("draft", {"status": "draft"}),
    "superseded": ("retired", {"status": "superseded", "superseded_by": "successor"}),
    "archived": ("retired", {"status": "archived"}),
    "deprecated": ("retired", {"status": "deprecated"}),
    "rejected": ("retired", {"status": "rejected"}),
    "active-with-successor": ("retired", {"superseded_by": "successor"}),
    "stale": ("stale", {"stale_after": "2020-01-01"}),
    "held": ("held", {}),
}

# yes: there, unmarked. -: left out. marked: there, as retired or stale. a/b: either will do.
# held: there, marked as held, in the words of its last valid version.
TABLE = """
surface              live  draft  retired   stale   held
active_decisions     yes   -      -         -       held
current_plan         yes   -      -         -       held
open_work            yes   yes    -         -       held
blocker              yes   yes    -         -       yes/held
constraints          yes   yes    -         -       held
relevant             yes   yes    -/marked  -       held
hubs                 yes   yes    -         -       held
recent               yes   yes    -         -       held
prime_file           yes   yes    -         -       held
pointer              yes   yes    -         -       held
recall               yes   yes    -         -       -/held
search               yes   yes    marked    marked  held
backlog_stories      yes   -      -         -       yes
backlog_intents      yes   yes    -         -       yes
reflect_beliefs      yes   yes    -         -       held
reflect_questions    yes   yes    -         -       held
reflect_conflicts    yes   yes    -         -       held
reflect_drifted      yes   yes    -         -       held
reflect_expired      -     -      -         yes     -
view_decisions       yes   yes    marked    marked  held
view_stories         yes   yes    marked    marked  held
view_blocker         yes   yes    -         -       yes
view_idle_stories    yes   -      -         -       yes
view_intents         yes   yes    marked    marked  held
"""

ADR = "projects/shop/adr/adr-cents.md"
PLAN = "projects/shop/plan/plan-billing.md"
STORY = "projects/shop/plan/plan-billing/story-invoice.md"
INTENT = "projects/shop/intent/intent-refunds.md"
CONSTRAINT = "projects/shop/notes/rounding.md"
BELIEF = "projects/shop/notes/cards.md"
QUESTION = "projects/shop/notes/currencies.md"
DRIFTED = "projects/shop/notes/ledger.md"
WAITING = "projects/shop/plan/plan-billing/story-receipt.md"

MANAGED = {"scope": "shop", "status": "active"}
READY = MANAGED | {
    "kind": "story",
    "parent": "plan-billing",
    "triage_state": "ready-for-agent",
    "category": "enhancement",
    "blocked_by": "[]",
    "sources": "[]",
    "updated": "2020-01-02",
}
IDEA = MANAGED | {"kind": "intent", "status": "draft", "origin": "user", "sightings": 1}
SLICES = "## Slices\n\n- [ ] one\n- [ ] two\n"
TOPIC = "Store prices as integer cents"
EDITED = "Reworded"

# The pages that are put in the state. The ADR is the newest, so that Recent has room for it.
SUBJECTS = {
    ADR: (TOPIC, MANAGED | {"kind": "adr", "applies_to": "[src/**]", "updated": "2026-01-09"}),
    PLAN: ("Bill monthly", MANAGED | {"kind": "plan"}),
    STORY: ("Send an invoice", READY),
    INTENT: ("Offer refunds", IDEA),
    CONSTRAINT: ("Round half to even", {"memory": "constraint"}),
    BELIEF: ("Most people pay by card", {"memory": "belief", "confidence": 0.9, "contradicts": "overview"}),
    QUESTION: ("Which currencies matter", {"memory": "question", "created": "2020-01-02"}),
    DRIFTED: ("Append to the ledger", {"applies_to": "[gone/**]"}),
}


def write_subjects(project, state, edited=False):
    for path, (title, fields) in SUBJECTS.items():
        body = SLICES if path == STORY else title
        if edited:
            title, body = f"{EDITED} {title}", f"{body}\n\n[[no-such-page]]"
        project.write(f"vault/{path}", page(body, title=title, summary=title, **fields | state))


def mark(text):
    """How a line of text, or a record's flags, present a page."""
    if EDITED in text:
        return "the invalid version"
    if "[held: older version]" in text:
        return "held"
    if re.search("superseded|archived|deprecated|rejected|retired|stale", text):
        return "marked"
    return "yes"


def listed(text, path):
    """How the line that is about a page presents it."""
    line = re.search(rf"^(- |.* is governed by )?(\[[-\d]+\] )?(vault/)?{path}.*", text or "", re.M)
    return mark(line[0]) if line else "-"


def record(records, path):
    return next((each for each in records if path in (each.get("path"), *each.get("paths", ()))), None)


def flagged(found, held=False, retired=False):
    if not found:
        return "-"
    if held:
        return "held"
    return "marked" if retired else "yes"


def present(found):
    return "yes" if found else "-"


class Surfaces:
    """Reads a cell of the table from what a command or a hook says. Each method is a row."""

    def __init__(self, project, kmd):
        self.project = project
        self.run = lambda *arguments: kmd(*arguments, cwd=project.root).out

    @cached_property
    def briefing(self):
        return self.run("prime", "--task", TOPIC)

    @cached_property
    def orientation(self):
        return self.project.hook("session-start", source="startup").stdout

    @cached_property
    def report(self):
        return json.loads(self.run("reflect", "--json"))

    @cached_property
    def view(self):
        self.run("view", "--out", "view.html")
        return json.loads(re.search(r'id="data">(.*?)</script>', self.project.read("view.html"), re.S)[1])

    def section(self, heading):
        return "".join(part for part in self.briefing.split("\n## ") if part.startswith(heading))

    def reflected(self, key, path):
        found = record(self.report[key], path)
        if EDITED in str(found):
            return "the invalid version"
        return flagged(found, held=self.report["held"])

    def viewed(self, key, path, field, value):
        """The view shows a held page as it is on disk, so only its mark is read."""
        found, health = record(self.view[key], path), self.view["health"]
        expired = record([each for each in health["stale"] if not each.get("story")], path)
        retired = found and (found[field] == value or expired) and found.get("state") != "ready"
        return flagged(found, held=record(health["held"], path), retired=retired)

    def active_decisions(self):
        return listed(self.run("prime").partition("## Active Decisions")[2].partition("\n## ")[0], ADR)

    def current_plan(self):
        return listed(self.section("Current Plan"), PLAN)

    def open_work(self):
        return listed(self.section("Open Work"), STORY)

    def blocker(self):
        line = re.search(f"{WAITING}.*", self.section("Open Work"))[0]
        return mark(line) if STORY in line else "-"

    def constraints(self):
        return listed(self.section("Constraints"), CONSTRAINT)

    def relevant(self):
        return listed(self.section("Relevant"), ADR)

    def hubs(self):
        return listed(self.section("Hubs"), ADR)

    def recent(self):
        return listed(self.section("Recent"), ADR)

    def prime_file(self):
        return listed(self.run("prime", "--file", "src/prices.py"), ADR)

    def pointer(self):
        call = {"tool_name": "Read", "tool_input": {"file_path": str(self.project / "src/prices.py")}}
        reply = answer(self.project.hook("pretool", session_id="pointer", **call))
        return listed(reply and "\n".join(reply["context"]), ADR)

    def recall(self):
        return listed(self.project.prompt(TOPIC, session_id="recall"), ADR)

    def search(self):
        hit = record(json.loads(self.run("search", TOPIC, "--json"))["results"], ADR)
        if not hit or EDITED in str(hit):
            return "the invalid version" if hit else "-"
        retired = hit["status"] not in ("active", "draft") or hit["superseded_by"] or hit.get("stale")
        return flagged(hit, held=hit.get("held"), retired=retired)

    def backlog_stories(self):
        return present("stale stor" in self.orientation)

    def backlog_intents(self):
        return present("draft intent" in self.orientation)

    def reflect_beliefs(self):
        return self.reflected("confident_beliefs", BELIEF)

    def reflect_questions(self):
        return self.reflected("old_questions", QUESTION)

    def reflect_conflicts(self):
        return self.reflected("contradictions", BELIEF)

    def reflect_drifted(self):
        return self.reflected("drifted", DRIFTED)

    def reflect_expired(self):
        return self.reflected("expired", CONSTRAINT)

    def view_decisions(self):
        return self.viewed("decisions", ADR, "standing", "retired")

    def view_stories(self):
        return self.viewed("stories", STORY, "state", "closed")

    def view_blocker(self):
        waiting = record(self.view["stories"], WAITING)
        return present(waiting["blocked_by"] or waiting["state"] != "ready")

    def view_idle_stories(self):
        return present(record([each for each in self.view["health"]["stale"] if each.get("story")], STORY))

    def view_intents(self):
        return self.viewed("intents", INTENT, "closed", True)


@pytest.fixture
def surfaces(project, kmd):
    project.configure("recall: {budget: 2048}\n")
    config = project.read("vault/vault.yaml")
    project.write("vault/vault.yaml", config.replace("archived]", "archived, deprecated, rejected]"))
    return Surfaces(project, kmd)


@pytest.mark.parametrize("state", STATES)
def test_each_surface_treats_a_state_as_the_table_says(project, surfaces, state):
    column, fields = STATES[state]
    write_subjects(project, fields)
    replaced = list(SUBJECTS) if "superseded_by" in fields else []
    project.write("vault/projects/shop/notes/successor.md", page(supersedes=json.dumps(replaced)))
    project.write("vault/projects/shop/notes/overview.md", page("[[adr-cents]]", title="Overview"))
    # Its ticked slice keeps this story out of the backlog.
    waiting = page(SLICES + "- [x] three", **READY | {"blocked_by": "[story-invoice]"})
    project.write(f"vault/{WAITING}", waiting)
    project.commit("Start", 3, "src/prices.py", "gone/ledger.py")
    project.git("rm", "-r", "gone")
    project.commit("Drop the ledger", 4)
    surfaces.run("sync")
    if state == "held":
        write_subjects(project, fields, edited=True)

    header, *rows = (line.split() for line in TABLE.strip().splitlines())
    cells = {row[0]: (getattr(surfaces, row[0])(), row[header.index(column)]) for row in rows}

    wrong = [f"{row}: {got}, not {due}" for row, (got, due) in cells.items() if got not in due.split("/")]
    assert not wrong, "; ".join(wrong)


# A story's body, how many slices it has, and those that are not ticked.
BODIES = {
    "none-ticked": ("## Slices\n\n- [ ] one\n- [ ] two", 2, ["one", "two"]),
    "dash": ("## Slices\n\n- [x] one\n- [ ] two", 2, ["two"]),
    "star": ("## Slices\n\n* [x] one\n* [ ] two", 2, ["two"]),
    "plus-and-capital": ("## Slices\n\n+ [X] one\n+ [ ] two", 2, ["two"]),
    "tick-before-the-section": ("## Scenarios\n\n- [x] other\n\n## Slices\n\n- [ ] one", 1, ["one"]),
    "tick-after-the-section": ("## Slices\n\n- [ ] one\n\n## References\n\n- [x] other", 1, ["one"]),
    "box-after-the-section": ("## Slices\n\n- [ ] one\n\n## References\n\n- [ ] other", 1, ["one"]),
    "tick-in-code": ("## Slices\n\n- [ ] one\n\n```\n- [x] other\n```", 1, ["one"]),
    "box-in-code": ("## Slices\n\n~~~\n- [ ] other\n~~~\n\n- [ ] one", 1, ["one"]),
    "heading-in-code": ("## Slices\n\n- [ ] one\n\n```\n## Other\n```\n\n- [x] two", 2, ["one"]),
}


@pytest.mark.parametrize(("body", "slices", "unticked"), BODIES.values(), ids=BODIES)
def test_slices_read_the_same_everywhere(project, surfaces, body, slices, unticked):
    project.write(f"vault/{PLAN}", page(summary="Bill monthly", kind="plan", **MANAGED))
    project.write(f"vault/{STORY}", page(body, **READY))
    surfaces.run("sync")
    viewed = record(surfaces.view["stories"], STORY)
    idle = present(len(unticked) == slices)

    assert {
        "prime": re.findall(r"(\d+) of (\d+) slices? left; next: (\w+)", surfaces.section("Open Work")),
        "view": (viewed["slices"], viewed["slices"] - viewed["ticked"], viewed["next"]["name"]),
        "idle in the view": surfaces.view_idle_stories(),
        "idle at session start": surfaces.backlog_stories(),
    } == {
        "prime": [(str(len(unticked)), str(slices), unticked[0])],
        "view": (slices, len(unticked), unticked[0]),
        "idle in the view": idle,
        "idle at session start": idle,
    }


def test_a_story_with_every_slice_ticked_is_offered_nowhere(project, surfaces):
    project.write(f"vault/{PLAN}", page(summary="Bill monthly", kind="plan", **MANAGED))
    project.write(f"vault/{STORY}", page("## Slices\n\n- [x] one", **READY))
    assert surfaces.section("Open Work") == ""
    assert record(surfaces.view["stories"], STORY)["state"] == "finished"
