"""validate, sync, search and prime, from the shell and in a running server."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from benchmarks.bench import Bench, Result
from benchmarks.make_vault import SCOPE, Words


def steps(bench: Bench) -> Iterator[Result]:
    words = bench.words
    validate, sync = (lambda: bench.run("validate")), (lambda: bench.run("sync"))
    yield bench.time("validate, no cache", validate, {1000: 35, 10_000: 140}, bench.forget_index, slow=True)
    yield bench.time("sync, no cache", sync, {1000: 45, 10_000: 250}, bench.forget_index, slow=True)
    bench.forget_index()
    yield bench.peak_memory("sync, no cache: memory", ["sync"], {10_000: 110, 100_000: 500})
    yield bench.time("validate, nothing changed", validate, {1000: 16, 10_000: 21})
    yield bench.time("sync, nothing changed", sync, {1000: 16, 10_000: 21})
    yield bench.time("sync, one page edited", sync, before=bench.edit)
    yield bench.time("kmd search", lambda: bench.run("search", words(8)), {1000: 16, 10_000: 21})
    yield bench.time("kmd prime", lambda: bench.run("prime", SCOPE), {1000: 16, 10_000: 21})
    yield bench.time(
        "kmd prime --task", lambda: bench.run("prime", SCOPE, "--task", words(8)), {1000: 16, 10_000: 21}
    )
    for command in (["config"], ["resource", "wiki://authoring"], ["--help"], ["--version"]):
        yield bench.time(f"kmd {command[0]}", partial(bench.run, *command))
    folders = count()
    yield bench.time("kmd init", lambda: bench.run("init", f"../new-{next(folders)}"))
    yield bench.time("kmd db reset", lambda: bench.run("db", "reset"), before=validate, slow=True)
    sync()
    yield from _server_steps(bench, words)


def _server_steps(bench: Bench, words: Words) -> Iterator[Result]:
    import_sdk = [sys.executable, "-c", "import mcp.server"]
    sdk = bench.time("importing the MCP SDK alone", lambda: subprocess.run(import_sdk, check=True), slow=True)
    yield sdk
    servers: list[Server] = []
    try:
        yield bench.time(
            "MCP start to first reply",
            lambda: servers.append(Server(bench)),
            round(sdk.value * 1.15, 1),
            before=lambda: servers and servers.pop().close(),
            slow=True,
        )
        server = servers[0]

        def search() -> None:
            server.call("search", query=words(8))

        search()
        yield bench.time("MCP search", search, {10_000: 2.5})
        yield bench.time("MCP prime", lambda: server.call("prime", scope=SCOPE, task=words(8)), {10_000: 2.5})
        yield bench.time("MCP search, one page edited", search, before=bench.edit)
    finally:
        for server in servers:
            server.close()


class Server:
    """A bare JSON-RPC client, so that the time is the server's."""

    def __init__(self, bench: Bench) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self._process: Any = subprocess.Popen(
            [bench.kmd, "mcp"], cwd=bench.project, env=bench.environment, **pipes
        )
        self._ids = count()
        client = {"name": "bench", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: object) -> None:
        result = self._request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(result)

    def close(self) -> None:
        self._process.communicate()

    def _request(self, method: str, **params: object) -> Any:
        self._send(id=next(self._ids), method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)
