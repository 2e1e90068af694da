"""Every credential here is made up, and put together from pieces so that no scanner takes it for one."""

import json
import random
import string

import pytest

from kmd.text.secrets import find_secrets, redacted
from tests.inspecting import brief, indexed
from tests.support import page
from tests.view.support import bodies_in, data_in, written


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


def url(password, user="app"):
    return f"postgres:/{'/'}{user}:{password}@db.example.invalid/prod"


def key(*lines):
    return "\n".join(
        ["-----BEGIN RSA " + "PRIVATE" + " KEY-----", *lines, "-----END RSA " + "PRIVATE" + " KEY-----"]
    )


TOKEN = "gh" + "p_" + noise(36)
PASSWORD = "hunter" + "2x9"
TOKENS = [
    TOKEN,
    "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "github" + f"_pat_{noise(22)}_{noise(59)}",
    "gl" + "pat-" + noise(20),
    "xo" + f"xb-{noise(11, string.digits)}-{noise(13, string.digits)}-{noise(24)}",
    "sk-" + f"ant-api03-{noise(40)}-{noise(50)}",
    "sk-" + "proj-" + noise(100),
    "sk_" + "live_" + noise(24),
    "AI" + "za" + noise(35),
    "np" + "m_" + noise(36),
    "hf" + "_" + noise(34),
    "do" + "p_v1_" + noise(64, "0123456789abcdef"),
    "S" + f"G.{noise(22)}.{noise(43)}",
    ".".join(["ey" + "J" + noise(30), "ey" + "J" + noise(60), noise(43)]),
]


@pytest.mark.parametrize("around", ["{}", "é `KEY={}`.", "https://{}@example.invalid", "a\nkey_{}\n"])
@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_token_is_found_whole(token, around):
    assert redacted(around.format(token)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "password", [PASSWORD, "Tr0ub4dor&3", "p@ss#W9rq", "a%2Fb9Qz", "correcthorse", "$9fK!q2w"]
)
def test_a_password_in_a_url_is_found(password):
    assert redacted(f"DB is {url(password)}, as before") == f"DB is {url('[redacted]')}, as before"
    assert find_secrets(url(password, user=""))


def test_a_password_in_a_parameter_is_found():
    assert redacted(f"jdbc:x://h/db?user=a&password={PASSWORD}&ssl=1").endswith("password=[redacted]&ssl=1")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n> ", " "])
