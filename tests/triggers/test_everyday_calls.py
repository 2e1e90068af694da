"""Every ordinary call fires the triggers that a team would expect, and no others."""

import json

from tests.project import answer
from tests.triggers.everyday_calls import CALLS, FILES, TRIGGERS


def fired(project, call, session):
    """The ids of the triggers that deny a call: a shell line, or a tool's name and input."""
    tool, fields = ("Bash", {"command": call}) if isinstance(call, str) else call
    fields = json.loads(json.dumps(fields).replace("<root>", project.root.as_posix()))
    output = project.hook("pretool", tool_name=tool, tool_input=fields, session_id=session)
    assert not output.stderr, call
    reason = (answer(output) or {}).get("reason") or ""
    return {trigger["id"] for trigger in TRIGGERS if trigger["reason"] in reason}


def test_each_call_fires_the_expected_triggers(project):
    for path, content in FILES.items():
        project.write(path, content)
    project.triggers(*TRIGGERS)
    project.commit("Start", 1)
    project.git("branch", "-M", "main")
    project.git("branch", "feature/cart")

    wrong = []
    for branch, table in CALLS.items():
        project.git("switch", "-q", branch)
        rows = [(call, set(ids.split())) for ids, calls in table.items() for call in calls]
        for number, (call, expected) in enumerate(rows):
            actual = fired(project, call, session=f"{branch.replace('/', '-')}-{number}")
            if actual != expected:
                wrong.append(f"on {branch}, {call!r} fired {sorted(actual)}, not {sorted(expected)}")

    assert not wrong, "\n".join([f"{len(wrong)} wrong:", *wrong])
