"""Which vault a command, server or hook works on."""

import os
from collections.abc import Iterator

from kmd.config import pointers
from kmd.config.state import is_kmd_home
from kmd.errors import KmdError
from kmd.lean_typing import NamedTuple
from kmd.system.files import DOT_KMD
from kmd.system.paths import ancestors, real


class Location(NamedTuple):
    root: str  # a real path; no vault need exist there
    source: str  # the rank that chose it


class NoVaultError(KmdError):
    def __init__(self) -> None:
        super().__init__(
            "no vault found. Name one as an argument, run `kmd init --local` in a project, set WIKI_VAULT, "
            "or run `kmd config set default_vault <path>`"
        )


def locate(positional: str | None, project: str | None, default_root: str | None = None) -> Location:
    """The first of five ranks to name a vault. `project` is where the climb for a project's vault starts."""
    for root, source in _ranks(positional, project, default_root):
        if root:
            return Location(real(os.path.expanduser(root)), source)
    raise NoVaultError


def default_vault_root() -> str:
    """The machine's own vault, whatever project is at hand."""
    if root := pointers.default_vault() or os.environ.get("WIKI_VAULT"):
        return real(os.path.expanduser(root))
    raise KmdError("no default vault is set; `kmd config set default_vault <path>` sets one")


def enclosing_vault(path: str) -> str | None:
    """The nearest folder, at or above a real path, that holds a `vault.yaml`."""
    return next((level for level in ancestors(path) if _holds_vault(level)), None)


def project_vault(project: str) -> Location | None:
    for level in ancestors(real(project)):
        dot_kmd = os.path.join(level, DOT_KMD)
        marked = os.path.isdir(dot_kmd)
        inner = _holds_vault(os.path.join(level, "vault"))
        if not (marked or inner) or is_kmd_home(dot_kmd):
            continue
        for name, label in (("config.local.yaml", "local config"), ("config.yaml", "config")):
            if marked and (root := pointers.project_vault(os.path.join(dot_kmd, name))):
                return Location(real(root), f"project tier ({label})")
        if inner or _holds_vault(level):
            root = os.path.join(level, "vault") if inner else level
            return Location(real(root), "project tier (convention)")
    return None


def _ranks(
    positional: str | None, project: str | None, default_root: str | None
) -> Iterator[tuple[str | None, str]]:
    yield positional, "positional"
    if project and (found := project_vault(project)):
        yield found
    yield default_root, "--default-root"
    yield os.environ.get("WIKI_VAULT"), "$WIKI_VAULT"
    yield pointers.default_vault(), "global config (default_vault)"


def _holds_vault(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "vault.yaml"))
