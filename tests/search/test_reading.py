import pytest

from tests.search.support import ask, found, notes
from tests.support import adr, page

FILLER = "Nothing of note happened in the meeting, and everyone went home early.\n\n" * 12
RECORD = """## Context

We need a queue for the option of sending invoices later.

## Considered Options

### Option 1: RabbitMQ

This option is a queue that invoices could go through. It was chosen by the other team.

## Decision Outcome

Postgres holds the queue, since we run it already.

### Consequences

Invoices wait up to a minute.
"""


def top(vault, query):
    return ask(vault, query)["results"][0]


def test_a_wrapped_sentence_is_shown_whole(vault):
    first = "After the last attempt has failed, and an hour has passed, a webhook"
    notes(vault, a=f"{FILLER}{first}\ngoes to the [dead letter table](https://example.com/x).")
    hit = top(vault, "Where does a failed webhook go?")
    assert (hit["line"], hit["excerpt"]) == (30, f"{first} goes to the dead letter table.")


def test_the_text_under_a_matching_heading_is_shown(vault):
    notes(
        vault,
        a=page(f"# Berths\n\n{FILLER}## Night rates\n\nHalf price.\n\n## Fuel\n\nDiesel.", title="Berths"),
    )
    hit = top(vault, "night rates")
    assert (hit["heading"], hit["excerpt"]) == ("Night rates", "Half price.")


@pytest.mark.parametrize(
    ("fields", "shown"), [({}, "Boats moor here."), ({"summary": "Moorings"}, "Moorings")]
)
def test_a_match_in_the_title_shows_more_than_the_title(vault, fields, shown):
    notes(vault, a=page("Boats moor here.", title="Berths", **fields))
    assert top(vault, "berths")["excerpt"] == shown


def test_what_a_colon_announces_is_shown(vault):
    notes(vault, a=f"{FILLER}To reset the gate, run:\n\n```sh\nharbour gate --zero\n```\n")
    assert "harbour gate --zero" in top(vault, "How do I reset the gate?")["excerpt"]


def test_prose_is_shown_before_a_diagram(vault):
    notes(vault, a="```mermaid\nGate --> Berth\n```\n\n## Entry\n\nThe gate leads to each berth.")
    assert top(vault, "gate berth")["excerpt"] == "The gate leads to each berth."


def test_a_short_introduction_runs_on_into_its_subsection(vault):
    notes(vault, a="## Gates\n\nA gate can be reset.\n\n### Steps\n\nTurn the key.\n\n## Fuel\n\nDiesel.")
    assert top(vault, "reset gate")["excerpt"] == "A gate can be reset. … Turn the key."


def test_later_hits_are_shorter_and_still_hold_the_match(vault):
    sentence = f"{'very ' * 50}old walrus. "
    notes(vault, a=sentence * 3, b=sentence * 3)
    first, second = (hit["excerpt"] for hit in ask(vault, "walrus")["results"])
    assert len(second) <= 160 < len(first) <= 320
    assert "walrus" in second


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("Which option was chosen for invoices?", "Decision Outcome"),
        ("queue", "Decision Outcome"),
        ("Why not RabbitMQ?", "Option 1: RabbitMQ"),
        ("How long do invoices wait?", "Consequences"),
    ],
)
def test_a_record_shows_its_decision_before_its_options(vault, question, heading):
    vault.write("projects/shop/adr/adr-jobs.md", adr(RECORD))
    assert top(vault, question)["heading"] == heading


@pytest.mark.parametrize(
    ("question", "match"),
    [
        ("Which option was chosen for the job queue?", "strong"),
        ("What did we decide about jobs?", "strong"),
        ("Which job queue do we use?", "strong"),
        ("Which option was chosen for the job timeout?", "weak"),
        ("Which option was chosen?", "weak"),
    ],
)
def test_a_decision_answers_for_its_records_title(vault, question, match):
    vault.configure("library: [docs/**]\n")
    record = "# Job queue\n\nStatus: accepted\n\n## Considered Options\n\n- RabbitMQ\n- Postgres\n\n"
    vault.write("docs/adr/0001-jobs.md", f"{record}## Decision\n\nPostgres, since we run it already.\n")
    answer = ask(vault, question)
    assert (answer["match"], answer["results"][0]["excerpt"]) == (match, "Postgres, since we run it already.")


