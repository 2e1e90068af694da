"""The vault as a diff's base or the index has it, which may not be as it is on disk."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from kmd.config.reading import ConfigError
from kmd.config.settings import CONFIG_FILE, Config, load_config, parse_config
from kmd.index.refresh import Answer, Step, consult
from kmd.index.snapshot import Snapshot
from kmd.system.commit_graph import Contents
from kmd.system.diffs import INDEX, Diff, plain_files, unstaged
from kmd.system.files import DOT_KMD, text_of
from kmd.system.git import git
from kmd.system.paths import holds, real, relative
from kmd.vault.library import Library

_READ = (".md", ".mdc", ".mdx", ".markdown", CONFIG_FILE)  # any other file is only a link's target


def config_after(diff: Diff, root: str) -> Config:
    """Return a vault's config as the diff leaves it."""
    file = os.path.join(root, CONFIG_FILE)
    if diff.end == INDEX and holds(diff.top, root) and not os.path.islink(file):
        text = _text(diff, "", diff.checkout.name(file))
        if text is not None and text != (text_of(file) or "").replace("\r\n", "\n").removeprefix("\ufeff"):
            return parse_config(root, text)
    return load_config(root)


def config_before(diff: Diff, root: str) -> Config | None:
    """Return a vault's config as the diff found it. None if it was missing or invalid."""
    entry = diff.entries.get(diff.checkout.name(real(os.path.join(root, CONFIG_FILE))))
    with suppress(ConfigError):
        if not entry:
            return config_after(diff, root)
        if text := entry.old_path and _text(diff, diff.base, entry.old_path):
            return parse_config(root, text)
    return None


def _text(diff: Diff, commit: str, name: str) -> str | None:
    with closing(Contents(diff.top)) as contents:
        content = contents.read(commit, name)
    return None if content is None else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def consult_after(diff: Diff, config: Config, question: Callable[[Snapshot], Answer]) -> Answer:
    """Put a question to the vault as the diff leaves it."""
    if diff.end == INDEX and holds(diff.top, config.root):
        checkout, library = diff.checkout, Library(config)
        differing = unstaged(checkout, checkout.name(config.root))
        names = (relative(os.path.join(diff.top, path), config.root) for path in differing)
        if any(name in library or (name.endswith(_READ) and name[:3] != "../") for name in names):
            return _consult_copy(diff, INDEX, config, question, Step.PUBLISH)
    return consult(config, question)


def consult_before(diff: Diff, config: Config, question: Callable[[Snapshot], Answer]) -> Answer:
    return _consult_copy(diff, diff.base, config, question, Step.CHECK)


def _consult_copy(
    diff: Diff, end: str, config: Config, question: Callable[[Snapshot], Answer], step: Step
) -> Answer:
    from tempfile import TemporaryDirectory

    place = diff.checkout.name(config.root)
    with TemporaryDirectory(prefix="kmd-check-") as scratch, closing(Contents(diff.top)) as contents:
        top = Path(real(scratch))
        for path, blob in plain_files(diff.checkout, end, "" if config.library else place).items():
            if {"..", ".git", DOT_KMD}.isdisjoint(path.replace("\\", "/").lower().split("/")):
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).write_bytes((contents.blob(blob) or b"") if path.endswith(_READ) else b"")
        (top / place).mkdir(parents=True, exist_ok=True)
        # This keeps the copy's index in the copy.
        (top / os.path.dirname(place) / DOT_KMD).mkdir()
        git(str(top), "init", "--quiet", "--template=")
        return consult(config._replace(root=str(top / place)), question, step)
