"""What would keep kmd's files from reaching the team."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kmd.config.settings import CONFIG_FILE
from kmd.config.state import project_kmd_folder
from kmd.setup.doctor import Diagnosis
from kmd.setup.registrations import Registration
from kmd.setup.skills import RECEIPT, bundled_skills
from kmd.system.ignored import ignored_by
from kmd.system.paths import openable
from kmd.text.terminal import and_more


def ignored_problems(files: Iterable[Path], project: Path) -> Iterator[Diagnosis]:
    """Name each line that makes git ignore some of the project's files."""
    by_line: dict[str, list[str]] = {}
    for path, line in ignored_by(str(it) for it in files if it.is_relative_to(project)).items():
        by_line.setdefault(line, []).append(openable(str(project), path))
    for line, names in by_line.items():
        message = f"git ignores {and_more(names[:1], len(names))}, which your team will not get"
        yield Diagnosis(message, f"narrow {line}, or commit with `git add -f`")


def installed_files(found: Registration) -> Iterator[Path]:
    """Yield the project's files that wire a harness, less those that are meant for one person."""
    hooks, server, skills = found.harness.paths(found.project)
    sources = {it.source for it in found.hooks + found.servers}
    yield from (path for path in (hooks, server) if str(path) in sources)
    if found.is_wired and (skills / RECEIPT).exists():
        yield from (skills / name for name in bundled_skills())


def vault_files(root: str) -> Iterator[Path]:
    """Yield the files without which a teammate's kmd would not find the vault, or a kind's template."""
    yield Path(root, CONFIG_FILE)
    yield from sorted(Path(root, "templates").glob("*.md"))
    if (folder := project_kmd_folder(root)) and os.path.exists(config := Path(folder, "config.yaml")):
        yield config
