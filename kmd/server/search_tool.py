"""The `search` tool."""

from mcp import types
from pydantic import Field

from kmd.answers.search import MAX_LIMIT, Query, search
from kmd.server.live_vault import LiveVault
from kmd.server.tool import Tool, reply
from kmd.text.terminal import as_json


class Search(Tool):
    """Find the wiki pages that answer a question. Returns ranked paths to open, never page text. Before
    writing a page, read wiki://authoring and wiki://templates (in a shell: kmd resource <uri>)."""

    name = "search"

    query: str = Field(min_length=1, description="A whole question, or any words.")
    scope: str = Field("", description="Only this scope's pages.")
    kind: str = Field("", description="Only pages of this kind.")
    limit: int = Field(5, ge=1, le=MAX_LIMIT)

    def call(self, vault: LiveVault) -> types.CallToolResult:
        query = Query(self.query, self.scope, self.kind, self.limit)
        answer = vault.ask(lambda snapshot: search(snapshot, query))
        return reply(as_json(answer), answer)