@pytest.mark.parametrize("asking", ["Which option was chosen for", "What did we decide about"])
def test_a_record_ranks_by_its_subject_and_not_by_saying_chosen(vault, asking):
    vault.configure("library: [docs/**]\n")
    records = {
        "Job queue": "Postgres, since we run it already.",
        "Logging": "Chosen option: files. We decided so, and the job queue logs there too.",
        **{f"Topic {number}": "Nothing changes." for number in range(6)},
    }
    for number, (title, decision) in enumerate(records.items()):
        vault.write(
            f"docs/adr/000{number}-a.md", f"# {title}\n\nStatus: accepted\n\n## Decision\n\n{decision}\n"
        )
    assert top(vault, f"{asking} the job queue?")["title"] == "Job queue"


def test_a_record_is_not_taken_to_say_selected_in_another_sense(vault):
    vault.write("projects/shop/adr/adr-rows.md", adr("## Decision\n\nRows are stored in Postgres."))
    notes(vault, a="The selected rows are exported.")
    hits = ask(vault, "selected rows", explain=True)["results"]
    assert [hit["explain"]["lacks"] for hit in hits] == [[], ["selected"]]


def test_a_remembered_decision_answers_what_was_decided(vault):
    notes(vault, a="Clerks handle refunds, and refunds are slow.")
    notes(vault, b=page("Refunds go back to the card that paid.", memory="decision"))
    answer = ask(vault, "What did we decide about refunds?")
    assert (answer["match"], answer["results"][0]["path"]) == ("strong", "notes/b.md")
    assert answer["results"][0]["strength"] == 1 > answer["results"][1]["strength"]


def test_a_template_does_not_answer_which_option_was_chosen(vault):
    notes(vault, a="Chosen option: {title of option 1}, because {justification}.")
    assert ask(vault, "Which option was chosen?")["match"] == "weak"


def test_a_long_page_ranks_by_its_best_passage(vault):
    apart = FILLER.join(["Berth, berth.\n\n", "Winter, winter.\n\n", "Discount.\n\n", "", ""])
    notes(vault, apart=apart, together=f"{FILLER * 4}In winter there is a discount on each berth.")
    assert found(vault, "berth discount winter") == ["together", "apart"]


def test_words_scattered_over_a_page_are_weak(vault):
    notes(vault, a=FILLER.join(["A berth is wide.\n\n", "Winter is cold.\n\n", "Fuel has a discount.\n\n"]))
    assert ask(vault, "Is there a winter discount on a berth?")["match"] == "weak"
    assert ask(vault, "Is there a discount on fuel?")["match"] == "strong"


@pytest.mark.parametrize("body", ["", "# Walrus", "Walrus\n===", "Walrus\r\rtusk\r# Seal", "---\n\n```\n```"])
def test_a_page_with_little_text_has_an_excerpt(vault, body):
    notes(vault, a=page(body, title="Walrus"))
    assert "Walrus" in top(vault, "walrus")["excerpt"]


@pytest.mark.parametrize("query", ["site_url", "What is the site URL?"])
def test_a_section_named_as_the_query_is_preferred_to_mentions(vault, query):
    mentions = "".join(f"## Topic {n}\n\nMind the site_url when you link.\n\n" for n in range(20))
    notes(vault, settings=f"{mentions}## `site_url`\n\nThe canonical address.\n")
    hit = ask(vault, query)["results"][0]
    assert (hit["excerpt"], hit["strength"]) == ("The canonical address.", 1)


def test_a_decision_that_is_only_a_number_is_shown_with_its_name(vault):
    vault.configure("library: [docs/**]\n")
    record = "# Jobs\n\n## Status\n\nAccepted\n\n## Considered Options\n\n### Option 1: RabbitMQ\n\nFast.\n\n"
    record += "### Option 2: Postgres\n\nKnown.\n\n## Decision Outcome\n\nChosen option 2.\n"
    vault.write("docs/adr/0001-jobs.md", record)
    assert top(vault, "Which option was chosen for jobs?")["excerpt"] == "Chosen option 2 (Postgres)."


def test_a_link_by_reference_is_shown_as_its_text(vault):
    notes(vault, a="The [`Gate`][harbour.gates.Gate] reads `grid[row][column]`.")
    assert top(vault, "gate")["excerpt"] == "The `Gate` reads `grid[row][column]`."


@pytest.mark.parametrize(
    ("question", "without", "with_number"),
    [
        ("How many berths has pier 4?", "Pier 4 has berths.", "Pier 4 has nine berths."),
        ("Wie viele Plätze hat der Steg 4?", "Der Steg 4 hat Plätze.", "Der Steg 4 hat neun Plätze."),
    ],
)
def test_a_number_answers_only_if_it_is_not_the_questions_own(vault, question, without, with_number):
    notes(vault, a=f"{without}\n\n## More\n\n{FILLER}{with_number}")
    assert top(vault, question)["excerpt"].endswith(with_number)


