"""The base class of the tools, and their replies."""

from abc import abstractmethod
from typing import Any, ClassVar

from mcp import types
from pydantic import BaseModel, ConfigDict

from kmd.server.live_vault import LiveVault


class Tool(BaseModel):
    """An MCP tool. Its fields are the arguments, and its docstring is the description."""

    model_config = ConfigDict(defer_build=True)
    name: ClassVar[str]

    @abstractmethod
    def call(self, vault: LiveVault) -> types.CallToolResult: ...

    @classmethod
    def listing(cls) -> types.Tool:
        schema = cls.model_json_schema()
        properties = {name: _minimal(field) for name, field in schema["properties"].items()}
        required = {"required": schema["required"]} if "required" in schema else {}
        return types.Tool(
            name=cls.name,
            description=" ".join(schema["description"].split()),
            input_schema={"type": "object", "properties": properties, **required},
            annotations=types.ToolAnnotations(read_only_hint=True),
        )


def reply(text: str, data: dict[str, Any] | None = None, is_error: bool = False) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
    return types.CallToolResult(content=content, structured_content=data, is_error=is_error)


def _minimal(field: dict[str, Any]) -> dict[str, Any]:
    """Drop a field's title and empty values, since the tool list costs tokens on every request."""
    return {key: value for key, value in field.items() if key != "title" and value != ""}
