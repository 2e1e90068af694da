"""`any_client` runs a test with each real client, `client` with Claude Code and Codex, the rest with one."""

import os
import socket
import tempfile
from pathlib import Path

import pytest

from tests.e2e.clients import CLIENTS, INSTALLED, Claude, Codex
from tests.e2e.scripted_model import ScriptedModel


def started(kind):
    program = max(INSTALLED.glob(kind.package), default=None)
    give_up = pytest.fail if os.environ.get("E2E") else pytest.skip  # `make e2e` must not pass by skipping
    if not program:
        give_up(f"{kind.name} is not installed; `make e2e` installs the real clients and runs these tests")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        give_up("the real clients run only where there is no network; `make e2e` arranges that")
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


@pytest.fixture(params=CLIENTS)
def any_client(request):
    yield from started(CLIENTS[request.param])


@pytest.fixture
def claude():
    yield from started(Claude)


@pytest.fixture
def codex():
    yield from started(Codex)
