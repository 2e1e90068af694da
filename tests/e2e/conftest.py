"""`client` runs a test with both real clients; `claude` and `codex` with one."""

import socket
import tempfile
from pathlib import Path

import pytest

from tests.e2e.clients import Claude, Codex
from tests.e2e.scripted_model import ScriptedModel
from tests.support import REPOSITORY

INSTALLED = REPOSITORY / ".clients" / "node_modules"


def started(kind):
    program = next(INSTALLED.glob(kind.package), None)
    if not program:
        pytest.skip("Claude Code and Codex are not installed; `make e2e` installs them and runs these tests")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("the real clients run only where there is no network; `make e2e` arranges that")
    # Codex does not make its helper programs for a home under /tmp.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as home,
        ScriptedModel() as model,
    ):
        yield kind(program, Path(home), model)
        model.shutdown()


@pytest.fixture(params=[Claude, Codex], ids=lambda kind: kind.name)
def client(request):
    yield from started(request.param)


@pytest.fixture
def claude():
    yield from started(Claude)


@pytest.fixture
def codex():
    yield from started(Codex)
