import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kmd.config.scope import scope_at
from kmd.config.settings import load_config
from kmd.hooks.firings import activity
from kmd.triggers.trigger import Trigger
from tests.project import answer, gate, hint
from tests.support import CONFIG, page

RETRO = {"name": "newer-than", "fresh": ["notes/retro-*.md"], "than": ["raw/**"]}


@pytest.mark.parametrize(
    ("matcher", "prompt", "fires"),
    [
        ({"keywords": ["release"]}, "We're RELEASING today", True),
        ({"keywords": ["release"]}, "the prerelease banner", False),
        ({"keywords": ["ship it"]}, "Ship, it is done", True),
        ({"keywords": ["ship it"]}, "it will ship", False),
        ({"keywords": ['say "OR" NEAR(']}, "say or near", True),
        ({"keywords": ["发布"]}, "请帮我发布新版本", True),
        ({"keywords": ["release"]}, "请release吧 \ud800", True),
        ({"keywords": ["x"], "intent": [r"cut (?<what>a|the) tag"]}, "Cut A tag", True),
        ({"keywords": ["release"], "enforce": "warn"}, "release", True),
    ],
)
def test_prompts(project, matcher, prompt, fires):
    project.triggers(hint(**matcher))
    assert project.prompt(prompt) == ("hint!" if fires else None)


def test_the_list_is_composed_in_order_and_the_first_id_wins(project):
    def listed(*ids):
        return [hint(id, keywords=["go"], dedup="never") for id in ids]

    file = str(project.write("more.json", json.dumps(listed("file"))))
    lists = {"triggers": {"blog": listed("own")}, "triggers_extra": {"shop": listed("shop", "all")}}
    lists["triggers_extra"]["_all"] = listed("all")
    project.configure("".join(f"{key}: {json.dumps(value)}\n" for key, value in lists.items()))
    output = project.hook("prompt", prompt="go", triggers=file)
    assert output.stdout == "file!\nall!\nshop!"
    assert '"all"' in output.stderr[0]
    assert project.prompt("go", triggers=file, scope="blog") == "own!\nall!"


@pytest.mark.parametrize(
    "content", ["{", "a: b", "- {id: x}", "- {id: x, on: prompt, enforce: inject, text: t}"]
)
def test_a_bad_trigger_file_leaves_the_vaults_gates_on(project, content):
    project.triggers(gate(command="rm"))
    output = project.shell("rm x", triggers=str(project.write("more.yaml", content)))
    assert answer(output)["decision"] == "deny"
    assert "--triggers is ignored" in output.stderr[0]


def test_gates_hold_in_subfolders_clones_and_worktrees(project, tmp_path):
    project.triggers(gate(writes=["dist/**"]))
    project.write("src/a.py", "")
    project.git("add", "-A")
    project.git("commit", "-qm", "Start")
    project.git("clone", "-q", ".", tmp_path / "clone")
    project.git("worktree", "add", "-q", tmp_path / "beside")
    project.git("worktree", "add", "-q", ".claude/worktrees/inside")
    for root in (project.root, tmp_path / "clone", tmp_path / "beside", project / ".claude/worktrees/inside"):
        assert project.shell("touch ../dist/a", cwd=str(root / "src")).stdout
        assert not project.shell("touch dist/a", cwd=str(root / "src")).stdout
    assert project.shell(f"touch {project.root}/dist/a", cwd=str(tmp_path / "beside")).stdout


def test_a_symlink_leads_to_the_gate_too(project):
    project.triggers(gate(writes=["dist/**"]))
    project.write("dist/a", "")
    (project / "out").symlink_to("dist")
    assert project.shell("touch out/a").stdout


def test_the_deepest_repo_gives_the_scope_and_a_worktree_has_its_repositorys(project, vault, tmp_path):
    project.git("commit", "-qm", "Start", "--allow-empty")
    project.git("worktree", "add", "-q", tmp_path / "beside")
    text = CONFIG.replace("shop: {", f"shop: {{repo: '{project.root}/', ")
    vault.write("vault.yaml", text.replace("blog: {", f"blog: {{repo: '{project.root}/blog', "))
    config = load_config(str(vault.root))
    folders = ["project/src", "project/blog/x", "project/blogs", "beside", "beside/blog", "project2"]
    scopes = [scope_at(config, str(tmp_path / folder)) for folder in folders]
    assert scopes == ["shop", "blog", "shop", "shop", "blog", None]


@pytest.mark.parametrize(
    ("repo", "scope"), [("", "shop"), ("repo: /a/teammates/clone, ", "shop"), ("repo: api, ", None)]
)
def test_a_projects_lone_scope_needs_no_repo(project, repo, scope):
    text = CONFIG.replace("  blog: {status: active}\n", "").replace("shop: {", "shop: {" + repo)
    project.write("vault/vault.yaml", text)
    assert scope_at(load_config(str(project / "vault")), str(project.root)) == scope


