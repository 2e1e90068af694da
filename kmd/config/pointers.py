"""The small config files that each point at a vault: the machine's, and a project's two."""

import os
import re

from kmd.config.cache import ConfigError, read_checked
from kmd.system.files import kmd_home

DEFAULT_VAULT = "default_vault"


def global_config_path() -> str:
    return os.path.join(kmd_home(), "config.yaml")


def default_vault() -> str | None:
    path = global_config_path()
    vault = _pointer(path, DEFAULT_VAULT)
    if vault and not os.path.isabs(vault):
        raise ConfigError(f'{path}: {DEFAULT_VAULT} must be an absolute path, and "{vault}" is not')
    return vault


def project_vault(path: str) -> str | None:
    """The vault named by a config file in a project's `.kmd` folder."""
    vault = _pointer(path, "vault")
    return vault and os.path.join(os.path.dirname(os.path.dirname(path)), vault)


def _pointer(path: str, key: str) -> str | None:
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
