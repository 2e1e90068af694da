import io
from types import SimpleNamespace

import pytest

from kmd.cli.app import run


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
