import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmd.errors import KmdError
from tests.search.support import ask, found, names, notes
from tests.support import adr, page

FILLER = "Nothing of note happened in the meeting, and everyone went home early. " * 30


def test_a_whole_question_is_answered(vault):
    notes(vault, retry="Failed webhooks are retried five times, with backoff.", lunch="We have soup at noon.")
    answer = ask(vault, "How many times do we retry a failing webhook?")
    assert (names(answer), answer["match"]) == (["retry"], "strong")


def test_match_tells_a_hit_from_a_stray_word(vault):
    notes(vault, retry="Failed webhooks are retried five times.", lunch="We have soup at noon.")
    assert ask(vault, "Which airline serves soup on flights to Lisbon?")["match"] == "weak"
    assert ask(vault, "volcano") == {"results": [], "match": "none"}


@pytest.mark.parametrize(
    ("text", "answered", "unanswered"),
    [
        ("We chose Postgres for the ledger.", "Why did we pick Postgres?", "Is the ledger on Kubernetes?"),
        ("Sessions are cached for an hour.", "How long are sessions cached?", "Who encrypts sessions?"),
        ("Las colas tienen límites.", "¿Cuál es el límite de la cola?", "¿Quién pintó la cola del avión?"),
        ("Müller ist zuständig.", "Wer ist dafür zuständig?", "Wann hat Müller seinen Urlaub gebucht?"),
        ("Ключи хранятся в сейфе.", "Где хранится ключ?", "Кто продал старый сейф?"),
        ("금요일마다 서버를 배포합니다.", "서버는 언제 배포하나요?", "서버는 누가 구매했나요?"),
    ],
)
def test_match_holds_in_a_vault_of_two_pages(vault, text, answered, unanswered):
    notes(vault, right=text, lunch="We have soup at noon.")
    assert [ask(vault, question)["match"] for question in (answered, unanswered)] == ["strong", "weak"]


def test_another_languages_grammar_is_kept_in_an_english_query(vault):
    notes(vault, van="The van.", die="Roll the die.")
    assert sorted(found(vault, "Is the die in the van?")) == ["die", "van"]


def test_vietnamese_is_not_taken_for_spanish(vault):
    notes(vault, history="Lịch sử.", calendar="Lịch.")
    assert found(vault, "Lịch sử là ở đâu?")[0] == "history"


@pytest.mark.parametrize(
    "query",
    ["Queue  Limits", "back-pressure", "back-pressure.md", "notes/Back-Pressure.md", "[[back-pressure]]"],
)
def test_a_page_that_the_query_names_comes_first(vault, query):
    fan = page(
        "Queue limits: see [[back-pressure]]. " * 5, title="Queue limits and back-pressure, in notes.md"
    )
    notes(vault, fan=fan, **{"back-pressure": page(FILLER, title="Queue limits")})
    answer = ask(vault, query)
    assert (names(answer), answer["match"]) == (["back-pressure", "fan"], "strong")
    assert found(vault, query, kind="adr") == []


def test_a_subject_does_not_name_a_retired_page_or_an_index(vault):
    notes(vault, rota=page("The rota.", title="Rota", status="archived"), index="Lunch.")
    notes(vault, live=page("The rota has an index.", title="Our rota"))
    assert (found(vault, "rota"), found(vault, "index")) == (["live", "rota"], ["live"])
    assert found(vault, "rota.md")[0] == "rota"


@pytest.mark.parametrize(
    "prominent",
    [
        page("Text.", title="Walrus"),
        page("Text.", aliases="[walrus]"),
        page("Text.", summary="Walrus"),
        page("Text.", tags="[walrus]"),
        page("## Walrus"),
    ],
)
def test_every_field_outranks_a_mention(vault, prominent):
    notes(vault, a_mention="Walrus.", prominent=prominent)
    assert found(vault, "walrus") == ["prominent", "a_mention"]