def test_the_end_of_a_compound_adds_to_strength(vault):
    notes(vault, a="Der Hafen sichert nachts die Datenbank.", b="Der Hafen sichert nachts die Einfahrt.")
    hits = ask(vault, "Wie sichert der Hafen nachts die Kundendatenbank?")["results"]
    strengths = {hit["path"]: hit["strength"] for hit in hits}
    assert strengths["notes/a.md"] > strengths["notes/b.md"]


def test_a_passage_past_the_most_sentences_is_found_under_its_heading(vault, monkeypatch):
    monkeypatch.setattr("kmd.search.sentences._MOST", 3)
    notes(vault, a="## Early\n\nNothing happened.\n\n" * 9 + f"## Late\n\n{FILLER}The walrus woke.")
    hit = top(vault, "walrus")
    assert (hit["heading"], "The walrus woke." in hit["excerpt"]) == ("Late", True)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "announced",
    [
        "- Ferries. {filler}\n- Barges. {filler}\n\n- Yachts. {filler}",
        "| Boat |\n|---|\n| Ferries |\n| Barges |\n| Yachts |",
        "```yaml\nboats:\n  - Ferries\n\n  - Barges\n  - Yachts\n```",
        '=== "Summer"\n\n    ```\n    Ferries Barges Yachts\n    ```',
    ],
)
def test_what_a_colon_announces_comes_before_other_matches(vault, announced, end):
    others = (
        "Each permitted vessel is checked, and a vessel that is not permitted is sent away again.\n\n" * 4
    )
    block = announced.format(filler="They are large and slow, and pay by the metre of their length. " * 2)
    notes(vault, a=f"These vessels are permitted:\n\n{block}\n\n{others}".replace("\n", end))
    excerpt = top(vault, "Which vessels are permitted?")["excerpt"]
    assert all(boat in excerpt for boat in ("Ferries", "Barges", "Yachts"))


@pytest.mark.parametrize("query", ["What is the default value of build.outDir?", "build.outDir"])
def test_a_settings_own_section_is_shown_before_pages_that_mention_it(vault, query):
    mentions = "By default, this path is relative to `build.outDir`.\n\n"
    section = "## build.outDir\n\n- Type: string\n- Default: `dist`\n\nWhere files go.\n\n"
    notes(
        vault,
        guide=f"{FILLER * 4}{mentions * 3}",
        options=f"## Paths\n\n{mentions}{section}## More\n\n{FILLER * 4}",
    )
    hit = top(vault, query)
    assert (hit["path"], hit["heading"]) == ("notes/options.md", "build.outDir")
    assert hit["excerpt"] == "- Type: string - Default: `dist` Where files go."


@pytest.mark.parametrize("rest", ["## Billing\n\nInvoices go out monthly.", ""])
def test_an_empty_section_answers_nothing(vault, rest):
    notes(vault, a=f"Boats moor here.\n\n## Night rates\n\n{rest}")
    answer = ask(vault, "night rates")
    assert (answer["match"], answer["results"][0]["heading"]) == ("weak", None)


@pytest.mark.parametrize("comment", ["<!-- Say what\nthe fee is. -->", "%% Say what\nthe fee is. %%"])
def test_a_comment_answers_nothing(vault, comment):
    notes(vault, a=f"## Fee\n\n{comment}\n\n## Fuel\n\n{comment}\nDiesel, as `<!-- grün -->` says.")
    assert ask(vault, "What is the fee?")["match"] == "weak"
    hit = top(vault, "fuel")
    assert (hit["line"], hit["excerpt"]) == (15, "Diesel, as `<!-- grün -->` says.")


@pytest.mark.parametrize("markup", ["!!! note", "::: tip", "> [!NOTE]", '<div class="box">'])
def test_bare_markup_is_no_excerpt(vault, markup):
    notes(vault, a=f"## Fuel\n\n{markup}\n\nDiesel.")
    assert top(vault, "fuel")["excerpt"] == "Diesel."


@pytest.mark.parametrize(("query", "match"), [("what is it?", "weak"), ('"what it is"', "strong")])
def test_stop_words_alone_are_weak_unless_quoted(vault, query, match):
    notes(vault, a="Nobody knows what it is.")
    assert ask(vault, query)["match"] == match


@pytest.mark.parametrize("query", ["--frozen", "What does `--frozen` do?"])
def test_a_flag_is_found_as_typed(vault, query):
    notes(vault, word="The frozen lake is frozen.", flag="Pass `--frozen` to leave the lockfile as it is.")
    assert found(vault, query) == ["flag", "word"]
