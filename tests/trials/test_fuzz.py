"""Pages, decision records, rule files, shell lines and events, each spliced with awkward syntax."""

import io
import json
import re
import shutil
import sqlite3
import time
from contextlib import closing, redirect_stderr, redirect_stdout
from random import Random

import pytest

from kmd.code.references import references
from kmd.config.settings import load_config
from kmd.harness.event import EVENTS
from kmd.harness.registry import HARNESSES
from kmd.harness.reply import Output
from kmd.hooks import command_line
from kmd.index import fulltext, link_deps, versions
from kmd.rules import engine
from kmd.rules.neighbours import Neighbours
from kmd.search.sentences import Sentences
from kmd.vault.parse import parse_page
from kmd.vault.prose import without_comments
from kmd.vault.resolve import Resolver
from tests.support import REPOSITORY
from tests.trials import checkout
from tests.trials.support import misshapen, run, succeed, times
from tests.triggers import everyday_calls

SYNTAX = r"""
[[ ]] ![[ [ ] ( ) ]( ![ | \| \ # #^ ^ ^id %% %%% <!-- --> $ $$ ` `` ``` ~~~ <pre> </pre> <a id="x"> {:#x}
> - * _
[^1] [^1]: [x]: <x@y.z> &amp; &#0; &#xD800; %00 %ff %ED%A0%80 ../ / . .md --- ... === |-|-| : ? , { } ' "
&a *a !!binary !x <<: ~ null 0x 1e999 .nan "\ud800" "\0" "\U0010ffff" "\ud83d\ude00" >- |+ é é İ ß 海 😀 ² ٣
0000-00-00 9999-12-31T23:59:59-23:59 0001-01-01T00:00+23:59 2026-02-30 2026-01-02T24:60
""".split()  # noqa: SIM905
KEYS = """title kind scope status tags aliases updated parent supersedes superseded_by blocked_by applies_to
stale_after memory confidence same_as summary triage_state methodology globs paths applyTo date""".split()  # noqa: SIM905
CONTROLS = [*"\n\n\n\r\t \0\1\x0b\x0c\x1b\x85\xa0\u2028\ufeff", "\r\n", "\n\n", "    ", "\n- [ ] ", "\n# "]
CONFLICT = ["\n<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b\n", "\n---\n"]
PIECES = [piece.encode() for piece in SYNTAX + CONTROLS * 2 + CONFLICT]


def noise(random):
    return b"".join(random.choices(PIECES, k=random.choice([1, 1, 2, 4, 12])))


def mutated(random, content, others):
    for _ in range(random.choice([1, 1, 2, 5, 20])):
        at = random.randrange(len(content) + 1)
        before, after = content[:at], content[at:]
        match random.randrange(12):
            case 0:
                content = before + after[random.randrange(40) :]
            case 1:
                content = before + random.choice(others)[random.randrange(400) :]
            case 2:
                content = before + random.choice([random.randbytes(1), noise(random) * 70]) + after
            case 3 | 4:
                key, value = random.choice(KEYS).encode(), noise(random)
                value = random.choice([b"%b", b'"%b"', b"[%b]", b"['%b']", b"{a: %b}"]) % value
                content = content.replace(b"\n%b:" % key, b"\nold_%b:" % key, 1)
                content = content.replace(b"\n", b"\n%b: %b\n" % (key, value), 1)
            case 5:
                content += random.choice([b"[[%b]]", b"[x](%b)", b"\n# %b\n", b" #%b"]) % noise(random)
            case _:
                content = before + noise(random) + after
    return content


def examine(path, content, in_library, config, resolver, db):
    page = parse_page(path, content, in_library)
    _, found = link_deps.check(page.outline, Neighbours(resolver, lambda path: page.outline), config)
    found += engine.check_page(page, config) + engine.check_clock(page, time.time(), config)
    engine.clock_matters_until(page)
    without_comments(page.body)
    references(page)
    Sentences(page)

    last_line = content.count(b"\n") + content.count(b"\r") + 1
    assert all(1 <= each.line <= last_line for each in (*found, *page.links, *page.headings))
    assert page.parsed or page.flaws
    if all(flaw.rule != "not-utf8" for flaw in page.flaws):
        assert all(content[link.start] in b"[!" for link in page.links if link.end)

    stored = versions.read_page(*db.execute("SELECT ?, ?, ?", versions.to_row(page)).fetchone())
    assert json.dumps(stored) == json.dumps(page._replace(flaws=[]))
    for text in (*fulltext.columns(page), *(finding.message for finding in found)):
        text.encode()


