"""Ask git a question."""

import os
import re
import subprocess

# Git's complaints reach findings, which are shared. A path may hold spaces, so its end cannot be told.
_FROM_A_PATH_ON = r"""(?<![^\s(=])['"]?(?:[A-Za-z]:)?[/\\].*"""


def git(checkout: str, *arguments: str) -> str:
    """Raises OSError if git is missing or fails. Its message names no absolute path."""
    # A checkout's own config could name a file-system monitor for git to run.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
    # Inside a git hook these name that hook's repository, by relative paths.
    located = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    environment = {name: value for name, value in os.environ.items() if name not in located}
    done = subprocess.run(
        command, cwd=checkout, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        raise OSError(re.sub(_FROM_A_PATH_ON, "…", os.fsdecode(done.stderr).strip().partition("\n")[0]))
    return os.fsdecode(done.stdout)
