"""The `prime` tool."""

from mcp import types
from pydantic import Field

from kmd.config.scope import named_scope, required_scope
from kmd.index.snapshot import Snapshot
from kmd.reports.prime.collect import prime
from kmd.reports.prime.for_files import file_briefing, governing_pages
from kmd.reports.prime.render import DEFAULT_BUDGET, briefing
from kmd.server.live_vault import LiveVault
from kmd.server.tool import Tool, reply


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
                text = briefing(prime(snapshot, scope, self.task, vault.project), config, self.budget)
            return "\n\n".join([text, *notes])

        # Text alone, since Claude Code hides text that comes with structured content.
        return reply(vault.ask(brief))
