"""Give a folder the starter's files, replacing none of its own: `kmd init`."""

import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from kmd.config import starter
from kmd.config.kinds import KINDS
from kmd.config.locate import project_vault
from kmd.config.settings import CONFIG_FILE, Config
from kmd.config.state import is_kmd_home
from kmd.config.templates import template_text
from kmd.edit.pages import from_template
from kmd.errors import KmdError
from kmd.system.checkout import checkout_root
from kmd.system.files import DOT_KMD, write_atomically, write_if_absent
from kmd.text.globs import literal
from kmd.text.yaml_editor import quoted, scalar, with_items


def scaffold(root: Path) -> None:
    _require_empty(root)
    _add_starter(root)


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
    _require_empty(root, [f"projects/{scope}/{name}.md" for name in ("index", "primer")])
    identity = {
        "scope": scalar(scope),
        "repo": quoted("."),
        "summary": quoted(f"The {scope} repository."),
        "tags": f"[{scalar(scope.lower().replace('.', '-'))}]",
    }
    for name, fields in (("index", identity), ("primer", {})):
        page = from_template(starter.starter_template(f"project-{name}.md").decode(), scope, now, fields)
        write_if_absent(root / "projects" / scope / f"{name}.md", page.encode())
    _mark_project(base)
    _add_starter(root, scopes={scope: "."})
    return scope


def _mark_project(base: Path) -> None:
    write_if_absent(base / DOT_KMD / ".gitignore", b"db/\nstate/\nconfig.local.yaml\n")


def _require_no_vault(root: Path) -> None:
    if os.path.lexists(root / CONFIG_FILE):
        raise KmdError(f"{root} is already a vault; `kmd init --upgrade` compares it with the starter")
    if root.exists() and not root.is_dir():
        raise KmdError(f"{root} is a file; name a folder")


def _require_empty(root: Path, pages: Collection[str] = ()) -> None:
    """Raise KmdError unless the folder is empty, but for `pages` and what an interrupted `init` wrote."""
    _require_no_vault(root)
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


def _add_starter(
    root: Path, scopes: dict[str, str | None] | None = None, library: Sequence[str] = ()
) -> None:
    """Write the starter's absent files; `vault.yaml` last, as it marks a vault. `scopes` maps to repos."""
    _add_folders_and_templates(root)
    write_if_absent(root / starter.SCHEMA_FILE, starter.starter_schema())
    write_if_absent(root / CONFIG_FILE, _config_text(scopes or {}, library).encode())


def _add_folders_and_templates(root: Path) -> None:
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


def adopt(root: Path) -> list[str]:
    """Make a folder a vault, and return the `library` globs that take in its pages."""
    _require_no_vault(root)
    if not root.is_dir():
        raise KmdError(f"{root} does not exist; `kmd init <dir>` makes a new vault")
    library = list(_library(root))
    scopes = [folder.name for folder in _visible(root / "projects") if folder.is_dir()]
    base = _project_base(root)
    _add_folders_and_templates(root)
    if not is_kmd_home(str(base / DOT_KMD)):
        _mark_project(base)
    if base != root:
        write_if_absent(base / DOT_KMD / "config.yaml", _pointer(base, root))
    _add_starter(root, dict.fromkeys(scopes), library)  # last, so that an interrupted run can be repeated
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
        if folder.name in (*starter.DOMAINS, "templates"):
            own = (page for page in _pages(folder) if not _is_starter_template(root, page))
            yield from (literal(page.relative_to(root).as_posix()) for page in own)
        elif any(_pages(folder)):
            yield f"{literal(folder.name)}/**"


def _is_starter_template(root: Path, page: Path) -> bool:
    is_named_so = page.parent == root / "templates" and page.name in starter.TEMPLATES
    return is_named_so and page.is_file() and page.read_bytes() == starter.starter_template(page.name)


def _pages(folder: Path) -> Iterator[Path]:
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _pages(entry)
        elif entry.suffix == ".md":
            yield entry


def _visible(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(entry for entry in entries if not entry.name.startswith(".") and not entry.is_symlink())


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
            text = with_items(text, key, missing)
    starter.refresh_schema(root)  # first, since a second run would not notice that it alone was missing
    _add_folders_and_templates(root)
    if text != original:
        write_atomically(file, text.encode())
