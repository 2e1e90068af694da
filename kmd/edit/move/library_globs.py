"""Make the `library` globs of vault.yaml follow a move, so that no page drops out of search."""

import re
from collections.abc import Iterable

from kmd.config.settings import Config, parse_config
from kmd.edit.transaction import moved
from kmd.text import yaml_editor
from kmd.text.globs import literal
from kmd.vault import paths
from kmd.vault.library import Library


def following(config: Config, text: str, move: tuple[str, str], arrivals: Iterable[str]) -> str:
    """Return the text of vault.yaml, with globs that name what moved renamed, and `arrivals` covered."""
    old, new = map(literal, move)
    for position, written in enumerate(config.library):
        prefix, glob = re.findall(r"(?s)^(!?(?:\.?/)?)(.*)", written)[0]
        if moved(glob, old, new) != glob:
            text = yaml_editor.with_item_replaced(text, "library", position, prefix + moved(glob, old, new))
    if not (uncovered := _uncovered(config, text, arrivals)):
        return text
    # Inside a content domain pages are listed one by one, so that new pages there are governed.
    is_whole = uncovered != [move[1]] and not any(map(paths.in_domain, uncovered))
    globs = [f"{new}/**"] if is_whole else [*map(literal, uncovered)]
    longer = yaml_editor.with_items(text, "library", globs)
    is_excluded = _uncovered(config, longer, uncovered) == uncovered
    return text if is_excluded else longer


def _uncovered(config: Config, text: str, pages: Iterable[str]) -> list[str]:
    library = Library(parse_config(config.root, text))
    return [path for path in pages if path not in library]
