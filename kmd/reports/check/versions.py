"""The vault as a diff's base or the index has it, which may not be as it is on disk."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

from kmd.config.reading import ConfigError
from kmd.config.settings import CONFIG_FILE, Config, load_config, parse_config
from kmd.index.refresh import Answer, Step, consult, consult_tree
from kmd.index.snapshot import Snapshot
from kmd.system.contents import Contents
from kmd.system.diffs import INDEX, Diff, unlike_disk
from kmd.system.files import DOT_KMD, text_of
from kmd.system.git import git
from kmd.system.paths import holds, real, relative
from kmd.vault import paths
from kmd.vault.library import Library
from kmd.vault.walk import FOLDER, Tree, walk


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
        library, differing = Library(config), _differing(diff, INDEX, config)
        names = (name for name in differing if paths.has_page_extension(name) or name == CONFIG_FILE)
        if any(name in library or not paths.is_outside(name) for name in names):
            # The stored index is the start of the copy, which has the less to parse for being up to date.
            with suppress(ConfigError):
                consult(load_config(config.root), lambda _: None)
            return consult_tree(config, _tree_with(diff, config, differing), question, Step.PUBLISH)
    return consult(config, question)


def consult_before(diff: Diff, config: Config, question: Callable[[Snapshot], Answer]) -> Answer:
    tree = _tree_with(diff, config, _differing(diff, diff.base, config))
    return consult_tree(config, tree, question, Step.CHECK)


def _differing(diff: Diff, end: str, config: Config) -> dict[str, str | None]:
    """Return `unlike_disk` for the files that a vault may list, by their paths from it."""
    found = unlike_disk(diff.checkout, end, "" if config.library else diff.checkout.name(config.root))
    return {
        relative(os.path.join(diff.top, path), config.root): blob
        for path, blob in found.items()
        if {"..", ".git", DOT_KMD}.isdisjoint(path.replace("\\", "/").lower().split("/"))
    }


def _tree_with(diff: Diff, config: Config, differing: dict[str, str | None]) -> Tree:
    """List the vault as it would be with some files put back to their blobs, or taken away."""
    from kmd.vault.parse import MAX_PAGE_BYTES

    on_disk, library = walk(config), Library(config)
    marks = {path: mark for path, mark in on_disk.fingerprints().items() if differing.get(path, True)}
    # Git has no empty folders.
    emptied = _folders_of(path for path, blob in differing.items() if not blob)
    for folder in emptied - _folders_of(path for path, mark in marks.items() if mark != FOLDER):
        marks.pop(folder, None)
    if missing := [
        path
        for path, blob in differing.items()
        if blob and path not in marks
        if not paths.is_outside(path) or path in library or not os.path.lexists(f"{config.root}/{path}")
    ]:
        marks = _marks_if_there(diff, config, missing) | marks
    contents = {}
    with closing(Contents(diff.top, MAX_PAGE_BYTES + 1)) as stored:
        for path, blob in differing.items():
            if blob and marks.get(path):
                marks[path], contents[path] = marks[path][0] + blob, stored.blob(blob) or b""
    flaws = [(path, flaw) for path, flaw in on_disk.flaws if path not in differing or path == CONFIG_FILE]
    return on_disk.with_files(marks)._replace(flaws=flaws, contents=contents)


def _folders_of(files: Iterable[str]) -> set[str]:
    nearest = {path[: path.rfind("/") + 1] for path in files}
    return {path[: end + 1] for path in nearest for end, letter in enumerate(path) if letter == "/"}


def _marks_if_there(diff: Diff, config: Config, missing: list[str]) -> dict[str, str]:
    """Learn what the walk would make of some files, by walking empty ones in a scratch checkout."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="kmd-check-") as scratch:
        top = Path(real(scratch))
        root = top / diff.checkout.name(config.root)
        root.mkdir(parents=True, exist_ok=True)
        for path in missing:
            (file := Path(os.path.normpath(root / path))).parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        # This keeps the walk's cache in the scratch folder.
        (root / DOT_KMD).mkdir()
        git(str(top), "init", "--quiet", "--template=")
        return walk(config._replace(root=str(root))).fingerprints()
