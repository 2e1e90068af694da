import subprocess
import threading

from tests.support import KMD, page


def test_watch_shows_findings_as_they_come_and_go(vault):
    vault.write("notes/a.md", page())
    with subprocess.Popen([KMD, "watch"], cwd=vault.root, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        limit = threading.Timer(30, watch.kill)
        limit.start()
        try:
            assert watch.stdout.readline() == "watch: 0 finding(s)\n"
            vault.write("notes/.draft", page("[[gone]]")).replace(vault / "notes/a.md")
            assert any("dangling-link" in line for line in watch.stdout)
            vault.write("vault.yaml", "kinds: [")
            assert any("mended" in line for line in watch.stdout)
            vault.configure("rules: {dangling-link: off}")
            assert any("0 finding" in line for line in watch.stdout)
        finally:
            limit.cancel()
            watch.kill()
