"""Give a folder the starter's files, replacing none of its own: `kmd init`."""

import os
import re
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from kmd.config import starter
from kmd.config.kinds import KINDS
from kmd.config.locate import project_vault
from kmd.config.settings import CONFIG_FILE, DOMAINS, Config, load_config
from kmd.config.state import is_kmd_home
from kmd.config.templates import template_text
from kmd.edit.pages import from_template
from kmd.edit.survey import Survey, pages_under, survey
from kmd.edit.unignore import unignore
from kmd.errors import KmdError
from kmd.system.checkout import checkout_root, repository_root
from kmd.system.files import DOT_KMD, write_atomically, write_if_absent
from kmd.system.ignored import ignored_by
from kmd.system.paths import holds, relative
from kmd.text.globs import Globs, literal
from kmd.text.yaml_editor import flow_list, quoted, scalar, with_items, with_value
from kmd.vault import paths
from kmd.vault.library import Library


def scaffold(root: Path) -> None:
    _require_empty(root)
    _add_starter(root, {}, ())


def local_base(folder: Path) -> Path:
    """Return the folder in which `init --local` puts `vault/` and `.kmd/`."""
    base = Path(checkout_root(str(folder)) or folder)
    if is_kmd_home(str(base / DOT_KMD)):
        raise KmdError(
            f"{base} holds kmd's own home, so it cannot be a project; use `kmd init <dir> --set-default`"
        )
    return base


def scaffold_local(base: Path, library: Sequence[str]) -> str:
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
    _add_starter(root, {scope: "."}, library)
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
        *DOMAINS,
        *(f"templates/{name}" for name in starter.TEMPLATES),
        *pages,
    }
    ours |= {folder.as_posix() for path in ours for folder in Path(path).parents}
    if found := [name for name in _listed(root) if not _holds_only(root, name, ours)]:
        listed = ", ".join(found[:5]) + (", …" if len(found) > 5 else "")
        raise KmdError(f"{root} is not empty ({listed}); `kmd init --adopt` takes it in as it is")


def _listed(folder: Path) -> list[str]:
    return sorted(name for name in (os.listdir(folder) if folder.is_dir() else ()) if name[0] != ".")


def _holds_only(root: Path, path: str, ours: set[str]) -> bool:
    if path not in ours or (root / path).is_symlink():
        return False
    return all(_holds_only(root, f"{path}/{name}", ours) for name in _listed(root / path))


def _add_starter(root: Path, scopes: dict[str, str | None], library: Sequence[str]) -> None:
    _add_folders_and_templates(root)
    _add_config(root, scopes, library)


def _add_config(root: Path, scopes: dict[str, str | None], library: Sequence[str]) -> None:
    """Write `vault.yaml` last of all, as it marks a vault. `scopes` maps to repos."""
    unignore(root, scopes)
    write_if_absent(root / starter.SCHEMA_FILE, starter.starter_schema())
    write_if_absent(root / CONFIG_FILE, _config_text(scopes, library).encode())


def _add_folders_and_templates(root: Path) -> None:
    templates = root / "templates"
    if templates.is_symlink() or templates.is_file():
        raise KmdError(
            f"{templates} is not a plain folder, so kmd cannot put its templates there; move it aside"
        )
    for domain in DOMAINS:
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


def adopter(folder: Path) -> Path | None:
    """Return the vault, which need not exist yet, that takes in a folder. None if it becomes one itself."""
    _require_no_vault(folder)
    if not folder.is_dir():
        raise KmdError(f"{folder} does not exist; `kmd init <dir>` makes a new vault")
    top = repository_root(str(folder))
    if not top or is_kmd_home(os.path.join(top, DOT_KMD)):
        return None
    if (folder / ".obsidian").is_dir() or ignored_by([f"{folder}/"]):
        return None
    found = project_vault(top)
    if not found or found == project_vault(os.path.dirname(top)):
        return None if folder in (Path(top), Path(top, "vault")) else Path(top, "vault")
    if not holds(top, found.root):
        raise KmdError(
            f"this checkout's vault is {found.root}, whose `library` cannot reach into the checkout"
        )
    return None if found.root == str(folder) else Path(found.root)


