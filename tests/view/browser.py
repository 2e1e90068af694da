"""The system's Chromium, headless, and asking nothing of the network for itself."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SECTIONS = ["overview", "health", "decisions", "work", "graph", "gates", "read"]

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def go(tab, section):
    tab.click(f'#tabs a[href^="#{section}"]')
    tab.wait_for_selector(f'body[data-section="{section}"]')
    return tab.inner_text("main")


def wait_for_title(tab, title):
    tab.locator("main .heading h1").get_by_text(title, exact=True).wait_for()


def texts(tab, selector):
    return tab.locator(selector).all_inner_texts()
