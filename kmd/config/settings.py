"""What a vault's `vault.yaml` says, once checked."""

import json
import os

from kmd.config.locate import enclosing_vault
from kmd.config.reading import ConfigError, read_checked
from kmd.config.state import state_folder
from kmd.lean_typing import Any, NamedTuple
from kmd.system.checkout import checkout_root
from kmd.system.paths import holds

CONFIG_FILE = "vault.yaml"
DOMAINS = ("projects", "research", "notes")  # the folders of managed pages

Entry = dict[str, Any]  # a mapping that `schema.py` has checked; keys that were not written are absent


class Config(NamedTuple):
    root: str
    scopes: dict[str, Entry]
    kinds: list[str]
    described_kinds: dict[str, Entry]  # the kinds written as {name, signal, where}
    statuses: list[str]
    methodologies: list[str]
    canonical_tags: list[str]
    tag_aliases: dict[str, str]
    library: list[str]  # the glob of each entry
    rules: dict[str, str]
    values: Entry  # the whole file, for the keys that only one feature reads
    lines: dict[str, int]

    @property
    def fingerprint(self) -> str:
        return json.dumps([self.values, self.lines])

    def canonical_tag(self, tag: str) -> str:
        """Follow `tags.aliases`, where one alias may name another. One that leads round in a circle stays."""
        chain = [tag]
        while (following := self.tag_aliases.get(chain[-1])) and following not in chain:
            chain.append(following)
        return tag if following else chain[-1]

    def line_of(self, *path: str | int) -> int:
        """Return the line of a key or list item, or of the nearest one that holds it."""
        places = ("/".join(map(str, path[:length])) for length in range(len(path), 0, -1))
        return next((self.lines[place] for place in places if place in self.lines), 1)


def load_config(root: str) -> Config:
    """Read and check the `vault.yaml` of a vault, given by its real path."""
    path = os.path.join(root, CONFIG_FILE)
    if not os.path.lexists(path):
        raise ConfigError(f"{path} is missing{_why_missing(root)}")
    if os.path.islink(path):
        _refuse_escape(root, path)

    def check(path: str, text: str) -> tuple[Entry, dict[str, int]]:
        from kmd.config import last_valid

        last_valid.keep(root, checked := _check(path, text))
        return checked

    return _config(root, *read_checked(path, state_folder(root), check))


def last_valid_config(root: str) -> Config | None:
    """Return the config as it last was valid here or, failing that, as it is committed."""
    from kmd.config import last_valid
    from kmd.system.git import git

    try:
        checked = last_valid.kept(root)
    except LookupError:
        try:
            checked = _check(CONFIG_FILE, git(root, "cat-file", "blob", f"HEAD:./{CONFIG_FILE}"))
        except (OSError, ValueError, ConfigError):
            checked = None
        last_valid.keep(root, checked)
    return _config(root, *checked) if checked else None


def parse_config(root: str, text: str) -> Config:
    """Return the config that `vault.yaml` would give if it held this text."""
    return _config(root, *_check(os.path.join(root, CONFIG_FILE), text))


def _config(root: str, values: Entry, lines: dict[str, int]) -> Config:
    kinds = values["kinds"]
    return Config(
        root=root,
        scopes=values["scopes"],
        kinds=list(dict.fromkeys(kind if isinstance(kind, str) else kind["name"] for kind in kinds)),
        described_kinds={kind["name"]: kind for kind in kinds if not isinstance(kind, str)},
        statuses=values["statuses"],
        methodologies=values["methodologies"],
        canonical_tags=values["tags"]["canonical"],
        tag_aliases=values["tags"]["aliases"],
        library=[entry if isinstance(entry, str) else entry["glob"] for entry in values.get("library", [])],
        rules=values.get("rules", {}),
        values=values,
        lines=lines,
    )


def _check(path: str, text: str) -> tuple[Entry, dict[str, int]]:
    from kmd.config.checking import check_file
    from kmd.config.schema import VaultFile

    return check_file(path, text, VaultFile)


def _why_missing(root: str) -> str:
    if os.path.exists(root) and (outer := enclosing_vault(root)):
        return f"; name the vault's root, {outer}"
    if not os.path.isdir(root):
        return f", as {root} is not a folder; `kmd init <dir>` makes a vault"
    return "; `kmd init --adopt <dir>` makes a folder a vault"


def _refuse_escape(root: str, path: str) -> None:
    if not holds(checkout_root(root) or root, os.path.realpath(path)):
        raise ConfigError(f"{path} is a symlink out of the vault and its checkout; put the file itself there")
