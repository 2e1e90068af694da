import pytest

from tests.support import page

PORT = "The staging database listens on port 5433."
TIDES = "Tide tables are imported every January."


def note(project, name, text, **fields):
    project.write(
        f"vault/{name}.md", page(text, **{"title": text, "summary": text, "memory": "fact"} | fields)
    )


@pytest.fixture
def recalling(project):
    project.configure("recall: {budget: 2048}\n")
    note(project, "notes/port", PORT)
    return project


@pytest.mark.parametrize(
    "prompt",
    [
        "Which port does the staging database use?",
        "Please dump the database on staging",
        "I spent the morning on invoices and got nowhere. Write a migration that adds a currency column, "
        "apply it to the staging database, then tidy the changelog and open a pull request for Monday.",
        "x " * 20_000 + "so what is the staging database's port?",
    ],
    ids=range(4),
)
def test_a_lone_memory_is_recalled(recalling, prompt):
    assert recalling.prompt(prompt).splitlines()[1:] == [f"- vault/notes/port.md: (fact) {PORT}"]


@pytest.mark.parametrize(
    "prompt", ["", "yes", "port", "run the tests", "Port this module to Rust", 'a" OR * NEAR(', "\ud800 x y"]
)
def test_silence(recalling, prompt):
    output = recalling.hook("prompt", prompt=prompt)
    assert (output.stdout, output.stderr) == (None, ())


def test_it_speaks_again_only_on_a_new_topic_or_in_a_new_context(recalling):
    note(recalling, "notes/tides", TIDES)
    assert "port.md" in recalling.prompt("staging database port?")
    assert recalling.prompt("And who owns the staging database?") is None
    assert "tides.md" in recalling.prompt("When are the tide tables imported?")
    recalling.hook("session-start", source="compact")
    assert "port.md" in recalling.prompt("staging database port?")
    assert "port.md" in recalling.prompt("staging database port?", session_id="s2")


@pytest.mark.parametrize("fields", [{"stale_after": "2026-01-03"}, {"status": "archived"}, {"tags": "[]"}])
def test_only_live_and_current_pages(recalling, fields):
    assert recalling.prompt("staging database port?", session_id="earlier")
    note(recalling, "notes/port", PORT, **fields)
    assert recalling.prompt("staging database port?") is None


def test_other_scopes_are_left_out(recalling):
    note(recalling, "projects/blog/notes/tides", TIDES)
    assert recalling.prompt("When are the tide tables imported?") is None


@pytest.mark.parametrize(("budget", "pointers"), [(20, 0), (130, 1), (220, 2), (5000, 5)])
def test_the_budget_is_in_bytes(recalling, budget, pointers):
    recalling.configure(f"recall: {{budget: {budget}}}\n")
    for number in range(8):
        note(recalling, f"notes/{number}", f"Tide tables for Ålesund № {number} come in January.")
    said = recalling.prompt("the tide tables for Alesund") or ""
    assert len(said.encode()) < budget
    assert said.count("\n") == pointers


def test_it_is_off_by_default(recalling):
    recalling.configure()
    assert recalling.prompt("staging database port?") is None


def test_state_holds_no_prompt_text(recalling):
    assert recalling.prompt("staging database port? hunter2", prompt_id="1")
    for file in (recalling / ".kmd").rglob("*"):
        assert "hunter2" not in file.name
        assert file.is_dir() or b"hunter2" not in file.read_bytes()


@pytest.mark.parametrize(
    ("prompt", "speaks"),
    [
        ("use a set instead of a list", False),
        ("check the return value", False),
        ("add a default value", False),
        ("deploy the operator to the cluster", True),
    ],
)
def test_everyday_words_are_no_reason_to_speak(recalling, prompt, speaks):
    body = "Deploy the operator to a cluster. Set the return value instead of a list."
    recalling.write("vault/notes/guide.md", page(body, title="Operator default values"))
    assert bool(recalling.prompt(prompt)) == speaks


def test_a_page_that_was_only_recalled_is_not_listed_after_compaction(recalling):
    assert recalling.prompt("staging database port?")
    assert "port.md" not in recalling.hook("session-start", source="compact").stdout


def test_a_memory_of_everyday_things_is_recalled(recalling):
    note(recalling, "notes/main", "The main branch takes only squashed work.")
    assert "main.md" in recalling.prompt("merge this into the main branch")


@pytest.mark.parametrize(("title", "speaks"), [("Listeners", False), ("Sticky sessions", True)])
def test_two_words_among_many_pages_count_only_if_the_title_has_one(recalling, title, speaks):
    body = "A sticky header, and a sticky header. " * 9
    recalling.write("vault/notes/balancer.md", page(body, title=title))
    for number in range(101):
        recalling.write(f"vault/notes/other-{number}.md", page("Boats moor here. " * 30))
    assert bool(recalling.prompt("make the header sticky")) == speaks


@pytest.mark.parametrize(("form", "speaks"), [("{}", True), ("<!-- {} -->", False), ("%% {} %%", False)])
def test_a_comment_is_no_reason_to_speak(recalling, form, speaks):
    guidance = form.format("Say which harbour dredging permit covers the estuary.")
    recalling.write("vault/notes/works.md", page(f"{guidance}\n\nNothing yet.", title="Works"))
    assert bool(recalling.prompt("Which dredging permit covers the harbour estuary?")) is speaks


def test_a_page_bears_on_a_task_that_it_could_not_answer(recalling):
    text = "Tide tables are imported from the harbour office every January."
    recalling.write("vault/notes/works.md", page(text, title="Works"))
    assert "works.md" in recalling.prompt(
        "The tide tables imported from the harbour office should be parquet"
    )
