import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or the variables of the agent that may be running it."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("KMD_", "WIKI_", "CLAUDE_", "CODEX_", "KIRO_", "GIT_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    return home


@pytest.fixture
def sandbox(tmp_path):
    """An empty folder to run kmd in."""
    return Sandbox(tmp_path)


@pytest.fixture
def vault(tmp_path):
    """A valid vault with the scopes `shop` and `blog`, and no pages. Commands run in its root."""
    return Sandbox(tmp_path / "vault").with_vault()
