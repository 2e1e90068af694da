"""A gate holds whichever harness or server the tool comes from."""

import pytest

from tests.project import answer, gate

PATCH = "*** Begin Patch\n*** Add File: dist/a\n+x\n*** End Patch"


def reasons(project, tool, arguments):
    project.triggers(
        gate("runs", tool="Bash", command="git push"),
        gate("writes", writes=["dist/**"]),
        gate("edits", tool="Write|Edit", files=["dist/**"]),
        gate("reads", tool="Read", files=["dist/**"]),
    )
    reply = answer(project.hook("pretool", tool_name=tool, tool_input=arguments))
    return reply["reason"].replace("!", "").split() if reply else []


@pytest.mark.parametrize(
    "tool", ["Monitor", "run_in_terminal", "send_to_terminal", "control_bash_process", "mcp__desk__start"]
)
def test_whatever_takes_a_command_is_a_shell(project, tool):
    assert reasons(project, tool, {"command": "make && git push"}) == ["runs"]
    assert reasons(project, tool, {"command": "touch a", "directory": "dist"}) == ["writes"]
    assert reasons(project, tool, {"command": "cat dist/a"}) == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_file", {"filePath": "dist/a", "content": "x"}),
        ("insert_edit_into_file", {"filePath": "dist/a", "code": "x"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a"}, {"filePath": "dist/a"}]}),
        ("notebook_edit", {"notebook_path": "dist/a"}),
        ("apply_patch", {"patchText": PATCH}),
        ("Edit", PATCH),
        ("Delete", {"path": "dist/a"}),
        ("mcp__serena__insert_after_symbol", {"relative_path": "dist/a", "body": "x"}),
        ("mcp_ide_replaceTextInFile", {"pathInProject": "dist/a"}),
        ("store-put", {"file": "dist/a", "content": "x"}),
        ("mcp__text__editor", {"command": "create", "path": "dist/a", "file_text": "x"}),
    ],
)
def test_whatever_changes_a_file_is_an_edit(project, tool, arguments):
    assert reasons(project, tool, arguments) == ["writes", "edits"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("mcp__files__read_text_file", {"path": "dist/a"}, ["reads"]),
        ("mcp__files__list_directory", {"path": "dist/a"}, []),
        ("Grep", {"path": "dist/a", "pattern": "git push"}, []),
        ("mcp__forge__create_issue", {"title": "dist/a", "content": "git push"}, []),
    ],
)
def test_other_calls_are_neither(project, tool, arguments, expected):
    assert reasons(project, tool, arguments) == expected


@pytest.mark.parametrize(
    ("tool", "is_denied"),
    [
        *(
            (it, True)
            for it in ("mcp__db__drop_table", "mcp_db_drop_table", "db-drop_table", "db_drop_table")
        ),
        *((it, True) for it in ("web_fetch", "webfetch")),
        *((it, False) for it in ("mcp__other__drop_table", "db-drop_tables", "drop_table")),
    ],
)
def test_a_tools_name_holds_however_the_harness_spells_it(project, tool, is_denied):
    project.triggers(gate(tool="mcp__db__drop_table|WebFetch"))
    assert bool(answer(project.hook("pretool", tool_name=tool, tool_input={}))) == is_denied
