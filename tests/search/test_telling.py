import pytest

from tests.search.support import ask, names, notes
from tests.support import page

SESSIONS = [
    "Session serialization happens at the end of each request.",
    "Only JSON is allowed for session serialization.",
]


@pytest.fixture(params=[0, 8, 80], ids="{} other pages".format)
def shop(request, vault):
    others = ["A session ends.", "On serialization.", "Boats moor here.", "Fuel is diesel."]
    notes(vault, **{f"other{n}": others[n % 4] for n in range(request.param)})
    return vault


@pytest.mark.parametrize("text", SESSIONS)
def test_a_page_that_lacks_the_telling_word_is_weak(shop, text):
    notes(shop, a=page(text, title="Sessions"))
    questions = [
        "Is pickle allowed for session serialization?",
        "pickle session serialization",
        "What is our rule on pickle for session serialization?",
        "Can I do session serialization with pickle at the end of each request?",
        "Is `msgpack_dumps` allowed for session serialization?",
    ]
    answers = {question: ask(shop, question) for question in questions}
    assert {question: (names(it)[0], it["match"]) for question, it in answers.items()} == dict.fromkeys(
        questions, ("a", "weak")
    )


def test_a_page_that_has_it_is_strong(shop):
    notes(shop, a=page(SESSIONS[1], title="Sessions"))
    assert ask(shop, "Is JSON allowed for session serialization?")["match"] == "strong"


def test_the_word_on_another_page_does_not_help(vault):
    notes(vault, a=SESSIONS[1], b="The cache holds a pickle.")
    answer = ask(vault, "Is pickle allowed for session serialization?")
    assert (names(answer)[0], answer["match"]) == ("a", "weak")


@pytest.mark.parametrize(
    ("question", "match"),
    [
        ("Does Fastlane upload builds to the stores?", "strong"),
        ("Does Fastlane deliver builds to the stores?", "strong"),  # a general word
        ("Does Fastlane upload builds to the stroes?", "weak"),  # a short word's spelling is a guess
        ("Does Fastlnae upload builds to the stores?", "strong"),
        ("Does Fastlane upload screenshots to the stores?", "weak"),  # only its first letters are there
        ("Does Fastlane upload guilds and builds to the stores?", "weak"),  # no typo for its neighbour
    ],
)
def test_which_words_can_be_done_without(vault, question, match):
    notes(vault, a="Fastlane uploads builds to the stores.\n\nEach screen is tested.")
    assert ask(vault, question)["match"] == match


def test_a_question_for_a_fact_may_describe_it_in_other_words(vault):
    notes(vault, a="The old crane on the north pier of the harbour is known as Goliath.")
    assert ask(vault, "What is the nickname of the old crane on the north pier?")["match"] == "strong"


@pytest.mark.parametrize("question", ["What is the upload size limit?", "How large can an upload size be?"])
@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("The upload size limit is enforced by the proxy.", "weak"),
        ("The upload size limit is enforced by the proxy. It is 25 MB.", "strong"),
        ("The upload size limit is twenty megabytes.", "strong"),
    ],
)
def test_an_amount_needs_a_number(vault, question, text, match):
    notes(vault, a=f"{text}\n\n## Large boats\n\nThere are 40.")
    assert ask(vault, question)["match"] == match


def test_a_unit_of_time_is_an_amount(vault):
    notes(vault, a="Audit logs are kept for a month.")
    assert ask(vault, "How long are audit logs kept?")["match"] == "strong"


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (
            "Die Fähre der Reederei Trần legt am Nordsteg des Hafens an.",
            "Legt die Fähre der Reederei Trần abends am Nordsteg an?",
        ),
        (
            "Con tàu của công ty sẽ cập bến ở cầu cảng phía bắc vào buổi sáng.",
            "Con tàu của công ty sẽ neo ở cầu cảng phía bắc?",
        ),
    ],
)
def test_other_languages_may_lack_a_word(vault, text, question):
    notes(vault, a=text)
    assert ask(vault, question)["match"] == "strong"
