"""Which vault a command, server or hook works on, and the small config files that name one."""

import os
import re
from collections.abc import Iterator

from kmd.config.reading import ConfigError, read_checked
from kmd.config.state import is_kmd_home, is_vault
from kmd.errors import KmdError
from kmd.lean_typing import NamedTuple
from kmd.system.files import DOT_KMD, kmd_home
from kmd.system.paths import ancestors, real

DEFAULT_VAULT = "default_vault"


class Location(NamedTuple):
    root: str  # a real path; no vault need exist there
    source: str  # what chose it


class NoVaultError(KmdError):
    def __init__(self) -> None:
        super().__init__(
            "no vault found. Name one as an argument, run `kmd init --local` in a project, set WIKI_VAULT, "
            "or run `kmd config set default_vault <path>`"
        )


def locate(positional: str | None, project: str | None, default_root: str | None = None) -> Location:
    """Return the first of five sources to name a vault. The climb for a project's starts at `project`."""
    for root, source in _sources(positional, project, default_root):
        if root:
            return Location(real(os.path.expanduser(root)), source)
    raise NoVaultError


def default_vault_root() -> str:
    """Return the machine's own vault, whatever project is at hand."""
    if root := default_vault() or os.environ.get("WIKI_VAULT"):
        return real(os.path.expanduser(root))
    raise KmdError("no default vault is set; `kmd config set default_vault <path>` sets one")


def enclosing_vault(path: str) -> str | None:
    """Return the nearest folder, at or above a real path, that is a vault."""
    return next((level for level in ancestors(path) if is_vault(level)), None)


def may_be_project(folder: str) -> bool:
    """Whether a folder has one of the marks that `project_vault` stops at."""
    return os.path.isdir(f"{folder}/{DOT_KMD}") or _has_config(f"{folder}/vault")


def project_vault(project: str) -> Location | None:
    """Return the vault of the nearest project at or above a folder."""
    for level in ancestors(real(project)):
        dot_kmd, inner = os.path.join(level, DOT_KMD), os.path.join(level, "vault")
        if not may_be_project(level) or is_kmd_home(dot_kmd):
            continue
        marked = os.path.isdir(dot_kmd)
        for name, label in (("config.local.yaml", "local config"), ("config.yaml", "config")):
            if marked and (root := _named_in(os.path.join(dot_kmd, name))):
                return Location(real(root), f"project tier ({label})")
        # Beside a `.kmd`, a file that reads as nothing of ours still counts, so its fault is reported.
        found = [folder for folder in ([inner, level] if marked else [inner]) if _has_config(folder)]
        if chosen := next(filter(is_vault, found), found[0] if marked and found else None):
            return Location(real(chosen), "project tier (convention)")
    return None


def vacant_project(folder: str) -> str | None:
    """Return the nearest `.kmd` above a folder, if its project has no vault, as after a deletion."""
    for level in ancestors(real(folder)):
        if os.path.isdir(dot_kmd := os.path.join(level, DOT_KMD)) and not is_kmd_home(dot_kmd):
            return None if project_vault(level) != project_vault(os.path.dirname(level)) else dot_kmd
    return None


def _sources(
    positional: str | None, project: str | None, default_root: str | None
) -> Iterator[tuple[str | None, str]]:
    yield positional, "positional"
    if project and (found := project_vault(project)):
        yield found
    yield default_root, "--default-root"
    yield os.environ.get("WIKI_VAULT"), "$WIKI_VAULT"
    yield default_vault(), "global config (default_vault)"


def _has_config(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "vault.yaml"))


def global_config_path() -> str:
    return os.path.join(kmd_home(), "config.yaml")


def default_vault() -> str | None:
    path = global_config_path()
    vault = _read_path(path, DEFAULT_VAULT)
    if vault and not os.path.isabs(vault):
        raise ConfigError(f'{path}: {DEFAULT_VAULT} must be an absolute path, and "{vault}" is not')
    return vault


def _named_in(path: str) -> str | None:
    """Return the vault named by a config file in a project's `.kmd` folder."""
    vault = _read_path(path, "vault")
    return vault and os.path.join(os.path.dirname(os.path.dirname(path)), vault)


def _read_path(path: str, key: str) -> str | None:
    if not os.path.exists(path):
        return None
    state = os.path.join(os.path.dirname(path), "state")
    value: str | None = read_checked(path, state, lambda path, text: _check(path, text, key))
    return value and _expand(value, path)


def _check(path: str, text: str, key: str) -> str | None:
    from kmd.text.yaml_reader import YamlError, read_yaml

    try:
        values, lines = read_yaml(text)
    except YamlError as error:
        raise ConfigError(f"{path}:{error.line}: {error}") from None
    if values is not None and not isinstance(values, dict):
        raise ConfigError(f"{path}:1: expected `{key}: <path>`")
    for name, value in (values or {}).items():
        if name != key:
            raise ConfigError(f'{path}:{lines[name,]}: unknown key "{name}"; the only key here is "{key}"')
        if not value or not isinstance(value, str):
            raise ConfigError(f"{path}:{lines[name,]}: {key} must be a path; write one, or remove the line")
    return str(values[key]) if values else None


def _expand(value: str, path: str) -> str:
    def variable(found: re.Match[str]) -> str:
        replacement = os.environ.get(found[1]) or found[2]
        if replacement is None:
            raise ConfigError(f"{path}: {found[0]} is not set; set it, or write ${{{found[1]}:-fallback}}")
        return replacement

    if "${" in value:
        value = re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", variable, value)
    return os.path.expanduser(value) if value[:2] in ("~", "~/", "~\\") else value
