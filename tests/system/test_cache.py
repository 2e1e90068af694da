import os
import shutil

from kmd.system.cache import Cached, clear


def test_a_value_is_believed_only_under_its_key_and_in_its_folder(tmp_path):
    state = str(tmp_path.resolve() / "state")
    Cached(state, "a", "subject").write([1], "key")
    assert [Cached(state, "a", "subject").read(key) for key in ("key", "other")] == [[1], None]
    copy = shutil.copytree(state, tmp_path.resolve() / "clone")
    assert Cached(str(copy), "a", "subject").read("key") is None
    clear(state)
    assert os.listdir(f"{state}/cache") == []


def test_old_entries_are_pruned(tmp_path):
    old = tmp_path / "state/cache/old.json"
    old.parent.mkdir(parents=True)
    old.write_text("{}")
    os.utime(old, (0, 0))
    Cached(str(tmp_path.resolve() / "state"), "a", "subject").write([1])
    assert not old.exists()
