"""Which scope a folder belongs to, and where its project starts."""

import os

from kmd.config.locate import project_vault
from kmd.config.settings import Config
from kmd.config.state import DOT_KMD, is_kmd_home, tier_home
from kmd.system.checkout import ancestors, checkout_root
from kmd.system.paths import real


def scope_at(config: Config, folder: str) -> str | None:
    """The scope with the deepest `repo` that holds the folder. A worktree counts as its repository."""
    folder = real(folder)
    project = _project_of(config, folder)
    repos = {name: repo for name in config.scopes if (repo := _repo(config, name, project))}
    holders = [name for name, repo in repos.items() if _holds(repo, folder)]
    if (twin := _in_main_checkout(folder)) and not any(
        _holds(checkout_root(folder), repos[n]) for n in holders
    ):
        holders = [name for name, repo in repos.items() if _holds(repo, twin)] or holders
    if holders:
        return max(holders, key=lambda name: len(repos[name]))
    # A `repo` elsewhere is the path of somebody else's clone. One inside the project is a deliberate limit.
    if project and len(config.scopes) == 1 and not any(_holds(project, repo) for repo in repos.values()):
        return next(iter(config.scopes))
    return None


def repo_of(config: Config, scope: str | None, folder: str | None = None) -> str | None:
    """The real path of a scope's `repo`. `folder` is where the work is going on, if that is known."""
    project = _project_of(config, real(folder)) if folder else None
    return _repo(config, scope or "", project)


def code_root(config: Config, scope: str | None, folder: str | None = None) -> str | None:
    """Where the `applies_to` globs of a scope's pages start, in the worktree that holds `folder`.

    Pages of no scope are about the vault's project or, in a vault that serves many, the checkout at hand.
    """
    folder = real(folder) if folder else config.root
    project = _project_of(config, folder) or _project_of(config, config.root)
    root = _repo(config, scope, project) if scope else project
    if scope and project and len(config.scopes) == 1 and not (root and os.path.isdir(root)):
        root = project  # no `repo`, or the path of somebody else's clone
    checkout = checkout_root(folder)
    if not (scope or project):
        return checkout if folder != config.root else None
    if root and checkout and not _holds(checkout, root) and _holds(main := _main_checkout(checkout), root):
        return checkout + root[len(main) :]
    return root


def project_roots(config: Config, scope: str | None, folder: str) -> list[str]:
    """Where a trigger's globs start: the project's root first, then its other worktrees."""
    folder = real(folder)
    checkout, repo = checkout_root(folder), repo_of(config, scope, folder)
    project = _project_of(config, folder)
    if not checkout:
        return [repo or project or folder]
    # From inside a submodule, the enclosing project's files are still guarded.
    enclosing = [it for it in (repo, project) if it and _holds(it, checkout) and checkout_root(it) == it]
    return list(dict.fromkeys([checkout, *enclosing, *_worktrees(checkout)]))


def _project_of(config: Config, folder: str) -> str | None:
    """The folder, at or above this one, that makes the vault its project's own."""
    for level in ancestors(folder):
        marker = os.path.join(level, DOT_KMD)
        if (os.path.isdir(marker) or os.path.join(level, "vault") == config.root) and not is_kmd_home(marker):
            found = project_vault(level)
            return level if found and found.root == config.root else None
    return None


def _repo(config: Config, scope: str, project: str | None) -> str | None:
    repo = os.path.expanduser(config.scopes.get(scope, {}).get("repo", ""))
    if repo and not os.path.isabs(repo):
        tier = tier_home(config.root)
        base = project or (os.path.dirname(tier) if tier else _project_of(config, config.root))
        repo = os.path.join(base, repo) if base else ""
    return real(repo) if repo and "\0" not in repo else None


def _holds(outer: str | None, inner: str) -> bool:
    return outer is not None and _as_prefix(inner).startswith(_as_prefix(outer))


def _as_prefix(folder: str) -> str:
    return os.path.normcase(os.path.join(folder, ""))


def _in_main_checkout(folder: str) -> str | None:
    """For a folder of a linked worktree, the same folder in the repository's own checkout."""
    checkout = checkout_root(folder)
    if not checkout or (main := _main_checkout(checkout)) == checkout:
        return None
    return main + folder[len(checkout) :]


def _main_checkout(checkout: str) -> str:
    own = _path_in(checkout, ".git")
    common = own and _path_in(own, "commondir")
    return os.path.dirname(common) if common and os.path.basename(common) == ".git" else checkout


def _worktrees(checkout: str) -> list[str]:
    main = _main_checkout(checkout)
    records = os.path.join(main, ".git", "worktrees")
    names = os.listdir(records) if os.path.isdir(records) else []
    links = (_path_in(os.path.join(records, name), "gitdir") for name in names)
    return [main, *(os.path.dirname(link) for link in links if link)]


def _path_in(folder: str, name: str) -> str | None:
    """Git links worktrees with small files that each hold one path."""
    if not os.path.isfile(os.path.join(folder, name)):
        return None
    with open(os.path.join(folder, name), "rb") as file:
        path = os.fsdecode(file.readline(4096).strip().removeprefix(b"gitdir: "))
    return real(os.path.join(folder, path))
