"""The paths that a page names and the disk lacks, for the moment when the page is written."""

import os
import time

from kmd.code.references import GLOB, PATH, Reference, references
from kmd.config.scope import code_root
from kmd.config.settings import Config
from kmd.text import globs
from kmd.vault import lifecycle, paths
from kmd.vault.library import Library
from kmd.vault.parse import parse_page, read_bytes


def missing_paths(config: Config, path: str, folder: str) -> list[Reference]:
    """Read a page, and list what in it is plainly a path of its project. The work goes on in `folder`."""
    try:
        content = read_bytes(config.root, path)
    except OSError:
        return []
    page = parse_page(path, content) if paths.in_domain(path) else Library(config).parse(path, content)
    root = code_root(config, page.scope, folder)
    if not (root and os.path.isdir(root) and lifecycle.is_live(page, time.time())):
        return []
    folders = [
        root,
        code_root(config, None, folder) or root,
        config.root,
        os.path.dirname(os.path.join(config.root, path)),
    ]
    found = []
    for reference in references(page):
        if reference.kind == GLOB and not page.is_instructions:
            fixed = map(globs.fixed_part, globs.normalised(reference.text))
            if not any(os.path.lexists(os.path.join(root, it)) for it in fixed):
                found.append(reference)
        elif reference.kind == PATH and reference.start >= 0 and _is_missing(reference.name, folders):
            found.append(reference)
    return found


def _is_missing(path: str, folders: list[str]) -> bool:
    first, _, rest = path.removeprefix("./").partition("/")
    if (
        not (first.strip(".") and rest)
        or " " in path
        or any(os.path.lexists(f"{folder}/{path}") for folder in folders)
    ):
        return False
    is_file = "." in os.path.basename(rest) and "." not in first
    return is_file or any(os.path.isdir(f"{folder}/{first}") for folder in folders)
