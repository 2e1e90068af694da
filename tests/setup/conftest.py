import os
from pathlib import Path

import pytest

from tests.support import KMD, Sandbox


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git checkout at an awkward path, with kmd on PATH."""
    monkeypatch.setenv("PATH", f"{Path(KMD).parent}{os.pathsep}{os.environ['PATH']}")
    project = Sandbox(tmp_path / "it's a $shop" / "shop")
    project.git("init", "-q")
    return project
