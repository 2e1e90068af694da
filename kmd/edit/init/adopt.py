"""Make an existing folder a vault, changing none of its files."""

import os
from collections.abc import Iterator
from pathlib import Path

from kmd.config.locate import project_vault
from kmd.config.starter import DOMAINS, TEMPLATES, starter_template
from kmd.config.state import is_kmd_home
from kmd.edit.init.scaffold import add_folders_and_templates, add_starter, mark_project, require_no_vault
from kmd.errors import KmdError
from kmd.system.checkout import checkout_root
from kmd.system.files import DOT_KMD, write_if_absent
from kmd.text.globs import literal
from kmd.text.yaml_editor import scalar


def adopt(root: Path) -> list[str]:
    """Make a folder a vault, and return the `library` globs that take in its pages."""
    require_no_vault(root)
    if not root.is_dir():
        raise KmdError(f"{root} does not exist; `kmd init <dir>` makes a new vault")
    library = list(_library(root))
    scopes = [folder.name for folder in _visible(root / "projects") if folder.is_dir()]
    base = _project_base(root)
    add_folders_and_templates(root)
    if not is_kmd_home(str(base / DOT_KMD)):
        mark_project(base)
    if base != root:
        write_if_absent(base / DOT_KMD / "config.yaml", _pointer(base, root))
    add_starter(root, dict.fromkeys(scopes), library)  # last, so that an interrupted run can be repeated
    return library


def _pointer(base: Path, root: Path) -> bytes:
    return f"vault: {scalar(root.relative_to(base).as_posix())}\n".encode()


def _project_base(root: Path) -> Path:
    """Choose where `.kmd` goes: the checkout's top if that has no vault yet, else the vault's root."""
    checkout = checkout_root(str(root))
    if checkout is None or is_kmd_home(os.path.join(checkout, DOT_KMD)):
        return root
    settings = Path(checkout, DOT_KMD, "config.yaml")
    if settings.is_file() and settings.read_bytes() == _pointer(Path(checkout), root):
        return Path(checkout)
    found = project_vault(checkout)
    has_vault = found is not None and found != project_vault(os.path.dirname(checkout))
    return root if has_vault or os.path.lexists(settings) else Path(checkout)


def _library(root: Path) -> Iterator[str]:
    entries = _visible(root)
    if any(entry.suffix == ".md" and entry.is_file() for entry in entries):
        yield "*.md"
    for folder in filter(Path.is_dir, entries):
        if folder.name in (*DOMAINS, "templates"):
            own = (page for page in _pages(folder) if not _is_starter_template(root, page))
            yield from (literal(page.relative_to(root).as_posix()) for page in own)
        elif any(_pages(folder)):
            yield f"{literal(folder.name)}/**"


def _is_starter_template(root: Path, page: Path) -> bool:
    is_named_so = page.parent == root / "templates" and page.name in TEMPLATES
    return is_named_so and page.is_file() and page.read_bytes() == starter_template(page.name)


def _pages(folder: Path) -> Iterator[Path]:
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _pages(entry)
        elif entry.suffix == ".md":
            yield entry


def _visible(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(entry for entry in entries if not entry.name.startswith(".") and not entry.is_symlink())
