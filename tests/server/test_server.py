import json
import shutil
import signal
import subprocess

import pytest
from mcp import MCPError

from tests.server.support import talk
from tests.support import CONFIG, KMD, Sandbox, adr, page


async def hits(client, query):
    result = await client.call_tool("search", {"query": query})
    assert json.loads(result.content[0].text) == result.structured_content
    return [hit["path"] for hit in result.structured_content["results"]]


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["stateless", "handshake"])
def test_tools_and_resources(vault, options):
    vault.write("projects/shop/adr/adr-cache.md", adr("Entries are expiring.", summary="Cache for an hour."))

    async def conversation(client):
        listing = await client.list_tools()
        assert [(tool.name, tool.annotations.read_only_hint) for tool in listing.tools] == [
            ("prime", True),
            ("search", True),
        ]
        assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 3000
        briefing = await client.call_tool("prime", {"scope": "shop", "task": None, "surplus": 1})
        assert briefing.structured_content is None
        assert briefing.content[0].text + "\n" == vault.kmd("prime", "shop").stdout
        assert await hits(client, "When does an entry expire?") == ["projects/shop/adr/adr-cache.md"]
        for resource in (await client.list_resources()).resources:
            (content,) = (await client.read_resource(resource.uri)).contents
            assert (content.mime_type, len(content.text) > 40) == ("text/markdown", True)
        with pytest.raises(MCPError) as caught:
            await client.read_resource("wiki://nope")
        assert caught.value.code == -32602

    talk(vault, conversation, **options)


def test_every_call_sees_what_was_written_a_moment_before(vault):
    async def conversation(client):
        for number in range(40):
            path = f"notes/{number // 8}/page.md"
            vault.write(path, page(f"walrus{'abcdefgh'[number % 8] * (3 + number // 8 * 4)}"))
            assert (await hits(client, f"walrus{'abcdefgh'[number % 8] * (3 + number // 8 * 4)}"))[0] == path
        (vault / "notes/0").rename(vault / "notes/moved")
        assert "notes/moved/page.md" in await hits(client, "page")
        vault.write("notes/moved/page.md", page("narwhal"))
        assert await hits(client, "narwhal") == ["notes/moved/page.md"]
        vault.kmd("db", "reset")
        assert await hits(client, "narwhal") == ["notes/moved/page.md"]
        shutil.rmtree(vault / "notes")
        assert await hits(client, "narwhal") == []

    talk(vault, conversation)
    assert set(vault.snapshot()) == {"vault.yaml"}


def test_errors_are_coded_and_the_config_is_current(vault):
    async def conversation(client):
        async def failure(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            return result.structured_content or result.content[0].text

        unknown = await failure("prime", scope="wiki")
        assert unknown["code"] == "UNKNOWN_SCOPE"
        assert unknown["message"].endswith("valid scopes: blog, shop")
        assert "-32602" in await failure("search", query="a", limit=99)
        assert "-32602" in await failure("write")
        vault.configure("nonsense: 1")
        invalid = await failure("search", query="a")
        assert (invalid["code"], "nonsense" in invalid["message"]) == ("SEARCH_FAILED", True)
        vault.write(
            "vault.yaml",
            CONFIG.replace("blog", "wiki").replace("glossary]", "{name: bug, signal: s, where: w}]"),
        )
        vault.write("templates/bug.md", "# Bug")
        assert not (await client.call_tool("prime", {"scope": "wiki"})).is_error
        assert (await client.read_resource("wiki://template/bug")).contents[0].text == "# Bug"

    talk(vault, conversation)


def test_the_project_decides_the_vault_and_the_scope(sandbox):
    async def root(client):
        return (
            (await client.call_tool("prime", {}))
            .content[0]
            .text.partition("Vault root: `")[2]
            .partition("`")[0]
        )

    project, elsewhere = Sandbox(sandbox / "project"), Sandbox(sandbox / "elsewhere")
    project.kmd("init", "--local", "-y")
    sandbox.kmd("init", "default")
    default = ["--default-root", str(sandbox / "default")]
    signals = {
        "KMD_PROJECT_DIR": "${CLAUDE_PROJECT_DIR}",
        "CLAUDE_PROJECT_DIR": str(project.root),
        "WIKI_VAULT": "",
    }
    assert talk(elsewhere, root, *default, env=signals) == str(project / "vault")
    assert talk(elsewhere, root, *default) == str(sandbox / "default")
    assert "no vault" in elsewhere.kmd("mcp", status=1).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_the_server_ends_cleanly(vault, ending):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    with subprocess.Popen(
        [KMD, "mcp"], cwd=vault.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            file=server.stdin,
            flush=True,
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "wiki-mcp"
        if ending:
            server.send_signal(ending)
        else:
            server.stdin.close()
        assert server.wait(30) == 0
