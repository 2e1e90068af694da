"""Find a git checkout and its worktrees by reading `.git`, since a hook cannot afford to run git."""

import os
from stat import S_ISVTX

from kmd.system.files import text_of
from kmd.system.paths import ancestors, real


def checkout_root(folder: str) -> str | None:
    """Return the top of the git checkout or worktree that holds a real path.

    Codex's sandbox puts an empty `.git` in each folder that it may write to, so an empty one counts only
    where there is no other, and never in a shared folder such as `/tmp`.
    """
    marked = None
    for level in ancestors(folder):
        if os.path.exists(os.path.join(level, ".git")):
            if is_repository(level):
                return level
            if not marked and not os.stat(level).st_mode & S_ISVTX:
                marked = level
    return marked


def repository_root(folder: str) -> str | None:
    """Return the top of the checkout that holds a real path, if it is one in which git can run."""
    checkout = checkout_root(folder)
    return checkout if checkout and is_repository(checkout) else None


def is_repository(checkout: str) -> bool:
    """Whether the folder's `.git` is a real one. A worktree's is a file."""
    marker = os.path.join(checkout, ".git")
    return os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD"))


def in_main_checkout(folder: str) -> str | None:
    """Map a folder of a linked worktree to the same folder in the main checkout. None for any other."""
    checkout = checkout_root(folder)
    if not checkout or (main := main_checkout(checkout)) == checkout:
        return None
    return main + folder[len(checkout) :]


def main_checkout(checkout: str) -> str:
    own = _path_in(checkout, ".git")
    common = own and _path_in(own, "commondir")
    return os.path.dirname(common) if common and os.path.basename(common) == ".git" else checkout


def worktrees(checkout: str) -> list[str]:
    """List the repository's checkouts, the main one first."""
    main = main_checkout(checkout)
    records = os.path.join(main, ".git", "worktrees")
    names = os.listdir(records) if os.path.isdir(records) else []
    links = (_path_in(os.path.join(records, name), "gitdir") for name in names)
    return [main, *(os.path.dirname(link) for link in links if link)]


def git_folder(checkout: str) -> str:
    """Return the folder that holds a checkout's own `HEAD`."""
    return _path_in(checkout, ".git") or os.path.join(checkout, ".git")


def current_branch(checkout: str) -> str | None:
    """Return the branch that is checked out, or None if there is none."""
    head = (text_of(os.path.join(git_folder(checkout), "HEAD")) or "").strip()
    if head == "ref: refs/heads/.invalid":  # the repository keeps its references in a reftable
        from kmd.system.git import git

        return git(checkout, "branch", "--show-current").strip() or None
    return head.partition("ref: refs/heads/")[2] or None


def merge_head(checkout: str) -> str | None:
    """Return the commit that is being merged in, if any."""
    return (text_of(os.path.join(git_folder(checkout), "MERGE_HEAD")) or "").partition("\n")[0] or None


def head_state(checkout: str) -> tuple[object, ...]:
    """Return a value that changes whenever the checkout's head or its depth does."""
    own = git_folder(checkout)
    common = _path_in(own, "commondir") or own
    head = text_of(os.path.join(own, "HEAD")) or ""
    # Git packs a branch's file away, or keeps tables. The loose file is read first, as it goes last.
    branch = head.strip().partition("ref: refs/heads/")[2]
    loose = text_of(os.path.join(common, "refs", "heads", branch)) if branch else None
    if loose and loose.startswith("ref:"):  # an alias for another branch, which is not followed
        return (object(),)
    stores = [f"{common}/packed-refs", f"{common}/shallow"]
    stores += [f"{folder}/reftable/tables.list" for folder in (own, common)]
    statuses = map(os.stat, filter(os.path.exists, stores))
    return head, loose, *((it.st_ino, it.st_size, it.st_mtime_ns) for it in statuses)


def _path_in(folder: str, name: str) -> str | None:
    """Read one of the small files, each holding a path, with which git links worktrees."""
    if not os.path.isfile(os.path.join(folder, name)):
        return None
    with open(os.path.join(folder, name), "rb") as file:
        path = os.fsdecode(file.readline(4096).strip().removeprefix(b"gitdir: "))
    return real(os.path.join(folder, path))
