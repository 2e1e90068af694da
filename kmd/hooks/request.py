"""All that a handler knows of one event. Each part is worked out when first asked for."""

import os
from functools import cached_property

from kmd.config.locate import NoVaultError, locate, project_vault
from kmd.config.reading import ConfigError
from kmd.config.scope import hook_scope, is_in_project, project_roots, scope_at
from kmd.config.settings import CONFIG_FILE, Config, last_valid_config, load_config
from kmd.harness.base import Harness
from kmd.harness.event import Event, Options
from kmd.hooks.session import Session
from kmd.system.paths import nameable, native, real, relative
from kmd.triggers.call import Call


class Request:
    def __init__(self, event: Event, options: Options, harness: Harness, diagnostics: list[str]) -> None:
        self.event, self.options, self.harness = event, options, harness
        self.warn = diagnostics.append
        self.is_probe = options.dry_run or options.explain
        self.has_shared_triggers = True  # whether those for all scopes count
        self.config_error: ConfigError | None = None  # set once `config` has fallen back to the last valid

    @cached_property
    def folders(self) -> list[str]:
        """Where the agent stands, then where its session began. An agent may wander out of its project."""
        given = [self.cwd if self.event.text("cwd") else None, self.options.project]
        if not any(given):
            try:
                locate(self.options.root, None, self.options.default_root)
            except NoVaultError:  # an event written by hand means the folder that it was sent from
                return [self.cwd]
        return list(dict.fromkeys(filter(None, given)))

    @cached_property
    def root(self) -> str:
        """The vault in force: that of the first folder that has one, else the machine's."""
        found = (project_vault(folder) for folder in self.folders if not self.options.root)
        return (
            next(filter(None, found), None) or locate(self.options.root, None, self.options.default_root)
        ).root

    @cached_property
    def config(self) -> Config:
        try:
            return load_config(self.root)
        except ConfigError as error:
            self.config_error = error
            if os.path.exists(os.path.join(self.root, CONFIG_FILE)) and (
                last := last_valid_config(self.root)
            ):
                return last
            raise

    @cached_property
    def home(self) -> str:
        """The folder that chooses the scope and the project's root: the first that the vault is about."""
        if len(self.folders) < 2:
            return self.folders[0] if self.folders else self.cwd
        owned = (it for it in self.folders if scope_at(self.config, it) or is_in_project(self.config, it))
        return next(owned, self.folders[0])

    @cached_property
    def scope(self) -> str | None:
        return hook_scope(self.config, self.options.scope, self.home if self.folders else None, self.warn)

    @cached_property
    def cwd(self) -> str:
        return os.path.abspath(native(nameable(self.event.text("cwd"))))

    @cached_property
    def call(self) -> Call:
        tool, arguments = self.event.text("tool_name"), self.event.payload.get("tool_input")
        return Call(tool, arguments, self.cwd, lambda: project_roots(self.config, self.scope, self.home))

    @cached_property
    def session(self) -> Session:
        session, agent = self.event.text("session_id"), self.event.text("agent_id")
        return Session(self.root, session, agent, self.is_probe, self.warn)

    def wording(self, hook: str, key: str, default: str) -> str:
        """Return what a built-in hook says, which `builtin_hooks` may change."""
        return str(self.config.values.get("builtin_hooks", {}).get(hook, {}).get(key, default))

    def pages_among(self, files: list[str]) -> list[str]:
        """Return those of the absolute paths that are, or would be, pages, from the vault's root."""
        # This spares other files the imports below. Every extension of a page starts so.
        if not (found := [relative(real(file), self.root) for file in files if ".m" in file[-9:]]):
            return []
        from kmd.vault.library import Library
        from kmd.vault.paths import has_page_extension, in_domain

        library = Library(self.config)
        return [
            path
            for path in found
            if (in_domain(path) and path.endswith(".md")) or (has_page_extension(path) and path in library)
        ]
