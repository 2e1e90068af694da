import io
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from kmd.cli.app import run
from tests.project import Project
from tests.support import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or the variables of the agent that may be running it."""
    home = tmp_path_factory.mktemp("home")
    agents = ("CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_", "KIRO_", "QWEN_")
    for name in list(os.environ):
        if name.startswith(("KMD_", "WIKI_", "GIT_", "XDG_", *agents)):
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


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.configure()
    project.git("init", "-q")
    return project


@pytest.fixture
def kmd(vault, monkeypatch, capsys):
    """Runs a command in this process, which is quicker."""

    def command(*arguments, status=0, cwd=".", stdin=""):
        monkeypatch.chdir(vault / cwd)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        code = run(list(arguments))
        out, err = capsys.readouterr()
        assert status in (None, code), f"exit {code}\n{out}{err}"
        return SimpleNamespace(code=code, out=out, err=err)

    return command
