"""`kmd install` and `kmd doctor`."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.bench import Bench, Result


def steps(bench: Bench) -> Iterator[Result]:
    def uninstall() -> None:
        bench.run("uninstall", "claude")

    home = str(bench.project.parent / "user")
    path = f"{Path(bench.kmd).parent}{os.pathsep}{os.environ['PATH']}"
    with patch.dict(os.environ, HOME=home, USERPROFILE=home, CODEX_HOME="", PATH=path):
        results = [
            bench.time("install", lambda: bench.run("install", "claude"), before=uninstall),
            bench.time("doctor", lambda: bench.run("doctor"), slow=True),
        ]
        uninstall()
    yield from results
