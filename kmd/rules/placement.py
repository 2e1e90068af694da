"""Whether a page's path and its frontmatter agree."""

import re
from functools import cache

from kmd.config.kinds import KINDS
from kmd.config.settings import Config
from kmd.rules.finding import ERROR
from kmd.rules.rule import Problem, Problems, page_rule, quoted
from kmd.vault import paths
from kmd.vault.page import Page


@page_rule("folder-slug", ERROR)
def folder_slug(page: Page, config: Config) -> Problems:
    """The page is not where pages of its kind must be. See [the kinds](vault-config.md#kinds).

    Fails, as `projects/shop/adr/cache.md`:

        ---
        {title: Cache, kind: adr}
        ---

    Passes, as `projects/shop/adr/adr-cache.md`:

        ---
        {title: Cache, kind: adr}
        ---
    """
    kind = KINDS.get(page.kind)
    if page.indexable and kind and kind.enforced and not _pattern(kind.where).fullmatch(page.path):
        remedy = "move the page, or change its kind"
        yield Problem(page.line_of("kind"), f"kind {page.kind} belongs at {kind.where}", remedy)


@cache
def _pattern(where: str) -> re.Pattern[str]:
    return re.compile("[^/]+".join(map(re.escape, re.split(r"\{\w+\}", where))))


@page_rule("path-authority", ERROR)
def path_authority(page: Page, config: Config) -> Problems:
    """`scope` or `topic` disagrees with the page's path. The path is what counts.

    Fails, as `projects/shop/notes/cache.md`:

        ---
        {title: Cache, scope: blog}
        ---

    Passes, as `projects/shop/notes/cache.md`:

        ---
        {title: Cache, scope: shop}
        ---
    """
    return disagreements(page, str)


def disagreements(page: Page, of_type: type[str]) -> Problems:
    """Check `scope` and `topic` against the path, if their values are of exactly this type."""
    for key, actual in (("scope", paths.scope_of(page.path)), ("topic", paths.topic_of(page.path))):
        if type(page.fields.get(key)) is not of_type:
            continue
        if page.indexable and actual and (written := page.text(key)) and written != actual:
            problem = f"{key} is {quoted(written)}, but the path says {quoted(actual)}"
            yield Problem(page.line_of(key), problem, f"write `{key}: {actual}`, or move the page")