def adopt_into(root: Path, folder: Path) -> list[str]:
    """List a folder of the checkout under a vault's `library`, and return the globs that were added."""
    start = f"{literal(relative(str(folder), str(root)))}/"
    globs = [f"{start}**"]
    if folder in root.parents:
        own = f"{relative(str(root), str(folder))}/"
        globs = [
            start + glob
            for glob in _globs_for(it for it in pages_under(str(folder)) if not it.startswith(own))
        ]
    if not os.path.lexists(root / CONFIG_FILE):
        scaffold_local(root.parent, globs)
        return globs
    config = load_config(str(root))
    globs = [glob for glob in globs if glob not in config.library]
    _edit_config(config, {"library": globs})
    return globs


def adopt(root: Path) -> list[str]:
    """Make a folder a vault, and return the `library` globs that take in its pages."""
    pages = [page for page in pages_under(str(root)) if not _is_starter_template(root, root / page)]
    # Inside the vault's own folders pages are named one by one, so that new pages there are governed.
    own = {page for page in pages if paths.in_domain(page) or page.startswith("templates/")}
    library = [*_globs_for(page for page in pages if page not in own), *map(literal, sorted(own))]
    folders = [f"{folder}/" for folder in _visible(root / "projects") if folder.is_dir()]
    private = ignored_by([f"{root}/", *folders])
    scopes = [Path(folder).name for folder in folders if folder not in private or f"{root}/" in private]
    base = _project_base(root)
    if not is_kmd_home(str(base / DOT_KMD)):
        _mark_project(base)
    if base != root:
        write_if_absent(base / DOT_KMD / "config.yaml", _pointer(base, root))
    _add_config(root, dict.fromkeys(scopes), library)  # last, so that an interrupted run can be repeated
    return library


def _globs_for(pages: Iterable[str]) -> list[str]:
    """Take in the pages at the top of a folder by their extension, and the rest by their top folder."""
    parts = (page.partition("/") for page in pages)
    globs = {f"{literal(top)}/**" if inner else f"*{Path(top).suffix}" for top, _, inner in parts}
    return sorted({"*.md", *globs})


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


def _is_starter_template(root: Path, page: Path) -> bool:
    is_named_so = page.parent == root / "templates" and page.name in starter.TEMPLATES
    return is_named_so and page.is_file() and page.read_bytes() == starter.starter_template(page.name)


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


def offer(config: Config) -> tuple[Survey, list[str]]:
    """Find what the vault's repository has and its `library` lacks, and the globs that would add it."""
    top = repository_root(config.root)
    found = project_vault(top) if top else None
    if not (top and found and found.root == config.root):
        return Survey(config.root, [], [], {}), []
    start = "" if top == config.root else f"{relative(top, config.root)}/"
    whole = survey(top, config.root)
    # A page that a `!` glob names has been decided on, too.
    known = Library(config._replace(library=[glob.removeprefix("!") for glob in config.library]))
    lacking = (
        each._replace(pages=[it for it in each.pages if start + it not in known]) for each in whole.found
    )
    wanted = [each for each in lacking if each.pages]
    taken = Globs(each.glob for each in wanted)
    fresh = Survey(top, wanted, [it for it in whole.excluded if it in taken and start + it not in known], {})
    return fresh, fresh.globs(start)


def apply_delta(config: Config, delta: starter.Delta, library: list[str]) -> None:
    root = Path(config.root)
    starter.refresh_schema(root)  # first, since a second run would not notice that it alone was missing
    if delta.templates:
        _add_folders_and_templates(root)
    words = {"kinds": delta.kinds, "statuses": delta.statuses, "methodologies": delta.methodologies}
    _edit_config(config, words | {"library": library})


def _edit_config(config: Config, additions: dict[str, list[str]]) -> None:
    """Append to some of the lists in `vault.yaml`."""
    file = Path(config.root, CONFIG_FILE).resolve()
    text = original = file.read_bytes().decode()
    for key, items in additions.items():
        if items:
            text = (
                with_items(text, key, items)
                if key in config.values
                else with_value(text, key, flow_list(items))
            )
    if text != original:
        write_atomically(file, text.encode())
