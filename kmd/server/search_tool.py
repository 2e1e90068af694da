"""The `search` tool."""

from typing import Self

from mcp import types
from pydantic import Field, model_validator

from kmd.search.all_vaults import search_all
from kmd.search.results import MAX_LIMIT, Query, search
from kmd.server.live_vault import LiveVault
from kmd.server.tool import Tool, reply
from kmd.text.terminal import as_json


class Search(Tool):
    """Find the wiki pages that answer a question. Returns ranked paths and lines to open, never page text.
    If `match` is weak or none, the answer is probably not recorded. With only filters, lists the newest
    pages. Before writing a page, read wiki://authoring and wiki://templates
    (in a shell: kmd resource <uri>)."""

    name = "search"

    query: str = Field("", description='A whole question, words, identifiers or a "quoted phrase".')
    scope: str = Field("", description="Only this scope's pages.")
    kind: str = Field("", description="Only pages of this kind.")
    status: str = ""
    tag: str = ""
    since: str = Field("", description="Only pages updated since: 2026-03-01, 7d, monday.")
    limit: int = Field(5, ge=1, le=MAX_LIMIT)
    all_vaults: bool = Field(False, description="Also search the user's personal vault. Only if they ask.")

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.query and not self._as_query().is_filtered:
            raise ValueError("give a query or a filter")
        return self

    def call(self, vault: LiveVault) -> types.CallToolResult:
        query = self._as_query()
        if self.all_vaults:
            answer = search_all(vault.root, vault.ask, query)
        else:
            answer = vault.ask(lambda snapshot: search(snapshot, query))
        if error_note := vault.embedder.error_note:
            answer.setdefault("notes", []).append(error_note)
        return reply(as_json(answer), answer)

    def _as_query(self) -> Query:
        return Query(self.query, **self.model_dump(exclude={"query", "all_vaults"}), semantic=True)