def test_a_negative_lookaround_sees_only_the_json(project):
    project.triggers(gate(tool="Bash", args_match='^(?!.*"timeout").*sleep'))
    assert project.shell("sleep 9").stdout
    assert not project.hook(
        "pretool", tool_name="Bash", tool_input={"command": "sleep 9", "timeout": 1}
    ).stdout


@pytest.mark.parametrize(
    ("retro", "work", "verdict"),
    [
        (None, None, "vacuous"),
        (None, "2026-01-02", "unmet"),
        ("2026-01-02", "2026-01-02", "satisfied"),
        ("2026-01-02", "2026-01-02T00:01Z", "unmet"),
        ("2026-01-02T09:00+09:00", "2026-01-02T01:00Z", "unmet"),
        ("not a date", "2026-01-02", "unmet"),
    ],
)
def test_when_compares_instants(project, retro, work, verdict):
    project.triggers(gate(command="git tag", when=RETRO))
    project.write("vault/notes/retro-1.md", page(updated=retro))
    project.write("vault/raw/deep/work.md", page(updated=work))
    [step] = answer(project.shell("git tag v1", explain=True))["triggers"]
    assert (step["when"], step["fired"]) == (verdict, verdict == "unmet")


def test_when_sees_an_edit_to_a_page_that_it_has_cached(project):
    project.triggers(hint(keywords=["tag"], when=RETRO, dedup="never"))
    project.write("vault/raw/work.md", page(updated="2026-01-02"))
    project.write("vault/notes/retro-1.md", page(updated="2026-01-01"))
    assert project.prompt("tag") == project.prompt("tag") == "hint!"
    project.write("vault/notes/retro-1.md", page(updated="2026-01-03T00:00"))
    assert project.prompt("tag") is None


def test_dedup_is_by_context_and_compaction_clears_it(project):
    project.triggers(hint("发布", keywords=["go"]), hint("部署", keywords=["go"]))
    both = "发布!\n部署!"
    assert [project.prompt("go", dry_run=True), project.prompt("go"), project.prompt("go")] == [
        both,
        both,
        None,
    ]
    assert project.prompt("go", agent_id="a") == project.prompt("go", session_id="s2") == both
    project.hook("session-start", source="resume")
    assert project.prompt("go") is None
    project.hook("session-start", source="compact")
    assert [project.prompt("go"), project.prompt("go", agent_id="a")] == [both, None]


def test_dedup_by_minutes_and_never(project, monkeypatch):
    project.triggers(
        hint("slow", keywords=["go"], dedup={"minutes": 5}), hint(keywords=["go"], dedup="never")
    )
    said = []
    for now in (3000, 3299, 3300):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        said.append(project.prompt("go"))
    assert said == ["slow!\nhint!", "hint!", "slow!\nhint!"]


def test_parallel_events_remind_exactly_once(project):
    project.triggers(hint(tool="Bash"))
    event = json.dumps(project.payload(tool_name="Bash"))
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: project.kmd("hook", "pretool", stdin=event), range(6)))
    assert sum("hint!" in run.stdout for run in runs) == 1


def test_an_event_delivered_twice_gives_context_once_and_counts_once_but_always_denies(project):
    project.triggers(gate(command="rm"), hint(command="rm", dedup="never"))
    answers = [answer(project.shell("rm x", tool_use_id=id)) for id in ("t1", "t1", "t2")]
    assert [(each["decision"], each["context"]) for each in answers] == [
        ("deny", ["hint!"]),
        ("deny", []),
        ("deny", ["hint!"]),
    ]
    project.shell("rm x", dry_run=True)
    times, last = activity(str(project / "vault"), Trigger.read(gate(), "shop"))
    assert (times, last) == (2, pytest.approx(time.time(), abs=60))
    assert activity(str(project / "vault"), Trigger.read(gate(), "blog")) == (0, None)


def test_explain_shows_the_walk_and_records_nothing(project):
    project.triggers(hint("words", keywords=["go"]), gate(tool="Read"), hint(command="ls"))
    trace = answer(project.shell("ls", explain=True))
    assert trace == {
        "event": "pretool",
        "scope": "shop",
        "duplicates": [],
        "triggers": [
            {"id": "words", "considered": False},
            {"id": "gate", "enforce": "block", "considered": True, "matcher": "tool-miss", "fired": False},
            {"id": "hint", "enforce": "inject", "considered": True, "matcher": "hit"}
            | {"dedup": "fresh", "fired": True},
        ],
        "commands": [{"words": ["ls"], "folder": str(project.root)}],
        "reads": [],
        "writes": [],
        "outcome": {"stdout": project.shell("ls").stdout, "stderr": [], "exitCode": 0},
    }
    trace = json.loads(project.prompt("go", explain=True))
    assert list(trace["triggers"][0].values()) == ["words", True, "hit", "unset", True, "fresh", True]
    assert trace["output"] == ["words!"]
