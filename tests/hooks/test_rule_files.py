"""Instruction files reach every agent, once."""

import json
import time

import pytest

from kmd.vault.instructions import FORMS

LIBRARY = json.dumps([f"../**/{form.glob}" for form in FORMS])


@pytest.fixture
def team(project):
    project.configure(f"library: {LIBRARY}\nrules: {{library-unmatched: off}}\n")
    return project


def told(team, tool, harness="codex", **arguments):
    time.sleep(0.01)
    if "file_path" in arguments:
        arguments["file_path"] = str(team / arguments["file_path"])
    output = team.hook("pretool", tool_name=tool, tool_input=arguments, harness=harness).stdout
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def created(team, path, harness="codex"):
    return told(team, "Write", harness, file_path=path, content="")


@pytest.mark.parametrize(
    ("file", "header", "match", "other"),
    [
        ("api/AGENTS.md", None, "api/v1/a.py", "web/api.py"),
        ("app/[id]/GEMINI.md", None, "app/[id]/a.py", "app/a.py"),
        ("api/.claude/CLAUDE.md", None, "api/a.py", "a.py"),
        (".claude/rules/go/test.md", "paths: ['*_test.go']", "x/a_test.go", "x/a.go"),
        (".cursor/rules/a.mdc", "description: Style: ours\nglobs: *.py, lib/**", "x/a.py", "x/lib/a.go"),
        (".cursor/rules/a.mdc", "globs: [*.py, '*.{c,h}']", "x/a.h", "x/a.go"),
        ("web/.cursor/rules/a.mdc", "globs: src/*.ts", "web/src/a.ts", "src/a.ts"),
        ("web/.cursor/rules/a.mdc", "globs:\nalwaysApply: true", "web/a.ts", "a.ts"),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.c,lib/*.h'", "lib/a.h", "a.h"),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'ui/**'", "ui/a.ts", "a.ts"),
        (".clinerules/a.md", "paths: ['ui/**']", "ui/a.ts", "a.ts"),
        ("web/.cursorrules", None, "web/a.ts", "a.ts"),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: **/*.go", "a.go", "a.py"),
    ],
)
def test_the_text_comes_on_the_first_touch_of_a_match(team, file, header, match, other):
    team.write(file, (f"---\n{header}\n---\n" if header else "") + "Use tabs.\n")
    assert created(team, other) == ""
    assert created(team, match) == f"{match} is governed by {file}, which says:\nUse tabs.\n"
    assert created(team, match) == ""
    assert team.ask(lambda snapshot: snapshot.findings()) == []


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("AGENTS.md", ""),
        (".claude/rules/a.md", ""),
        (".cursorrules", ""),
        (".clinerules", ""),
        (".clinerules/a.md", ""),
        (".ruler/AGENTS.md", ""),
        (".cursor/rules/a.mdc", "globs: '*.py'\nalwaysApply: true"),
        (".cursor/rules/a.mdc", "description: On request"),
        (".cursor/rules/a.mdc", "globs: ../**"),
        (".github/instructions/a.instructions.md", "applyTo: '**'"),
        (".windsurf/rules/a.md", "trigger: manual\nglobs: '*.py'"),
    ],
)
def test_a_file_that_is_always_on_or_on_request_is_only_searched(team, file, header):
    team.write(file, f"---\n{header}\n---\nUse tabs.\n")
    assert created(team, "src/a.py") == ""
    assert team.ask(lambda snapshot: snapshot.published_page(f"../{file}")).is_instructions


@pytest.mark.parametrize("twin", ["symlink", "import", "copy"])
def test_one_text_under_two_names_counts_once(team, twin):
    team.write("CLAUDE.md", "Be kind.")
    team.write("api/AGENTS.md", "Use tabs.\n")
    if twin == "symlink":
        (team / "api/CLAUDE.md").symlink_to("AGENTS.md")
    else:
        team.write("api/CLAUDE.md", "# Claude\n\n@AGENTS.md\n" if twin == "import" else "Use tabs.\r\n")
    text = created(team, "api/a.py")
    assert (text.count("is governed by"), text.count("Use tabs.")) == (1, 1)
    arguments = {"tool_name": "Write", "tool_input": {"file_path": "api/a.py"}, "session_id": "s2"}
    assert not team.hook("pretool", harness="claude", **arguments).stdout


@pytest.mark.parametrize(
    ("tool", "arguments", "is_delivered"),
    [
        ("Read", {"file_path": "api/a.py"}, False),
        ("Write", {"file_path": "api/new.py"}, False),
        ("Bash", {"command": "sed -n '1,9p' api/a.py && echo done"}, False),
        ("Bash", {"command": "cat api/a.py | head"}, True),
        ("Bash", {"command": "sed -i s/a/b/ api/a.py"}, True),
    ],
)
def test_claude_code_is_given_only_what_it_does_not_load(team, tool, arguments, is_delivered):
    team.write("CLAUDE.md", "Be kind.")
    team.write("api/a.py", "")
    team.write("api/CLAUDE.md", "Nested.")
    team.write("api/AGENTS.md", "For all.")
    team.write(".claude/rules/py.md", "---\npaths: '*.py'\n---\nScoped.")
    team.write(".cursor/rules/py.mdc", "---\nglobs: *.py\n---\nScoped.")
    text = told(team, tool, "claude", **arguments)
    assert [text.count(it) for it in ("For all.", "Nested.", "Scoped.")] == [1, is_delivered, is_delivered]
    assert told(team, "Bash", "claude", command="echo >> api/a.py") == ""


def test_codex_has_the_file_of_the_folder_that_it_started_in(team):
    team.write("api/AGENTS.md", "Outer.")
    team.write("api/v1/AGENTS.md", "Inner.")
    text = team.shell("touch v1/a.py", harness="codex", cwd=str(team / "api")).stdout
    assert "Inner." in text
    assert "Outer." not in text


def test_a_file_that_the_call_reads_is_not_also_delivered(team):
    team.write("api/AGENTS.md", "Use tabs.")
    assert told(team, "Bash", command="cat api/AGENTS.md") == created(team, "api/a.py") == ""


def test_text_past_the_limit_comes_as_its_outline(team):
    team.write("api/v1/AGENTS.md", "# Near\n" + "é" * 3000)
    team.write("api/AGENTS.md", "# Far\n## Errors\n" + "word " * 600)
    text = created(team, "api/v1/a.py")
    assert "é" * 3000 in text
    assert len(text.encode()) <= 8000
    assert text.endswith("api/AGENTS.md, which is too long to give here: read it. It covers: Far; Errors")


def test_an_edited_file_is_delivered_as_it_now_stands(team):
    team.write("api/AGENTS.md", "Use tabs.")
    created(team, "a.py")
    team.write("api/AGENTS.md", "---\ntitle: API\n---\nUse spaces.")
    assert created(team, "api/a.py").endswith("says:\nUse spaces.\n")
