import subprocess

from kmd.system.ignored import ignored_by


def test_names_the_line_that_ignores_each_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text("spec/\n*.local\n!kept.local\n")
    (tmp_path / "tracked.local").write_text("")
    subprocess.run(["git", "add", "-f", "tracked.local"], cwd=tmp_path, check=True)
    names = ["vault/spec/new.md", "spec/", ":é [1].local", "kept.local", "tracked.local", "page.md"]

    assert ignored_by(f"{tmp_path}/{name}" for name in names) == {
        f"{tmp_path}/vault/spec/new.md": ".gitignore:1: spec/",
        f"{tmp_path}/spec/": ".gitignore:1: spec/",
        f"{tmp_path}/:é [1].local": ".gitignore:2: *.local",
    }


def test_nothing_is_ignored_outside_a_checkout(tmp_path):
    (tmp_path / ".gitignore").write_text("*\n")
    assert ignored_by([str(tmp_path / "page.md")]) == {}