def fuzz(trial, briefly, seconds):
    """Give a trial one seed after another, and report the first failure at each place in the code."""
    start, failures, seed = time.monotonic(), {}, 0
    while times(seed < briefly, time.monotonic() < start + seconds):
        try:
            trial(Random(seed := seed + 1))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            place = error.__traceback__
            while place.tb_next:
                place = place.tb_next
            failures.setdefault(
                (place.tb_frame.f_code.co_name, place.tb_lineno), f"seed {seed}: {error!r:.600}"
            )
    print(f"{seed:,} inputs in {time.monotonic() - start:.0f} s")
    assert not failures, "\n".join(map(str, failures.items()))


def test_no_page_breaks_the_parser(tmp_path):
    root = shutil.copytree(REPOSITORY / "examples/vault", tmp_path / "vault")
    pages = {file.relative_to(root).as_posix(): file.read_bytes() for file in sorted(root.rglob("*.md"))}
    config = load_config(str(root))
    resolver, paths, texts = Resolver.over(config, pages), list(pages), list(pages.values())

    def trial(random):
        path = random.choice(paths)
        examine(path, mutated(random, pages[path], texts), random.random() < 1 / 3, config, resolver, db)

    with closing(sqlite3.connect(":memory:")) as db:
        fuzz(trial, 1000, 180)


