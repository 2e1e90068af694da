"""Where a vault's index and state are kept: in the project's `.kmd` folder, or else in the machine's."""

import os

from kmd.system.files import DOT_KMD, kmd_home


def is_kmd_home(folder: str) -> bool:
    """Whether a folder is the machine's `.kmd`. `~/.kmd` counts even while KMD_HOME points elsewhere."""
    homes = {os.path.expanduser(home) for home in (os.environ.get("KMD_HOME"), f"~/{DOT_KMD}") if home}
    if os.path.isdir(folder):  # a hook asks this a dozen times, and resolving paths is much slower
        return any(os.path.isdir(home) and os.path.samefile(folder, home) for home in homes)
    return os.path.realpath(folder) in map(os.path.realpath, homes)


def is_vault(folder: str) -> bool:
    """Whether a folder holds a `vault.yaml` of kmd's, valid or not. HashiCorp's Vault uses the name too."""
    if not os.path.isfile(path := os.path.join(folder, "vault.yaml")):
        return os.path.exists(path)
    if os.path.exists(os.path.join(folder, "vault.schema.json")):
        return True
    try:
        with open(path, "rb") as file:
            content = file.read(1 << 20).replace(b"\0", b"")  # UTF-16 is ours too, and is refused later
    except OSError:
        return True
    return any(key in content for key in (b"methodologies", b"statuses:", b"triggers_extra"))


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
    return inner if is_vault(inner) else base
