"""Sessions, checks and edits at once, in a repository and its worktrees, starting with no state."""

import json
import re
import time

from kmd.config.triggers import effective
from kmd.hooks.firings import activity
from kmd.index import refresh
from kmd.system.diffs import Diff
from tests.project import Project
from tests.support import Sandbox
from tests.trials import checkout
from tests.trials.checkout import said
from tests.trials.support import Fork, assert_index_is_right, save, times, word

ROUNDS = times(1, 40)
HARNESSES = ["claude", "copilot", "gemini", "opencode"]  # which share a server's file, and skills


def succeed(project, *arguments):
    status, stdout, stderr = said(project, *arguments)
    assert status == 0, (arguments, stdout, stderr)
    return stdout


def working(project, me, turn):
    """In a worktree of its own. Sessions in one checkout cannot tell whose work a change is."""
    outputs = checkout.working(Project(project.root.parent / f"tree{me}"), f"s{turn}")
    assert not any(output.stderr for output in outputs), outputs
    assert all(str(outputs).count(rule) == 1 for rule in ("test-first!", "no-debugger!", "changelog!")), (
        outputs
    )


def sharing_a_session(project, me, turn):
    """Gives what it was told, which must be told to one of them only."""
    outputs = checkout.reading(project, f"shared{turn}")
    assert not any(output.stderr for output in outputs), outputs
    assert "no-force!" in outputs[-1].stdout
    return str(outputs)


def checking(project, me, turn):
    _, stdout, stderr = said(project, "check", "--base", "HEAD~", "--format", "json")
    assert stdout, stderr
    report = json.loads(stdout)
    assert {"subject", "broken-reference"} <= {finding["rule"] for finding in report["findings"]}
    succeed(project, "check", "--staged")
    (drifted,) = json.loads(succeed(project, "reflect", "--json"))["drifted"]
    assert drifted["evidence"][0]["moved_to"] == "src/store.py"


def ignoring(project, me, turn):
    """Has git ignore one page and not the other, which the very next search must know."""
    (project / "docs/own").mkdir(exist_ok=True)
    for name in "ab":
        save(project, f"docs/own/{name}.md", f"# Own\n\n{word(me, turn)}\n")
    for hidden, shown in ("ab", "ba"):
        save(project, "docs/own/.gitignore", f"{hidden}.md\n")
        hits = json.loads(succeed(project, "search", word(me, turn)))["results"]
        assert [hit["file"] for hit in hits] == [f"docs/own/{shown}.md"]


def recording(project, me, turn):
    succeed(project, "new", "adr", f"Use {word(me, turn)}")


def installing(project, me, turn):
    """Installs take no lock. One that finds a file changed or gone under it stops, and is run again."""
    for command in ("uninstall", "install"):
        while (outcome := said(project, command, HARNESSES[me % len(HARNESSES)]))[0]:
            assert re.search("run the command again|No such file|File exists", outcome[2]), outcome


def resetting(project, me, turn):
    succeed(project, "db", "reset")
    time.sleep(0.2)


def play(role, project, me):
    return [role(project, me, turn) for turn in range(ROUNDS)]


CROWD = [working] * 2 + [sharing_a_session] * 3 + [checking, recording] * 2 + [ignoring, resetting]


def test_a_crowd_in_a_repository_gets_no_failure_and_hears_each_thing_once(tmp_path, monkeypatch):
    monkeypatch.setattr(refresh, "_TIMEOUT", 300)  # however slow the machine
    project = checkout.furnished(tmp_path / "project")
    for name in ("side", "tree0", "tree1"):
        checkout.worktree(project, name)
    rehearsal = checkout.furnished(tmp_path / "rehearsal")
    checkout.answers(rehearsal)  # so that each fork finds its modules loaded
    roles = CROWD + [installing] * len(HARNESSES)
    outcomes = [
        process.wait() for process in [Fork(play, role, project, me) for me, role in enumerate(roles)]
    ]
    assert not (failures := [report for status, report in outcomes if status]), "\n".join(failures)

    heard = "".join(report for _, report in outcomes)
    once = ("release!", "Annotate every function", "is governed by vault")
    assert [heard.count(text) for text in once] == [ROUNDS] * len(once)
    numbers = [file.name[:4] for file in (project / "docs/adr").glob("*.md")]
    assert len(set(numbers)) == len(numbers) == 2 + 2 * ROUNDS
    (gate,) = (it for it in effective(project.config, "shop")[0] if it.id == "no-force")
    assert activity(str(project / "vault"), gate).times == (2 * 2 + 3) * ROUNDS
    for each in (project, rehearsal):
        succeed(each, "install", *HARNESSES)
    assert rehearsal.snapshot().items() <= project.snapshot().items()
    assert_index_is_right(Sandbox(project / "vault"))


def test_an_untracked_file_that_goes_during_a_check_is_no_error(tmp_path, monkeypatch):
    project = checkout.furnished(tmp_path / "project")
    passing, tracked_pieces = project.write("src/a.py", "breakpoint()\n"), Diff._tracked_pieces
    monkeypatch.setattr(Diff, "_tracked_pieces", lambda diff: passing.unlink(True) or tracked_pieces(diff))
    project.write("NEWS", "")
    assert "no findings" in succeed(project, "check")
