"""Make a new vault, alone or inside a repository."""

import os
import re
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from kmd.config import starter
from kmd.config.kinds import KINDS
from kmd.config.settings import CONFIG_FILE
from kmd.config.state import is_kmd_home
from kmd.edit.pages import from_template
from kmd.errors import KmdError
from kmd.system.checkout import checkout_root
from kmd.system.files import DOT_KMD, write_if_absent
from kmd.text.yaml_editor import quoted, scalar


def scaffold(root: Path) -> None:
    require_empty(root)
    add_starter(root)


def local_base(folder: Path) -> Path:
    """Return the folder in which `init --local` puts `vault/` and `.kmd/`."""
    base = Path(checkout_root(str(folder)) or folder)
    if is_kmd_home(str(base / DOT_KMD)):
        raise KmdError(
            f"{base} holds kmd's own home, so it cannot be a project; use `kmd init <dir> --set-default`"
        )
    return base


def scaffold_local(base: Path) -> str:
    """Make a repository's vault, and return the name of its scope."""
    root, now = base / "vault", time.time()
    scope = re.sub(r"[^\w.-]+", "-", base.name).strip("._-") or "project"
    require_empty(root, [f"projects/{scope}/{name}.md" for name in ("index", "primer")])
    identity = {
        "scope": scalar(scope),
        "repo": quoted("."),
        "summary": quoted(f"The {scope} repository."),
        "tags": f"[{scalar(scope.lower().replace('.', '-'))}]",
    }
    for name, fields in (("index", identity), ("primer", {})):
        page = from_template(starter.starter_template(f"project-{name}.md").decode(), scope, now, fields)
        write_if_absent(root / "projects" / scope / f"{name}.md", page.encode())
    mark_project(base)
    add_starter(root, scopes={scope: "."})
    return scope


def mark_project(base: Path) -> None:
    write_if_absent(base / DOT_KMD / ".gitignore", b"db/\nstate/\nconfig.local.yaml\n")


def require_no_vault(root: Path) -> None:
    if os.path.lexists(root / CONFIG_FILE):
        raise KmdError(f"{root} is already a vault; `kmd init --upgrade` compares it with the starter")
    if root.exists() and not root.is_dir():
        raise KmdError(f"{root} is a file; name a folder")


def require_empty(root: Path, pages: Collection[str] = ()) -> None:
    """Raise KmdError unless the folder is empty, but for `pages` and what an interrupted `init` wrote."""
    require_no_vault(root)
    ours = {
        starter.SCHEMA_FILE,
        *starter.DOMAINS,
        *(f"templates/{name}" for name in starter.TEMPLATES),
        *pages,
    }
    ours |= {folder.as_posix() for path in ours for folder in Path(path).parents}
    if found := [name for name in _listed(root) if not _holds_only(root, name, ours)]:
        listed = ", ".join(found[:5]) + (", …" if len(found) > 5 else "")
        raise KmdError(f"{root} is not empty ({listed}); `kmd init --adopt` makes it a vault as it is")


def _listed(folder: Path) -> list[str]:
    return sorted(name for name in (os.listdir(folder) if folder.is_dir() else ()) if name[0] != ".")


def _holds_only(root: Path, path: str, ours: set[str]) -> bool:
    if path not in ours or (root / path).is_symlink():
        return False
    return all(_holds_only(root, f"{path}/{name}", ours) for name in _listed(root / path))


def add_starter(root: Path, scopes: dict[str, str | None] | None = None, library: Sequence[str] = ()) -> None:
    """Write the starter's absent files; `vault.yaml` last, as it marks a vault. `scopes` maps to repos."""
    add_folders_and_templates(root)
    write_if_absent(root / starter.SCHEMA_FILE, starter.starter_schema())
    write_if_absent(root / CONFIG_FILE, _config_text(scopes or {}, library).encode())


def add_folders_and_templates(root: Path) -> None:
    templates = root / "templates"
    if templates.is_symlink() or templates.is_file():
        raise KmdError(
            f"{templates} is not a plain folder, so kmd cannot put its templates there; move it aside"
        )
    for domain in starter.DOMAINS:
        if not os.path.lexists(root / domain):
            (root / domain).mkdir(parents=True)
    for name in starter.TEMPLATES:
        write_if_absent(templates / name, starter.starter_template(name))


def _config_text(scopes: dict[str, str | None], library: Sequence[str]) -> str:
    lines = [
        f"# yaml-language-server: $schema=./{starter.SCHEMA_FILE}",
        "scopes:" if scopes else "scopes: {}",
    ]
    for name, repo in scopes.items():
        lines += [f"  {scalar(name)}:", "    status: active", *([f"    repo: {repo}"] if repo else [])]
    vocabulary = {"kinds": tuple(KINDS), "statuses": starter.STATUSES, "methodologies": starter.METHODOLOGIES}
    for key, words in vocabulary.items():
        lines += [f"{key}:", *(f"  - {word}" for word in words)]
    lines += ["tags:", "  canonical: []", "  aliases: {}"]
    if library:
        lines += ["library:", *(f"  - {quoted(glob)}" for glob in library)]
    return "\n".join(lines) + "\n"
