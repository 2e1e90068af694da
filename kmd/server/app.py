"""The server's handlers, and its one error boundary."""

import json
import logging
import os
import signal
import threading
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from kmd import __version__
from kmd.config.settings import load_config
from kmd.errors import CodedError, KmdError, UsageError
from kmd.server.live_vault import LiveVault
from kmd.server.tools import Prime, Search, Tool, reply

_TOOLS: dict[str, type[Tool]] = {Prime.name: Prime, Search.name: Search}
_MARKDOWN = "text/markdown"
_LOG_LEVELS = {
    "trace": logging.DEBUG,
    "debug": logging.DEBUG,
    "error": logging.ERROR,
    "fatal": logging.FATAL,
    "silent": logging.FATAL + 1,
}
# Long enough for the handshake to have the interpreter to itself.
_WARM_UP_DELAY = 0.3


def serve(root: str, project: str) -> None:
    logging.basicConfig(level=_LOG_LEVELS.get(os.environ.get("LOG_LEVEL", ""), logging.WARNING))
    for number in (signal.SIGINT, signal.SIGTERM):
        # The SDK's reader thread would wait on stdin, and an unfinished refresh is safe to abandon.
        signal.signal(number, lambda number, frame: os._exit(0))
    vault = LiveVault(root, project)
    warm_up = threading.Timer(_WARM_UP_DELAY, vault.warm_up)
    warm_up.daemon = True
    warm_up.start()
    anyio.run(_run, build_server(vault))


async def _run(server: Server[Any]) -> None:
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def build_server(vault: LiveVault) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing() for tool in _TOOLS.values()])

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(
            _call, vault, params.name, params.arguments or {}, abandon_on_cancel=True
        )

    async def list_resources(context: object, params: object) -> types.ListResourcesResult:
        from kmd.reports.resources import resources

        try:
            found = resources(load_config(vault.root))
        except KmdError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    uri=each.uri, name=each.name, description=each.description, mime_type=_MARKDOWN
                )
                for each in found
            ]
        )

    async def list_templates(context: object, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read(context: object, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        from kmd.reports.resources import read_resource

        try:
            text = read_resource(load_config(vault.root), params.uri)
        except KmdError as error:
            code = types.INVALID_PARAMS if isinstance(error, UsageError) else types.INTERNAL_ERROR
            raise MCPError(code, str(error)) from None
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=_MARKDOWN, text=text)]
        )

    return Server(
        os.environ.get("SERVER_NAME") or "wiki-mcp",
        version=os.environ.get("SERVER_VERSION") or __version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read,
    )


def _call(vault: LiveVault, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    if name not in _TOOLS:
        return _invalid(f"no tool is named {name}; use prime or search")
    try:
        tool = _TOOLS[name].model_validate(
            {key: value for key, value in arguments.items() if value is not None}
        )
    except ValidationError as error:
        problems = (
            [*map(str, each["loc"]), each["msg"].removeprefix("Value error, ")] for each in error.errors()
        )
        return _invalid("; ".join(map(": ".join, problems)))
    try:
        return tool.call(vault)
    except CodedError as error:
        return _failed(error.code, error.message)
    except Exception as error:
        if not isinstance(error, KmdError | OSError):
            logging.getLogger(__name__).exception("%s failed", name)
        return _failed(f"{name.upper()}_FAILED", str(error))


def _invalid(problem: str) -> types.CallToolResult:
    return reply(f"MCP error {types.INVALID_PARAMS}: {problem}", is_error=True)


def _failed(code: str, message: str) -> types.CallToolResult:
    data = {"code": code, "message": message, "details": {}}
    return reply(json.dumps(data, ensure_ascii=False, separators=(",", ":")), data, is_error=True)