def test_adjacent_words_outrank_distant_ones(vault):
    notes(vault, apart="pool red green blue connection", together="red connection pool green blue")
    assert found(vault, "connection pool") == ["together", "apart"]


def test_quotes_demand_a_phrase_if_any_page_has_it(vault):
    notes(vault, apart=page("Truth, source.", title="Truth source"), exact=f"The source of truth. {FILLER}")
    assert found(vault, '"source of truth"') == ["exact"]
    loose = ask(vault, '"truth of source"')
    assert sorted(names(loose)) == ["apart", "exact"]
    assert loose["notes"] == ['No page has the phrase "truth of source", so its words were tried.']


@pytest.mark.parametrize(
    ("identifier", "scattered"),
    [
        ("OPS-4172", "4172 tickets for ops"),
        ("load_tenant_config", "config of a tenant to load"),
        ("load_tenant_config", "load tenant config"),
        ("loadTenantConfig", "config of a tenant to load"),
        ("loadTenantConfig", "load tenant config"),
        ("src/app/boot.py", "boot the py app from src"),
        ("@acme/queue", "the queue at acme"),
        ("3.14.2", "2 of 14 in 3"),
        ("C++", "plan c"),
    ],
)
@pytest.mark.parametrize("wording", ["{}", "Where is {} used?"])
def test_an_identifier_outranks_its_parts(vault, identifier, scattered, wording):
    exact = f"{FILLER}\n\nSee `{identifier}`."
    notes(vault, exact=exact, scattered=page(f"{scattered}. " * 5, title=scattered))
    notes(vault, **{f"other{n}": FILLER for n in range(10)})
    answer = ask(vault, wording.format(identifier))
    assert names(answer) == ["exact", "scattered"]
    assert (answer["results"][0]["excerpt"], answer["match"]) == (f"See `{identifier}`.", "strong")


@pytest.mark.parametrize("query", ["tenant config", "load_tenant_config", "loadTenantConfig"])
def test_an_identifier_is_found_by_its_parts_in_any_style(vault, query):
    notes(vault, camel="Call loadTenantConfig()", snake="Call load_tenant_config()", other="Call home")
    assert sorted(found(vault, query)) == ["camel", "snake"]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("resume", "french"),
        ("缓存", "chinese"),
        ("为什么要用缓存？", "chinese"),
        ("認証", "japanese"),
        ("배포", "korean"),
        ("ข้อมูล", "thai"),
        ("серверы", "russian"),
        ("dynamodb", "camel"),
    ],
)
def test_other_scripts(vault, query, name):
    notes(
        vault,
        french="Voici le résumé.",
        chinese="我们使用缓存来加快查询。",
        lookalike="存款缓慢增长。",
        japanese="ユーザー認証にはトークンを使う。",
        korean="금요일에는 배포를 하지 않습니다.",
        thai="เราสำรองฐานข้อมูลทุกคืน",
        russian="Перезапуск сервера занимает минуту.",
        camel="We use DynamoDB.",
    )
    answer = ask(vault, query)
    assert names(answer)[0] == name
    assert len(names(answer)) == 1 or len(query) > 4
    assert answer["results"][0]["line"] == 6


@pytest.mark.parametrize(
    ("typed", "tried"),
    [
        ("kube", "kube*"),
        ("kuberentes", "kubernetes"),
        ("jubernetes", "kubernetes"),
        ("clsuter", "cluster"),
        ("healthcheck", "health check"),
        ("utf8", "utf 8"),
    ],
)
def test_a_word_found_nowhere_is_retried(vault, typed, tried):
    notes(vault, k8s="Our Kubernetes cluster has a health check, in UTF-8.", other="Our lunch.")
    answer = ask(vault, typed)
    assert (names(answer), answer["retried"]) == (["k8s"], {typed: tried})
    assert answer["notes"] == [f'No page has "{typed}", so "{tried}" was tried.']


def test_a_guess_at_a_short_word_is_never_strong(vault):
    notes(vault, locks=page("Locks for Kubernetes.", title="Kubernetes locks"))
    assert [ask(vault, word)["match"] for word in ("looks", "kuberentes")] == ["weak", "strong"]


