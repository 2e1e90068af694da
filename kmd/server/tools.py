"""The MCP tools, `prime` and `search`."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar, Self

from mcp import types
from pydantic import BaseModel, ConfigDict, Field, model_validator

from kmd.code.drift import marked_search
from kmd.config.scope import named_scope, required_scope
from kmd.index.snapshot import Snapshot
from kmd.reports.prime.collect import prime
from kmd.reports.prime.for_files import file_briefing, governing_pages
from kmd.reports.prime.render import DEFAULT_BUDGET, briefing
from kmd.search.all_vaults import search_all
from kmd.search.results import MAX_LIMIT, Query
from kmd.server.live_vault import LiveVault
from kmd.system.paths import real
from kmd.text.terminal import as_json


class Tool(BaseModel):
    """An MCP tool. Its fields are the arguments, all optional, and its docstring is the description."""

    model_config = ConfigDict(defer_build=True)
    name: ClassVar[str]

    @abstractmethod
    def call(self, vault: LiveVault) -> types.CallToolResult: ...

    @classmethod
    def listing(cls) -> types.Tool:
        schema = cls.model_json_schema()
        # The tool list costs tokens on every request, so titles and empty values go.
        properties = {
            name: {key: value for key, value in field.items() if key != "title" and value != ""}
            for name, field in schema["properties"].items()
        }
        return types.Tool(
            name=cls.name,
            description=" ".join(schema["description"].split()),
            input_schema={"type": "object", "properties": properties},
            annotations=types.ToolAnnotations(read_only_hint=True),
        )


def reply(text: str, data: dict[str, Any] | None = None, is_error: bool = False) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
    return types.CallToolResult(content=content, structured_content=data, is_error=is_error)


class Prime(Tool):
    """Call once, when you start work on a project. Returns a briefing from its wiki: where it stands, the
    decisions in force, open work, its vocabulary, and the pages relevant to your task."""

    name = "prime"

    scope: str = Field("", description="The project's scope. Leave it out to infer it from the repository.")
    task: str = Field("", description="What you are about to do.")
    file: str = Field("", description="List only the pages that govern this source file.")
    budget: int = Field(DEFAULT_BUDGET, ge=1, description="The briefing's size in tokens.")

    def call(self, vault: LiveVault) -> types.CallToolResult:
        def brief(snapshot: Snapshot) -> str:
            config, notes = snapshot.config, list[str]()
            if self.file:
                scope = named_scope(config, self.scope, notes.append)
                text = file_briefing(governing_pages(snapshot, [self.file], scope, vault.project))
            else:
                scope = required_scope(config, self.scope, vault.project, notes.append)
                data = prime(snapshot, scope, self.task, vault.project, real(vault.project))
                text = briefing(data, config, vault.project, self.budget)
            return "\n\n".join([text, *notes])

        # Text alone, since Claude Code hides text that comes with structured content.
        return reply(vault.ask(brief))


class Search(Tool):
    """Find the wiki pages that answer a question. Returns ranked paths and lines to open, never page text.
    If `match` is weak, judge by the excerpt: the answer may not be recorded. With only filters, lists the
    newest pages. Before writing a page, read wiki://authoring and wiki://templates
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
        query = self._as_query()._replace(here=real(vault.project))
        search = partial(marked_search, folder=vault.project)
        if self.all_vaults:
            answer = search_all(vault.root, vault.ask, query, search)
        else:
            answer = vault.ask(lambda snapshot: search(snapshot, query))
        if error_note := vault.embedder.error_note:
            answer.setdefault("notes", []).append(error_note)
        return reply(as_json(answer), answer)

    def _as_query(self) -> Query:
        return Query(self.query, **self.model_dump(exclude={"query", "all_vaults"}), semantic=True)
