"""Where a vault's index and state are kept: in the project's `.kmd` folder, or else in the machine's."""

import os

from kmd.system.files import DOT_KMD, kmd_home


def is_kmd_home(folder: str) -> bool:
    """Whether a folder is the machine's `.kmd`. `~/.kmd` counts even while KMD_HOME points elsewhere."""
    homes = {os.path.expanduser(home) for home in (os.environ.get("KMD_HOME"), f"~/{DOT_KMD}") if home}
    if os.path.isdir(folder):  # a hook asks this a dozen times, and resolving paths is much slower
        return any(os.path.isdir(home) and os.path.samefile(folder, home) for home in homes)
    return os.path.realpath(folder) in map(os.path.realpath, homes)


def project_kmd_folder(root: str) -> str | None:
    """Return the project's `.kmd` folder, in the vault or beside it. `root` is a real path."""
    for level in (root, os.path.dirname(root)):
        folder = os.path.join(level, DOT_KMD)
        if os.path.isdir(folder) and not os.path.islink(folder) and not is_kmd_home(folder):
            return folder
    return None


def state_folder(root: str) -> str:
    return os.path.join(project_kmd_folder(root) or kmd_home(), "state")


def index_path(root: str) -> str:
    project = project_kmd_folder(root)
    if project and root == _conventional_vault(os.path.dirname(project)):
        return os.path.join(project, "db", "index.db")
    from hashlib import sha256

    key = f"{os.path.basename(root)}-{sha256(os.fsencode(root)).hexdigest()[:8]}"
    return os.path.join(project or kmd_home(), "db", key, "index.db")


def _conventional_vault(base: str) -> str:
    inner = os.path.join(base, "vault")
    return inner if os.path.exists(os.path.join(inner, "vault.yaml")) else base
