"""What a new vault starts with, and how far an existing one is behind that."""

import os

from kmd.config.kinds import KINDS
from kmd.config.settings import Config
from kmd.lean_typing import TYPE_CHECKING, NamedTuple
from kmd.system.files import write_atomically
from kmd.text.terminal import counted

if TYPE_CHECKING:
    from pathlib import Path

STATUSES = ("draft", "active", "superseded", "archived")
METHODOLOGIES = ("sdd", "tdd", "hybrid")
PRIMER_TEMPLATE = "project-primer.md"
TEMPLATES = tuple(sorted([PRIMER_TEMPLATE, *(kind.template for kind in KINDS.values() if kind.template)]))
SCHEMA_FILE = "vault.schema.json"

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Delta(NamedTuple):
    """What the starter has and a vault lacks. Content folders do not count: git keeps no empty one."""

    kinds: list[str]
    statuses: list[str]
    methodologies: list[str]
    templates: list[str]

    def summary(self) -> str:
        """Count what is lacking, in words. Empty when the vault is not behind."""
        names = [("kind",), ("status", "statuses"), ("methodology", "methodologies"), ("template",)]
        return ", ".join(counted(len(items), *name) for items, name in zip(self, names, strict=True) if items)


def delta(config: Config) -> Delta:
    lacking = [
        name for name in TEMPLATES if not os.path.lexists(os.path.join(config.root, "templates", name))
    ]
    # An adopted folder is given no templates, and is served the package's.
    is_adopted = PRIMER_TEMPLATE in lacking and any(not it.startswith(("../", "!")) for it in config.library)
    return Delta(
        [kind for kind in KINDS if kind not in config.kinds],
        [status for status in STATUSES if status not in config.statuses],
        [methodology for methodology in METHODOLOGIES if methodology not in config.methodologies],
        [] if is_adopted else lacking,
    )


def bundled(path: str) -> str:
    """Locate a file from the top of the repository: inside a wheel, or in place in a checkout."""
    in_wheel = os.path.join(_PACKAGE, "bundled")
    return os.path.join(in_wheel if os.path.isdir(in_wheel) else os.path.dirname(_PACKAGE), path)


def starter_template(name: str) -> bytes:
    with open(bundled(f"templates/{name}"), "rb") as file:
        return file.read()


def starter_schema() -> bytes:
    with open(os.path.join(_PACKAGE, "config", SCHEMA_FILE), "rb") as file:
        return file.read()


def refresh_schema(root: "Path") -> bool:
    """Update `vault.schema.json`, which editors read, unless it is current. Return whether it was written."""
    file, schema = root / SCHEMA_FILE, starter_schema()
    if file.is_file() and not file.is_symlink() and file.read_bytes().splitlines() == schema.splitlines():
        return False
    write_atomically(file, schema)
    return True
