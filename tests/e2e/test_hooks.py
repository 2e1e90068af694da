from dataclasses import replace

from tests.e2e.scripted_model import say
from tests.support import CONFIG, page

TRIGGERS = """
builtin_hooks:
  resync: {reason: SAW_resync}
  handoff-gate: {reason: SAW_stop}
triggers_extra:
  shop:
    - {id: remind, on: prompt, enforce: inject, keywords: [release], text: SAW_prompt, dedup: never}
    - {id: gate, on: pretool, enforce: block, command: touch denied, reason: SAW_deny}
    - {id: hint, on: pretool, enforce: inject, tool: Bash, args_match: touch hinted, text: SAW_inject}
    - {id: warn, on: pretool, enforce: warn, command: touch warned, text: SAW_warn, dedup: never}
    - {id: files, on: pretool, enforce: block, files: ['locked/**'], reason: SAW_files}
    - {id: tool, on: pretool, enforce: block, tool: Write, files: ['generated/**'], reason: SAW_tool}
    - {id: writes, on: pretool, enforce: block, writes: ['*.lock'], reason: SAW_writes}
"""


def set_up(client, *registrations):
    """By default, as existing registrations have it: Codex too is told `--harness claude`."""
    client.project.write(".kmd/.gitignore", "*\n")
    client.project.write("vault/vault.yaml", CONFIG.replace("shop: {", "shop: {repo: ., ") + TRIGGERS)
    index = page(
        kind="project",
        scope="shop",
        status="active",
        methodology="sdd",
        phase=1,
        repo="x",
        summary="SAW_prime",
    )
    client.project.write("vault/projects/shop/index.md", index)
    client.wire_hooks(*registrations or ["--harness claude"])
    return client.project


def test_all_five_events_reach_the_model(client):
    project = set_up(client, f"--harness {client.name}")
    told = client.converse(
        "please cut a release",
        client.shell("true && touch denied"),
        client.shell("touch hinted"),
        client.shell("touch warned"),
        client.create("locked/a.txt", "x\n"),
        client.create("generated/a.txt", "x\n"),
        client.shell("echo x > uv.lock"),
        client.create("vault/notes/bad.md", "no frontmatter\n"),
    )
    marks = ["prompt", "deny", "inject", "warn", "files", "tool", "writes", "resync", "stop"]
    first_seen = [next((n for n, text in enumerate(told) if f"SAW_{mark}" in text), None) for mark in marks]
    assert first_seen == list(range(len(told))) == list(range(9))
    assert "Wiki scope" in told[0]
    outside_vault = {name for name in project.snapshot() if not name.startswith("vault/")}
    assert outside_vault == {"hinted", "warned"}


def test_prime_needs_no_approval_and_arrives_as_markdown(client):
    set_up(client)
    client.wire_server()
    told = client.converse("go", client.mcp("prime", {"scope": "shop"}))
    assert "SAW_prime" in told[1]
    assert "# shop" in told[1].lower()


def test_a_vault_write_by_a_failing_command_is_validated(client):
    set_up(client)
    told = client.converse("go", client.shell("mkdir vault/notes; echo bad > vault/notes/bad.md; exit 1"))
    assert "SAW_resync" in told[1]


def test_with_two_registrations_context_comes_once_and_a_denial_holds(client):
    project = set_up(client, "--harness claude", f"--harness={client.name}")
    told = client.converse("a release", client.shell("touch warned"), client.shell("touch denied"))
    assert [told[-1].count(text) for text in ("Wiki scope", "SAW_prompt", "SAW_warn")] == [1, 1, 1]
    assert not (project / "denied").exists()


def test_gates_see_absolute_paths_moves_and_working_directories(codex):
    project = set_up(codex)
    project.write("a.txt", "a\n")
    project.write("vault/notes/good.md", page())
    told = codex.converse(
        "go",
        codex.create(project / "locked/absolute.txt", "x\n"),
        codex.patch("*** Update File: a.txt", "*** Move to: locked/moved.txt", "@@", "-a", "+b"),
        codex.shell("echo bad > bad.md", workdir=str(project / "vault/notes")),
    )
    assert not (project / "locked").exists()
    assert "SAW_resync" in told[3]


def test_a_reminder_lost_to_compaction_fires_again(codex):
    set_up(codex)
    hinted = codex.shell("touch hinted")
    assert "SAW_inject" in codex.converse("go", replace(hinted, tokens=900_000), say("A summary"), hinted)[-1]


def test_a_gate_holds_after_cd(claude):
    project = set_up(claude)
    told = claude.converse("go", claude.shell("mkdir sub && cd sub"), claude.create("locked/a.txt", "x\n"))
    assert "SAW_files" in told[2]
    assert not (project / "locked").exists()


def test_a_subagent_gets_the_reminder_that_its_parent_had(claude):
    set_up(claude)
    hinted = claude.shell("touch hinted")
    told = claude.converse("go", hinted, claude.subagent(), hinted)
    assert "SAW_inject" not in told[2]
    assert "SAW_inject" in told[3]


def test_gates_hold_outside_the_project_and_while_the_config_is_invalid(client):
    project, elsewhere = set_up(client, f"--harness {client.name}"), client.home / "elsewhere"
    elsewhere.mkdir()

    def there(command):
        return (
            client.shell(command, workdir=str(elsewhere)) if client.name == "codex" else client.shell(command)
        )

    told = client.converse(
        "go",
        client.shell(f"cd {elsewhere}"),
        there(f"echo x > {project.root}/uv.lock"),
        there("touch denied"),
        client.shell(f"echo '<<<<<<< HEAD' >> {project.root}/vault/vault.yaml"),
        client.shell(f"cd {project.root} && echo x > late.lock"),
        flags=("--add-dir", str(elsewhere), "--"),
    )
    assert ["SAW_writes" in told[2], "SAW_deny" in told[3], "last valid gates" in told[4]] == [True] * 3
    assert not [*project.root.glob("*.lock"), *elsewhere.iterdir()]
