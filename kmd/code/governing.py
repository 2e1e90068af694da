"""Find the pages whose `applies_to` takes in a file."""

import os
from collections.abc import Sequence
from functools import cache

from kmd.config.scope import code_root
from kmd.config.settings import Config
from kmd.index.governing import GoverningPage
from kmd.system.checkout import checkout_root, main_checkout
from kmd.system.paths import real, spellings


def matching(
    config: Config, pages: list[GoverningPage], files: Sequence[str], named_scope: str | None
) -> list[tuple[GoverningPage, str]]:
    """Return those that govern one of the files, each with that file, the most specific glob first.

    A scope that the user names, and that has no repository on this machine, is about the checkout at hand.
    """
    from kmd.text.globs import Globs

    roots: dict[tuple[bool, str | None, str], str | None] = {}
    found: dict[str, tuple[int, GoverningPage, str]] = {}
    for file, form in [(each, spelt) for each in files for spelt in spellings(each)]:
        for page in pages:
            folder = os.path.dirname(form)
            if (place := (bool(page.place), page.scope, folder)) not in roots:
                roots[place] = (
                    rules_root(config, folder)
                    if page.place
                    else _root(config, page.scope, folder, named_scope)
                )
            if (root := roots[place]) and form.startswith(inside := os.path.join(root, "")):
                specificity = Globs(page.globs).specificity(form[len(inside) :].replace(os.sep, "/"))
                if specificity is not None:
                    found.setdefault(page.path, (specificity, page, file))
    # The newest page comes first, and sorting keeps that among equals.
    return [(page, file) for _, page, file in sorted(found.values(), key=lambda each: -each[0])]


def governed_files(
    config: Config, pages: list[GoverningPage], top: str, paths: Sequence[str]
) -> list[tuple[GoverningPage, list[str]]]:
    """Return the pages that govern some of a checkout's paths, each with all of those paths."""
    from kmd.text.globs import Globs

    @cache
    def seen_by(is_rule_file: bool, scope: str | None) -> tuple[list[str], dict[str, str]]:
        root = rules_root(config, top) if is_rule_file else code_root(config, scope, top)
        inside, files = os.path.join(root or "", ""), {os.path.join(top, path): path for path in paths}
        under = (file for file in files if root and os.path.normpath(file).startswith(inside))
        seen = {file[len(inside) :].replace(os.sep, "/"): files[file] for file in under}
        return sorted(seen), seen

    @cache
    def governed(is_rule_file: bool, scope: str | None, *globs: str) -> list[str]:
        names, seen = seen_by(is_rule_file, scope)
        return [seen[name] for name in Globs(globs).among(names)]

    return [(page, files) for page in pages if (files := governed(bool(page.place), page.scope, *page.globs))]


def card(page: GoverningPage) -> str:
    """Give a page's title and summary in one line. Empty for a held page that has no valid version."""
    from kmd.vault import one_liner

    standing = one_liner.standing(page.status, page.memory, page.confidence)
    return one_liner.card(page.title, page.summary, standing)


def rules_root(config: Config, folder: str) -> str:
    """Return where rule files' globs start: the vault's checkout, or its worktree that holds `folder`."""
    own, here = checkout_root(config.root) or config.root, checkout_root(real(folder))
    return here if here and here != own and main_checkout(here) == main_checkout(own) else own


def _root(config: Config, scope: str | None, folder: str, named_scope: str | None) -> str | None:
    root = code_root(config, scope, folder)
    is_homeless = scope and scope == named_scope and not (root and os.path.isdir(root))
    return checkout_root(real(folder)) if is_homeless else root
