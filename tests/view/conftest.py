"""One browser tab, as each costs a process. Any console error, dialog or request fails a test."""

import os
from importlib.util import find_spec

import pytest

from tests.view.browser import CHROMIUM, chromium
from tests.view.support import written


@pytest.fixture(scope="package")
def tab():
    if not (CHROMIUM and find_spec("playwright")) and not os.environ.get("CI"):
        pytest.skip("the browser tests need Playwright, and chromium on PATH")
    with chromium() as browser:
        context = browser.new_context(offline=True)
        context.set_default_timeout(30_000)
        yield context.new_page()


@pytest.fixture
def trouble():
    seen = []
    yield seen
    assert seen == []


@pytest.fixture
def visit(tab, tmp_path, trouble):
    """Opens the view of a vault, or one that is written already."""
    file = tmp_path / "view.html"

    def note_request(request):
        if request.url != file.as_uri() and not request.url.startswith("data:"):
            trouble.append(request.url)

    def visit(vault, address="", scope=None):
        file.write_bytes(vault if isinstance(vault, bytes) else written(vault, scope))
        tab.goto(f"{file.as_uri()}#{address}")
        tab.wait_for_selector(".sheet")
        return tab

    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error.stack),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": note_request,
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield visit
    tab.mouse.move(0, 0)
    tab.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
