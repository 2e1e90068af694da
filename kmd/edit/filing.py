"""Which scope a new page is filed under."""

import os
from collections.abc import Callable

from kmd.config.scope import is_in_project, named_scope, repo_of, scope_at
from kmd.config.settings import Config
from kmd.config.state import is_kmd_home
from kmd.system.checkout import checkout_root, main_checkout
from kmd.system.files import DOT_KMD
from kmd.system.paths import ancestors, holds, real


def filing_scope(config: Config, named: str, folder: str, warn: Callable[[str], None]) -> str | None:
    """Return the scope that was named, else the folder's. An unrelated repository has none."""
    return named_scope(config, named, warn) or (
        None if _is_unrelated(config, folder) else scope_at(config, folder)
    )


def only_scope(config: Config, folder: str) -> str | None:
    """Return the vault's only scope, for a kind of page that needs one. An unrelated repository has none."""
    return (
        next(iter(config.scopes)) if len(config.scopes) == 1 and not _is_unrelated(config, folder) else None
    )


def _is_unrelated(config: Config, folder: str) -> bool:
    """Whether the folder is in a repository that has nothing to do with the vault or with any scope's `repo`.

    Lying beside a folder named `vault` is no tie, unless a `.kmd` or a repository holds them both.
    """
    if not (checkout := checkout_root(real(folder))):
        return False
    repos = [repo for scope in config.scopes if (repo := repo_of(config, scope, folder))]
    markers = (os.path.join(level, DOT_KMD) for level in ancestors(real(folder)))
    if is_in_project(config, folder) and any(os.path.isdir(it) and not is_kmd_home(it) for it in markers):
        return False
    homes = [checkout_root(config.root) or config.root, *repos]
    tops = checkout, main_checkout(checkout)
    return not any(holds(top, home) or holds(home, top) for top in tops for home in homes)