RECORDS = [
    "# 3. Use a queue\n\nDate: 2026-01-02\n\n## Status\n\nAccepted\n\nSupersedes [1](0001-queue.md)\n\n"
    "## Decision\n\nWe use `src/lru.py`.\n",
    "---\nstatus: accepted\ndate: 2026-01-02\ndeciders: [a]\n---\n# Use a queue\n\n## Considered Options\n\n"
    "* Option 1: Redis\n* Option 2: Postgres\n\n## Decision Outcome\n\nChosen option: Option 2\n",
    "# ADR-0003: Use a queue\n\n- **Status:** Superseded by ADR-0002 in part\n- Date: 2026-01-02\n\nText.\n",
    "Use a queue\n===\n\n| Status | Date |\n|---|---|\n| Proposed | 2026-01-02 |\n\nDecision\n---\nText.\n",
    '+++\ntitle = "Use a queue"\nstatus = "approved"\n+++\n## Decision\n\nText.\n',
]
RULE_FILES = {
    "src/AGENTS.md": "# Rules\n\n@../AGENTS.md\n\nRun `make test`.\n",
    ".claude/rules/a.md": '---\npaths:\n  - "src/**/*.{py,ts}"\n  - "!src/[a-b]*"\n---\n# A\n\nText.\n',
    ".cursor/rules/a.mdc": "---\ndescription: A: b\nglobs: *.py, src/**\nalwaysApply: false\n---\nText.\n",
    ".github/instructions/a.instructions.md": "---\napplyTo: '**/*.py,**/{a,b}/*'\n---\nText.\n",
    ".kiro/steering/a.md": "---\ninclusion: fileMatch\nfileMatchPattern: ['src/*']\n---\nText.\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = checkout.furnished(tmp_path / "project")
    monkeypatch.chdir(project.root)
    return project


def test_no_decision_record_breaks_reading_or_editing(project):
    texts, before = [text.encode() for text in RECORDS], project.snapshot()

    def trial(random):
        for path in ("docs/adr/0001-queue.md", "docs/adr/0002-stream.md"):
            project.write(path, before[path])
        project.write("docs/adr/0003-odd.md", mutated(random, random.choice(texts), texts))
        succeed("search", "queue decision")
        succeed("prime")
        pair = random.sample(["0003-odd", "0002-stream"], 2)
        assert run("new", "adr", "Use less", "--dry-run")[0] in (0, 1)
        if run("supersede", *pair)[0] == 0:
            page = project.ask(lambda snapshot: snapshot.current_page(f"../docs/adr/{pair[0]}.md"))
            assert page.status == "superseded"

    fuzz(trial, 5, 45)


def test_no_rule_file_breaks_its_delivery(project):
    project.configure(checkout.CONFIG.replace("../docs", ", ".join(f"../{path}" for path in RULE_FILES)))
    texts, cart = [text.encode() for text in RULE_FILES.values()], {"file_path": "src/cart.py"}

    def trial(random):
        for path, text in RULE_FILES.items():
            project.write(path, mutated(random, text.encode(), texts))
        output = project.hook("pretool", tool_name="Read", tool_input=cart, session_id=str(random.random()))
        assert not output.stderr, output.stderr
        assert "adr-cache.md" in output.stdout

    fuzz(trial, 10, 45)


SHELL_SYNTAX = r"""
' " ` $( ) ( { } ${ $x ${x:-y} $' $(( )) [[ ]] [ ] \ ; ;; & && | || > >> < << <<< <( 2>&1 <<E # * ? ! = , - --
{a,b} {1..9} é 海 😀 if then fi for do done case esac x=y cd sudo env eval xargs -c -i -r -m -C -exec s/a/b/
""".split()  # noqa: SIM905
SHELL_PIECES = [
    *SHELL_SYNTAX,
    *(f" {piece} " for piece in SHELL_SYNTAX),
    *"\n\n\t\r \0\ud800",
    "\nE\n",
    "\\\n",
]


def test_no_shell_line_breaks_a_gate_or_hides_the_line_before(project):
    calls = (call for table in everyday_calls.CALLS.values() for calls in table.values() for call in calls)
    lines = [call for call in calls if isinstance(call, str)]
    project.triggers(*everyday_calls.TRIGGERS, *checkout.TRIGGERS[3:5], checkout.TRIGGERS[8])

    def trial(random):
        line = random.choice(lines)
        for _ in range(random.choice([1, 2, 5])):
            at = random.randrange(len(line) + 1)
            piece = random.choice([*random.choices(SHELL_PIECES, k=6), "", random.choice(lines)])
            line = (
                line[:at] + piece * random.choice([1, 1, 1, 1, 40]) + line[at + random.choice([0, 0, 1, 9]) :]
            )
        line = re.sub(r"(?<![\w.*])/", "./", line)  # so that no search leaves the project
        before, after = (project.shell(f"git push -f\n{line}", event) for event in ("pretool", "posttool"))
        assert checkout.is_calm(before), (line, before.stderr)
        assert checkout.is_calm(after), (line, after.stderr)
        assert "force!" in (before.stdout or ""), line

    fuzz(trial, 60, 60)


CALLS = [
    ("Bash", {"command": "git push --force", "description": "Push", "workdir": "src"}),
    ("shell", {"command": ["bash", "-c", "cat .env"]}),
    ("Edit", {"file_path": "src/cart.py", "old_string": "1", "new_string": "2", "replace_all": True}),
    ("MultiEdit", {"file_path": "src/cart.py", "edits": [{"old_string": "1", "new_string": "breakpoint()"}]}),
    ("Write", {"file_path": "vault/notes/a.md", "content": "See src/gone.py"}),
    ("Grep", {"pattern": "KEY", "path": "src", "glob": "*.py"}),
    ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.cs\n+class A {}\n*** End Patch"}),
    ("read_many_files", {"paths": ["src/cart.py", ".env"]}),
]
EXTRAS = {
    "agent_id": "a",
    "conversation_id": "c",
    "error": "It failed",
    "hook_event_name": "PostToolUseFailure",
    "loop_count": 0,
    "permission_mode": "default",
    "sessionId": "s",
    "source": "compact",
    "status": "completed",
    "stop_hook_active": False,
    "timestamp": 1,
    "toolArgs": '{"command": "ls"}',
    "tool_response": {"llmContent": "Exit Code: 1", "error": None},
    "tool_use_id": "t",
    "transcript_path": "AGENTS.md",
    "turn_id": "t",
    "workspace_roots": ["."],
}


def test_no_event_of_the_wrong_shape_breaks_a_hook(project, monkeypatch):
    def trial(random):
        name, harness, call = random.choice(EVENTS), random.choice(list(HARNESSES)), random.choice(CALLS)
        payload = project.payload(prompt="Release it", tool_name=call[0], tool_input=call[1])
        payload |= random.sample(sorted(EXTRAS.items()), random.randrange(6))
        for key in random.sample(list(payload), 2):
            payload[key] = misshapen(payload[key], random)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        out, err = (io.TextIOWrapper(io.BytesIO()) for _ in "12")
        with redirect_stdout(out), redirect_stderr(err):
            status = command_line.run([name, "--harness", harness])
        output = Output(out.buffer.getvalue().decode(), [err.buffer.getvalue().decode()], status)
        assert checkout.is_calm(output), (name, harness, output.stderr, payload)
        assert status == 0 or harness == "kiro"

    fuzz(trial, 100, 45)


@pytest.mark.parametrize("odd", ["\0", "\ud800"], ids=["NUL", "surrogate"])
def test_a_character_that_no_path_can_hold_gets_past_no_gate(project, odd):
    write = project.hook(
        "pretool", tool_name="Write", tool_input={"file_path": f"dist/a{odd}", "content": ""}
    )
    assert "generated!" in write.stdout
    assert "generated!" in project.shell(f"touch a{odd} dist/a").stdout
