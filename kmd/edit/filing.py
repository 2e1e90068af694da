"""Which scope a new page is filed under."""

from collections.abc import Callable

from kmd.config.scope import is_in_project, named_scope, repo_of, scope_at
from kmd.config.settings import Config
from kmd.system.checkout import checkout_root, main_checkout
from kmd.system.paths import holds, real


def filing_scope(config: Config, named: str, folder: str, warn: Callable[[str], None]) -> str | None:
    """Return the scope that was named, else the folder's. An unrelated repository has none."""
    return named_scope(config, named, warn) or scope_at(config, folder)


def only_scope(config: Config, folder: str) -> str | None:
    """Return the vault's only scope, for a kind of page that needs one. An unrelated repository has none."""
    return (
        next(iter(config.scopes)) if len(config.scopes) == 1 and not _is_unrelated(config, folder) else None
    )


def _is_unrelated(config: Config, folder: str) -> bool:
    """Whether the folder is in a repository that has nothing to do with the vault or any scope's `repo`."""
    if not (checkout := checkout_root(real(folder))) or is_in_project(config, folder):
        return False
    repos = [repo for scope in config.scopes if (repo := repo_of(config, scope, folder))]
    homes = [checkout_root(config.root) or config.root, *repos]
    tops = checkout, main_checkout(checkout)
    return not any(holds(top, home) or holds(home, top) for top in tops for home in homes)
