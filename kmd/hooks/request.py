"""All that a handler knows of one event. Each part is worked out when first asked for."""

import os
from functools import cached_property

from kmd.config.scope import hook_scope, project_roots
from kmd.config.settings import Config, load_config
from kmd.harness.base import Harness
from kmd.harness.event import Event, Options
from kmd.hooks.session import Session
from kmd.system.paths import native, real, relative
from kmd.triggers.call import Call


class Request:
    def __init__(self, event: Event, options: Options, harness: Harness, root: str, diagnostics: list[str]):
        self.event, self.options, self.harness, self.root = event, options, harness, root
        self.warn = diagnostics.append
        self.is_probe = options.dry_run or options.explain

    @cached_property
    def config(self) -> Config:
        return load_config(self.root)

    @cached_property
    def scope(self) -> str | None:
        return hook_scope(self.config, self.options.scope, self.event.text("cwd") and self.cwd, self.warn)

    @cached_property
    def cwd(self) -> str:
        return os.path.abspath(native(self.event.text("cwd")))

    @cached_property
    def call(self) -> Call:
        tool, arguments = self.event.text("tool_name"), self.event.payload.get("tool_input")
        return Call(tool, arguments, self.cwd, lambda: project_roots(self.config, self.scope, self.cwd))

    @cached_property
    def session(self) -> Session:
        session, agent = self.event.text("session_id"), self.event.text("agent_id")
        return Session(self.root, session, agent, self.is_probe, self.warn)

    def wording(self, hook: str, key: str, default: str) -> str:
        """Return what a built-in hook says, which `builtin_hooks` may change."""
        return str(self.config.values.get("builtin_hooks", {}).get(hook, {}).get(key, default))

    def pages_among(self, files: list[str]) -> list[str]:
        """Return those of the absolute paths that are, or would be, pages, from the vault's root."""
        if not (found := [relative(real(file), self.root) for file in files if file.endswith(".md")]):
            return []
        from kmd.vault.library import Library
        from kmd.vault.paths import in_domain

        library = Library(self.config)
        return [path for path in found if in_domain(path) or path in library]
