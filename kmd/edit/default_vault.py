"""Set and unset the machine's default vault."""

import os
from pathlib import Path

from kmd.config.locate import DEFAULT_VAULT, global_config_path
from kmd.config.reading import ConfigError, read_text
from kmd.config.settings import load_config
from kmd.system.files import write_atomically
from kmd.text import yaml_editor
from kmd.text.yaml_reader import YamlError, read_yaml


def set_default_vault(path: str) -> str:
    root = os.path.abspath(os.path.expanduser(path))
    load_config(os.path.realpath(root))
    file, text = _global_config()
    write_atomically(file, yaml_editor.with_value(text, DEFAULT_VAULT, yaml_editor.quoted(root)).encode())
    return root


def unset_default_vault() -> bool:
    file, text = _global_config()
    if DEFAULT_VAULT not in (read_yaml(text).value or {}):
        return False
    write_atomically(file, yaml_editor.without_key(text, DEFAULT_VAULT).encode())
    return True


def _global_config() -> tuple[Path, str]:
    """Return the global config's real path and its text. It may be a symlink into a dotfiles repository."""
    file = Path(global_config_path()).resolve()
    if not file.exists():
        return file, ""
    try:
        if not isinstance(read_yaml(read_text(str(file))[0]).value or {}, dict):
            raise ConfigError(f"{file}:1: expected `{DEFAULT_VAULT}: <path>`")
    except YamlError as error:
        raise ConfigError(f"{file}:{error.line}: {error}") from None
    return file, file.read_bytes().decode()
