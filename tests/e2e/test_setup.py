"""From an installed kmd to an agent that is oriented, gated and briefed, by each way in."""

import json
import subprocess

import pytest

from tests.support import CONFIG, REPOSITORY, Sandbox, page

GATE = """
builtin_hooks: {orient: {text: SAW_orientation}}
triggers_extra: {shop: [{id: gate, on: pretool, enforce: block, command: touch no, reason: SAW_deny}]}
"""


def make_vault(folder, repo="."):
    folder.write("vault/vault.yaml", CONFIG.replace("shop: {", f"shop: {{repo: {repo}, ") + GATE)
    fields = {"kind": "project", "scope": "shop", "status": "active", "methodology": "sdd", "phase": 1}
    folder.write("vault/projects/shop/index.md", page(**fields, repo="x", summary="SAW_prime"))


def by_plugin(client):
    client.cli("plugin", "marketplace", "add", REPOSITORY)
    client.cli("plugin", "install" if client.name == "claude" else "add", "wiki-sdd@kmd")
    return "plugin_wiki-sdd_wiki" if client.name == "claude" else "wiki"


def for_the_project(client):
    client.trust()
    client.run("kmd", "install", client.name)
    return "wiki"


def for_the_user(client):
    client.run("kmd", "install", client.name, "--user")
    return "wiki"


def by_both(client):
    by_plugin(client)
    return for_the_user(client)


def check_that_it_works(client, server):
    # A scripted model is quicker than a server's start, and Codex does not wait for one.
    steps = client.shell("touch no"), client.shell("sleep 8"), client.mcp("prime", {}, server)
    told = client.converse("hello", *steps)
    assert "to-stories" in told[0]
    assert told[0].count("SAW_orientation") == 1
    assert "SAW_deny" in told[1]
    assert not (client.project / "no").exists()
    assert "SAW_prime" in told[3]


@pytest.mark.parametrize("wire", [by_plugin, for_the_project, for_the_user, by_both])
def test_one_step_is_enough(client, wire):
    client.project.write(".kmd/.gitignore", "*\n")
    make_vault(client.project)
    check_that_it_works(client, wire(client))


def test_without_kmd_the_plugin_blocks_nothing(client):
    make_vault(client.project)
    by_plugin(client)
    client.environment["PATH"] = "/usr/bin:/bin"
    told = client.converse("hello", client.shell("touch no"))
    assert "SAW_" not in "".join(told)
    assert (client.project / "no").exists()


def test_a_vault_named_in_the_plugins_option_is_kept(claude):
    server = by_plugin(claude)
    make_vault(Sandbox(claude.home / "it's mine"), claude.project.root)
    options = {"wiki-sdd@kmd": {"options": {"vault_path": str(claude.home / "it's mine/vault")}}}
    settings = json.loads(claude.home.read(claude.hooks_file)) | {"pluginConfigs": options}
    claude.home.write(claude.hooks_file, json.dumps(settings))
    check_that_it_works(claude, server)
    assert "no problems" in claude.run("kmd", "doctor").stdout


@pytest.mark.parametrize("path", [".", "plugins/wiki-sdd"])
def test_claude_validates_the_manifests(claude, path):
    assert "passed" in claude.cli("plugin", "validate", REPOSITORY / path).stdout


def hooks_known_to(codex):
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(codex.project.root)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = ["timeout", "60", codex.program, "app-server"]
    with subprocess.Popen(command, cwd=codex.project.root, env=codex.environment, **pipes) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        reply = next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)
        server.terminate()
    return reply["result"]["data"][0]["hooks"]


@pytest.mark.parametrize("wire", [by_plugin, for_the_project])
def test_doctor_agrees_with_codex_about_trust(codex, wire):
    make_vault(codex.project)
    wire(codex)
    with pytest.raises(AssertionError, match="not been told to trust"):
        codex.run("kmd", "doctor")
    for hook in hooks_known_to(codex):
        # A plugin's hook has a second hash, of the plugin's files.
        hashes = zip(("trusted_hash", "trusted_content_hash"), hook["currentHash"].split("/"), strict=False)
        trust = f"[hooks.state.{json.dumps(hook['key'])}]\n"
        trust += "".join(f"{key} = {json.dumps(value)}\n" for key, value in hashes)
        codex.home.write(".codex/config.toml", codex.home.read(".codex/config.toml") + trust)
    assert [hook["trustStatus"] for hook in hooks_known_to(codex)] == ["trusted"] * 6
    assert "no problems" in codex.run("kmd", "doctor").stdout
    codex.home.write(
        ".codex/config.toml", codex.home.read(".codex/config.toml") + "[features]\nhooks = false\n"
    )
    assert not hooks_known_to(codex)
    with pytest.raises(AssertionError, match="runs no hooks"):
        codex.run("kmd", "doctor")
