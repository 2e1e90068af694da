import os
import subprocess
import sys
import zipfile

from tests.support import REPOSITORY


def test_the_wheel_works_away_from_the_checkout(sandbox):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", sandbox / "dist"],
        cwd=REPOSITORY,
        check=True,
    )
    (wheel,) = (sandbox / "dist").iterdir()
    zipfile.ZipFile(wheel).extractall(sandbox / "site")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(sandbox / "site")}
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=sandbox.root, env=environment, encoding="utf-8"
        )

    assert python("-c", "from kmd.config.starter import bundled; print(bundled(''))").startswith(
        str(sandbox / "site")
    )
    python("-m", "kmd", "init", "--local", "-y")
    assert "done: 1 changed" in python("-m", "kmd", "sync")
    assert "## Resync protocol" in python("-m", "kmd", "resource", "wiki://authoring")
