"""Find the pages whose `applies_to` takes in a file."""

import os
from collections.abc import Sequence

from kmd.config.scope import code_root
from kmd.config.settings import Config
from kmd.index.governing import GoverningPage
from kmd.system.checkout import checkout_root
from kmd.system.paths import real, spellings


def matching(
    config: Config, pages: list[GoverningPage], files: Sequence[str], named_scope: str | None
) -> list[tuple[GoverningPage, str]]:
    """Return those that govern one of the files, each with that file, the most specific glob first.

    A scope that the user names, and that has no repository on this machine, is about the checkout at hand.
    """
    from kmd.text.globs import Globs

    roots: dict[tuple[str | None, str], str | None] = {}
    found: dict[str, tuple[int, GoverningPage, str]] = {}
    for file, form in [(each, spelt) for each in files for spelt in spellings(each)]:
        for page in pages:
            if (place := (page.scope, os.path.dirname(form))) not in roots:
                roots[place] = _root(config, *place, named_scope)
            if (root := roots[place]) and form.startswith(inside := os.path.join(root, "")):
                specificity = Globs(page.globs).specificity(form[len(inside) :].replace(os.sep, "/"))
                if specificity is not None:
                    found.setdefault(page.path, (specificity, page, file))
    # The newest page comes first, and sorting keeps that among equals.
    return [(page, file) for _, page, file in sorted(found.values(), key=lambda each: -each[0])]


def card(page: GoverningPage) -> str:
    """Give a page's title and summary in one line. Empty for a held page that has no valid version."""
    from kmd.vault import one_liner

    standing = one_liner.standing(page.status, page.memory, page.confidence)
    return one_liner.card(page.title, page.summary, standing)


def _root(config: Config, scope: str | None, folder: str, named_scope: str | None) -> str | None:
    root = code_root(config, scope, folder)
    is_homeless = scope and scope == named_scope and not (root and os.path.isdir(root))
    return checkout_root(real(folder)) if is_homeless else root
