"""Ask git which texts a branch has had, and which its files hold."""

import hashlib
from collections.abc import Iterable, Sequence

from kmd.system.checkout import repository_root
from kmd.system.git import MOST_NAMES, git


def blob_ids(content: bytes) -> str:
    """Return the id that git gives a content; then that of its LF form, since git may convert CRLF."""
    forms = [content, content.replace(b"\r\n", b"\n")] if b"\r" in content else [content]
    return " ".join(hashlib.sha1(b"blob %d\0%b" % (len(form), form)).hexdigest() for form in forms)


def of_other_branches(root: str, files: dict[str, tuple[str, str]]) -> list[str]:
    """List the files whose earlier text is not this branch's. Each has its earlier and present `blob_ids`.

    A text that was never committed is the branch's own, as long as the file has uncommitted edits.
    """
    if not (files and repository_root(root)):
        return []
    try:
        at_head = _blobs(root, ["ls-tree", "-r", "HEAD"], list(files))
        doubtful = [path for path, (earlier, _) in files.items() if at_head.isdisjoint(earlier.split())]
        log = ["log", "--raw", "--no-abbrev", "--format=", "--no-renames", "--no-show-signature", "--root"]
        elsewhere = _blobs(root, [*log, "-c", "--all", "--reflog", "--not", "HEAD"], doubtful)
        suspects = [
            path
            for path in doubtful
            if elsewhere.intersection(files[path][0].split()) or at_head.intersection(files[path][1].split())
        ]
        own = _blobs(root, [*log, "-c", "HEAD"], suspects)
    except OSError:  # as before the first commit
        return []
    return [path for path in suspects if own.isdisjoint(files[path][0].split())]


def may_mention(folder: str, texts: Iterable[str]) -> bool:
    """Whether a file of the checkout, committed or not, holds one of the texts, or git cannot tell."""
    if not (checkout := repository_root(folder)):
        return False
    patterns = [argument for text in texts for argument in ("-e", text)]
    try:
        return bool(git(checkout, "grep", "--untracked", "-FIl", *patterns, success=(0, 1)))
    except OSError:
        return True


def _blobs(root: str, command: Sequence[str], paths: Sequence[str]) -> set[str]:
    """Run a command that lists blobs, and return its words, among which are their ids."""
    if not paths:
        return set()
    return set(git(root, *command, "--", *(paths if len(paths) <= MOST_NAMES else ["."])).split())