@pytest.mark.parametrize("headers", [[], ["Proc-Type: 4,ENCRYPTED", ""]])
def test_a_private_key_is_found(newline, headers):
    text = key(*(headers if newline != " " else []), noise(64), noise(63) + "+", "Qq9=").replace(
        "\n", newline
    )
    hidden = redacted(text)
    assert not any(line in hidden for line in (noise(64), noise(63), "Qq9"))
    assert hidden.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        *map(url, ["<password>", "${DB_PASSWORD}", "$PGPASSWORD", "{{ pw }}", "{password}", "%s", "****"]),
        *map(
            url,
            ["password", "pass", "app", "changeme", "mysecretpassword", "DB_PASSWORD", "xxx", "secret123"],
        ),
        url("github_pat_asdf"),
        "gh" + "p_" + "x" * 36,
        "gh" + "p_" + "1234567890abcdefghijklmnopqrstuvwxyz",
        "AK" + "IA" + "IOSFODNN7EXAMPLE",
        "sk-" + "ant-api03-your-key-goes-here-and-is-rather-long",
        "gl" + "pat-REPLACE_WITH_THE_REAL_THING",
        "task-" + noise(40),
        key("..."),
        key("MIIEow...", "(the rest)"),
        "https://example.invalid:8443/@someone and ssh://git@example.invalid:22/x",
        "http://localhost:3000?from=me@example.invalid",
        "[a](https://example.invalid:80)(mailto:me@example.invalid)",
    ],
    ids=range(27),
)
def test_a_placeholder_passes(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize(
    "piece", ["://a:", "ey" + "Jaaaaaaaaaaaa.", "PRIVATE" + " KEY----- ", "sk-", "?password="]
)
def test_time_is_linear(piece):
    assert find_secrets(piece * 20_000 + " @") == []


@pytest.mark.parametrize("secret", [TOKEN, url(PASSWORD), key(noise(64))], ids=range(3))
@pytest.mark.parametrize(
    "command",
    [
        *("remember {}", "remember {} --dry-run", "remember -", "remember DB is {}"),
        *(f"remember x --{option}={{}}" for option in ("source", "id", "applies-to", "as", "ttl", "scope")),
        *("new note {}", "new {} x", "new note x --body -"),
        *(f"new note x --{option} {{}}" for option in ("summary", "body", "tag", "topic", "parent", "in")),
    ],
)
def test_a_credential_is_refused_unseen(vault, kmd, command, secret):
    before = vault.snapshot()
    done = kmd(*(word.format(secret) for word in command.split()), stdin=secret, status=1)
    assert "nothing was written" in done.err
    assert not any(part in done.out + done.err for part in (TOKEN[4:12], PASSWORD, noise(64)[:8]))
    assert vault.snapshot() == before


def test_a_page_gets_a_warning_and_stays_valid(vault):
    vault.configure("library: [docs]\n")
    vault.write("notes/a.md", page(f"```\n{TOKEN}\n```", source=url(PASSWORD)))
    vault.write("notes/broken.md", page(TOKEN, title="a: b"))
    vault.write("docs/b.md", TOKEN)
    assert brief(vault) == [
        "warning docs/b.md:1 secret",
        "warning notes/a.md:5 secret",
        "warning notes/a.md:8 secret",
        "error notes/broken.md:2 frontmatter-parse",
        "warning notes/broken.md:6 secret",
    ]
    assert indexed(vault) == ["docs/b.md", "notes/a.md"]


def test_no_finding_or_diff_repeats_one(vault, kmd):
    fields = {"summary": url(PASSWORD), "memory": "fact", "id": "db", "stale_after": "x" * 100 + f" {TOKEN}"}
    vault.write("notes/a.md", page(f"[[{TOKEN}]]", tags="[authentication]", **fields))
    vault.write("notes/b.md", page(f"{url(PASSWORD)}", **fields | {"id": "old", "stale_after": None}))
    for command in (
        ["validate"],
        ["validate", "--format=json"],
        ["validate", "--fix", "--dry-run"],
        ["remember", "Moved.", "--id=old", "--dry-run"],
    ):
        done = kmd(*command, status=None)
        assert "[redacted]" in done.out + done.err
        assert not any(part in done.out + done.err for part in (TOKEN[4:12], PASSWORD))


def test_posttool_tells_the_agent(project):
    file = project.write("vault/notes/a.md", page(TOKEN))
    said = project.hook("posttool", tool_name="Write", tool_input={"file_path": str(file)}).stdout
    assert "holds a GitHub token" in said
    assert TOKEN not in said


def test_the_view_carries_no_credential_and_no_comment(vault):
    body = f"## Slices\n\n- [ ] Rotate {TOKEN}\n\n%% walrus\nwalrus %% <!-- walrus -->\nlast"
    vault.write("notes/a.md", page(body, summary=url(PASSWORD), kind="story", more=f"[{{a: {TOKEN}}}]"))
    vault.write("notes/broken.md", broken := page(body, title="a: b\n# walrus"))
    html = written(vault)
    shown = html.decode() + str(bodies_in(html))
    assert not any(part in shown for part in (TOKEN[4:12], PASSWORD, "walrus"))
    source = data_in(html, "contents")["sources"]["notes/broken.md"]
    assert source.splitlines().index("last") == broken.splitlines().index("last")


def test_no_answer_quotes_one(project, kmd):
    project.configure('library: ["../.cursor/rules/*.mdc"]\n')
    project.write(".cursor/rules/db.mdc", f"---\nglobs: src/**\n---\nUse {url(PASSWORD)} here.\n")
    text = f"The walrus database is {url(PASSWORD)} and {TOKEN}"
    project.write(
        "vault/projects/shop/notes/db.md", page(text, summary=text, memory="fact", applies_to="[src]")
    )
    answers = [
        project.kmd("search", "walrus").stdout,
        project.kmd("search", "walrus", "--json").stdout,
        project.kmd("prime", "shop").stdout,
        *json.loads(project.hook("pretool", tool_name="Read", tool_input={"file_path": "src/a"}).stdout)[
            "context"
        ],
    ]
    assert len(answers) == 5
    for said in answers:
        assert "[redacted]" in said
        assert PASSWORD not in said
        assert TOKEN[:12] not in said


def test_memories_that_differ_in_a_credential_alone_are_not_merged(vault, kmd):
    for name, password in (("a", PASSWORD), ("b", PASSWORD), ("c", PASSWORD + "z")):
        vault.write(f"notes/{name}.md", page(f"It is {url(password)}", title="DB", memory="fact"))
    before = vault.read("notes/c.md")
    kmd("reflect", "--apply")
    assert PASSWORD in vault.read("notes/a.md")
    assert not (vault / "notes/b.md").exists()
    assert vault.read("notes/c.md") == before
