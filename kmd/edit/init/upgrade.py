"""Add what the starter has and a vault lacks, replacing nothing."""

from pathlib import Path

from kmd.config import starter
from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.templates import template_text
from kmd.edit.init.scaffold import add_folders_and_templates
from kmd.system.files import write_atomically
from kmd.text import yaml_editor


def differing_templates(config: Config) -> list[str]:
    """List the templates that differ from the starter's in more than line endings."""
    return [
        name
        for name in starter.TEMPLATES
        if template_text(config, name).splitlines() != starter.starter_template(name).decode().splitlines()
    ]


def apply_delta(config: Config, delta: starter.Delta) -> None:
    root = Path(config.root)
    file = (root / CONFIG_FILE).resolve()
    text = original = file.read_bytes().decode()
    for key in ("kinds", "statuses", "methodologies"):
        if missing := getattr(delta, key):
            text = yaml_editor.with_items(text, key, missing)
    starter.refresh_schema(root)  # first, since a second run would not notice that it alone was missing
    add_folders_and_templates(root)
    if text != original:
        write_atomically(file, text.encode())
