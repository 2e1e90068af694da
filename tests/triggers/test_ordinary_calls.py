import json

import pytest

from kmd.triggers.call import Call
from kmd.triggers.matchers import match_call
from kmd.triggers.trigger import Trigger
from tests.project import gate
from tests.support import Sandbox
from tests.triggers.ordinary_calls import CALLS, FILES, GATES


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox(tmp_path_factory.mktemp("project"))
    for file in [*FILES, ".git/HEAD"]:
        project.write(file, "")
    return project


def placed(call, root):
    """(tool, input, cwd) for a row of the table."""
    tool, arguments, *folder = ("Bash", {"command": call}) if isinstance(call, str) else call
    return (
        tool,
        json.loads(json.dumps(arguments).replace("ROOT", root.as_posix())),
        str(root.joinpath(*folder)),
    )


def fired(call, root, gates=GATES):
    call = Call(*placed(call, root), lambda: [str(root)])
    return [name for name, keys in gates.items() if match_call(Trigger.read(gate(**keys)), call) == "hit"]


@pytest.mark.parametrize(("call", "expected"), CALLS, ids=[repr(call)[:80] for call, _ in CALLS])
def test_no_denial_is_missed_and_none_is_false(project, call, expected):
    assert fired(call, project.root) == expected