def test_a_known_word_or_a_number_is_not_guessed_at(vault):
    notes(vault, container="A container, ticket 41725, on node17.", contact="A contact.")
    assert found(vault, "container") == ["container"]
    assert found(vault, "41726") == found(vault, "4172") == found(vault, "node1") == []


@pytest.mark.parametrize("retired", [{"status": "archived"}, {"stale_after": "2020-01-01"}])
def test_a_retired_page_ranks_below_a_live_one(vault, retired):
    notes(vault, a_old=page("Use memcached. Memcached.", **retired), live=page("Use memcached now, please."))
    answer = ask(vault, "memcached")
    assert names(answer) == ["live", "a_old"]
    assert answer["results"][1].get("stale", False) == ("stale_after" in retired)


def test_successors_go_first_and_are_named(vault):
    folder = "projects/shop/adr"
    old = {"status": "superseded"}
    vault.write(f"{folder}/adr-1.md", adr("Memcached.", title="Memcached", superseded_by="adr-2", **old))
    vault.write(f"{folder}/adr-2.md", adr("Memcached.", supersedes="adr-1", superseded_by="adr-3", **old))
    vault.write(f"{folder}/adr-3.md", adr(f"{FILLER * 9} Not memcached.", supersedes="adr-2"))
    hits = ask(vault, "memcached")["results"]
    assert [(hit["path"], hit["superseded_by"]) for hit in hits] == [
        (f"{folder}/adr-3.md", None),
        (f"{folder}/adr-2.md", f"{folder}/adr-3.md"),
        (f"{folder}/adr-1.md", f"{folder}/adr-2.md"),
    ]


def test_common_words_in_a_large_vault(vault, monkeypatch):
    monkeypatch.setattr("kmd.search.ranking._ROWS", 20)
    notes(vault, **{f"n{n}": page("Cache and queue.", title=f"Queue {n}") for n in range(60)})
    notes(vault, rare="The walrus queue.", best=page("Cache queue.", title="Cache queue"))
    assert found(vault, "walrus queue")[0] == "rare"
    assert found(vault, "cache queue")[0] == "best"


TRACE = 'Traceback (most recent call last):\n  File "/srv/app.py", line 3, in <module>\nKeyError: "vendor"\n'


@pytest.mark.parametrize(
    "query",
    [
        "don't",
        '"vendor',
        "a OR",
        "C++",
        "NEAR(vendor",
        "title:vendor",
        "-vendor*",
        "vendor\0",
        "\ud800 vendor",
        TRACE,
    ],
)
def test_no_query_is_syntax(vault, query):
    notes(vault, only="We don't vendor a C++ library, or two.")
    assert found(vault, query) == ["only"]


@pytest.mark.parametrize("query", ["***", "🎉", " ", '""', "_", "++"])
def test_nothing_to_search_for(vault, query):
    answer = ask(vault, query)
    assert (answer["results"], answer["match"]) == ([], "none")
    assert "nothing to search for" in answer["notes"][0]


def test_the_longest_query(vault):
    notes(vault, only="The walrus.")
    query = " ".join(f"name_{n}x word{n}" for n in range(700))[:9990] + " walrus"
    assert found(vault, query) == ["only"]
    with pytest.raises(KmdError, match="10,000"):
        ask(vault, query * 2)


PIECES = ["cache", "loadIt", "a_b", "C#", "the", "缓", "存", "เก", "้", "é", "ﬁ", "٣", *' "“*-./@:+\n\r\b']


@settings(max_examples=60)
@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 2)
def test_any_query_of_any_page_gives_a_sound_answer(vault, body, query):
    notes(vault, only=f"Body {body}")
    for hit in ask(vault, query, explain=True)["results"]:
        assert hit["score"] > 0
        assert sum(clue["points"] for clue in hit["explain"]["clues"]) == pytest.approx(
            hit["score"], abs=0.02
        )
