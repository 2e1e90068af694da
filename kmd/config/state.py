"""Where kmd keeps what it derives. All of it can be deleted at any moment."""

import os
import sys
import time
from collections.abc import Callable

DOT_KMD = ".kmd"

_MOST_WAITS = 100


def kmd_home() -> str:
    return os.path.realpath(os.path.expanduser(os.environ.get("KMD_HOME") or f"~/{DOT_KMD}"))


def is_kmd_home(folder: str) -> bool:
    """`~/.kmd` holds the machine's config even while KMD_HOME points elsewhere, so it counts too."""
    homes = {os.path.expanduser(home) for home in (os.environ.get("KMD_HOME"), f"~/{DOT_KMD}") if home}
    if os.path.isdir(folder):  # a hook asks this a dozen times, and resolving paths is much slower
        return any(os.path.isdir(home) and os.path.samefile(folder, home) for home in homes)
    return os.path.realpath(folder) in map(os.path.realpath, homes)


def tier_home(root: str) -> str | None:
    """The project's `.kmd` folder, in the vault or beside it. `root` is a real path."""
    for level in (root, os.path.dirname(root)):
        folder = os.path.join(level, DOT_KMD)
        if os.path.isdir(folder) and not os.path.islink(folder) and not is_kmd_home(folder):
            return folder
    return None


def state_folder(root: str) -> str:
    return os.path.join(tier_home(root) or kmd_home(), "state")


def index_path(root: str) -> str:
    tier = tier_home(root)
    if tier and root == _conventional_vault(os.path.dirname(tier)):
        return os.path.join(tier, "db", "index.db")
    from hashlib import sha256

    key = f"{os.path.basename(root)}-{sha256(os.fsencode(root)).hexdigest()[:8]}"
    return os.path.join(tier or kmd_home(), "db", key, "index.db")


def make_folder(folder: str) -> None:
    """Create a folder for state. A cloned vault can hold symlinks, which must not carry writes elsewhere."""
    if os.path.realpath(folder) != folder and not folder.startswith(kmd_home() + os.sep):
        raise PermissionError(f"{folder} lies behind a symlink")
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
        _hide_from_git(folder)


def _hide_from_git(folder: str) -> None:
    """A `.kmd` made by hand has no `.gitignore`, and the index would be committed with the pages."""
    base, found, inside = folder.rpartition(f"{os.sep}{DOT_KMD}{os.sep}")
    if found and not os.path.lexists(f"{base}{found}.gitignore"):
        ignore = os.path.join(base + found, inside.split(os.sep)[0], ".gitignore")
        if not os.path.lexists(ignore):
            replace_file(ignore, b"*\n")


def replace_file(path: str, content: bytes) -> None:
    """Write a state file so that a reader sees all of it or none."""
    make_folder(os.path.dirname(path))
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(content)
        once_closed(lambda: os.replace(draft, path))
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def once_closed(change: Callable[[], object]) -> None:
    """Windows will not replace or delete a file while a reader, or a virus scanner, has it open."""
    for _ in range(_MOST_WAITS if sys.platform == "win32" else 0):
        try:
            change()
            return
        except PermissionError:
            time.sleep(0.005)
    change()


def _conventional_vault(base: str) -> str:
    inner = os.path.join(base, "vault")
    return inner if os.path.exists(os.path.join(inner, "vault.yaml")) else base
