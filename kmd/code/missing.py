"""The paths that a page names and the disk lacks, for the moment when the page is written."""

import os

from kmd.code.references import GLOB, PATH, Reference, references
from kmd.text import globs
from kmd.vault.page import Page


def missing_paths(page: Page, vault: str, root: str) -> list[Reference]:
    """`root` is where the page's code starts. Text counts only if it is plainly a path of this project."""
    folders = [root, vault, os.path.dirname(os.path.join(vault, page.path))]
    found = []
    for reference in references(page):
        if reference.kind == GLOB:
            fixed = (
                glob if globs.literal_prefix(glob) == glob else globs.fixed_folder(glob)
                for glob in globs.normalised(reference.text)
            )
            if not any(os.path.lexists(os.path.join(root, path)) for path in fixed):
                found.append(reference)
        elif reference.kind == PATH and reference.start >= 0 and _is_missing(reference.name, folders):
            found.append(reference)
    return found


def _is_missing(path: str, folders: list[str]) -> bool:
    first, _, rest = path.removeprefix("./").partition("/")
    if not (first.strip(".") and rest) or any(os.path.lexists(f"{folder}/{path}") for folder in folders):
        return False
    is_file = "." in os.path.basename(rest) and "." not in first
    return is_file or any(os.path.isdir(f"{folder}/{first}") for folder in folders)
