"""All that a handler knows of one event. Each part is worked out when first asked for."""

import os
from functools import cached_property

from kmd.config.scope import hook_scope, project_roots
from kmd.config.settings import Config, load_config
from kmd.harness.event import Event, Options
from kmd.hooks.session import Memory
from kmd.system.paths import native
from kmd.triggers.call import Call


class Situation:
    def __init__(self, event: Event, options: Options, root: str, diagnostics: list[str]) -> None:
        self.event, self.options, self.root = event, options, root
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
        return Call(self.event.text("tool_name"), self.event.payload.get("tool_input"), self.cwd, self._roots)

    @cached_property
    def memory(self) -> Memory:
        session, agent = self.event.text("session_id"), self.event.text("agent_id")
        return Memory(self.root, session, agent, self.is_probe, self.warn)

    def wording(self, hook: str, key: str, default: str) -> str:
        """What a fixed-function hook says, which `builtin_hooks` may change."""
        return str(self.config.values.get("builtin_hooks", {}).get(hook, {}).get(key, default))

    def _roots(self) -> list[str]:
        return project_roots(self.config, self.scope, self.cwd)
