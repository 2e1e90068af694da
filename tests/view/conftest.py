"""One browser for all the tests. Any console error, dialog or request fails a test."""

import os
from importlib.util import find_spec

import pytest

from tests.view.browser import CHROMIUM, chromium
from tests.view.support import written


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM and find_spec("playwright")) and not os.environ.get("CI"):
        pytest.skip("the browser tests need Playwright, and chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def trouble():
    seen = []
    yield seen
    assert seen == []


@pytest.fixture
def visit(browser, tmp_path, trouble):
    """Opens the view of a vault, or one that is written already."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(30_000)
    file = tmp_path / "view.html"

    def note_request(request):
        if request.url != file.as_uri() and not request.url.startswith("data:"):
            trouble.append(request.url)

    def visit(vault, address="", scope=None):
        file.write_bytes(vault if isinstance(vault, bytes) else written(vault, scope))
        tab = context.new_page()
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", lambda error: trouble.append(error.stack))
        tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        tab.on("request", note_request)
        tab.goto(f"{file.as_uri()}#{address}")
        tab.wait_for_selector(".sheet")
        return tab

    yield visit
    context.close()
