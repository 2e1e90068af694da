import os

import pytest

from kmd.system.git import Checkout, Unknown, last_changed
from kmd.system.ignored import ignored_paths


def commit(sandbox, path, moment):
    sandbox.write(path, str(moment))
    sandbox.git("add", path)
    sandbox.git("commit", "-m", f"Write {path}", env={"GIT_COMMITTER_DATE": f"{moment} +0000"})


def test_ignored_paths_are_listed_even_for_a_folder_inside_an_ignored_one(sandbox):
    sandbox.git("init")
    sandbox.write(".gitignore", "build/\n*.log\n")
    for path in ("build/deep/a.md", "docs/a.log", "docs/a.md", "other/b.log", "other/b.md"):
        sandbox.write(path, "")
    assert ignored_paths(str(sandbox.root), [str(sandbox / "build/deep"), "docs"]) == ["build/", "docs/a.log"]


def test_a_file_that_only_a_merge_wrote_counts_as_touched(sandbox):
    sandbox.git("init", "-b", "main")
    commit(sandbox, "a", 1_700_000_000)
    earlier = Checkout(str(sandbox.root), "it").head
    sandbox.git("checkout", "-b", "side")
    commit(sandbox, "b", 1_700_000_001)
    sandbox.git("checkout", "main")
    sandbox.git("merge", "--no-ff", "--no-commit", "side")
    commit(sandbox, "12 ab c", 1_700_000_002)
    assert Checkout(str(sandbox.root), "it").touched_since(earlier) == {"b": "A", "12 ab c": "A"}


def test_a_shallow_clone_dates_nothing_by_its_one_commit(sandbox):
    sandbox.git("init")
    commit(sandbox, "a.md", 1_700_000_000)
    commit(sandbox, "b.md", 1_700_000_500)
    assert last_changed(str(sandbox.root), ["a.md"], None) == {"a.md": 1_700_000_000}
    sandbox.git("clone", "--depth=1", sandbox.root.as_uri(), clone := sandbox / "clone")
    assert last_changed(str(clone), ["a.md"], None) == {"a.md": os.stat(clone / "a.md").st_mtime}
    with pytest.raises(Unknown, match="shallow"):
        Checkout(str(clone), "it")
